"""Response-surface designs from the `design` node, with its constraints and the study's runs."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from multirun_designs.console import count, listing
from multirun_designs.design import SURFACE_BUILDERS, Coding, SurfaceDesign, candidate_grid, optimal
from multirun_designs.errors import UserError
from multirun_designs.spec import Level, Setting
from multirun_designs.study.run import Record
from multirun_designs.study.study import Study, as_level, is_number
from multirun_designs.sweep.application import App, Description
from multirun_designs.sweep.axes import Axis, column_of
from multirun_designs.sweep.constraints import Constraint
from multirun_designs.sweep.seeds import repeat_of
from multirun_designs.sweep.settings import SURFACES, DesignSettings, as_list

MOST_COMPOSED = 750
"""Candidates, where a constraint needs each one's whole config."""


@dataclass(frozen=True, kw_only=True)
class Region:
    """The settings that a command's factors span, and those of them that its constraints allow."""

    factors: Sequence[Axis]
    codings: Sequence[Coding]
    settings: DesignSettings
    app: App
    base: Record
    describe: Callable[[Setting], Description]

    def design(self, stored: Study | None) -> SurfaceDesign:
        settings, codings = self.settings, self.codings
        curved = [column_of(name, self.app) for name in as_list(settings.curved)]
        if settings.kind != "optimal":
            options = {key: getattr(settings, key) for key in SURFACES[settings.kind]}
            return SURFACE_BUILDERS[settings.kind](codings, **options | {"curved": curved})
        existing = self._existing(stored) if stored else []
        points = [setting for setting, _ in existing]
        design = optimal(
            codings,
            curved=curved,
            runs=settings.runs,
            candidates=self._candidates(curved) if settings.constraints else None,
            existing=points,
            existing_blocks=[block for _, block in existing],
        )
        if outside := len(points) - len(self.allowed(points)):
            remark = f"The study's {count(outside, 'run')} outside the constraints stay in the fit."
            design = replace(design, remarks=(*design.remarks, remark))
        return design

    def allowed(self, settings: Sequence[Setting]) -> list[Setting]:
        quick, slow = self._constraints()
        kept = [each for each in settings if all(c.holds(self._named(each)) for c in quick)]
        if not slow:
            return kept
        described = {}
        for setting in kept:
            with suppress(UserError):  # the app cannot run it
                described[setting] = self.describe(setting)
        measured = self.app.measure(list(described.values()))
        return [
            setting
            for (setting, found), more in zip(described.items(), measured, strict=True)
            if all(each.holds(found.values | more | self._named(setting)) for each in slow)
        ]

    def _constraints(self) -> tuple[list[Constraint], list[Constraint]]:
        """Those that name factors alone, and the others."""
        constraints = [Constraint(text) for text in as_list(self.settings.constraints)]
        factors = {name for axis in self.factors for name in (axis.name, axis.key)}
        for each in constraints:
            for name in sorted(each.names - {*factors, *self.base.values, *self.app.measures}):
                kinds = listing(["a factor", "a config key", *self.app.measures], "or")
                raise UserError(f"design.constraints: {name} is not {kinds}.")
        quick = [each for each in constraints if each.names <= factors]
        return quick, [each for each in constraints if each not in quick]

    def _named(self, setting: Setting) -> dict[str, Level]:
        pairs = zip(self.factors, setting, strict=True)
        return {name: level for axis, level in pairs for name in (axis.name, axis.key)}

    def _candidates(self, curved: list[str]) -> list[Setting] | None:
        """A finer grid than usual, since the best runs lie on the constraints' boundary.

        None if they rule nothing out.
        """
        quick, slow = self._constraints()
        tied = {name for each in (*quick, *slow) if each.equation for name in each.names}
        for steps in (9, 5, 3):
            finer = []
            for axis, each in zip(self.factors, self.codings, strict=True):
                if each.has_centre and (each.name in curved or not curved):
                    every = bool(tied & {axis.name, axis.key})
                    values = candidate_grid([each], steps=None if every else steps)
                    each = replace(each, levels=tuple(value for (value,) in values))
                finer.append(each)
            if prod(len(each.levels) for each in finer) <= MOST_COMPOSED:
                break
        whole = candidate_grid(finer, curved=curved)
        grid = [each for each in whole if all(c.holds(self._named(each)) for c in quick)]
        if slow and len(grid) > MOST_COMPOSED:
            grid = random.Random(0).sample(grid, MOST_COMPOSED)
        allowed = self.allowed(grid)
        return allowed if allowed != whole else None

    def _existing(self, study: Study) -> list[tuple[Setting, int]]:
        """The study's points with their blocks, each as often as one replicate has it."""
        spec, names = study.manifest.spec, {axis.name for axis in self.factors}
        others = [each.name for each in spec.factors if each.name not in names]
        records = [
            record
            for record in study.records()
            if not record.confirm
            and all(study.label(record, name) == study.label(self.base, name) for name in others)
        ]
        seeds = [study.label(each, spec.replicate) if spec.replicate else 1 for each in records]
        found = {}
        for record, seed in zip(records, seeds, strict=True):
            setting = setting_in(record, self.factors, self.app.implied)
            if all(map(_can_code, self.codings, setting)):
                found[setting, repeat_of(seed, set(seeds))] = record.block or 1
        order = sorted(found, key=lambda point: (found[point], point[1], repr(point[0])))
        return [(point[0], found[point]) for point in order]


def setting_in(record: Record, factors: Sequence[Axis], implied: Mapping[str, Any]) -> Setting:
    values = {**implied, **record.values}
    return tuple(record.labels.get(axis.name, as_level(values.get(axis.key))) for axis in factors)


def _can_code(coding: Coding, level: Any) -> bool:
    if not coding.numeric:
        return level in coding.levels
    return is_number(level) and (level > 0 or coding.scale != "log")
