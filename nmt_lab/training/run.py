"""One run from start to finish, as each of its ranks goes through it."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback

from multirun_designs import UserError
from multirun_designs.app import Ranks
from nmt_lab import budget
from nmt_lab.checkpoints import Checkpoints
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import prepare
from nmt_lab.identity import DATA, PRECISION, random_seed, score_identity
from nmt_lab.metrics import ALWAYS
from nmt_lab.model.size import kv_bytes
from nmt_lab.model.transformer import Transformer
from nmt_lab.runs import BRANCH, SIDES, WEIGHTS, RunFolder
from nmt_lab.training import reuse
from nmt_lab.training.averaging import Averager
from nmt_lab.training.datamodule import TranslationData
from nmt_lab.training.device import resolve, set_up
from nmt_lab.training.evaluation import Evaluator, Scores, perplexity
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.monitor import History, Monitor, last_shared_step, validations, weights_on_cpu
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.tracking import Tracker, mark_failed
from nmt_lab.training.trainer import build_trainer, process_group

log = logging.getLogger(__name__)


def train(
    config: RunConfig,
    folder: Path,
    *,
    corpus: Corpus | None = None,
    study: str | None = None,
    siblings: Sequence[Path] = (),
    ranks: Ranks | None = None,
    callbacks: Sequence[Callback] = (),
) -> dict[str, Any] | None:
    """Train into `folder`, or go on from its last checkpoint. Rank 0 returns the results.

    `siblings` are the study's other runs, whose training this one may share.
    """
    ranks = ranks or Ranks()
    with StopRequest() as stop:
        run = _Run(config, corpus or prepare(config.data, config.pair), folder, ranks)
        with process_group(ranks, run.hardware):
            results = run.earlier_results() or run.complete(study, siblings, stop, callbacks)
    return results if ranks.rank == 0 else None


@dataclass(frozen=True)
class _Trained:
    history: History
    valid: Scores
    """Of the final weights, which the model holds."""
    steps: int
    averaged: list[int]
    weights_of: str | None = None
    """The run that trained them, if another did."""


class _Run:
    def __init__(self, config: RunConfig, corpus: Corpus, path: Path, ranks: Ranks) -> None:
        self.config, self.corpus, self.ranks = budget.sized(config, corpus), corpus, ranks
        self.hardware = resolve(config.trainer)
        self.identity = score_identity(self.config)
        self.identity |= {PRECISION: self.hardware.precision, DATA: corpus.digest}
        self.files = RunFolder(path)
        self.checkpoints = Checkpoints(self.files, self.identity)
        self.tracker = Tracker()

    def earlier_results(self) -> dict[str, Any] | None:
        """If an earlier attempt got to the end, and all that it wrote is whole."""
        whole = [self.checkpoints.has(name) for name in WEIGHTS]
        if not (self.files.finished() and all(whole)) or self._scored_otherwise(self.files):
            return None
        if self.ranks.rank == 0:
            self._tidy()
        results: dict[str, Any] = self.files.metrics()["results"]
        return results

    def complete(
        self,
        study: str | None,
        siblings: Sequence[Path],
        stop: StopRequest,
        callbacks: Sequence[Callback],
    ) -> dict[str, Any]:
        try:
            self._set_up()
            checkpoint = self.checkpoints.latest()
            donor = reuse.same_weights(self.config, self.identity, [self.files.path, *siblings])
        except Exception as error:  # such as a model too large for the memory
            if self.ranks.rank == 0 and not isinstance(error, UserError):
                mark_failed(self.config, self.files.path, study, str(error))
            raise
        if self.ranks.size > 1:  # All must have seen the folder as it was, to decide alike.
            torch.distributed.barrier()
        if self.ranks.rank == 0:
            self._write_start(study)
        try:
            if donor:
                return self._finish(self._rescore(*donor))
            return self._finish(self._fit(checkpoint or self._branch(siblings), stop, callbacks))
        except BaseException as error:
            stopped = isinstance(error, Interrupted | KeyboardInterrupt | SystemExit)
            status = "interrupted" if stopped else "failed"
            self.tracker.finish({"status": status, "cause": str(error)}, exit_code=1)
            if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None  # Lightning makes Ctrl-C look like a failure.
            raise

    def _set_up(self) -> None:
        config, corpus, seed = self.config, self.corpus, random_seed(self.identity)
        self.evaluator = Evaluator(corpus, config, self.ranks)
        steps = budget.steps(config, corpus)
        self.data = TranslationData(corpus.train, config, steps=steps, seed=seed, ranks=self.ranks)
        set_up(self.hardware)
        torch.manual_seed(seed)
        sizes = corpus.source_tokenizer.size, corpus.target_tokenizer.size
        self.model = Transformer(config.model, *sizes)
        log.info("%s", corpus.description)
        log.info(
            "%d pairs, %d updates, on %s in %s",
            *(len(self.data.plan.pairs), steps, self.hardware.accelerator, self.hardware.precision),
        )

    def _write_start(self, study: str | None) -> None:
        files, corpus = self.files, self.corpus
        files.write_config(self.config, corpus=corpus.description, digest=corpus.digest)
        files.write_versions(vars(self.hardware))
        files.write_trained(corpus.trained_file)
        for side in SIDES:
            getattr(corpus, f"{side}_tokenizer").save(files.tokenizer_file(side))
        self.tracker.start(
            self.config,
            files.path,
            study,
            corpus=corpus.description,
            synthetic=corpus.synthetic,
            precision=self.hardware.precision,
            device=self.hardware.name,
        )

    def _branch(self, siblings: Sequence[Path]) -> dict[str, Any] | None:
        config, steps = self.config, self.data.steps
        averaged = Averager(config.train, validations(config, steps), {}).first_step()
        latest = min(last_shared_step(config, steps), (averaged or steps) - 1)
        return reuse.branch(config, self.identity, siblings, latest)

    def _fit(
        self, checkpoint: dict[str, Any] | None, stop: StopRequest, callbacks: Sequence[Callback]
    ) -> _Trained:
        module = TranslationModule(self.model, self.config, steps=self.data.steps)
        if checkpoint:
            log.info("Going on from update %d", checkpoint["step"])
            self.model.load_state_dict(checkpoint["weights"])
            module.step = self.data.first_step = checkpoint["step"]
        monitor = Monitor(
            module,
            steps_per_epoch=self.data.plan.steps_per_epoch,
            evaluator=self.evaluator,
            files=self.files,
            checkpoints=self.checkpoints,
            tracker=self.tracker,
            stop=stop,
            checkpoint=checkpoint,
        )
        left = self.data.steps - module.step
        trainer = build_trainer(self.config, self.hardware, self.ranks, left, [*callbacks, monitor])
        trainer.fit(module, self.data)
        assert monitor.scores is not None
        return _Trained(monitor.history, monitor.scores, module.step, monitor.averaged)

    def _rescore(self, donor: RunFolder, stored: dict[str, dict[str, Any]]) -> _Trained:
        """Scores from another search or tokeniser are left out of the curves."""
        log.info("Scoring the weights of %s", donor.path.name)
        started, metrics, scores = time.perf_counter(), donor.metrics(), {}
        self.model.to(self.hardware.accelerator)
        for name in reversed(WEIGHTS):
            self.model.load_state_dict(stored[name]["weights"])
            scores[name] = self.evaluator.validate(self.model)
        columns = donor.curves()
        curves = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        for row in curves:
            row["step"] = int(row["step"])
            if donor != self.files or self._scored_otherwise(donor):
                row |= dict.fromkeys(ALWAYS, math.nan)
            self.tracker.log(row)
        history = History(
            curves=curves,
            best=scores["best"].values | {"step": stored["best"]["step"]},
            best_weights=stored["best"]["weights"],
            seconds=metrics["results"]["seconds"],
            scoring_seconds=time.perf_counter() - started,
        )
        if donor == self.files and (speed := metrics["results"].get("decode_speed")):
            scores["last"] = replace(scores["last"], speed=speed)  # Its results stay as they were.
        origin = metrics.get("weights_of") or (None if donor == self.files else donor.path.name)
        averaged = metrics.get("averaged_steps", [])
        return _Trained(history, scores["last"], stored["last"]["step"], averaged, origin)

    def _scored_otherwise(self, files: RunFolder) -> bool:
        return files.scored_otherwise(self.config.target_language, self.corpus.valid.references)

    def _finish(self, trained: _Trained) -> dict[str, Any]:
        history, valid, config = trained.history, trained.valid, self.config
        started = time.perf_counter()
        test = self.evaluator.test(self.model)
        history.scoring_seconds += time.perf_counter() - started

        final = valid.values | (test.values if test else {})
        _, right, tokens = valid.statistics["short"].sum(0).tolist()
        short_acc = right / tokens if tokens else None
        results: dict[str, Any] = {
            "train_acc": final["train_acc"],
            "valid_acc": final["valid_acc"],
            "acc_gap": None if short_acc is None else final["train_acc"] - short_acc,
            "valid_loss": final["valid_loss"],
            "valid_ppl": perplexity(final["valid_loss"]),
            **{
                prefix + name: final.get(prefix + name)
                for prefix in ("", "test_")
                for name in ALWAYS
            },
            "params": sum(param.numel() for param in self.model.parameters()),
            "train_pairs": len(self.data.plan.pairs),
            "steps": trained.steps,
            "seconds": round(history.seconds, 2),
            **budget.spent(config, self.corpus, self.data.plan, trained.steps),
            "kv_bytes": kv_bytes(config.model),
            "decode_speed": round(valid.speed, 1),
        }
        if config.train.params:
            results[f"sized_{config.train.params_by}"] = getattr(
                config.model, config.train.params_by
            )
        for key in ("step", "valid_acc", "valid_loss", *ALWAYS):
            results[f"best_{key}"] = history.best[key]
        if self.ranks.rank == 0:
            self._write_end(trained, test, results, short_acc)
        return results

    def _write_end(
        self,
        trained: _Trained,
        test: Scores | None,
        results: dict[str, Any],
        short_acc: float | None,
    ) -> None:
        files, history, valid = self.files, trained.history, trained.valid
        self.checkpoints.save(
            "last", {"step": trained.steps, "weights": weights_on_cpu(self.model)}
        )
        best = {"step": int(history.best["step"]), "weights": history.best_weights}
        self.checkpoints.save("best", best)
        files.write_curves(history.curves)
        files.write_translations("valid", valid.translations)
        if test:
            files.write_translations("test", test.translations)
        files.write_statistics(valid.statistics | (test.statistics if test else {}))
        samples = self._samples(valid.translations)
        files.write_samples(samples)
        if self.config.logger.upload_sentences or not self.corpus.private:
            self.tracker.log_samples(samples)
        self.tracker.finish(results | {"status": "done", "cause": ""}, exit_code=0)
        files.write_metrics(
            {
                "corpus": self.corpus.description,
                "results": results,
                "signatures": valid.signatures,
                "epochs": history.curves[-1]["epoch"],
                "budget_steps": self.data.steps,
                "averaged_steps": trained.averaged,
                "weights_of": trained.weights_of,
                "short_len": self.config.short_len,
                "short_valid_acc": short_acc,
                "scoring_seconds": round(history.scoring_seconds, 2),
            }
        )
        self._tidy()

    def _tidy(self) -> None:
        """A damaged branch is no reason to train again, since a longer run can do without it."""
        self.checkpoints.clear()
        branch = self.files.weights_file(BRANCH)
        if branch.name in self.files.damaged(checksums=True):
            branch.unlink()

    def _samples(self, translations: list[str]) -> list[dict[str, str]]:
        valid, count = self.corpus.valid, min(self.config.eval.samples, len(translations))
        return [
            {
                "source": valid.source_text[index],
                "reference": valid.references[index],
                "translation": translations[index],
            }
            for index in (n * len(valid) // count for n in range(count))
        ]
