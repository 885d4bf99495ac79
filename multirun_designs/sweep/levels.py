"""A factor's levels as typed and as they come out, and the config at any of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from omegaconf import DictConfig

from multirun_designs.console import listing
from multirun_designs.design import Coding, coding, usual_scale
from multirun_designs.errors import UserError
from multirun_designs.overrides import as_value, flatten
from multirun_designs.spec import SCALES, Level
from multirun_designs.study.run import Record
from multirun_designs.study.study import Study, as_level, is_number
from multirun_designs.sweep.application import App, Description
from multirun_designs.sweep.axes import Axes, Axis, column_of
from multirun_designs.sweep.compose import Composer
from multirun_designs.sweep.points import Point
from multirun_designs.sweep.settings import SweepSettings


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


def described(record: Record, description: Description, ignored: Sequence[str]) -> Record:
    def counts(key: str) -> bool:
        return not any(key == each or key.startswith(f"{each}.") for each in ignored)

    return replace(
        record,
        settings={key: value for key, value in description.settings.items() if counts(key)},
        unsettled=tuple(filter(counts, description.unsettled)),
        values=description.values | record.values,
    )


class Levels:
    def __init__(self, axes: Axes, settings: SweepSettings, app: App, composer: Composer) -> None:
        self._axes, self._settings, self._app, self._composer = axes, settings, app, composer
        self._varied = (*axes.crossing, *axes.factors)
        self._first = {axis.name: axis.levels[0] for axis in axes.crossing}
        self._first |= (
            axes.listed[0] if axes.listed else {f.name: f.levels[0] for f in axes.factors}
        )
        self._seed = [axes.seeds.override(axes.seeds.levels[0])] if axes.seeds else []
        self.base = self._at(self._first, self._seed).record
        # One composition that checks every other option spares the runs one for each option.
        if last := {f.name: f.levels[-1] for f in axes.factors if f.group and self._plain(f)}:
            with suppress(Exception):  # The design need not hold this point.
                self._at(self._first | last, self._seed)
        self.real: dict[str, dict[str, Level]] = {axis.name: {} for axis in self._varied}
        """By column and typed level, the value that it comes to."""

    def run(self, crossed: dict[str, str], point: Point, seeding: Sequence[str]) -> Planned:
        levels = crossed | point.levels
        between = [
            f"{axis.key if axis.group else axis.element}={as_value(point.values[axis.name])}"
            for axis in self._axes.factors
            if axis.name in point.values
        ]
        run = self._at(levels, [*between, *seeding])
        for axis in self._varied:
            if axis.name in levels:
                self._note(axis, levels[axis.name], run.record)
        return run.recording(centre=bool(between), block=point.block)

    def varied(self, run: Planned, values: Mapping[str, Any]) -> Planned:
        """`run` with other plain values, at the same place in its study."""
        new = self._at(run.levels, [*run.more, *(f"{k}={as_value(v)}" for k, v in values.items())])
        place = ("labels", "centre", "confirm", "block", "code", "tuned", "untuned")
        return new.recording(**{name: getattr(run.record, name) for name in place})

    def point(self, setting: Sequence[Level], block: int | None = None) -> Point:
        """From real values. One that is a typed level runs as that, and so is the same run."""
        levels, values = {}, {}
        for axis, value in zip(self._axes.factors, setting, strict=True):
            typed = {real: level for level, real in self.real[axis.name].items()}
            if value in typed or not self._plain(axis):
                levels[axis.name] = typed.get(value, as_value(value))
            else:
                values[axis.name] = value
        return Point(levels, values, block)

    def describe(self, setting: Sequence[Level]) -> Description:
        crossed = {axis.name: axis.levels[0] for axis in self._axes.crossing}
        return self.run(crossed, self.point(setting), self._seed).description

    def codings(self, stored: Study | None) -> list[Coding]:
        """A scale is the command's, the study's, the app's, or the usual one for such levels."""
        scales: dict[str, Any] = dict(self._app.scales)
        if stored:
            centred = any(record.centre and not record.confirm for record in stored.records())
            for factor in stored.manifest.spec.factors:  # older centres are arithmetic means
                if scale := factor.scale or ("linear" if centred else None):
                    scales[factor.name] = scale
        given = self._given_scales()
        for axis in self._axes.factors:
            for level, record in zip(axis.levels, self._flipped(axis), strict=True):
                self._note(axis, level, record)
        self.refuse_flat(self._axes.factors)
        codings = []
        for axis in self._axes.factors:
            levels: list[Any] = list(self.real[axis.name].values())
            scale = scales.get(axis.name) or usual_scale(levels)
            if not (self._plain(axis) and all(map(is_number, levels))):
                scale = "categorical"
            elif scale == "log" and min(levels) <= 0:
                scale = "linear"
            codings.append(coding(axis.name, levels, given.get(axis.name, scale)))
        return codings

    def refuse_flat(self, axes: Sequence[Axis]) -> None:
        """Judge by the composed values: another override may undo what a level sets."""
        for axis in axes:
            outcomes: list[Any] = [self.real[axis.name][level] for level in axis.levels]
            if not self._plain(axis):
                outcomes = [record.values | {axis.key: None} for record in self._flipped(axis)]
            for level, outcome in zip(axis.levels, outcomes, strict=True):
                if (earlier := axis.levels[outcomes.index(outcome)]) != level:
                    same = "one config" if isinstance(outcome, dict) else f"{axis.key}={outcome}"
                    raise UserError(
                        f"{axis.override(earlier)} and {axis.override(level)} both give {same}, "
                        f"so {axis.name} would test nothing. "
                        "Remove the override that hides it, or give it different levels."
                    )

    def _plain(self, axis: Axis) -> bool:
        """Whether it comes to one value of the config, and not to a whole option."""
        return not axis.group or axis.name in self._app.columns

    def _given_scales(self) -> dict[str, Any]:
        typed = flatten(self._settings.design.scales or {})
        given = {column_of(key, self._app): scale for key, scale in typed.items()}
        for name, scale in given.items():
            if all(axis.name != name for axis in self._axes.factors):
                raise UserError(f"design.scales names {name}, which is not a factor.")
            if scale not in SCALES:
                raise UserError(f"design.scales.{name}={scale}: give {listing(SCALES, 'or')}.")
        return given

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

    def _note(self, axis: Axis, level: str, record: Record) -> None:
        real = as_level(record.values[axis.key])
        before = self.real[axis.name].setdefault(level, real)
        if before != real:
            raise UserError(
                f"{axis.override(level)} means {before} in some runs and {real} in others, so "
                "they cannot be compared. Give each set of levels a study of its own."
            )

    def _flipped(self, axis: Axis) -> list[Record]:
        """The first point, at each level of `axis`."""
        return [
            self._at(self._first | {axis.name: each}, self._seed).record for each in axis.levels
        ]
