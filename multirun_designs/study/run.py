"""A run's folder: `run.json` says what the run is, `result.json` how it ended.

The job writes its own result, so nothing depends on the process that launched it. Only a
readable result means done: exit codes lie after a signal. What is measured on a finished run
goes into its `responses/`, and so moves and is deleted with it.
"""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from multirun_designs import stored
from multirun_designs.errors import UserError
from multirun_designs.spec import Level, Response
from multirun_designs.study import lock
from multirun_designs.study.identity import NOT_SET, changes, changes_text

SCRATCH = ".*.????????.partial"
"""What an atomic write leaves behind if it is killed."""
Status = Literal["done", "failed", "running", "pending"]


@dataclass(frozen=True, kw_only=True)
class Record:
    labels: dict[str, Level]
    """Where the run stands on each factor, group and replicate number of its sweep."""
    shown: dict[str, Level] = field(default_factory=dict)
    """Further columns that describe it."""
    settings: dict[str, Any]
    """All that affects its result."""
    unsettled: tuple[str, ...] = ()
    """Settings that only the machine that runs it can tell."""
    values: dict[str, Any] = field(default_factory=dict)
    """Its whole config and group choices, flat: they place it on a factor added later."""
    overrides: tuple[str, ...] = ()
    centre: bool = False
    """It may stand between or beyond its factors' levels."""
    confirm: bool = False
    """It checks a predicted best setting, and so is not fitted."""
    block: int | None = None
    code: str = ""
    tuned: dict[str, int | float | None] = field(default_factory=dict)
    """The value of a tuned key in this run; None while its point's trials are under way."""
    rung: int | None = None
    """A trial's steps from the config's own value."""
    untuned: dict[str, Any] = field(default_factory=dict)
    """How the run is tuned, and what the settings that this moves were before."""

    @property
    def compared(self) -> dict[str, Any]:
        """Its settings, as they must agree with those of other runs."""
        merged = self.settings | self.untuned
        return {key: value for key, value in merged.items() if value != NOT_SET}


@dataclass(frozen=True, kw_only=True)
class Result:
    status: Literal["done", "failed"]
    values: dict[str, Level | None] = field(default_factory=dict)
    cause: str = ""
    raised: bool = False
    """The app itself failed, not its machine, so another attempt would end alike."""


@dataclass(frozen=True, kw_only=True)
class Added:
    """Responses that were measured after a run had finished."""

    responses: tuple[Response, ...]
    values: dict[str, float | None]
    basis: dict[str, Any] = field(default_factory=dict)
    """How they were measured, by which their maker keeps unlike ones out of a column."""
    of: str = ""
    """A digest of the run's result, which `Run.add` fills in. Training anew voids them."""


@dataclass(frozen=True, kw_only=True)
class Resamples:
    """A run's responses on bootstrap resamples of what it was scored on, such as sentences.

    All runs of a group must use the same resamples, in the same order.
    """

    values: dict[str, list[float]]
    of: str = ""


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    @property
    def study(self) -> Path | None:
        """The folder of its study, unless it is a run on its own."""
        folder = self.folder.parent.parent
        return folder if (folder / "study.json").exists() else None

    def record(self) -> Record | None:
        return stored.load(self.folder / "run.json", Record)

    def result(self) -> Result | None:
        return stored.load(self.folder / "result.json", Result)

    def measured(self) -> dict[str, Level | None]:
        """Its result's values, and those added since."""
        result = self.result()
        values = dict(result.values) if result else {}
        for added in self.added().values():
            values |= {key: value for key, value in added.values.items() if key not in values}
        return values

    def added(self) -> dict[str, Added]:
        paths = sorted(self.folder.glob("responses/[!.]*.json"))
        found = {path.stem: stored.load(path, Added) for path in paths}
        return {name: each for name, each in found.items() if each and each.of == self._digest()}

    def add(self, name: str, added: Added, coming: dict[str, Any] | None = None) -> None:
        """A job, whose result is not written yet, gives the values that it is `coming` to."""
        tied = replace(added, of=self._digest(coming))
        stored.save(self.folder / "responses" / f"{name}.json", tied)

    def resamples(self) -> dict[str, list[float]]:
        """By response."""
        found = (stored.load(path, Resamples) for path in self.folder.glob("resamples/[!.]*.json"))
        current = [each.values for each in found if each and each.of == self._digest()]
        return {response: values for some in current for response, values in some.items()}

    def add_resamples(
        self, name: str, values: dict[str, list[float]], coming: dict[str, Any] | None = None
    ) -> None:
        tied = Resamples(values=values, of=self._digest(coming))
        stored.save(self.folder / "resamples" / f"{name}.json", tied)

    def remove(self, name: str) -> None:
        for kind in ("responses", "resamples"):
            (self.folder / kind / f"{name}.json").unlink(missing_ok=True)

    def _digest(self, coming: dict[str, Any] | None = None) -> str:
        result = self.result()
        text = json.dumps(coming or (result and result.values), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def status(self) -> Status:
        result = self.result()
        if result:
            return result.status
        return "running" if lock.holder(self.folder) else "pending"

    def started(self) -> bool:
        names = (path.name for path in self.folder.glob("*"))
        return any(name != "run.json" and not name.endswith(".partial") for name in names)

    def register(self, record: Record) -> None:
        if self.record() is None:  # then nothing says which settings a result came from
            (self.folder / "result.json").unlink(missing_ok=True)
        stored.save(self.folder / "run.json", record)

    def finish(self, result: Result) -> None:
        stored.save(self.folder / "result.json", result)

    def reopen(self, *, even_if_done: bool = False) -> None:
        """Forget a failure, before the next attempt."""
        if even_if_done or self.status() != "done":
            (self.folder / "result.json").unlink(missing_ok=True)

    def confirm(self, found: dict[str, Any]) -> None:
        """Refuse to go on unless the settings `found` by the job are those that were planned.

        A job may start days after its plan, on another machine, from edited files. Unsettled
        settings take the value found, if the other runs of the study found the same.
        """
        record = self.record()
        if record is None:
            raise UserError(f"{self.folder} is no longer a planned run. Run the sweep again.")
        open_now = {key: found[key] for key in record.unsettled if key in found}
        expected = {
            key: record.settings[key] for key in (found.keys() & record.settings) - open_now.keys()
        }
        _refuse_changes(expected, found)
        if not open_now:
            return
        left = tuple(key for key in record.unsettled if key not in open_now)
        self.register(replace(record, settings=record.settings | open_now, unsettled=left))
        others = [run for run in runs_in(self.folder.parent) if run != self] if self.study else []
        try:
            for other in filter(None, (run.record() for run in others)):
                keys = open_now.keys() - other.unsettled - other.labels.keys()
                _refuse_changes({key: other.settings.get(key) for key in keys}, found)
        except UserError:
            self.register(record)
            raise


def runs_in(folder: Path) -> list[Run]:
    return [Run(path) for path in sorted(folder.glob("[!.]*")) if path.is_dir()]


def _refuse_changes(expected: dict[str, Any], found: dict[str, Any]) -> None:
    if changed := changes(expected, {key: found[key] for key in expected}):
        raise UserError(f"The job's settings are not those of its study: {changes_text(changed)}.")
