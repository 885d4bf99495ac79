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

from nmt_lab.checkpoints import Checkpoints
from nmt_lab.config import RunConfig
from nmt_lab.runs import BRANCH, RunFolder
from nmt_lab.training.averaging import Averager, Sums
from nmt_lab.training.batches import Batch
from nmt_lab.training.evaluation import Evaluator, Scores
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.ranks import Interrupted, RunFailed
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.tracking import Tracker

CHECK_EVERY = 50
"""Updates between looks at the loss, each of which waits for the GPU."""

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
        for row in self.history.curves:
            self._tracker.log(row)
        # Ranks agree over the CPU, so that agreeing does not wait for the GPU.
        self._ranks = distributed.new_group(backend="gloo") if trainer.world_size > 1 else None
        self._stop.listen()
        self._clock = self._saved_at = time.perf_counter()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, index: int
    ) -> None:
        if not batch.completes_update:
            return
        step, steps = self._module.step, self._module.steps
        self.history.tokens += batch.target_tokens
        waited = time.perf_counter() - self._saved_at
        due = waited >= self._module.config.trainer.checkpoint_seconds
        stop, save = self._on_any_rank(self._stop.requested, due)

        if step % CHECK_EVERY == 0 or step in (*self._validations, self._branch) or stop or save:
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
        loss_sum = self._module.loss_sum
        self.history.loss_sum += float(trainer.strategy.reduce(loss_sum, reduce_op="sum"))
        loss_sum.zero_()
        self.history.seconds += self._lap()
        if not math.isfinite(self.history.loss_sum):
            raise self._diverged()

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
        self._tracker.log(row)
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

        log.info(
            "%s  train_acc %.3f  valid_acc %.3f  valid_loss %.3f  BLEU %.1f  chrF %.1f",
            label,
            *(row[key] for key in ("train_acc", "valid_acc", "valid_loss", "bleu", "chrf")),
        )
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
