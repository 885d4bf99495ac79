"""A finished run's folder, read back. Without torch, so that a mistake is told at once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multirun_designs.errors import UserError
from nmt_lab.config import stored_config
from nmt_lab.training.config import RunConfig
from nmt_lab.training.formats import read_json


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    config: RunConfig
    digest: str
    """Of the prepared corpus that it was trained on."""
    metrics: dict[str, Any]

    @classmethod
    def open(cls, folder: str | Path) -> "StoredRun":
        folder = Path(folder).expanduser()
        if not (folder / "config.json").is_file():
            raise UserError(_not_a_run(folder))
        stored, metrics = (_whole(folder / name) for name in ("config.json", "metrics.json"))
        if "results" not in metrics:
            raise UserError(
                f"{folder} has not finished training. If it was stopped, the command that "
                "started it goes on from its last checkpoint."
            )
        return cls(folder, stored_config(folder), stored.get("digest", ""), metrics)

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise UserError(f"{self.folder} has no {name}. Copy the run's whole folder again.")
        return self.folder / name


def is_study(folder: Path) -> bool:
    return (folder / "study.json").exists()


def _whole(path: Path) -> dict[str, Any]:
    """Empty if the file is missing."""
    content = read_json(path)
    if path.exists() and not (content and isinstance(content, dict)):
        raise UserError(f"{path} is damaged. Copy the run's whole folder again.")
    return content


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
