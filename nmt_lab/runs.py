"""A run's folder: its one reader and writer, and what "finished" means.

The folder is complete in itself and free to be moved. Nothing here imports torch, so a mistake is
told at once; `checkpoints.py` reads and writes the tensors.
"""

import csv
import io
import platform
import shutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from multirun_designs import UserError
from multirun_designs.app import read_json, replacing, write_json, write_text
from nmt_lab.config import RunConfig, as_json, parse
from nmt_lab.metrics import bleu_tokenizer

FORMAT = 1
PRUNED = 2
"""Format 1, with weights that name the heads they have left. Only a pruned run needs it."""
WEIGHTS = ("last", "best")
BRANCH = "branch"
"""The whole state of training before the final decay, from which a longer run goes on."""
TRAINING = "training"
SIDES = ("source", "target")
BESIDE_THE_SETTINGS = {"format", "corpus", "digest"}
"""What else a run's config.json holds."""
PACKAGES = ("nmt-lab", "torch", "lightning", "tokenizers", "torchmetrics", "sacrebleu", "numpy")
MEND = "The command that trained the run trains it again; or copy its whole folder again."


@dataclass(frozen=True)
class RunFolder:
    """A run in any state. What is missing or damaged reads as empty."""

    path: Path

    def weights_file(self, which: str) -> Path:
        return self.path / f"{which}.pt"

    def tokenizer_file(self, side: str) -> Path:
        return self.path / f"{side}.tokenizer.json"

    def translations_file(self, split: str) -> Path:
        return self.path / f"{split}.hyp.txt"

    def scored_file(self, name: str) -> Path:
        """The translations of a further test set."""
        return self.path / "responses" / f"score-{name}.hyp.txt"

    @property
    def trained_file(self) -> Path:
        """The keys of the sentences that it trained on."""
        return self.path / "trained.npy"

    @property
    def statistics_file(self) -> Path:
        return self.path / "sentences.npz"

    def translations(self, split: str) -> list[str]:
        return _lines(self.translations_file(split))

    def scored(self, name: str) -> list[str]:
        return _lines(self.scored_file(name))

    def settings(self) -> dict[str, Any]:
        """config.json as it stands."""
        return self._read("config.json", {})

    def config(self) -> RunConfig:
        """The run's settings, whichever release trained it."""
        stored = self.settings()
        if "format" not in stored:
            raise UserError(f"{self.path} is not a run: its config.json is missing or damaged.")
        try:
            return parse({k: v for k, v in stored.items() if k not in BESIDE_THE_SETTINGS})
        except UserError as error:
            path = self.path / "config.json"
            raise UserError(f"{path} was altered, or is from a later release. {error}") from None

    def metrics(self) -> dict[str, Any]:
        return self._read("metrics.json", {})

    def statistics(self) -> dict[str, np.ndarray]:
        path = self.statistics_file
        size = self.metrics().get("bytes", {}).get(path.name)
        if not path.exists() or size not in (None, path.stat().st_size):
            return {}
        with np.load(path) as arrays:
            return dict(arrays)

    def versions(self) -> dict[str, Any]:
        return self._read("versions.json", {})

    def samples(self) -> list[dict[str, str]]:
        return self._read("samples.json", [])

    def curves(self, name: str = "curves") -> dict[str, list[float]]:
        """By column: a value for each validation or, under `TRAINING`, for each logged update."""
        try:
            with (self.path / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
                columns = zip(*csv.reader(file), strict=True)
                return {key: [float(x or "nan") for x in cells] for key, *cells in columns}
        except (OSError, ValueError):
            return {}

    def progress(self) -> float:
        """The share of its updates that the run has made."""
        reached = self._read("progress.json", {})
        try:
            return min(1.0, float(reached["step"] / reached["steps"]))
        except (KeyError, TypeError, ZeroDivisionError):
            return 0.0

    def finished(self) -> bool:
        """Whether training got to its end, and nothing that its results rest on is damaged."""
        return set(self.damaged(checksums=True)) <= {f"{BRANCH}.pt"} and "results" in self.metrics()

    def scored_otherwise(self, language: str, references: Sequence[str]) -> bool:
        """Whether its BLEU split the text into words in a way that does not suit the script."""
        signature = self.metrics().get("signatures", {}).get("bleu", "")
        return "|tok:13a|" in signature and bleu_tokenizer(language, references) != "13a"

    def damaged(self, *, checksums: bool = False) -> list[str]:
        """The files that are cut short or, with `checksums`, altered in place.

        A file that is missing was deleted on purpose, as weights are to save space.
        """
        sizes = self.metrics().get("bytes", {})
        names = {*sizes, "config.json", "metrics.json", "samples.json"}
        names |= {path.name for path in map(self.weights_file, (*WEIGHTS, BRANCH))}
        names |= {path.name for path in map(self.tokenizer_file, SIDES)}
        present = [self.path / name for name in sorted(names) if (self.path / name).is_file()]
        found = [p.name for p in present if not _whole(p, sizes.get(p.name), checksums)]
        return [*found, "curves.csv"] if self._curves_are_cut() else found

    def _curves_are_cut(self) -> bool:
        """By their content and not their size, since a spreadsheet may have saved them again."""
        path, steps = self.path / "curves.csv", self.metrics().get("results", {}).get("steps")
        if steps is None or not path.exists():
            return False
        return self.curves().get("step", [])[-1:] != [steps] or path.read_bytes()[-1:] != b"\n"

    def write_config(self, config: RunConfig, *, corpus: str, digest: str) -> None:
        facts = {"format": FORMAT, "corpus": corpus, "digest": digest}
        write_json(self.path / "config.json", facts | as_json(config))

    def copy_for_pruning(self, target: "RunFolder") -> None:
        kept = [*map(self.tokenizer_file, SIDES), self.path / "versions.json", self.trained_file]
        for path in filter(Path.exists, kept):
            shutil.copyfile(path, target.path / path.name)
        write_json(target.path / "config.json", self.settings() | {"format": PRUNED})

    def write_trained(self, keys: Path) -> None:
        """As a hard link where that is possible, since a large corpus has many megabytes."""
        with replacing(self.trained_file) as scratch:
            try:
                scratch.hardlink_to(keys)
            except OSError:
                shutil.copyfile(keys, scratch)

    def write_versions(self, hardware: Mapping[str, str]) -> None:
        write_json(self.path / "versions.json", package_versions() | {"hardware": hardware})

    def write_progress(self, step: int, steps: int) -> None:
        write_json(self.path / "progress.json", {"step": step, "steps": steps})

    def write_curves(self, rows: Sequence[Mapping[str, float]], name: str = "curves") -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[-1]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_text(self.path / f"{name}.csv", text.getvalue())

    def write_translations(self, split: str, translations: Iterable[str]) -> None:
        write_text(self.translations_file(split), "".join(f"{line}\n" for line in translations))

    def write_scored(self, name: str, translations: Iterable[str]) -> None:
        write_text(self.scored_file(name), "".join(f"{line}\n" for line in translations))

    def write_statistics(self, statistics: Mapping[str, Any]) -> None:
        """A row a sentence. Under a metric's column name stand sacrebleu's statistics. `train`,
        `valid` and `short` have the loss, right tokens and tokens, with teacher forcing."""
        with replacing(self.statistics_file) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **statistics)

    def write_samples(self, samples: list[dict[str, str]]) -> None:
        write_json(self.path / "samples.json", samples)

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Last of all: this file says that the run is finished, and how long the others are."""
        others = [self.trained_file, self.statistics_file]
        others += sorted(self.path.glob("*.hyp.txt"))
        sizes = {path.name: path.stat().st_size for path in others if path.exists()}
        write_json(self.path / "metrics.json", {"format": FORMAT, **metrics, "bytes": sizes})

    def _read(self, name: str, empty: Any) -> Any:
        content = read_json(self.path / name, PRUNED)
        return content if isinstance(content, type(empty)) else empty


@dataclass(frozen=True)
class StoredRun:
    """A run that has trained to its end, opened for use."""

    folder: Path
    config: RunConfig
    digest: str
    """Of the prepared corpus that it was trained on."""
    metrics: dict[str, Any]

    @classmethod
    def open(cls, folder: str | Path) -> "StoredRun":
        files = RunFolder(folder := Path(folder).expanduser())
        if not (folder / "config.json").is_file():
            raise UserError(_not_a_run(folder))
        settings, metrics = files.settings(), files.metrics()
        for name, content in (("config.json", settings), ("metrics.json", metrics)):
            if not content and (folder / name).exists():
                raise UserError(f"{folder / name} is damaged. {MEND}")
        if "digest" not in settings and not metrics:
            raise UserError(f"{folder} is not a run: its config.json is an export's, or another's.")
        if "results" not in metrics:
            raise UserError(
                f"{folder} has not finished training. If it was stopped, the command that "
                "started it goes on from its last checkpoint."
            )
        return cls(folder, files.config(), settings.get("digest", ""), metrics)

    @property
    def files(self) -> RunFolder:
        return RunFolder(self.folder)

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise UserError(f"{self.folder} has no {name}. Copy the run's whole folder again.")
        return self.folder / name


def is_study(folder: Path) -> bool:
    return (folder / "study.json").exists()


def whole_archive(path: Path, *, checksums: bool) -> bool:
    """For a tensor file, whose checksums torch writes and never checks."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not checksums or archive.testzip() is None
    except (FileNotFoundError, PermissionError):
        raise
    except Exception:  # broken bytes raise all sorts
        return False


def _lines(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.exists() else []


def _whole(path: Path, size: int | None, checksums: bool) -> bool:
    if path.suffix == ".pt":
        return whole_archive(path, checksums=checksums)
    if path.suffix == ".json":
        return read_json(path, PRUNED) is not None
    return path.stat().st_size == size


def _not_a_run(folder: Path) -> str:
    if not folder.exists():
        return f"{folder} is not a run: there is no such folder."
    if not folder.is_dir():
        return f"{folder} is a file. Name the run's folder."
    if (folder / "run.json").exists():
        return f"{folder} has not been trained yet. The command that planned it trains it."
    what = "is a study, not a run" if is_study(folder) else "is not a run: it has no config.json"
    inside = sorted([*folder.glob("runs/*/metrics.json"), *folder.glob("*/metrics.json")])
    return f"{folder} {what}." + (f" Name a run, such as {inside[0].parent}" if inside else "")


@cache
def package_versions() -> dict[str, str]:
    return {name: _version(name) for name in PACKAGES} | {"python": platform.python_version()}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # run from a clone that is not installed
        return "unknown"
