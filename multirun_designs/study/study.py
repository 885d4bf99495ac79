"""A study's folder, read back: what its columns mean, and a row for each run.

The run folders are the record and `results.csv` is made from them, so a study can be read
while it runs, and whatever became of the process that started it.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from multirun_designs import stored
from multirun_designs.errors import UserError
from multirun_designs.overrides import literal
from multirun_designs.spec import Level, Response, Spec
from multirun_designs.study.run import Record, Run, runs_in

if TYPE_CHECKING:
    import pandas as pd

BLOCK = "block"
CONFIRM = "confirm"
TRIALS = "trials"
RESERVED = ("run", "status", "cause", BLOCK)
MIXED_CODE = "The runs were made by more than one version of the code."


@dataclass(frozen=True, kw_only=True)
class Fold:
    design: str
    """A digest of the points that the follow-ups began from."""
    request: str
    factors: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Tuning:
    key: str
    response: str | None
    """None stands for the first number that the app returns."""
    goal: Literal["max", "min"]
    shared_by: tuple[str, ...] = ()
    """Columns whose levels share a model, and so its tuned value."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The content of `study.json`."""

    spec: Spec
    """Without responses if only the results can name them."""
    primary: str | None = None
    goal: str | None = None
    keys: dict[str, str] = field(default_factory=dict)
    """The config key or group behind each factor, group and replicate column."""
    folds: tuple[Fold, ...] = ()
    shown: tuple[str, ...] = ()
    """The config keys that have a column whether they are varied or not."""
    implied: dict[str, Any] = field(default_factory=dict)
    """Those of `keys` that older runs lack, each with its value in them."""
    changed_defaults: tuple[str, ...] = ()
    """The app's changes of default that the stored command already allows for."""
    sections: tuple[str, ...] = ()
    """The app's optional parts of the report that the study asks for."""
    tuning: Tuning | None = None
    commands: tuple[tuple[str, ...], ...] = ()
    """The arguments of each command that added runs, in order; none if the first is unknown."""


@dataclass(frozen=True)
class Study:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        folder = Path(folder)
        manifest = read_manifest(folder)
        if manifest:
            return cls(folder, manifest)
        if (folder / "study.json").exists():
            raise UserError(
                f"{folder / 'study.json'} is damaged. "
                "The command that started the study rebuilds it, and keeps the finished runs."
            )
        inside = sorted(str(path.parent) for path in folder.glob("*/study.json"))
        hint = f" Studies inside it: {', '.join(inside)}." if inside else ""
        reason = "it has no study.json" if folder.exists() else "there is no such folder"
        raise UserError(f"{folder} is not a study: {reason}.{hint}")

    def save(self) -> None:
        stored.save(self.folder / "study.json", self.manifest)

    @property
    def spec(self) -> Spec:
        """With a command that finds the study where it is now."""
        spec, primary = self.manifest.spec, self.manifest.primary
        here = f"study.dir={literal(str(self.folder))}"
        words = (here if word.startswith("study.dir=") else word for word in spec.arguments)
        spec = replace(spec, arguments=tuple(words))
        if len(self.code_versions()) > 1:
            spec = replace(spec, notes=(*spec.notes, MIXED_CODE))
        if unknown := [run.name for run in self.runs() if run.record() is None]:
            note = f"Left out, for want of a readable run.json: {', '.join(unknown)}."
            spec = replace(spec, notes=(*spec.notes, note))
        added = {
            r.name: r for run in self.runs() for a in run.added().values() for r in a.responses
        }
        own = spec.responses or [r for r in self._numeric_results() if r.name not in added]
        responses = [*own, *(r for r in added.values() if all(r.name != o.name for o in own))]
        if not responses:
            return spec
        names = [response.name for response in responses]
        if primary is not None and primary not in names:
            raise UserError(f"study.response={primary}: the runs give only {', '.join(names)}.")
        first: Any = responses.pop(names.index(primary) if primary else 0)
        first = replace(first, goal=self.manifest.goal or first.goal)
        return replace(spec, responses=(first, *responses))

    def runs(self) -> list[Run]:
        return runs_in(self.folder / "runs")

    def trials(self) -> list[Run]:
        """The runs that tuning chooses by. No result comes from them."""
        return runs_in(self.folder / TRIALS)

    def records(self) -> list[Record]:
        return [record for run in self.runs() if (record := run.record())]

    def code_versions(self) -> list[str]:
        """Of the runs that have begun."""
        records = [run.record() for run in (*self.trials(), *self.runs()) if run.started()]
        return list(dict.fromkeys(record.code for record in records if record and record.code))

    def rows(self) -> list[dict[str, Any]]:
        """A row a run, all with the same keys, in the design's standard order."""
        known = [(run, record) for run in self.runs() if (record := run.record())]
        known.sort(key=lambda pair: self._position(pair[1]))
        described: list[dict[str, Any]] = []
        measured: list[dict[str, Any]] = []
        causes = []
        for run, record in known:
            result = run.result()
            row = {"run": run.name, "status": result.status if result else run.status()}
            labels = {name: self.label(record, name) for name in self.manifest.keys}
            block = {BLOCK: record.block or 1} if self.manifest.spec.block else {}
            confirm = {CONFIRM: int(record.confirm)} if self.manifest.spec.confirm else {}
            described.append(row | record.shown | labels | record.tuned | block | confirm)
            measured.append(run.measured())
            causes.append(result.cause if result else "")
        left = dict.fromkeys(key for row in described for key in row)
        right = dict.fromkeys(key for row in measured for key in row) or dict.fromkeys(
            response.name for response in self.manifest.spec.responses
        )
        return [
            {key: row.get(key) for key in left}
            | {f"result.{key}" if key in left else key: values.get(key) for key in right}
            | {"cause": cause}
            for row, values, cause in zip(described, measured, causes, strict=True)
        ]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.rows())
        for response in self.spec.responses:
            if response.name in table:
                table[response.name] = pd.to_numeric(table[response.name], errors="coerce")
        return table

    def resamples(self) -> dict[str, dict[str, list[float]]]:
        """By response and run, for the runs that have any: see `Resamples`."""
        found: dict[str, dict[str, list[float]]] = defaultdict(dict)
        for run in self.runs():
            for response, values in run.resamples().items():
                found[response][run.name] = values
        return dict(found)

    def label(self, record: Record, name: str) -> Level:
        """Where a run stands on a column, also if its own sweep did not vary that."""
        if name in record.labels:
            return record.labels[name]
        key = self.manifest.keys[name]
        if name == self.manifest.spec.replicate and key not in record.values:
            return 1
        return as_level(record.values.get(key, self.manifest.implied.get(key)))

    def _position(self, record: Record) -> list[tuple[float, str]]:
        spec = self.manifest.spec
        crossed = [*spec.groups, *filter(None, [spec.replicate])]
        position = [_rank(self.label(record, name)) for name in crossed]
        position.append(_rank(record.centre))
        for factor in reversed(spec.factors):
            level = self.label(record, factor.name)
            position.append(_rank(factor.levels.index(level) if level in factor.levels else level))
        return position

    def _numeric_results(self) -> list[Response]:
        rows = self.rows()
        columns = list(rows[0]) if rows else []
        tuned = [self.manifest.tuning.key] if self.manifest.tuning else []
        described = {*RESERVED, *self.manifest.keys, *tuned, self.manifest.spec.confirm}
        return [
            Response(name=name, goal="none")
            for name in columns
            if name not in described and any(is_number(row[name]) for row in rows)
        ]


def read_manifest(folder: Path) -> Manifest | None:
    return stored.load(folder / "study.json", Manifest)


def as_level(value: Any) -> Level:
    if isinstance(value, Level):
        return value
    return "null" if value is None else str(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _rank(level: Level) -> tuple[float, str]:
    return (0.0, level) if isinstance(level, str) else (float(level), "")
