"""Every run that a command asks for, composed and checked before anything starts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from omegaconf import DictConfig

from multirun_designs.errors import UserError
from multirun_designs.overrides import spell
from multirun_designs.spec import Factor, Level
from multirun_designs.study.run import Record
from multirun_designs.study.study import Study, Tuning, as_level, is_number
from multirun_designs.sweep.application import App, Description
from multirun_designs.sweep.axes import Axes, Axis
from multirun_designs.sweep.compose import Composer
from multirun_designs.sweep.points import Point, Points, points_of
from multirun_designs.sweep.settings import StudySettings, SweepSettings

REPEAT_STRIDE = 1000
"""Added to the seed for each repeat of a point, so that repeats are independent."""
NUMBERED = "replicate"
"""The column that numbers the replicates of an app without a seed."""


@dataclass(frozen=True, kw_only=True)
class Planned:
    config: DictConfig
    description: Description
    record: Record
    levels: Mapping[str, str] = field(default_factory=dict)
    more: tuple[str, ...] = ()
    """With `levels`, what the run was composed from."""

    def recording(self, **changes: Any) -> "Planned":
        return replace(self, record=replace(self.record, **changes))


@dataclass(frozen=True, kw_only=True)
class Plan:
    runs: list[Planned]
    points: Points
    factors: tuple[Factor, ...]
    groups: dict[str, tuple[Level, ...]]
    replicate: str | None
    seeds: int
    keys: dict[str, str]
    """The config key behind each of those columns."""
    tuning: Tuning | None = None


def described(record: Record, description: Description, ignored: Sequence[str]) -> Record:
    def counts(key: str) -> bool:
        return not any(key == each or key.startswith(f"{each}.") for each in ignored)

    return replace(
        record,
        settings={key: value for key, value in description.settings.items() if counts(key)},
        unsettled=tuple(filter(counts, description.unsettled)),
        values=description.values | record.values,
    )


class Planner:
    def __init__(self, axes: Axes, settings: SweepSettings, app: App, composer: Composer) -> None:
        self._axes, self._settings, self._app, self._composer = axes, settings, app, composer
        self._varied = (*axes.crossing, *axes.factors)
        self._first = {axis.name: axis.levels[0] for axis in axes.crossing}
        self._first |= (
            axes.listed[0] if axes.listed else {f.name: f.levels[0] for f in axes.factors}
        )
        self._base = self._at(self._first, self._seeding())
        self._real: dict[str, dict[str, Level]] = {axis.name: {} for axis in self._varied}
        self._midpoints: dict[str, float] = {}

    def plan(self, stored: Study | None) -> Plan:
        axes, study = self._axes, self._settings.study
        for key in study.ignore:
            if not any(f"{each}.".startswith(f"{key}.") for each in self._base.record.values):
                raise UserError(f"study.ignore names {key}, which the config does not have.")
        # Under a mistyped seed key, replicates would be copies, and the noise would seem nil.
        seeding = [study.replicate] if study.replicate != StudySettings.replicate else []
        for name, named in (("groups", study.groups), ("replicate", seeding)):
            for key in set(named) - self._base.record.values.keys() - self._app.columns.keys():
                raise UserError(f"study.{name} names {key}, which the config does not have.")
        if self._settings.design.centre:
            self._find_midpoints()
        categorical = [factor.name for factor in axes.factors if factor.name not in self._midpoints]
        points = points_of(
            axes, self._settings.design, categorical, stored.manifest.folds if stored else ()
        )

        keys = {key: key for key in study.groups if key in self._base.record.values}
        for factor in axes.factors:
            keys.pop(factor.key, None)
        keys |= {axis.name: axis.key for axis in axes.crossing}
        groups = list(keys)
        seeds, seeded = self._seeds()
        repeats = _repeats(points.rows)
        replicate = study.replicate if seeded else NUMBERED
        numbered = seeded or len(seeds) > 1 or any(repeats)
        keys |= {replicate: replicate} if numbered else {}
        keys |= {factor.name: factor.key for factor in axes.factors}

        runs = []
        for crossed, seed in product(product(*(axis.levels for axis in axes.crossing)), seeds):
            levels = {axis.name: level for axis, level in zip(axes.crossing, crossed, strict=True)}
            for point, repeat in zip(points.rows, repeats, strict=True):
                number = _repeated(seed, repeat)
                run = self._run(levels, point, number if seeded else None)
                found = {name: as_level(run.record.values.get(key)) for name, key in keys.items()}
                found |= {replicate: int(number or 1)} if numbered and not seeded else {}
                runs.append(run.recording(labels=found))
        self._refuse_flat_axes()
        _refuse_duplicates(runs)
        return Plan(
            runs=_of_block(runs, self._settings.design.only_block),
            points=points,
            factors=tuple(self._factor(axis, runs) for axis in axes.factors),
            groups={name: _levels_of(name, runs) for name in groups},
            replicate=replicate if numbered else None,
            seeds=len(seeds),
            keys=keys,
        )

    def varied(self, run: Planned, values: Mapping[str, Any]) -> Planned:
        """`run` with other plain values, at the same place in its study."""
        new = self._at(run.levels, [*run.more, *(f"{k}={spell(v)}" for k, v in values.items())])
        place = ("labels", "centre", "block", "code", "tuned", "untuned")
        return new.recording(**{name: getattr(run.record, name) for name in place})

    def _seeding(self, seed: str | None = None) -> list[str]:
        if seeds := self._axes.seeds:
            return [seeds.override(seed or seeds.levels[0])]
        key = self._settings.study.replicate
        return [f"{key}={seed}"] if seed and seed != str(self._base.record.values[key]) else []

    def _seeds(self) -> tuple[Sequence[str | None], bool]:
        """The seed of each replicate, and whether the app is told it."""
        key, count = self._settings.study.replicate, self._settings.design.replicates
        if seeds := self._axes.seeds:
            typed = any("design.replicates=" in line for line in self._axes.arguments)
            if typed and count not in (1, len(seeds.levels)):
                raise UserError(f"Give design.replicates or a list for {key}, not both.")
            return seeds.levels, True
        values = self._base.record.values
        seeded = key in values and all(factor.key != key for factor in self._axes.factors)
        first = values[key] if seeded else 1
        if not isinstance(first, int):
            return [str(number + 1) for number in range(count)] if count > 1 else [None], seeded
        return [str(first + number) for number in range(count)], seeded

    def _at(self, levels: Mapping[str, str], more: Sequence[str] = ()) -> Planned:
        chosen = [axis for axis in self._varied if axis.name in levels]
        groups = [axis.override(levels[axis.name]) for axis in chosen if axis.group]
        values = [axis.override(levels[axis.name]) for axis in chosen if not axis.group]
        config = self._composer.compose(groups, [*values, *more])
        description = self._app.describe(config)
        choices = config.hydra.runtime.choices
        # A level that is a dictionary has no key of its own in the flat config.
        known = {axis.key: levels[axis.name] for axis in chosen} | description.values
        known |= {
            group: choices[group]
            for group in choices
            if not group.startswith("hydra") and group not in self._app.columns
        }
        record = Record(
            labels={},
            shown={name: known[key] for name, key in self._app.columns.items()},
            settings={},
            values=known,
            overrides=(*self._axes.fixed, *groups, *values, *more),
        )
        record = described(record, description, self._settings.study.ignore)
        return Planned(
            config=config, description=description, record=record, levels=levels, more=tuple(more)
        )

    def _run(self, crossed: dict[str, str], point: Point, seed: str | None) -> Planned:
        levels = crossed | point.levels
        middle = [
            f"{axis.key if axis.group else axis.element}={spell(self._midpoints[axis.name])}"
            for axis in self._axes.factors
            if axis.name in point.midpoints
        ]
        run = self._at(levels, [*middle, *self._seeding(seed)])
        for axis in self._varied:
            if axis.name in levels:
                self._note_level(axis, levels[axis.name], run.record)
        return run.recording(centre=bool(middle), block=point.block)

    def _note_level(self, axis: Axis, level: str, record: Record) -> None:
        real = as_level(record.values[axis.key])
        before = self._real[axis.name].setdefault(level, real)
        if before != real:
            raise UserError(
                f"{axis.override(level)} means {before} in some runs and {real} in others, so "
                "they cannot be compared. Give each set of levels a study of its own."
            )

    def _flipped(self, axis: Axis) -> list[Record]:
        """The first point, at each level of `axis`."""
        seed = self._seeding()
        return [self._at(self._first | {axis.name: level}, seed).record for level in axis.levels]

    def _find_midpoints(self) -> None:
        for axis in self._axes.factors:
            if len(axis.levels) != 2 or (axis.group and axis.name not in self._app.columns):
                continue
            low, high = (record.values[axis.key] for record in self._flipped(axis))
            if not (is_number(low) and is_number(high)):
                continue
            whole = isinstance(low, int) and isinstance(high, int)
            if whole and (low + high) % 2:
                raise UserError(
                    f"design.centre: no whole number lies midway between {axis.name}={low} and "
                    f"{high}. Change a level, or write them as decimals if fractions make sense."
                )
            middle = float(f"{(low + high) / 2:.15g}")
            self._midpoints[axis.name] = (low + high) // 2 if whole else middle

    def _refuse_flat_axes(self) -> None:
        """Judge by the composed values: another override may undo what a level sets."""
        for axis in self._varied:
            outcomes: list[Any] = [self._real[axis.name][level] for level in axis.levels]
            if axis.group and axis.name not in self._app.columns:
                outcomes = [record.values | {axis.key: None} for record in self._flipped(axis)]
            for level, outcome in zip(axis.levels, outcomes, strict=True):
                if (earlier := axis.levels[outcomes.index(outcome)]) != level:
                    same = "one config" if isinstance(outcome, dict) else f"{axis.key}={outcome}"
                    raise UserError(
                        f"{axis.override(earlier)} and {axis.override(level)} both give {same}, "
                        f"so {axis.name} would test nothing. "
                        "Remove the override that hides it, or give it different levels."
                    )

    def _factor(self, axis: Axis, runs: list[Planned]) -> Factor:
        real = self._real[axis.name]
        overrides = {real[level]: axis.override(level) for level in axis.levels}
        levels = _levels_of(axis.name, runs) if self._axes.listed else tuple(overrides)
        element = axis.key if axis.name in self._app.columns else axis.element
        return Factor(
            name=axis.name,
            levels=levels,
            overrides=tuple(overrides.get(each, f"{element}={spell(each)}") for each in levels),
        )


def _of_block(runs: list[Planned], block: int | None) -> list[Planned]:
    """Chosen last, so that each run has the seed that it would have in the whole design."""
    chosen = [run for run in runs if block in (None, run.record.block or 1)]
    if not chosen:
        last = max(run.record.block or 1 for run in runs)
        known = f"blocks 1 to {last}" if last > 1 else "one block; design.fold adds another"
        raise UserError(f"design.only_block={block}: this design has {known}.")
    return chosen


def _levels_of(name: str, runs: list[Planned]) -> tuple[Level, ...]:
    return tuple(dict.fromkeys(run.record.labels[name] for run in runs))


def _repeats(points: list[Point]) -> list[int]:
    seen: Counter[Any] = Counter()
    repeats = []
    for point in points:
        key = frozenset(point.levels.items())
        repeats.append(seen[key])
        seen[key] += 1
    return repeats


def _repeated(seed: str | None, repeat: int) -> str | None:
    if not repeat:
        return seed
    if seed is not None and not seed.lstrip("-").isdecimal():
        raise UserError(f"A repeated point needs a seed of its own, and {seed} is not a number.")
    return str(int(seed or 1) + REPEAT_STRIDE * repeat)


def _refuse_duplicates(runs: list[Planned]) -> None:
    counts = Counter(tuple(run.record.labels.items()) for run in runs)
    labels, count = counts.most_common(1)[0]
    if count > 1:
        where = " ".join(f"{name}={level}" for name, level in labels)
        raise UserError(f"This command asks twice for the same run: {where}.")
