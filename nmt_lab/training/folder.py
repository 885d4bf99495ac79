"""A run's folder: complete in itself, free to be moved, and written by rank 0 alone."""

import csv
import io
import platform
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from torch import Tensor

from multirun_designs.errors import UserError
from multirun_designs.files import replacing, write_json, write_text
from nmt_lab import checkpoints, runs
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.training.device import Hardware

UNSET = "not set"
PACKAGES = ("nmt-lab", "torch", "lightning", "tokenizers", "torchmetrics", "sacrebleu", "numpy")


class RunFolder:
    def __init__(self, path: Path, *, identity: dict[str, Any], writes: bool) -> None:
        """`identity` is what decides the result. Nothing stored under another one is used."""
        self.path, self._identity, self._writes = path, identity, writes
        self._files = runs.RunFolder(path)
        self._checkpoints = checkpoints.Checkpoints(path)

    def finished(self) -> dict[str, Any] | None:
        """The results, if an earlier attempt got to the end and its weights are whole."""
        self._files.settings()  # A newer release's run must not be written over.
        metrics = self._files.metrics()
        whole = [self._has_weights(name) for name in ("best.pt", "last.pt")]
        if "results" not in metrics or not all(whole):
            return None
        if self._writes:
            self._checkpoints.clear()
        return metrics["results"]

    def _has_weights(self, name: str) -> bool:
        try:
            self._own(checkpoints.load(self.path / name))
        except (FileNotFoundError, checkpoints.Damaged):
            return False
        return True

    def latest_checkpoint(self) -> dict[str, Any] | None:
        checkpoint = self._checkpoints.latest()
        return checkpoint and self._own(checkpoint)

    def _own(self, content: dict[str, Any]) -> dict[str, Any]:
        then, now = content["identity"], self._identity
        changes = [
            f"{key} was {then.get(key, UNSET)} and is {now.get(key, UNSET)}"
            for key in now | then
            if then.get(key, UNSET) != now.get(key, UNSET)
        ]
        if changes:
            raise UserError(
                f"{self.path} holds another run: {'; '.join(changes)}. Choose a new folder."
            )
        return content

    def write_start(self, config: RunConfig, corpus: Corpus, hardware: Hardware) -> None:
        if not self._writes:
            return
        for leftover in self.path.glob(".*.pt.*.partial"):
            leftover.unlink()
        settings = TypeAdapter(RunConfig).dump_python(config, mode="json")
        write_json(
            self.path / "config.json",
            {"format": runs.FORMAT, "corpus": corpus.description, "digest": corpus.digest}
            | settings,
        )
        versions = {name: _version(name) for name in PACKAGES}
        versions |= {"python": platform.python_version()}
        write_json(self.path / "versions.json", versions | {"hardware": vars(hardware)})
        for side in ("source", "target"):
            with replacing(self.path / f"{side}.tokenizer.json") as scratch:
                getattr(corpus, f"{side}_tokenizer").save(scratch)

    def write_progress(self, step: int, steps: int) -> None:
        if self._writes:
            write_json(self.path / "progress.json", {"step": step, "steps": steps})

    def write_curves(self, rows: list[dict[str, float]]) -> None:
        if self._writes:
            text = io.StringIO()
            writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
            write_text(self.path / "curves.csv", text.getvalue())

    def add_checkpoint(self, content: dict[str, Any]) -> None:
        if self._writes:
            self._checkpoints.add(content["step"], {"identity": self._identity} | content)

    def write_weights(self, name: str, step: int, weights: Mapping[str, Tensor]) -> None:
        content = {"identity": self._identity, "step": step, "weights": weights}
        checkpoints.save(self.path / f"{name}.pt", content)

    def write_translations(self, split: str, translations: list[str]) -> None:
        write_text(self.path / f"{split}.hyp.txt", "".join(f"{line}\n" for line in translations))

    def write_samples(self, samples: list[dict[str, str]]) -> None:
        write_json(self.path / "samples.json", samples)

    def write_end(self, metrics: dict[str, Any]) -> None:
        """Last of all: this file says that the run is complete."""
        write_json(self.path / "metrics.json", {"format": runs.FORMAT} | metrics)
        self._checkpoints.clear()


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # run from a clone that is not installed
        return "unknown"
