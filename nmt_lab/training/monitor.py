"""What happens between updates: check the loss, validate, average, checkpoint, and stop.

Validation comes before the checkpoint, and both only at the end of an update. A run can so be
cut at any checkpoint and go on as if it had not been.
"""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor, distributed
from torch.nn.utils import get_total_norm

from nmt_lab.checkpoints import Checkpoints
from nmt_lab.config import RunConfig
from nmt_lab.metrics import METRICS
from nmt_lab.runs import BRANCH, TRAINING, RunFolder
from nmt_lab.training.averaging import Averager, Sums
from nmt_lab.training.batches import Batch
from nmt_lab.training.evaluation import Evaluator, Scores
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.ranks import Interrupted, RunFailed
from nmt_lab.training.schedule import learning_rate
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.tracking import Tracker, by_step

CHECK_EVERY = 50
"""Updates between looks at the loss, each of which waits for the GPU and gives a row of the
training log."""
UNLOGGED = ("loss", "tokens", "seconds")

log = logging.getLogger(__name__)


@dataclass
class History:
    """What a checkpoint keeps besides the weights and the optimiser."""

    curves: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, float] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    seconds: float = 0.0
    scoring_seconds: float = 0.0
    loss_sum: float = 0.0
    """Over the `tokens` since the last validation."""
    tokens: int = 0
    sums: Sums = field(default_factory=dict)
    training: list[dict[str, float]] = field(default_factory=list)
    unlogged: dict[str, float] = field(default_factory=lambda: dict.fromkeys(UNLOGGED, 0.0))
    """Sums since the last row of `training`."""


def validations(config: RunConfig, steps: int) -> list[int]:
    """An extended run validates where the shorter one did, and then goes on at that pace."""
    times = config.eval.times * config.train.extend
    return sorted({-(-steps * n // times) for n in range(1, times + 1)})


def last_shared_step(config: RunConfig, steps: int) -> int:
    """The last update that a longer run would make at the same rate."""
    if config.optim.schedule != "linear":
        return steps
    return int(steps - max(1.0, config.optim.decay_share * steps))


class Monitor(Callback):
    def __init__(
        self,
        module: TranslationModule,
        *,
        steps_per_epoch: int,
        evaluator: Evaluator,
        files: RunFolder,
        checkpoints: Checkpoints,
        tracker: Tracker,
        stop: StopRequest,
        checkpoint: dict[str, Any] | None,
    ) -> None:
        self._module, self._evaluator = module, evaluator
        self._files, self._checkpoints = files, checkpoints
        self._tracker, self._stop, self._checkpoint = tracker, stop, checkpoint
        self._steps_per_epoch = steps_per_epoch
        self._validations = validations(module.config, module.steps)
        self._branch = (
            last_shared_step(module.config, module.steps)
            if module.config.trainer.keep_branch
            else None
        )
        self.history = History(**checkpoint["history"]) if checkpoint else History()
        self.scores: Scores | None = None
        """Of the latest validation. At the end, that is of the final weights."""
        self.averaged: list[int] = []
        """The updates of whose weights the final ones are the mean, if of several."""
        self._averager = Averager(module.config.train, self._validations, self.history.sums)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self._checkpoint:
            trainer.optimizers[0].load_state_dict(self._checkpoint["optimizer"])
            trainer.precision_plugin.load_state_dict(self._checkpoint["scaler"])
            self._checkpoint = None
        for row in by_step(self.history.curves, self.history.training):
            self._tracker.log(row)
        self._grad_norm = self._module.model.output_weight.new_full((), math.nan)
        # Ranks agree over the CPU, so that agreeing does not wait for the GPU.
        self._ranks = distributed.new_group(backend="gloo") if trainer.world_size > 1 else None
        self._stop.listen()
        self._clock = self._saved_at = time.perf_counter()

    def on_before_optimizer_step(
        self, trainer: Trainer, module: LightningModule, optimizer: Any
    ) -> None:
        """Here the gradient is unscaled and not yet clipped. Its norm is read with the loss."""
        if self._is_logged(self._module.step + 1):
            gradients = [param.grad for param in module.parameters() if param.grad is not None]
            self._grad_norm = get_total_norm(gradients)

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, index: int
    ) -> None:
        if not batch.completes_update:
            return
        step, steps = self._module.step, self._module.steps
        self.history.tokens += batch.target_tokens
        self.history.unlogged["tokens"] += batch.target_tokens
        waited = time.perf_counter() - self._saved_at
        due = waited >= self._module.config.trainer.checkpoint_seconds
        stop, save = self._on_any_rank(self._stop.requested, due)

        if self._is_logged(step) or step == self._branch or stop or save:
            self._collect_loss(trainer)
            if trainer.is_global_zero:
                self._files.write_progress(step, steps)
        self._averager.add(self._module.model, step)
        if step in self._validations:
            self._validate(trainer)
        if step == self._branch:
            self._save(trainer, partial(self._checkpoints.save, BRANCH))
        if step in self._validations and (step == steps or self._out_of_patience()):
            self._average()
            trainer.should_stop = True
        elif stop or save:
            self._save(trainer, self._checkpoints.add)
            self._saved_at = self._clock
            if stop:
                trainer.strategy.barrier()
                raise Interrupted(f"stopped at update {step} of {steps}, with a checkpoint")

    def _is_logged(self, step: int) -> bool:
        return step % CHECK_EVERY == 0 or step in self._validations

    def _on_any_rank(self, *flags: bool) -> list[bool]:
        if self._ranks is None:
            return list(flags)
        votes = torch.tensor(flags, dtype=torch.int32)
        distributed.all_reduce(votes, group=self._ranks)
        return votes.bool().tolist()

    def _lap(self) -> float:
        started, self._clock = self._clock, time.perf_counter()
        return self._clock - started

    def _collect_loss(self, trainer: Trainer) -> None:
        history, loss_sum = self.history, self._module.loss_sum
        total = trainer.strategy.reduce(loss_sum, reduce_op="sum")
        loss, grad_norm = torch.stack((total, self._grad_norm.double())).tolist()
        loss_sum.zero_()
        seconds = self._lap()
        history.loss_sum += loss
        history.seconds += seconds
        history.unlogged["loss"] += loss
        history.unlogged["seconds"] += seconds
        if self._is_logged(self._module.step):
            self._log_training(grad_norm)
        diverged = not math.isfinite(history.loss_sum)
        due = diverged or self._module.step in self._validations
        if due and history.training and trainer.is_global_zero:
            self._files.write_curves(history.training, TRAINING)
        if diverged:
            raise self._diverged()

    def _log_training(self, grad_norm: float) -> None:
        """A validation's row goes to W&B with its scores, as W&B takes each step once."""
        history, module = self.history, self._module
        loss, tokens, seconds = (history.unlogged[name] for name in UNLOGGED)
        row = {
            "step": module.step,
            "loss": round(loss / tokens, 6),
            "lr": learning_rate(module.config, module.step - 1, module.steps),
            "grad_norm": round(grad_norm, 6),
            "tokens_per_second": round(tokens / seconds, 1),
        }
        history.training.append(row)
        history.unlogged = dict.fromkeys(UNLOGGED, 0.0)
        if module.step not in self._validations:
            self._tracker.log(*by_step([], [row]))

    def _diverged(self) -> RunFailed:
        return RunFailed(f"the loss is NaN by update {self._module.step}; try a lower optim.lr")

    def _validate(self, trainer: Trainer) -> None:
        history, step = self.history, self._module.step
        row = {
            "step": step,
            "epoch": round(step / self._steps_per_epoch, 4),
            "seconds": round(history.seconds, 2),
            "objective": round(history.loss_sum / history.tokens, 6),
        }
        row = self._scored(row, f"update {step}/{self._module.steps}")
        history.loss_sum, history.tokens = 0.0, 0
        history.curves.append(row)
        if trainer.is_global_zero:
            self._files.write_curves(history.curves)
        self._tracker.log(*by_step([row], history.training[-1:]))
        history.scoring_seconds += self._lap()

    def _scored(self, row: dict[str, float], label: str) -> dict[str, float]:
        """`row` with the scores of the present weights, which are kept if they are the best."""
        history, model = self.history, self._module.model
        self.scores = self._evaluator.validate(model)
        if not math.isfinite(self.scores.values["valid_loss"]):
            raise self._diverged()
        row = row | self.scores.values

        key = self._module.config.eval.best_by
        sign = -1 if key == "valid_loss" else 1
        if not history.best or sign * row[key] > sign * history.best[key]:
            history.best, history.best_weights = row, weights_on_cpu(model)

        shown = [f"{key} {row[key]:.3f}" for key in ("train_acc", "valid_acc", "valid_loss")]
        of_text = [METRICS[key] for key in row if key in METRICS and METRICS[key].of_translations]
        shown += [f"{metric.label} {row[metric.name]:.1f}" for metric in of_text]
        log.info("%s  %s", label, "  ".join(shown))
        return row

    def _out_of_patience(self) -> bool:
        config, history = self._module.config, self.history
        if config.train.patience is None:
            return False
        waited = sum(row["step"] > history.best["step"] for row in history.curves)
        (out,) = self._on_any_rank(waited >= config.train.patience)
        if out:
            log.info(
                "Stopping early: no better %s since update %d",
                *(config.eval.best_by, history.best["step"]),
            )
        return out

    def _average(self) -> None:
        """The curves stay those of the trained weights."""
        step, wanted = self._module.step, self._module.config.train.average
        window = self._averager.window(step)
        if len(window) < wanted:
            log.warning("The run has only %d of train.average=%d checkpoints", len(window), wanted)
        if len(window) > 1:
            self.averaged = window
            self._averager.apply(self._module.model, step)
            label = f"mean of {len(window)} checkpoints, updates {window[0]} to {step}"
            self._scored(self.history.curves[-1], label)
            self.history.scoring_seconds += self._lap()

    def _save(self, trainer: Trainer, write: Callable[[dict[str, Any]], None]) -> None:
        if trainer.is_global_zero:
            write(
                {
                    "step": self._module.step,
                    "weights": self._module.model.state_dict(),
                    "optimizer": trainer.optimizers[0].state_dict(),
                    "scaler": trainer.precision_plugin.state_dict(),
                    "history": vars(self.history),
                }
            )
        self._clock = time.perf_counter()


def weights_on_cpu(model: torch.nn.Module) -> dict[str, Tensor]:
    """A copy of the weights, in which tied ones still stand once."""
    copies = {param: param.detach().to("cpu", copy=True) for param in model.parameters()}
    return {name: copies[param] for name, param in model.named_parameters(remove_duplicate=False)}
