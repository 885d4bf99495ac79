"""From the `design` node to points: which level each factor takes in each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from multirun_designs.design import (
    Design,
    fold_over,
    fraction,
    from_generators,
    full_factorial,
    in_blocks,
    plackett_burman,
    with_centre,
)
from multirun_designs.errors import UserError
from multirun_designs.study.identity import digest
from multirun_designs.study.study import Fold
from multirun_designs.sweep.axes import Axes
from multirun_designs.sweep.settings import DesignSettings

TWO_LEVEL_ONLY = ("kind", "runs", "generators", "centre", "blocks", "fold", "separate")


@dataclass(frozen=True)
class Point:
    levels: dict[str, str]
    """By column. A factor that is left out keeps the config's own value."""
    midpoints: tuple[str, ...] = ()
    block: int | None = None


@dataclass(frozen=True, kw_only=True)
class Points:
    rows: list[Point]
    design: Design | None = None
    """If every factor has two levels."""
    folds: tuple[Fold, ...] = ()
    remarks: tuple[str, ...] = ()


def points_of(
    axes: Axes, settings: DesignSettings, categorical: Sequence[str], folds: Sequence[Fold]
) -> Points:
    """`folds` are the follow-ups that the study has had; a new one goes on from them."""
    names = [factor.name for factor in axes.factors]
    if axes.listed or not names or any(len(factor.levels) != 2 for factor in axes.factors):
        _refuse_two_level_settings(axes, settings)
        grid = product(*(factor.levels for factor in axes.factors))
        rows = axes.listed or (dict(zip(names, levels, strict=True)) for levels in grid)
        return Points(rows=[Point(row) for row in rows], folds=tuple(folds))

    design = in_blocks(_corners(names, settings), settings.blocks)
    found = _follow_up(with_centre(design, settings.centre, categorical), settings, folds)
    assert found.design is not None
    blocked = max(found.design.blocks) > 1
    points = []
    for coded, block in zip(found.design.points.tolist(), found.design.blocks, strict=True):
        signs = list(zip(axes.factors, coded, strict=True))
        levels = {factor.name: factor.levels[sign > 0] for factor, sign in signs if sign}
        midpoints = tuple(factor.name for factor, sign in signs if not sign)
        points.append(Point(levels, midpoints, block if blocked else None))
    return replace(found, rows=points)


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


def _follow_up(design: Design, settings: DesignSettings, folds: Sequence[Fold]) -> Points:
    """Replay the study's folds up to the one asked for, so that asking twice adds nothing."""
    on = [settings.fold] if isinstance(settings.fold, str) else settings.fold or []
    if not on and not settings.separate:
        return Points(rows=[], design=design, folds=tuple(folds))
    start = digest([design.factors, design.points.tolist()])
    request = f"fold {sorted(on)}" if on else f"separate {settings.separate}"
    made = [fold for fold in folds if fold.design == start]
    for earlier in made:
        if earlier.request == request or set(earlier.factors) == set(on):
            new = fold_over(design, on=earlier.factors)
            break
        design = fold_over(design, on=earlier.factors).combined
    else:
        new = fold_over(design, on=on, separate=settings.separate or ())
        folds = [*folds, Fold(design=start, request=request, factors=new.on)]
    remarks = [f"Follow-up: a fold on {', '.join(new.on)} adds {len(new.new)} points."]
    for verb, pairs in (("It separates", new.separated), ("Still aliased:", new.remaining)):
        if pairs:
            joined = "; ".join(f"{first} and {second}" for first, second in pairs[:6])
            remarks.append(f"{verb} {joined}{'; …' if len(pairs) > 6 else '.'}")
    return Points(rows=[], design=new.combined, folds=tuple(folds), remarks=tuple(remarks))


def _refuse_two_level_settings(axes: Axes, settings: DesignSettings) -> None:
    plain = DesignSettings(kind="single" if settings.kind == "single" else "factorial")
    asked = [key for key in TWO_LEVEL_ONLY if getattr(settings, key) != getattr(plain, key)]
    if not asked:
        return
    if axes.listed:
        reason = "design.points lists the runs itself"
    elif odd := [factor for factor in axes.factors if len(factor.levels) != 2]:
        reason = f"{odd[0].name} has {len(odd[0].levels)}"
    else:
        reason = "this command has none: name a design, or give levels as KEY=LOW,HIGH"
    raise UserError(f"design.{asked[0]} needs factors with two levels, but {reason}.")
