"""Every run that a command asks for, composed and checked before anything starts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from multirun_designs.console import listing
from multirun_designs.design import Coding
from multirun_designs.errors import UserError
from multirun_designs.overrides import as_value, flatten
from multirun_designs.spec import Factor, Level
from multirun_designs.study.study import CONFIRM, Study, Tuning, as_level, is_number
from multirun_designs.sweep import seeds as seeding
from multirun_designs.sweep.application import App
from multirun_designs.sweep.axes import Axes, Axis, column_of
from multirun_designs.sweep.compose import Composer
from multirun_designs.sweep.levels import Levels, Planned
from multirun_designs.sweep.points import Point, Points, points_of, unused_keys
from multirun_designs.sweep.settings import SURFACES, StudySettings, SweepSettings
from multirun_designs.sweep.surfaces import Region, setting_in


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


class Planner:
    def __init__(self, axes: Axes, settings: SweepSettings, app: App, composer: Composer) -> None:
        self._axes, self._settings, self._app = axes, settings, app
        self.levels = Levels(axes, settings, app, composer)
        self._values = self.levels.base.values

    def plan(self, stored: Study | None, least_seeds: int = 0) -> Plan:
        axes, design, study = self._axes, self._settings.design, self._settings.study
        self._refuse_unknown_keys()
        scaled = design.centre or design.scales or design.kind in SURFACES
        codings = self.levels.codings(stored) if scaled and not axes.listed else []
        points = self._points(codings, stored)

        keys = {key: key for key in study.groups if key in self._values}
        for factor in axes.factors:
            keys.pop(factor.key, None)
        keys |= {axis.name: axis.key for axis in axes.crossing}
        groups = list(keys)
        seeds, seeded = self._seeds()
        seeds = seeding.grown(seeds, stored, least_seeds) if study.until_sure else seeds
        repeats = _repeats(points.rows)
        replicate = study.replicate if seeded else seeding.NUMBERED
        numbered = seeded or len(seeds) > 1 or any(repeats) or bool(design.confirm)
        keys |= {replicate: replicate} if numbered else {}
        keys |= {factor.name: factor.key for factor in axes.factors}

        def crossed(wanted: Sequence[tuple[Point, str | None]]) -> list[Planned]:
            runs = []
            for group, (point, seed) in product(
                product(*(a.levels for a in axes.crossing)), wanted
            ):
                levels = {
                    axis.name: level for axis, level in zip(axes.crossing, group, strict=True)
                }
                run = self.levels.run(levels, point, self._seeding(seed if seeded else None))
                found = {name: as_level(run.record.values.get(key)) for name, key in keys.items()}
                found |= {replicate: int(seed or 1)} if numbered and not seeded else {}
                runs.append(run.recording(labels=found))
            return runs

        rows = list(zip(points.rows, repeats, strict=True))
        runs = crossed([(row, seeding.repeated(seed, n)) for seed in seeds for row, n in rows])
        self.levels.refuse_flat((*axes.crossing, *axes.factors))
        _refuse_duplicates(runs)
        scales = {each.name: each.scale for each in codings}
        factors = tuple(self._factor(axis, runs, scales.get(axis.name)) for axis in axes.factors)
        confirming = crossed(self._confirming(factors, replicate, stored)) if design.confirm else []
        return Plan(
            runs=_of_block(runs, design.only_block)
            + [run.recording(centre=True, confirm=True) for run in confirming],
            points=points,
            factors=factors,
            groups={name: _levels_of(name, runs) for name in groups},
            replicate=replicate if numbered else None,
            seeds=len(seeds),
            keys=keys,
        )

    def _refuse_unknown_keys(self) -> None:
        study = self._settings.study
        for key in study.ignore:
            if not any(f"{each}.".startswith(f"{key}.") for each in self._values):
                raise UserError(f"study.ignore names {key}, which the config does not have.")
        # Under a mistyped seed key, replicates would be copies, and the noise would seem nil.
        seed = [study.replicate] if study.replicate != StudySettings.replicate else []
        for name, named in (("groups", study.groups), ("replicate", seed)):
            for key in set(named) - self._values.keys() - self._app.columns.keys():
                raise UserError(f"study.{name} names {key}, which the config does not have.")

    def _points(self, codings: list[Coding], stored: Study | None) -> Points:
        design, folds = self._settings.design, stored.manifest.folds if stored else ()
        if design.kind not in SURFACES or not codings:
            return points_of(self._axes, self._settings, codings, folds)
        made = self._region(codings).design(stored)
        blocked = max(made.blocks) > 1
        return Points(
            rows=[
                self.levels.point(setting, block if blocked else None)
                for setting, block in zip(made.settings, made.blocks, strict=True)
            ],
            design=made,
            folds=tuple(folds),
            remarks=() if made.reused else unused_keys(design),
        )

    def _region(self, codings: Sequence[Coding] = ()) -> Region:
        return Region(
            factors=self._axes.factors,
            codings=codings,
            settings=self._settings.design,
            app=self._app,
            base=self.levels.base,
            describe=self.levels.describe,
        )

    def _confirming(
        self, factors: Sequence[Factor], replicate: str, stored: Study | None
    ) -> list[tuple[Point, str]]:
        typed = flatten(self._settings.design.confirm or {})
        given = {column_of(key, self._app): as_level(value) for key, value in typed.items()}
        names = [factor.name for factor in factors]
        if given.keys() != set(names) or CONFIRM in names:
            raise UserError(f"design.confirm needs a value for each factor: {listing(names)}.")
        setting = tuple(self._confirmed(each, given[each.name]) for each in factors)
        if not self._region().allowed([setting]):
            raise UserError("design.confirm names a setting that design.constraints rule out.")
        own = [
            record.labels[replicate]
            for record in (stored.records() if stored else ())
            if record.confirm and setting_in(record, self._axes.factors, {}) == setting
        ]
        return [(self.levels.point(setting), seed) for seed in seeding.confirming(own, stored)]

    def _confirmed(self, factor: Factor, value: Any) -> Level:
        value = self.levels.real[factor.name].get(value, value)  # such as `low`
        whole = all(type(level) is int for level in factor.levels)
        numeric = factor.scale != "categorical" and all(map(is_number, (value, *factor.levels)))
        if value in factor.levels:
            return factor.levels[factor.levels.index(value)]
        if numeric and (not whole or float(value).is_integer()):
            return int(value) if whole else float(value)
        wanted = "a whole number" if numeric else listing(list(map(str, factor.levels)), "or")
        raise UserError(f"design.confirm: {factor.name} takes {wanted}, not {value}.")

    def _seeding(self, seed: str | None) -> list[str]:
        if seeds := self._axes.seeds:
            return [seeds.override(seed or seeds.levels[0])]
        key = self._settings.study.replicate
        return [f"{key}={seed}"] if seed and seed != str(self._values[key]) else []

    def _seeds(self) -> tuple[Sequence[str | None], bool]:
        """The seed of each replicate, and whether the app is told it."""
        key, count = self._settings.study.replicate, self._settings.design.replicates
        if seeds := self._axes.seeds:
            typed = any("design.replicates=" in line for line in self._axes.arguments)
            if typed and count not in (1, len(seeds.levels)):
                raise UserError(f"Give design.replicates or a list for {key}, not both.")
            return seeds.levels, True
        seeded = key in self._values and all(factor.key != key for factor in self._axes.factors)
        first = self._values[key] if seeded else 1
        if not isinstance(first, int):
            return [str(number + 1) for number in range(count)] if count > 1 else [None], seeded
        return [str(first + number) for number in range(count)], seeded

    def _factor(self, axis: Axis, runs: list[Planned], scale: Any) -> Factor:
        real = self.levels.real[axis.name]
        overrides = {real[level]: axis.override(level) for level in axis.levels}
        levels = _levels_of(axis.name, runs) if self._axes.listed else tuple(overrides)
        element = axis.key if axis.name in self._app.columns else axis.element
        return Factor(
            name=axis.name,
            levels=levels,
            overrides=tuple(overrides.get(each, f"{element}={as_value(each)}") for each in levels),
            scale=scale,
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
        key = frozenset(point.levels.items()), frozenset(point.values.items())
        repeats.append(seen[key])
        seen[key] += 1
    return repeats


def _refuse_duplicates(runs: list[Planned]) -> None:
    counts = Counter(tuple(run.record.labels.items()) for run in runs)
    labels, count = counts.most_common(1)[0]
    if count > 1:
        where = " ".join(f"{name}={level}" for name, level in labels)
        raise UserError(f"This command asks twice for the same run: {where}.")
