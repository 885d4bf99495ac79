"""Which model suits a table, read from its settings alone and never from a response."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from multirun_designs.analysis.runs import Notes, Runs
from multirun_designs.design import Coding, coding
from multirun_designs.design.quadratic import (
    coded_points,
    model_matrix,
    supported_terms,
    tied_factors,
    tiers,
)
from multirun_designs.errors import UserError
from multirun_designs.spec import Factor, Spec

Model = Literal["anova", "surface"]

LEAST_CROSSED = 0.75
"""The share of each two factors' combinations that makes a table a grid with gaps."""
LEAST_MIRRORED = 0.8


@dataclass(frozen=True, eq=False)
class Shape:
    model: Model
    spec: Spec
    """With every value that ran among its factors' levels."""
    codings: tuple[Coding, ...]
    given: tuple[Factor, ...]
    """With the user's levels, numbers rising. Groups that only score are factors too."""


def shape_of(table: pd.DataFrame, spec: Spec) -> Shape | None:
    """None for a plain two-level design, and for a list of runs."""
    names = {factor.name for factor in spec.factors}
    split = bool(spec.whole_plot or names & set(spec.scoring))
    many = any(len(factor.levels) > 2 for factor in spec.factors)
    if not split and (spec.listed or not (many or spec.model != "auto")):
        return None
    if spec.whole_plot and spec.whole_plot not in table:
        raise UserError(f"The table has no column {spec.whole_plot!r} to number its whole plots.")
    given = [coding(f.name, f.levels, f.scale) for f in spec.factors]
    factors = [_as_run(table, spec, f, own) for f, own in zip(spec.factors, given, strict=True)]
    scored = [name for name in spec.groups if name in spec.scoring and name in table]
    factors += [
        Factor(name=name, levels=tuple(table[name].dropna().unique().tolist())) for name in scored
    ]
    given += [coding(f.name, f.levels) for f in factors[len(given) :]]
    groups = tuple(name for name in spec.groups if name not in scored)
    typed = tuple(map(_rising, (*spec.factors, *factors[len(spec.factors) :])))
    spec = replace(spec, factors=tuple(factors), groups=groups)
    runs = Runs(table, replace(spec, contrasts=()), Notes())
    planned = runs.points[runs.placed]
    if not len(planned):
        return None
    codings = [
        replace(own, levels=tuple(sorted(f.levels))) if own.numeric else own
        for f, own in zip(factors, given, strict=True)
    ]
    points = coded_points(codings, [tuple(runs.setting(point).values()) for point in planned])
    model: Model | None = "anova" if spec.model == "anova" else "surface"
    if spec.model in ("auto", "list"):
        model = _guess(codings, points, split)
    if model is None:
        return None
    if model == "surface":
        codings = _at_corners(codings, points, given)
    return Shape(model, spec, tuple(codings), typed)


def _rising(factor: Factor) -> Factor:
    """Effects go from the smaller number to the larger, in whatever order they were given."""
    levels = coding(factor.name, factor.levels, factor.scale).levels
    overrides = dict(zip(factor.levels, factor.overrides, strict=False))
    return replace(factor, levels=levels, overrides=tuple(filter(None, map(overrides.get, levels))))


def _as_run(table: pd.DataFrame, spec: Spec, factor: Factor, own: Coding) -> Factor:
    """A surface takes any value that ran, and a two-level factor its centre."""
    if not own.numeric or factor.name not in table or list(table).count(factor.name) > 1:
        return factor
    values = pd.to_numeric(table[factor.name], errors="coerce").dropna().unique().astype(float)
    values = values[np.isfinite(values) & ((values > 0) | (own.scale != "log"))]
    if spec.model not in ("surface", "constrained"):
        middles = [own.real(0), np.mean(own.span)] if len(factor.levels) == 2 else []
        values = values[np.isclose(values[:, None], np.array(middles, dtype=float)).any(axis=1)]
    new = [
        int(value) if own.whole and value.is_integer() else value
        for value in values.tolist()
        if not np.isclose(value, own.levels, rtol=1e-9, atol=0).any()
    ]
    return (
        replace(factor, levels=tuple(sorted([*own.levels, *new])), overrides=()) if new else factor
    )


def _guess(codings: list[Coding], points: np.ndarray, split: bool) -> Model | None:
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in points.T])
    settings, repeats = np.unique(ranks, axis=0, return_counts=True)
    sizes = settings.max(axis=0) + 1
    varied = np.flatnonzero(sizes > 1)
    curved = [index for index in varied if codings[index].numeric and sizes[index] > 2]
    spare = len(settings) - 1 - int((sizes - 1).sum())
    quadratic = supported_terms(codings, points, np.empty((len(points), 0)))
    curves = bool(curved) and set(tiers(codings, points)[1]) <= set(quadratic)
    leaves_error = len(points) > model_matrix(codings, points, quadratic).shape[1]
    if len(varied) < 2:
        return "surface" if curves and leaves_error and repeats.max() == 1 else "anova"
    one_at_a_time = spare <= 0 and all(
        2 * np.bincount(settings[:, index]).max() >= len(settings) for index in varied
    )
    if one_at_a_time or (sizes.max() > 2 and tied_factors(codings, points)):
        return "anova" if split and sizes.max() == 2 else None
    at_centre = (2 * settings[:, curved] == sizes[curved] - 1).all(axis=1)
    centred = len(curved) > 1 and at_centre.any()
    if centred and (at_centre.all() or repeats[at_centre].min() > repeats[~at_centre].max()):
        return "surface"
    pairs = [
        np.bincount(settings[:, a] * sizes[b] + settings[:, b], minlength=sizes[a] * sizes[b])
        for a, b in combinations(varied, 2)
    ]
    if not any(np.ptp(counts) for counts in pairs):
        return "anova"
    present = {tuple(row) for row in settings[:, curved].tolist()}
    mirrors = [tuple(row) in present for row in (sizes[curved] - 1 - settings[:, curved]).tolist()]
    crossed = min(np.mean(counts > 0) for counts in pairs) >= LEAST_CROSSED
    sparse = len(settings) < LEAST_CROSSED * np.prod(sizes.astype(float))
    if centred and sparse and np.mean(mirrors) >= LEAST_MIRRORED:
        return "surface"
    if crossed and spare >= 0:
        return "anova"
    if curves and leaves_error:
        return "surface"
    return "anova" if spare > 0 else None


def _at_corners(codings: list[Coding], points: np.ndarray, given: list[Coding]) -> list[Coding]:
    """Where a composite design's five levels are all given, ±1 belongs to its corners."""
    five = [i for i, each in enumerate(given) if each.numeric and len(each.levels) == 5]
    central = [i for i, each in enumerate(given) if each.numeric and len(each.levels) in (3, 5)]
    middle = [given[i].coded(given[i].levels)[len(given[i].levels) // 2] for i in central]
    on_axis = (~np.isclose(points[:, central], middle)).sum(axis=1) == 1
    result = list(codings)
    for index in five if len(central) > 1 else ():
        if on_axis[np.isclose(np.abs(points[:, index]), 1)].all():
            levels = given[index].levels
            result[index] = replace(codings[index], span=(levels[1], levels[3]))
    return result
