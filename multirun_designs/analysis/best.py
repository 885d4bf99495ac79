"""The setting that is predicted to be best, with an interval that survives having been chosen.

The model has every main effect and the findings. The interval is that of the model with the other
two-factor interactions too, since they may be real. Each level that no finding settles was chosen
by its luck, so the interval reaches further to the worse side, by what that luck is worth on
average. Outside the fraction that was run, the
members of a chain disagree; the setting chosen is the best under the worst reading of each chain,
and the interval spans every reading.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.models import submodel
from multirun_designs.analysis.runs import Runs
from multirun_designs.analysis.sums import estimate
from multirun_designs.design import full_factorial
from multirun_designs.design.construct import MOST_BASE_FACTORS
from multirun_designs.design.terms import columns

MEAN_SIZE = np.sqrt(2 / np.pi)
"""Of an estimate of zero, in standard errors."""


def best_setting(runs: Runs, fit: Fit, judged: list[Row], sense: int) -> Row | None:
    """`sense` is +1 where more is better, and -1 where less is."""
    layout = fit.layout
    if layout.structure is None or not fit.effects[: layout.pooled].any():
        return None
    found = [row["verdict"] == "finding" or fit.method == "none" for row in judged]
    short = [i for i, row in enumerate(judged) if found[i] or row["order"] <= 2]
    used = [i for i in short if found[i] or judged[i]["order"] <= 1]
    model = submodel(fit, used)
    weights = model.coefficients[layout.base.shape[1] :]

    def worst_case(points: np.ndarray) -> np.ndarray:
        coded, disputed = _columns(fit, used, points)
        return sense * coded @ weights - disputed @ np.abs(weights)

    curved = any(row["kind"] == "curvature" and row["verdict"] == "finding" for row in judged)
    tried = np.unique(layout.points, axis=0)
    points = _candidates(fit, tried[tried.all(axis=1) | curved], worst_case)
    scores = worst_case(points)
    point = points[np.argmax(scores >= scores.max() - fit.tiny)]
    coded, disputed = (part[0] for part in _columns(fit, used, point[None]))
    predicted = float(model.coefficients[0] + coded @ weights)
    here = (layout.points == point).all(axis=1)
    names = [factor.name for factor in runs.spec.factors]
    clear = [
        column
        for column, i in enumerate(used)
        if found[i] and (judged[i]["order"] == 1 or not judged[i]["rivals"])
    ]
    named = {name for column in clear for name in judged[used[column]]["factors"]}
    # An interaction alone fixes how two levels combine, but neither of them.
    merits = (
        sense * _columns(fit, [used[c] for c in clear], points, rivals=False)[0] @ weights[clear]
    )
    fixed = (points[merits >= merits.max() - fit.tiny] == point).all(axis=0)
    settled = {name for name, same in zip(names, fixed, strict=True) if same and name in named}
    unsettled = tuple(name for name in names if name not in settled)
    low, high = _interval(fit, short, used, point, runs.alpha)
    doubt = float(disputed @ np.abs(weights))
    luck = sum(MEAN_SIZE * row["se"] / 2 for row in judged if row["term"] in unsettled)
    return {
        "setting": runs.setting(point),
        "predicted": predicted,
        "low": np.minimum(low - (luck if sense > 0 else 0), predicted) - doubt,
        "high": np.maximum(high + (luck if sense < 0 else 0), predicted) + doubt,
        "has_run": bool(here.any()),
        "observed": float(fit.y[here].mean()) if here.any() else np.nan,
        "unsettled": unsettled,
        "rests_on": tuple(judged[i]["label"] for i, d in zip(used, disputed, strict=True) if d),
    }


def _columns(
    fit: Fit, used: list[int], points: np.ndarray, *, rivals: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's level, which is zero where its chain disagrees; and where that is."""
    assert fit.layout.structure is not None
    chains = fit.layout.structure.chains
    coded = np.zeros((len(points), len(used)))
    disputed = np.zeros_like(coded)
    for column, position in enumerate(used):
        if position == len(chains):
            coded[:, column] = ~points.all(axis=1)
            continue
        others = chains[position].rivals if rivals else ()
        signs, terms = zip((1, chains[position].term), *others, strict=True)
        readings = columns(points, terms) * signs
        high, low = readings.max(axis=1), readings.min(axis=1)
        coded[:, column], disputed[:, column] = (high + low) / 2, (high - low) / 2
    return coded, disputed


def _candidates(
    fit: Fit, tried: np.ndarray, score: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The settings that were run, and then all others; of very many, the top of a climb."""
    corners = tried[tried.all(axis=1)]
    varied = np.flatnonzero((corners != corners[0]).any(axis=0))
    if len(varied) <= MOST_BASE_FACTORS:
        others = np.tile(corners[0], (2 ** len(varied), 1))
        others[:, varied] = full_factorial(len(varied)).points
        return np.vstack([tried, others])
    flips = 1 - 2 * np.eye(tried.shape[1], dtype=int)[varied]
    point = corners[np.argmax(score(corners))]
    while (scores := score(point * flips)).max() > score(point[None])[0] + fit.tiny:
        point = point * flips[np.argmax(scores)]
    return np.vstack([tried, point])


def _interval(
    fit: Fit, short: list[int], used: list[int], point: np.ndarray, alpha: float
) -> tuple[float, float]:
    """Pointwise. A chain that is no finding and is disputed here may act either way."""
    model, first = submodel(fit, short), fit.layout.base.shape[1]
    coded, disputed = (part[0] for part in _columns(fit, short, point[None]))
    solver = model.covariance @ model.matrix.T
    mean = estimate({fit: solver[0] + coded @ solver[first:]})
    unknown = (disputed * model.coefficients[first:])[~np.isin(short, used)]
    return replace(mean, se=float(np.sqrt(mean.se**2 + unknown @ unknown))).interval(alpha)
