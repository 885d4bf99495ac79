"""From the `design` node to points: which level each factor takes in each run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

from multirun_designs.console import listing
from multirun_designs.design import (
    Coding,
    Design,
    SurfaceDesign,
    fold_over,
    fraction,
    from_generators,
    full_factorial,
    in_blocks,
    plackett_burman,
    with_centre,
)
from multirun_designs.errors import UserError
from multirun_designs.spec import Level
from multirun_designs.study.identity import digest
from multirun_designs.study.study import Fold
from multirun_designs.sweep.axes import Axes
from multirun_designs.sweep.settings import SURFACES, DesignSettings, SweepSettings, as_list

TWO_LEVEL_KEYS = ("runs", "generators", "centre", "blocks", "fold", "separate")


@dataclass(frozen=True)
class Point:
    levels: dict[str, str]
    """By column, as typed. A factor that is in neither keeps the config's own value."""
    values: dict[str, Level] = field(default_factory=dict)
    """Of the factors that stand between or beyond their levels."""
    block: int | None = None


@dataclass(frozen=True, kw_only=True)
class Points:
    rows: list[Point]
    design: Design | SurfaceDesign | None = None
    """None for a list, and for all combinations of more than two levels."""
    folds: tuple[Fold, ...] = ()
    remarks: tuple[str, ...] = ()


def points_of(
    axes: Axes, settings: SweepSettings, codings: Sequence[Coding], folds: Sequence[Fold]
) -> Points:
    """`folds` are the follow-ups that the study has had; a new one goes on from them."""
    names, asked = [factor.name for factor in axes.factors], settings.design
    if axes.listed or not names or any(len(factor.levels) != 2 for factor in axes.factors):
        _refuse_two_level_settings(axes, asked)
        grid = product(*(factor.levels for factor in axes.factors))
        rows = axes.listed or (dict(zip(names, levels, strict=True)) for levels in grid)
        return Points(rows=[Point(row) for row in rows], folds=tuple(folds))

    centres = {each.name: _centre(each) for each in codings if each.numeric and asked.centre}
    design = in_blocks(_corners(names, asked), asked.blocks)
    design = with_centre(design, asked.centre, [name for name in names if name not in centres])
    design, folds, remarks = _follow_up(design, settings, folds)
    points = []
    for coded, block in zip(design.points.tolist(), design.blocks, strict=True):
        signs = list(zip(axes.factors, coded, strict=True))
        levels = {factor.name: factor.levels[sign > 0] for factor, sign in signs if sign}
        values = {factor.name: centres[factor.name] for factor, sign in signs if not sign}
        points.append(Point(levels, values, block if max(design.blocks) > 1 else None))
    return Points(rows=points, design=design, folds=tuple(folds), remarks=tuple(remarks))


def unused_keys(settings: DesignSettings) -> tuple[str, ...]:
    """A remark, since a preset or the screening study's command may have set them."""
    unused = [
        key for key in _changed(settings, TWO_LEVEL_KEYS) if key not in SURFACES[settings.kind]
    ]
    keys = listing([f"design.{key}" for key in unused])
    return (f"design.kind={settings.kind} does not use {keys}.",) if unused else ()


def _changed(settings: DesignSettings, keys: Sequence[str]) -> list[str]:
    plain = DesignSettings(kind="single" if settings.kind == "single" else "factorial")
    return [key for key in keys if getattr(settings, key) != getattr(plain, key)]


def _centre(coding: Coding) -> Level:
    low, high = coding.span
    if coding.scale == "linear" and not coding.whole:
        return float(f"{(low + high) / 2:.15g}")
    if coding.scale == "linear" and (low + high) % 2 == 0:
        return (low + high) // 2
    if not coding.has_centre:
        raise UserError(
            f"design.centre: no whole number lies midway between {coding.name}={low} and {high}. "
            f"Change a level, or write them as decimals if fractions make sense."
        )
    return coding.real(0)


def _corners(names: list[str], settings: DesignSettings) -> Design:
    if settings.kind == "plackett-burman":
        if settings.generators:
            raise UserError("A Plackett-Burman design takes no design.generators.")
        return plackett_burman(names, settings.runs)
    if not settings.generators:
        return full_factorial(names) if settings.runs is None else fraction(names, settings.runs)
    design = from_generators(names, settings.generators)
    if settings.runs not in (None, len(design)):
        raise UserError(
            f"These generators give {len(design)} runs, but design.runs is {settings.runs}. "
            f"Add design.runs={len(design)}."
        )
    return design


def _follow_up(
    design: Design, settings: SweepSettings, folds: Sequence[Fold]
) -> tuple[Design, Sequence[Fold], list[str]]:
    """Replay the study's folds up to the one asked for, so that asking twice adds nothing.

    A study that runs until it is sure goes on from all of them.
    """
    on, separate = as_list(settings.design.fold), settings.design.separate
    start = digest([design.factors, design.points.tolist()])
    request = f"fold {sorted(on)}" if on else f"separate {separate}"
    made = [fold for fold in folds if fold.design == start]
    asked = [fold for fold in made if fold.request == request or set(fold.factors) == set(on)]
    adding = bool(on or separate) and not asked
    if not (adding or settings.study.until_sure):
        made = made[: made.index(asked[0]) + 1] if asked else []
    new = None
    for earlier in made:
        design = (new := fold_over(design, on=earlier.factors)).combined
    if adding:
        design = (new := fold_over(design, on=on, separate=separate or ())).combined
        folds = [*folds, Fold(design=start, request=request, factors=new.on)]
    if new is None:
        return design, folds, []
    remarks = [f"Follow-up: a fold on {', '.join(new.on)} adds {len(new.new)} points."]
    for verb, pairs in (("It separates", new.separated), ("Still aliased:", new.remaining)):
        if pairs:
            joined = "; ".join(f"{first} and {second}" for first, second in pairs[:6])
            remarks.append(f"{verb} {joined}{'; …' if len(pairs) > 6 else '.'}")
    return design, folds, remarks


def _refuse_two_level_settings(axes: Axes, settings: DesignSettings) -> None:
    if not (asked := _changed(settings, ("kind", *TWO_LEVEL_KEYS))):
        return
    if axes.listed:
        reason = "design.points lists the runs itself"
    elif odd := [factor for factor in axes.factors if len(factor.levels) != 2]:
        reason = f"{odd[0].name} has {len(odd[0].levels)}. design.kind=optimal takes any levels"
    else:
        reason = "this command has none: name a design, or give levels as KEY=LOW,HIGH"
    needs = "factors" if settings.kind in SURFACES else "factors with two levels"
    raise UserError(f"design.{asked[0]} needs {needs}, but {reason}.")
