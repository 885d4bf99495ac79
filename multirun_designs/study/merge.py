"""Merge a plan with what its study holds: old runs keep their folders, and new ones get one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from multirun_designs.errors import UserError
from multirun_designs.overrides import as_value
from multirun_designs.sharing import without_folders
from multirun_designs.spec import Factor, Level
from multirun_designs.study import lock
from multirun_designs.study.compatibility import Placed, differences
from multirun_designs.study.identity import folder_name
from multirun_designs.study.run import SCRATCH, Record, Run
from multirun_designs.study.study import BLOCK, TRIALS, Manifest, Study, read_manifest

ABANDONED = "abandoned"
MOST_LINES = 8
OUTPUTS = ("runs", "results.csv", "effects.csv", "report.html", "figures", "tables", ABANDONED)

Namer = Callable[[Mapping[str, Level]], str]


class OtherSettings(UserError):
    """The study's runs and the planned ones would mix."""

    def __init__(self, folder: Path, changes: Mapping[str, str]) -> None:
        self.keys = list(changes)
        lines = [f"{key}: {change}" for key, change in changes.items()]
        more = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
        listed = "".join(f"\n  {line}" for line in [*lines[:MOST_LINES], *more])
        super().__init__(
            f"{folder} holds runs with other settings or data, and a study never mixes them:"
            f"{listed}\nNothing was changed. "
            "Restore those, or start a new study with study.dir=DIR."
        )


@dataclass(frozen=True, kw_only=True)
class Merged:
    study: Study
    runs: list[Run]
    """For each record of the plan."""
    records: list[Record]
    afresh: bool = False
    """The folder holds other settings, but no run there has finished or is under way."""

    def write(self) -> None:
        """Call with the study held."""
        folder = self.study.folder
        if self.afresh:
            if (folder / ABANDONED).exists():  # failed runs may hold days of checkpoints
                names = (folder / f"{ABANDONED}-{number}" for number in count(1))
                (folder / ABANDONED).rename(next(name for name in names if not name.exists()))
            (folder / "runs").rename(folder / ABANDONED)
            if (folder / TRIALS).exists():
                (folder / TRIALS).rename(folder / ABANDONED / TRIALS)
                (folder / "tuning.csv").unlink(missing_ok=True)
        self.study.save()
        for run, record in zip(self.runs, self.records, strict=True):
            stored = run.record()
            if stored is None or (stored != record and not run.started()):
                run.register(record)
        for scratch in folder.glob(SCRATCH):
            scratch.unlink(missing_ok=True)


def merge(
    planned: Study, records: Sequence[Record], namer: Namer, follows: Mapping[str, str]
) -> Merged:
    """Reads the folder and writes nothing. `follows` gives the column behind some settings."""
    folder = planned.folder
    found = {run: run.record() for run in planned.runs()}
    old = {run: record for run, record in found.items() if record}
    manifest = read_manifest(folder) if found else None
    if not old:
        _refuse_other_use(folder, tuned=planned.manifest.tuning is not None)
    study = replace(planned, manifest=_both(manifest, planned.manifest, list(old.values())))

    def place(record: Record) -> Placed:
        return Placed({name: study.label(record, name) for name in study.manifest.keys}, record)

    before, now = [place(record) for record in old.values()], [place(each) for each in records]
    follows = {key: name for name, key in study.manifest.keys.items()} | dict(follows)
    factors, changes = _factors(study, manifest, planned.manifest, before + now)
    changes = differences(before, now, follows) | changes if old else {}
    if changes and any(_worth_keeping(run) for run in (*found, *planned.trials())):
        raise OtherSettings(folder, changes)
    command = planned.manifest.spec.arguments
    if changes:
        planned = replace(planned, manifest=replace(planned.manifest, commands=(command,)))
        runs = _named(planned, records, namer, {}, set())
        return Merged(study=planned, runs=runs, records=list(records), afresh=True)

    known = {tuple(each.labels.values()): run for run, each in zip(old, before, strict=True)}
    matches = {
        index: known[point]
        for index, each in enumerate(now)
        if (point := tuple(each.labels.values())) in known
    }
    commands = manifest.commands if manifest else ()
    first = manifest is None and len(matches) == len(old)
    if first or (commands and len(matches) < len(records) and commands[-1] != command):
        commands += (command,)
    spec = replace(study.manifest.spec, factors=factors)
    study = replace(study, manifest=replace(study.manifest, spec=spec, commands=commands))
    runs = _named(study, records, namer, matches, {run.name.casefold() for run in old})
    return Merged(study=study, runs=runs, records=_in_blocks(study, before, now))


def wanted_name(record: Record, namer: Namer, replicate: str | None) -> str:
    """A level that is a path gives its file's name alone, since reports and trackers show it."""
    labels = without_folders(record.shown | record.labels)
    return namer(dict(sorted(labels.items(), key=lambda item: item[0] == replicate)))


def _refuse_other_use(folder: Path, *, tuned: bool) -> None:
    if folder.is_file():
        raise UserError(f"{folder} is a file. study.dir names a folder.")
    outputs = (*OUTPUTS, TRIALS, "tuning.csv") if tuned else OUTPUTS
    theirs = [name for name in outputs if (folder / name).exists()]
    if theirs and not (folder / "study.json").exists():
        raise UserError(
            f"{folder} is not a study, but has its own {theirs[0]}. Choose a new study.dir."
        )


def _worth_keeping(run: Run) -> bool:
    return bool(lock.holder(run.folder)) or (run.started() and run.status() != "failed")


def _both(old: Manifest | None, new: Manifest, records: list[Record]) -> Manifest:
    """The columns of both. A column takes its part, factor or group, from the newer."""
    if old is None:  # lost or damaged: the runs still know what their sweeps varied
        extra = [name for each in records for name in each.labels if name not in new.keys]
        blocked = BLOCK if any(each.block for each in records) else None
        spec = replace(new.spec, factors=(), groups=tuple(dict.fromkeys(extra)), block=blocked)
        old = replace(new, spec=spec, keys={name: name for name in extra})
    factors = {each.name: each for each in old.spec.factors if each.name not in new.spec.groups}
    factors |= {each.name: each for each in new.spec.factors}
    groups = dict.fromkeys(g for g in (*old.spec.groups, *new.spec.groups) if g not in factors)
    replicate = new.spec.replicate or old.spec.replicate
    keys = old.keys | new.keys
    spec = replace(
        new.spec,
        factors=tuple(factors.values()),
        groups=tuple(groups),
        replicate=replicate,
        block=new.spec.block or old.spec.block,
        confirm=new.spec.confirm or old.spec.confirm,
        model=old.spec.model if _mapped(old) and not _mapped(new) else new.spec.model,
        run_budget=new.spec.run_budget or old.spec.run_budget,
        held_equal=new.spec.held_equal or old.spec.held_equal,
        scoring=tuple(dict.fromkeys(old.spec.scoring + new.spec.scoring)),
        notes=tuple(dict.fromkeys(old.spec.notes + new.spec.notes)),
    )
    order = [*groups, *filter(None, [replicate]), *factors]
    ordered = {name: keys[name] for name in order}
    tuning = new.tuning
    if tuning and old.tuning:
        shared_by = tuple(dict.fromkeys(old.tuning.shared_by + tuning.shared_by))
        tuning = replace(tuning, shared_by=shared_by)
    implied = old.implied | new.implied
    return replace(new, spec=spec, keys=ordered, implied=implied, tuning=tuning)


def _mapped(manifest: Manifest) -> bool:
    return manifest.spec.model in ("surface", "constrained")


def _factors(
    study: Study, old: Manifest | None, new: Manifest, runs: list[Placed]
) -> tuple[tuple[Factor, ...], dict[str, str]]:
    """Each factor with levels that cover all runs, and a line for each that has none."""
    before = {each.name: each for each in old.spec.factors} if old else {}
    now = {each.name: each for each in new.spec.factors}
    merged = study.manifest.spec.factors
    open_ended = len(merged) == 1 or any(len(each.levels) != 2 for each in merged)
    open_ended = open_ended or _mapped(study.manifest)
    factors, changes = [], {}
    for name in (each.name for each in merged):
        used = dict.fromkeys(run.labels[name] for run in runs if not run.record.centre)
        versions = [each[name] for each in (before, now) if name in each]
        scale = versions[-1].scale or versions[0].scale
        if covering := [each for each in versions if used.keys() <= set(each.levels)]:
            factors.append(replace(covering[0], scale=scale))
            continue
        if not open_ended:
            levels = ", ".join(map(str, used))
            changes[name] = f"a two-level factor would get the levels {levels}"
        known = {
            level: override
            for each in versions
            for level, override in zip(each.levels, each.overrides, strict=True)
        }
        every = tuple(level for level in dict.fromkeys([*known, *used]) if level in used)
        key = study.manifest.keys[name]
        overrides = tuple(known.get(level, f"{key}={as_value(level)}") for level in every)
        factors.append(Factor(name=name, levels=every, overrides=overrides, scale=scale))
    return tuple(factors), changes


def _in_blocks(study: Study, old: list[Placed], new: list[Placed]) -> list[Record]:
    """Unblocked runs that join a blocked study share their point's block, or form a new one."""
    if not study.manifest.spec.block:
        return [each.record for each in new]
    names = [factor.name for factor in study.manifest.spec.factors]
    fitted = [each for each in old if not each.record.confirm]
    blocks = {each.at(names): each.record.block or 1 for each in fitted}
    spare = max(blocks.values(), default=0) + 1
    return [
        replace(each.record, block=each.record.block or blocks.get(each.at(names), spare))
        for each in new
    ]


def _named(
    study: Study, records: Sequence[Record], namer: Namer, matches: dict[int, Run], taken: set[str]
) -> list[Run]:
    runs = []
    for index, record in enumerate(records):
        run = matches.get(index)
        if run is None:
            name = folder_name(
                wanted_name(record, namer, study.manifest.spec.replicate), record.labels, taken
            )
            taken.add(name.casefold())
            run = Run(study.folder / "runs" / name)
        runs.append(run)
    return runs
