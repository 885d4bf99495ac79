"""Where whole plots form a two-level design, their means are analysed as one.

So a fraction that is scored under several beams keeps its alias chains, and its way of finding
the noise without replicates.
"""

import numpy as np

from multirun_designs.analysis.contrasts import Questions
from multirun_designs.analysis.effects import effects_of
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import Row, layout_of
from multirun_designs.analysis.regression.answers import Rule
from multirun_designs.analysis.regression.model import Model, Sample, whole_plot_factors
from multirun_designs.spec import Factor

WHOLE_PLOT_SHARE = 0.75
"""Of the error rate. Comparisons within plots are precise, and need less."""


def two_level_plots(model: Model) -> Fit | None:
    """A run for each plot: its mean, adjusted for the runs that it lacks."""
    sample, whole = model.sample, _varied(model.sample)
    points = sample.points[:, whole]
    if sample.plots is None or not whole or any(len(set(column)) > 2 for column in points.T):
        return None
    within = np.zeros(len(model.coefficients), dtype=bool)
    for term, columns in model.columns.items():
        within[columns] = not set(term) <= set(whole)
    numbers, first, sizes = np.unique(sample.plots, return_index=True, return_counts=True)
    weights = (numbers[:, None] == sample.plots) / sizes[:, None]
    weights = weights - weights @ model.strata.matrix[:, within] @ model.strata.solver[within]
    signs = np.where(points > points.min(axis=0), 1, -1)
    layout = layout_of(_factors(sample), signs[first], sample.blocks[first], ())
    draws = None if sample.draws is None else weights @ sample.draws
    return Fit(layout, weights @ sample.y, sample.rows[first], draws)


def whole_plot_rows(shares: dict[Fit, float], sample: Sample, rule: Rule) -> list[Row]:
    """The judged effects of one group, or their weighted sum over groups."""
    labels = [{(row["term"], row["label"]) for row in fit.layout.terms} for fit in shares]
    if not (names := {term for term, _ in set.intersection(*labels)}):
        return []
    rows = effects_of(shares, Questions(_factors(sample), ()), names).judged(*rule)
    codes = (sample.code(tuple(map(sample.names.index, row["factors"]))) for row in rows)
    return [row | {"code": code, "levels": ()} for row, code in zip(rows, codes, strict=True)]


def _varied(sample: Sample) -> list[int]:
    return [
        index for index in sorted(whole_plot_factors(sample)) if np.ptp(sample.points[:, index])
    ]


def _factors(sample: Sample) -> tuple[Factor, ...]:
    return tuple(Factor(name=sample.names[index], levels=(-1, 1)) for index in _varied(sample))
