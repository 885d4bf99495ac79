"""Weighted sums of runs, with every source of their error.

Groups are independent, unless they score the same trained models. The evaluation data are a sample
that all runs share, so no number of seeds averages it away: its share is the variance of the sum
under a paired bootstrap, less the part that the noise between runs holds already.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from multirun_designs.analysis.estimates import Fit

Weights = Mapping[Fit, np.ndarray]
BOOTSTRAP_DF = 50
"""Of all the variance that a bootstrap shows: about what 200 heavy-tailed sentence scores give."""


@dataclass(frozen=True)
class Estimate:
    value: float = np.nan
    se: float = np.nan
    df: float = np.nan
    aliases: tuple[str, ...] = ()
    """Terms of one or two factors that it holds beside what was asked for."""
    lacking: str = ""
    """Why the runs cannot estimate it, as a clause."""

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """Pointwise."""
        half = float(special.stdtrit(self.df, 1 - alpha / 2)) * self.se
        return self.value - half, self.value + half


def estimate(weights: Weights) -> Estimate:
    """Of the sum over the fits of their weights times their runs."""
    se, df, _ = errors({fit: each[None] for fit, each in weights.items()})
    value = sum(float(each @ fit.y) for fit, each in weights.items())
    return Estimate(value, float(se[0]), float(df[0]))


def errors(weights: Weights) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of the weights: the standard error, Welch's degrees of freedom, and the
    variance that is due to the evaluation data. Fits that share models count as if their errors
    all pointed one way; `paired` does better where it applies."""
    parts = []
    for fits in _sharing(list(weights)):
        each = [fit.variance(weights[fit]) for fit in fits]
        parts.append((sum(np.sqrt(v) for v, _ in each) ** 2, min(df for _, df in each)))
    data, whole = _resampled(weights)
    variance = np.sum([part for part, _ in parts], axis=0) + np.nan_to_num(data)
    if draws := _draws(weights):
        parts.append((np.where(data > 0, whole, 0), min(draws / 2, BOOTSTRAP_DF)))
    with np.errstate(invalid="ignore"):
        df = 1 / np.sum([(part / variance) ** 2 / df for part, df in parts], axis=0)
    return np.sqrt(variance), df, data


def data_variance(weights: Weights) -> np.ndarray:
    """NaN unless every run has resamples."""
    return _resampled(weights)[0]


def _resampled(weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The variance that resampling adds to the noise between runs, and all that it shows."""
    if not _draws(weights):
        unknown = np.full(len(next(iter(weights.values()))), np.nan)
        return unknown, unknown
    moves = np.sum([each @ fit.resamples for fit, each in weights.items()], axis=0)
    counted = sum(fit.resampled_noise * (each**2).sum(axis=1) for fit, each in weights.items())
    whole = np.mean(moves**2, axis=1)
    return np.maximum(whole - counted, 0), whole


def paired(shares: Mapping[Fit, float]) -> dict[Fit, float]:
    """Groups that score the same models become one, whose runs are those models' weighted sums."""
    result: dict[Fit, float] = {}
    for fits in _sharing(list(shares)):
        first = fits[0]
        ids = [fit.models for fit in fits if fit.models is not None]
        if len(fits) == 1 or any(set(own) != set(ids[0]) for own in ids):
            result |= {fit: shares[fit] for fit in fits}
            continue
        rank = np.argsort(np.argsort(ids[0]))
        orders = {fit: np.argsort(own)[rank] for fit, own in zip(fits, ids, strict=True)}
        y = np.sum([shares[fit] * fit.y[order] for fit, order in orders.items()], axis=0)
        moves = [shares[f] * f.resamples[o] for f, o in orders.items() if f.resamples is not None]
        resamples = np.sum(moves, axis=0) if len(moves) == len(fits) else None
        result[replace(first, y=y, resamples=resamples)] = 1.0
    return result


def _sharing(fits: list[Fit]) -> list[list[Fit]]:
    sets: dict[int, list[Fit]] = defaultdict(list)
    owners: dict[int, int] = {}
    for position, fit in enumerate(fits):
        models = [] if fit.models is None else fit.models.tolist()
        owner = next((owners[model] for model in models if model in owners), position)
        owners |= dict.fromkeys(models, owner)
        sets[owner].append(fit)
    return list(sets.values())


def _draws(weights: Weights) -> int:
    known = (fit.resamples if fit.method != "none" else None for fit in weights)
    return min(0 if resamples is None else resamples.shape[1] for resamples in known)
