"""What a training run sends to W&B: as it trains, or afterwards from its folder.

docs/wandb.md lists all of it. An error's own text can hold paths, hosts and sentences, so only
its kind is sent.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from multirun_designs.app import Level, Run, Study, is_number, without_folders
from nmt_lab.config import LoggerConfig, RunConfig, as_json, factor_values
from nmt_lab.runs import TRAINING, RunFolder
from nmt_lab.training.wandb_client import close_run, forgiving, open_run

Row = Mapping[str, float]

FACTORS = "factors"
"""The key of a run's config under which stand its levels in the study."""
NOT_SENT = ("cache", "url")
"""Keys of `data` that say where it is, and nothing of what."""
KINDS = {
    "killed": "killed",
    "memory|allocate": "out of memory",
    r"\bnan\b": "a loss or score of NaN",
    "no space left": "a full disk",
}


@dataclass(frozen=True, kw_only=True)
class Copy:
    """A whole W&B run."""

    details: Mapping[str, Any]
    """Its name, group and config, as `wandb.init` takes them."""
    history: Sequence[Row] = ()
    media: Mapping[str, Any] = field(default_factory=dict)
    summary: Mapping[str, Any]
    exit_code: int = 0

    def write(self, run: Any) -> None:
        """A resumed run gets the rows that it lacks."""
        for row in self.history:
            _log_row(run, row)
        if self.media:
            run.log(dict(self.media))
        run.summary.update(dict(self.summary))


class Tracker:
    """Does nothing until started, which only rank 0 does."""

    def __init__(self) -> None:
        self._run: Any = None

    def start(self, config: RunConfig, folder: Path, study: str | None, **facts: Any) -> None:
        if config.logger.name == "wandb":
            with forgiving():
                self._run = open_run(config.logger, folder, _details(config, folder, study, facts))

    def log(self, row: Row) -> None:
        if self._run:
            with forgiving():
                _log_row(self._run, row)

    def log_samples(self, samples: list[dict[str, str]]) -> None:
        if self._run and samples:
            with forgiving():
                self._run.log(_samples_table(samples))

    def finish(self, summary: Mapping[str, Any], exit_code: int) -> None:
        if self._run:
            with forgiving():
                self._run.summary.update({**summary, "cause": kind_of(summary["cause"])})
            close_run(self._run, exit_code)
            self._run = None


def by_step(curves: Sequence[Row], training: Sequence[Row]) -> list[Row]:
    """Validations and the training log as one history, with the log's names under `train/`."""
    rows = {row["step"]: dict(row) for row in curves}
    for row in training:
        own = {f"train/{name}": value for name, value in row.items() if name != "step"}
        rows.setdefault(row["step"], {"step": row["step"]}).update(own)
    return [rows[step] for step in sorted(rows)]


def factor_key(name: str) -> str:
    """W&B would read a dot as a step into a nested config."""
    return name.replace(".", "_")


def kind_of(cause: str) -> str:
    kinds = (kind for pattern, kind in KINDS.items() if re.search(pattern, cause, re.IGNORECASE))
    return cause and next(kinds, "see the run's output.log")


def copy_of(config: RunConfig | None, folder: Path, study: str | None, cause: str | None) -> Copy:
    """From the folder of a run that is done, or that failed for `cause`."""
    files = RunFolder(folder)
    hardware = files.versions().get("hardware", {})
    facts = {
        "corpus": files.settings().get("corpus"),
        "synthetic": config and config.data.name == "demo",
        "precision": hardware.get("precision"),
        "device": hardware.get("name"),
    }
    details = _details(config, folder, study, facts)
    history = by_step(_rows(files.curves()), _rows(files.curves(TRAINING)))
    if cause is not None:
        summary = {"status": "failed", "cause": kind_of(cause)}
        return Copy(details=details, history=history, summary=summary, exit_code=1)
    samples = files.samples() if config and _shares_sentences(config) else []
    return Copy(
        details=details,
        history=history,
        media=_samples_table(samples) if samples else {},
        summary=files.metrics().get("results", {}) | {"status": "done", "cause": ""},
    )


def mark_failed(config: RunConfig, folder: Path, study: str | None, cause: str) -> None:
    """For a run that could not say so itself, as when its process was killed."""
    with forgiving():
        send(config.logger, folder, copy_of(config, folder, study, cause))


def send(logger: LoggerConfig, folder: Path, copy: Copy) -> None:
    if run := open_run(logger, folder, copy.details):
        exit_code = 1
        with forgiving():
            copy.write(run)
            exit_code = copy.exit_code
        close_run(run, exit_code)


def _details(
    config: RunConfig | None, folder: Path, study: str | None, facts: dict[str, Any]
) -> dict[str, Any]:
    """A run that failed before it wrote its settings has none."""
    settings: dict[str, Any] = {}
    if config:
        settings = factor_values(config) | as_json(config)
        del settings["logger"]
        settings["data"] = {k: v for k, v in settings["data"].items() if k not in NOT_SENT}
    run, job_type = Run(folder), "train"
    if run.study and (record := run.record()):
        known = Study.open(run.study)
        settings[FACTORS] = {
            factor_key(name): _level(known, name, known.label(record, name))
            for name in known.manifest.keys
        }
        job_type = "confirm" if record.confirm else "train" if record.rung is None else "trial"
    return {
        "name": folder.name,
        "group": study,
        "job_type": job_type,
        "config": facts | settings,
        "notes": facts.get("corpus"),
        "tags": ["synthetic"] if facts.get("synthetic") else [],
    }


def _level(study: Study, name: str, level: Level) -> Level:
    """As text unless all levels are numbers. Paths that end alike are told apart by a number."""
    levels = next((f.levels for f in study.manifest.spec.factors if f.name == name), (level,))
    if all(map(is_number, levels)):
        return level
    text = str(without_folders(level))
    alike = [each for each in levels if str(without_folders(each)) == text]
    return f"{text} ({alike.index(level) + 1})" if len(alike) > 1 else text


def _rows(columns: Mapping[str, Sequence[float]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _shares_sentences(config: RunConfig) -> bool:
    data = config.data
    return config.logger.upload_sentences or not (
        data.train or data.valid or data.test or data.pairs
    )


def _log_row(run: Any, row: Row) -> None:
    if (step := int(row["step"])) >= run.step:
        run.log(dict(row), step=step, commit=True)


def _samples_table(samples: list[dict[str, str]]) -> dict[str, Any]:
    import wandb

    rows = [list(sample.values()) for sample in samples]
    return {"samples": wandb.Table(columns=list(samples[0]), data=rows)}
