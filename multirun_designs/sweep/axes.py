"""What a command varies: the design's factors, and the comma lists that cross them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from multirun_designs.errors import UserError
from multirun_designs.overrides import as_value, flatten
from multirun_designs.study.study import RESERVED
from multirun_designs.sweep.application import App
from multirun_designs.sweep.settings import NODES, SweepSettings


@dataclass(frozen=True, kw_only=True)
class Axis:
    name: str
    """Its column."""
    key: str
    """Where a run's flat config holds its level."""
    element: str
    """The left side of its overrides."""
    levels: tuple[str, ...]
    """Their right sides."""
    group: bool

    def override(self, level: str) -> str:
        return f"{self.element}={level}"


@dataclass(frozen=True, kw_only=True)
class Axes:
    fixed: tuple[str, ...]
    factors: tuple[Axis, ...]
    crossing: tuple[Axis, ...]
    seeds: Axis | None
    listed: tuple[dict[str, str], ...]
    """For an explicit list of runs, each one's level by column."""
    arguments: tuple[str, ...]
    """The command's overrides, without those that a later one replaces."""

    def beneath(self, defaults: Sequence[str]) -> "Axes":
        """With overrides that yield to the command's own."""
        return replace(self, fixed=(*defaults, *self.fixed))


def read_axes(
    arguments: Sequence[str], settings: SweepSettings, app: App, loader: ConfigLoader
) -> Axes:
    def axis(element: str, levels: Sequence[str]) -> Axis:
        key = element.lstrip("+")
        name = column_of(key, app)
        if name in RESERVED:
            raise UserError(f"{name} cannot be varied: results.csv has a column of that name.")
        if repeated := [level for level in levels if levels.count(level) > 1]:
            raise UserError(f"{key} has the level {repeated[0]} twice.")
        if name in app.columns and all(level.isdecimal() for level in levels):
            key = element = app.columns[name]  # real values in place of a group's options
        return Axis(
            name=name,
            key=app.columns.get(name, key),
            element=element,
            levels=tuple(levels),
            group="." not in key.split("@")[0]
            and bool(loader.get_group_options(key.split("@")[0])),
        )

    overrides = _last_of_each(OverridesParser.create(loader).parse_overrides(list(arguments)))
    fixed = [each for each in overrides if not each.is_sweep_override()]
    swept = [axis(each.get_key_element(), _levels(each)) for each in overrides if each not in fixed]
    design, study = settings.design, settings.study
    points = [
        {key: as_value(level) for key, level in flatten(row).items()} for row in design.points
    ]
    declared = [axis(key, levels) for key, levels in _declared(design.factors).items()]
    if points and declared:
        raise UserError("Give design.factors or design.points, not both.")
    _refuse_set_factors(declared, fixed, app)
    for key in dict.fromkeys(key for row in points for key in row):
        declared.append(axis(key, list(dict.fromkeys(row[key] for row in points if key in row))))

    seeds = next((each for each in swept if each.key == study.replicate), None)
    others = [each for each in swept if each is not seeds]
    factors = declared or [each for each in others if each.key not in study.groups]
    crossing = others if declared else [each for each in others if each not in factors]
    seen: dict[str, Axis] = {}
    for each in (*factors, *crossing, *filter(None, [seeds])):
        if seen.setdefault(each.name, each) is not each:
            raise UserError(
                f"{each.element}={','.join(each.levels)} varies {each.name}, which is already "
                "a factor. Leave it out, or change that factor's levels."
            )
    return Axes(
        fixed=tuple(str(each.input_line) for each in fixed),
        factors=tuple(factors),
        crossing=tuple(crossing),
        seeds=seeds,
        listed=tuple(
            {column_of(key.lstrip("+"), app): level for key, level in row.items()} for row in points
        ),
        arguments=tuple(str(each.input_line) for each in overrides),
    )


def replaced(axes: Axes, app: App) -> list[str]:
    """The command's own settings that every run of a list sets anew."""
    names = {line: column_of(line.partition("=")[0].lstrip("+"), app) for line in axes.fixed}
    rows = axes.listed
    return [line for line, name in names.items() if rows and all(name in row for row in rows)]


def column_of(key: str, app: App) -> str:
    return next((name for name, source in app.columns.items() if source == key), key)


def _last_of_each(overrides: list[Override]) -> list[Override]:
    """Dictionaries merge, so those are all kept."""
    last: dict[Any, Override] = {}
    for position, each in enumerate(overrides):
        slot = position if isinstance(each.value(), dict) else each.get_key_element()
        last.pop(slot, None)
        last[slot] = each
    return list(last.values())


def _levels(override: Override) -> list[str]:
    key, line = override.key_or_group, override.input_line
    if key in NODES:
        raise UserError(
            f"{line}: a sweep takes one {key}. Run one after the other to grow a study."
        )
    if key.split(".")[0] in NODES:
        raise UserError(f"{line}: this cannot be swept. A list is written {key}=[a,b].")
    if not override.is_discrete_sweep():
        raise UserError(f"{line}: give the levels themselves, such as {key}=1,2.")
    levels = list(override.sweep_string_iterator())
    if not levels:
        raise UserError(f"{line} gives no level.")
    return levels


def _declared(factors: dict[str, Any]) -> dict[str, list[str]]:
    declared = {}
    for key, levels in flatten(factors).items():
        if levels is None:
            continue
        if not isinstance(levels, list) or len(levels) < 2:
            raise UserError(f"design.factors.{key} needs a list of levels, such as [low,high].")
        declared[key] = [as_value(level) for level in levels]
    return declared


def _refuse_set_factors(factors: list[Axis], fixed: list[Override], app: App) -> None:
    by_name = {factor.name: factor for factor in factors}
    for each in fixed:
        if factor := by_name.get(column_of(each.get_key_element().lstrip("+~"), app)):
            raise UserError(
                f"{each.input_line} would hold {factor.name} at one level, but the design varies "
                f"it. Leave it out, or drop the factor with design.factors.{factor.name}=null."
            )
