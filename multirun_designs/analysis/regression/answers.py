"""Estimates with every source of their error, judged by the rule of all analyses.

The error rate is split between the sources of noise in proportion to their estimates. An estimate
whose runs are noisier than the others gets their variance and not the pooled one, so it can be
less sure than the textbook's ANOVA table, which is printed beside it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multirun_designs.analysis.layout import Method, Row, numbered
from multirun_designs.analysis.regression.model import Model, Sample, whole_plot_factors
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
    if strata.within_df and len(rows):
        within, size = ~spread.between, 1
        if sample.plots is not None and sample.scored:
            # Beams of 4 and 8 agree far better than either does with 1, so no error is pooled.
            size = np.bincount(sample.plots).max() - 1
            paired = within & (size > 1)
            source = np.where(paired, 2 + np.arange(len(rows)), source)
        local = strata.local_variance(weights, y, clustered=sample.scored)
        variance = np.where(paired, local, np.where(within, np.maximum(variance, local), variance))
        cells = _plot_cells(sample) if sample.scored and sample.plots is not None else sample.cells
        effective = _effective_df(cells, strata.residuals(y), 1 - strata.leverage())
        df = np.where(within, max(1, effective / size), df)
    if strata.between_df and sample.plots is not None:
        local, left, room = strata.local_between(weights, y)
        cells = _plot_cells(sample)[np.unique(sample.plots, return_index=True)[1]]
        variance = np.where(spread.between, np.maximum(variance, local), variance)
        df = np.where(spread.between, df * _effective_df(cells, left, room) / strata.between_df, df)
    variance = np.where(variance > sample.tiny**2, variance, np.nan)
    data = np.full(len(rows), np.nan)
    if (draws := sample.draws) is not None:
        counted = strata.spread(weights, draws).variance
        if paired.any():
            counted = np.where(
                paired, strata.local_variance(weights, draws, clustered=True), counted
            )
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


def _plot_cells(sample: Sample) -> np.ndarray:
    """Runs share a number where they agree on the whole plots' factors."""
    return numbered(
        np.column_stack([sample.points[:, sorted(whole_plot_factors(sample))], sample.blocks])
    )


def _effective_df(cells: np.ndarray, residuals: np.ndarray, room: np.ndarray) -> float:
    """Satterthwaite's from unbiased moments, so that a few noisy cells do not pass for many."""
    ss, spare = np.bincount(cells, residuals**2), np.bincount(cells, room)
    df = round(spare.sum())
    return (
        float(np.clip(ss.sum() ** 2 / np.sum(ss**2 / (spare + 2)) - 2, 1, df)) if ss.any() else df
    )
