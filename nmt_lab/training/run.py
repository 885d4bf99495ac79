"""One run from start to finish, as each of its ranks goes through it."""

import hashlib
import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback

from multirun_designs.errors import UserError
from nmt_lab.config import RunConfig, result_settings
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import prepare
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.datamodule import TranslationData
from nmt_lab.training.device import resolve, set_up
from nmt_lab.training.evaluation import Evaluator, perplexity
from nmt_lab.training.folder import RunFolder
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.monitor import Monitor, weights_on_cpu
from nmt_lab.training.ranks import Interrupted, Ranks
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.tracking import Tracker, mark_failed
from nmt_lab.training.trainer import build_trainer, process_group

log = logging.getLogger(__name__)


def train(
    config: RunConfig,
    folder: Path,
    *,
    study: str | None = None,
    ranks: Ranks | None = None,
    callbacks: Sequence[Callback] = (),
) -> dict[str, Any] | None:
    """Train into `folder`, or go on from its last checkpoint. Rank 0 returns the results."""
    ranks = ranks or Ranks()
    with StopRequest() as stop:
        run = _Run(config, folder, ranks)
        with process_group(ranks, run.hardware):
            results = run.folder.finished() or run.complete(study, stop, callbacks)
    return results if ranks.rank == 0 else None


def run_seed(identity: dict[str, Any]) -> int:
    """No two runs share their random numbers, so their errors are independent."""
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
    return int.from_bytes(digest[:7])


class _Run:
    def __init__(self, config: RunConfig, path: Path, ranks: Ranks) -> None:
        self.config, self.ranks = config, ranks
        self.hardware = resolve(config.trainer)
        self.corpus: Corpus = prepare(config.data, config.pair)
        identity = result_settings(config)
        identity |= {"trainer.precision": self.hardware.precision, "data": self.corpus.digest}
        self.seed = run_seed(identity)
        self.folder = RunFolder(path, identity=identity, writes=ranks.rank == 0)
        self.tracker = Tracker()

    def complete(
        self, study: str | None, stop: StopRequest, callbacks: Sequence[Callback]
    ) -> dict[str, Any]:
        try:
            monitor = self._set_up(stop)
        except Exception as error:  # such as a model too large for the memory
            if self.ranks.rank == 0 and not isinstance(error, UserError):
                mark_failed(self.config, self.folder.path, study, str(error))
            raise
        self.folder.write_start(self.config, self.corpus, self.hardware)
        if self.ranks.rank == 0:
            self.tracker.start(
                self.config,
                self.folder.path,
                study,
                corpus=self.corpus.description,
                synthetic=self.corpus.synthetic,
                precision=self.hardware.precision,
                device=self.hardware.name,
            )
        try:
            left = self.data.steps - self.module.step
            trainer = build_trainer(
                self.config, self.hardware, self.ranks, left, [*callbacks, monitor]
            )
            trainer.fit(self.module, self.data)
            return self._finish(monitor)
        except BaseException as error:
            stopped = isinstance(error, Interrupted | KeyboardInterrupt | SystemExit)
            status = "interrupted" if stopped else "failed"
            self.tracker.finish({"status": status, "cause": str(error)}, exit_code=1)
            if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None  # Lightning makes Ctrl-C look like a failure.
            raise

    def _set_up(self, stop: StopRequest) -> Monitor:
        config, corpus = self.config, self.corpus
        self.evaluator = Evaluator(corpus, config, self.ranks)
        self.data = TranslationData(corpus.train, config, seed=self.seed, ranks=self.ranks)
        set_up(self.hardware)
        torch.manual_seed(self.seed)
        sizes = corpus.source_tokenizer.size, corpus.target_tokenizer.size
        self.model = Transformer(config.model, *sizes)
        self.module = TranslationModule(self.model, config, steps=self.data.steps)

        log.info("%s", corpus.description)
        log.info(
            "%d pairs, %d updates, on %s in %s",
            *(len(self.data.plan.pairs), self.data.steps),
            *(self.hardware.accelerator, self.hardware.precision),
        )
        checkpoint = self.folder.latest_checkpoint()
        if checkpoint:
            log.info("Going on from update %d", checkpoint["step"])
            self.model.load_state_dict(checkpoint["weights"])
            self.module.step = self.data.first_step = checkpoint["step"]
        return Monitor(
            self.module,
            steps_per_epoch=self.data.plan.steps_per_epoch,
            evaluator=self.evaluator,
            folder=self.folder,
            tracker=self.tracker,
            stop=stop,
            checkpoint=checkpoint,
        )

    def _finish(self, monitor: Monitor) -> dict[str, Any]:
        history, valid = monitor.history, monitor.scores
        assert valid is not None
        started = time.perf_counter()
        short_acc = self.evaluator.short_valid_accuracy(self.model)
        test = self.evaluator.test(self.model)
        history.scoring_seconds += time.perf_counter() - started

        final, steps = history.curves[-1] | valid.values, self.module.step
        results: dict[str, Any] = {
            "train_acc": final["train_acc"],
            "valid_acc": final["valid_acc"],
            "acc_gap": None if short_acc is None else final["train_acc"] - short_acc,
            "valid_loss": final["valid_loss"],
            "valid_ppl": perplexity(final["valid_loss"]),
            "bleu": final["bleu"],
            "chrf": final["chrf"],
            "test_bleu": test and test.values["bleu"],
            "test_chrf": test and test.values["chrf"],
            "params": sum(param.numel() for param in self.model.parameters()),
            "train_pairs": len(self.data.plan.pairs),
            "steps": steps,
            "seconds": round(history.seconds, 2),
        }
        for key in ("step", "valid_acc", "valid_loss", "bleu", "chrf"):
            results[f"best_{key}"] = history.best[key]
        if self.ranks.rank > 0:
            return results

        self.folder.write_weights("last", steps, weights_on_cpu(self.model))
        self.folder.write_weights("best", int(history.best["step"]), history.best_weights)
        self.folder.write_translations("valid", valid.translations)
        if test:
            self.folder.write_translations("test", test.translations)
        samples = self._samples(valid.translations)
        self.folder.write_samples(samples)
        if self.config.logger.upload_sentences or not self.corpus.private:
            self.tracker.log_samples(samples)
        self.tracker.finish(results | {"status": "done", "cause": ""}, exit_code=0)
        self.folder.write_end(
            {
                "corpus": self.corpus.description,
                "results": results,
                "signatures": valid.signatures,
                "epochs": final["epoch"],
                "budget_steps": self.data.steps,
                "averaged_steps": monitor.averaged,
                "short_len": self.config.short_len,
                "short_valid_acc": short_acc,
                "scoring_seconds": round(history.scoring_seconds, 2),
            }
        )
        return results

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
