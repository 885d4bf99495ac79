"""Estimates with every source of their error, judged by the rule of all analyses.

The error rate is split between the sources of noise in proportion to their estimates. An estimate
whose runs are noisier than the others gets their variance and not the pooled one, so it can be
less sure than the textbook's ANOVA table, which is printed beside it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multirun_designs.analysis.layout import Method, Row
from multirun_designs.analysis.regression.model import Model
from multirun_designs.analysis.student import Student
from multirun_designs.analysis.verdicts import Estimates, Tier


class Rule(NamedTuple):
    alpha: float
    split: float
    """These estimates have 1/`split` of the error rate."""
    margin: float | None
    looks: int

    def part(self, share: float) -> "Rule":
        return self._replace(split=self.split / share)

    @property
    def level(self) -> float:
        return self.alpha / self.split / self.looks


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    rows: list[Row]
    values: np.ndarray
    variance: np.ndarray
    """NaN where nothing measures the noise."""
    df: np.ndarray
    data_variance: np.ndarray
    """The part of `variance` that is due to the evaluation data."""
    source: np.ndarray
    """Equal for estimates that share an estimate of the noise."""
    method: Method

    def judged(self, rule: Rule) -> list[Row]:
        known = ~np.isnan(self.variance)
        sources = np.where(known, self.source, -1)
        rows: dict[int, Row] = {}
        for source in np.unique(sources):
            at = np.flatnonzero(sources == source)
            estimates = Estimates(
                [self.rows[position] for position in at],
                self.values[at],
                np.sqrt(self.variance[at]),
                self.df[at],
                self.data_variance[at],
                self.method if source >= 0 else "none",
                [Tier(np.full(len(at), True), Student(self.df[at]))] if source >= 0 else [],
            )
            share = len(at) / known.sum() if source >= 0 else 1
            rows |= zip(at.tolist(), estimates.judged(*rule.part(share)), strict=True)
        return [rows[position] for position in sorted(rows)]


def answers(model: Model, rows: list[Row], weights: np.ndarray) -> Answers:
    """`weights` times the response are the estimates."""
    sample, strata, y = model.sample, model.strata, model.centred
    spread = strata.spread(weights, y)
    variance, df, source = spread.variance, spread.df, spread.between.astype(int)
    paired = np.zeros(len(rows), dtype=bool)
    if sample.plots is None and not np.isnan(model.noise[0]):
        variance = np.maximum(variance, strata.local_variance(weights, y))
        df = np.full(len(rows), _effective_df(model))
    elif (
        sample.plots is not None and sample.scored and (size := np.bincount(sample.plots).max()) > 2
    ):
        # Beams of 4 and 8 agree far better than either does with 1, so no error is pooled.
        paired = ~spread.between & (strata.within_df > 0)
        variance = np.where(paired, strata.local_variance(weights, y), variance)
        df = np.where(paired, max(1, strata.within_df / (size - 1)), df)
        source = np.where(paired, 2 + np.arange(len(rows)), source)
    variance = np.where(variance > sample.tiny**2, variance, np.nan)
    data = np.full(len(rows), np.nan)
    if (draws := sample.draws) is not None:
        counted = strata.spread(weights, draws).variance
        if paired.any():
            counted = np.where(paired, strata.local_variance(weights, draws), counted)
        data = np.maximum(((weights @ draws) ** 2).mean(axis=1) - counted, 0)
        df = _welch(
            np.array([variance, data]), np.array([df, np.full(len(df), draws.shape[1] / 2)])
        )
        variance = variance + data
    values = weights @ y
    pure = sample.plots is None and sample.pure_error[0] == strata.within_df
    return Answers(
        rows=rows,
        values=np.where(np.abs(values) <= sample.tiny, 0.0, values),
        variance=variance,
        df=np.where(np.isnan(variance), np.nan, df),
        data_variance=data,
        source=source,
        method="pure error" if pure else "residual",
    )


def combined(weighted: list[tuple[float, Answers]]) -> Answers:
    """A weighted sum over the groups, of the estimates that all have.

    Groups may share their evaluation data, so those errors count as if they all pointed one way.
    """
    places = [{row["term"]: at for at, row in enumerate(each.rows)} for _, each in weighted]
    shared = [name for name in places[0] if all(name in own for own in places)]

    def parts(field: str, power: int) -> np.ndarray:
        return np.array(
            [
                weight**power * getattr(each, field)[[own[name] for name in shared]]
                for (weight, each), own in zip(weighted, places, strict=True)
            ]
        )

    variance, data, first = parts("variance", 2), parts("data_variance", 2), weighted[0][1]
    together = np.sqrt(data).sum(axis=0) ** 2
    return Answers(
        rows=[first.rows[places[0][name]] for name in shared],
        values=parts("values", 1).sum(axis=0),
        variance=variance.sum(axis=0) + np.nan_to_num(together - data.sum(axis=0)),
        df=_welch(variance, parts("df", 0)),
        data_variance=together,
        source=parts("source", 0)[0],
        method=first.method,
    )


def _welch(variances: np.ndarray, dfs: np.ndarray) -> np.ndarray:
    return np.asarray(1 / ((variances / variances.sum(axis=0)) ** 2 / dfs).sum(axis=0))


def _effective_df(model: Model) -> float:
    """Satterthwaite's from unbiased moments, so that a few noisy settings do not pass for many."""
    cells, df = model.sample.cells, model.strata.within_df
    ss, spare = (
        np.bincount(cells, each) for each in (model.residuals**2, 1 - model.strata.leverage())
    )
    return float(np.clip(ss.sum() ** 2 / np.sum(ss**2 / (spare + 2)) - 2, 1, df))
