"""One response in one group, fitted with the terms that its runs support.

The terms follow from the runs alone. Categories are coded to sum to zero, so the sums of squares
are the adjusted ones (type III) that Minitab prints, and means weigh all levels alike.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
from scipy import special

from multirun_designs.analysis.estimates import ROUNDING
from multirun_designs.analysis.layout import Row, numbered
from multirun_designs.analysis.regression.strata import Strata, error_dfs
from multirun_designs.design import Coding
from multirun_designs.design.quadratic import (
    LEAST_SPARE,
    block_columns,
    coded_points,
    model_matrix,
    term_columns,
    tiers,
)
from multirun_designs.design.terms import Term, letters, term_name
from multirun_designs.spec import Setting


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    """The runs of one response in one group."""

    scales: tuple[Coding, ...]
    codings: tuple[Coding, ...]
    """As the model takes the factors: an ANOVA takes numbers as categories."""
    settings: list[Setting]
    y: np.ndarray
    rows: np.ndarray
    """Each run's position in the table."""
    blocks: np.ndarray
    plots: np.ndarray | None = None
    scored: bool = False
    """Whether a whole plot is one trained model."""
    draws: np.ndarray | None = None
    """(runs, resamples): each score on resampled evaluation data, less its mean."""

    @cached_property
    def points(self) -> np.ndarray:
        return coded_points(self.codings, self.settings)

    @cached_property
    def base(self) -> np.ndarray:
        return block_columns(self.blocks)

    @cached_property
    def cells(self) -> np.ndarray:
        """Runs share a number where they agree on every factor and on the block."""
        return numbered(np.column_stack([self.points, self.blocks]))

    @property
    def middle(self) -> np.ndarray:
        """The run nearest to the mean of all."""
        distances = ((self.points - self.points.mean(axis=0)) ** 2).sum(axis=1)
        return np.asarray(self.points[np.argmin(distances.round(9))])

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.codings]

    @property
    def tiny(self) -> float:
        return ROUNDING * float(np.abs(self.y).max())

    @property
    def pure_error(self) -> tuple[int, float]:
        means = np.bincount(self.cells, self.y) / np.bincount(self.cells)
        return len(self.y) - len(means), float(np.sum((self.y - means[self.cells]) ** 2))

    def matrix(self, terms: Sequence[Term]) -> np.ndarray:
        """The constant, the terms, and last the blocks."""
        return np.hstack([model_matrix(self.codings, self.points, terms), self.base])

    def label(self, term: Term) -> str:
        square = len(term) == 2 and term[0] == term[1]
        return f"{self.names[term[0]]}²" if square else " × ".join(self.names[i] for i in term)

    def code(self, term: Term) -> str:
        """In Minitab's letters, such as AA."""
        return term_name(term, letters(self.names))


def as_fitted(scales: Sequence[Coding], settings: list[Setting], anova: bool) -> tuple[Coding, ...]:
    """Categories keep only the levels that have a run."""
    codings = []
    for index, each in enumerate(scales):
        present = {setting[index] for setting in settings}
        levels = tuple(level for level in each.levels if level in present)
        category = anova or not each.numeric
        codings.append(replace(each, levels=levels, scale="categorical") if category else each)
    return tuple(codings)


def chosen_terms(sample: Sample) -> list[Term]:
    """Main effects and squares one by one, and then interactions a tier at a time.

    A tier must leave three degrees of freedom in each error that it draws on; a surface's own
    interactions need none. Where repeats measure the noise, what fits of a tier enters.
    """
    mains, squares, among, others = tiers(sample.codings, sample.points)
    terms: list[Term] = []

    def enter(new: list[Term], least: int) -> bool:
        before = error_dfs(sample.matrix(terms), sample.plots)
        after = error_dfs(sample.matrix(terms + new), sample.plots)
        if not (before and after) or any(b > a < least for b, a in zip(before, after, strict=True)):
            return False
        terms.extend(new)
        return True

    def parents_in(term: Term) -> bool:
        return all(part in terms for part in combinations(term, len(term) - 1))

    for term in mains + squares:
        if len(term) == 1 or parents_in(term):
            enter([term], 0)
    if not enter(list(filter(parents_in, among)), 0):
        return terms
    repeated = sample.pure_error[0] >= LEAST_SPARE and not squares
    triples = list(combinations([index for (index,) in mains], 3)) if repeated else []
    for tier in (others, triples):
        if tier is triples and not set(others) <= set(terms):
            break
        for part in _by_stratum(sample, list(filter(parents_in, tier))):
            if not enter(part, LEAST_SPARE) and repeated and tier is others:
                for term in part:
                    enter([term], LEAST_SPARE)
    return sorted(terms, key=lambda term: (len(term), len(set(term)), term))


def empty_cell(sample: Sample, term: Term) -> str:
    """A combination of these categories that has no run, if there is one."""
    codings = [sample.codings[index] for index in term]
    ran = {tuple(setting[index] for index in term) for setting in sample.settings}
    cells = () if any(each.numeric for each in codings) else product(*(c.levels for c in codings))
    cell = next((cell for cell in cells if cell not in ran), ())
    return " with ".join(f"{c.name} = {level}" for c, level in zip(codings, cell, strict=False))


def whole_plot_factors(sample: Sample) -> set[int]:
    if sample.plots is None:
        return set()
    first = sample.points[np.unique(sample.plots, return_index=True)[1]]
    return set(np.flatnonzero((sample.points == first[sample.plots]).all(axis=0)).tolist())


def _by_stratum(sample: Sample, tier: list[Term]) -> list[list[Term]]:
    whole = whole_plot_factors(sample)
    return [[term for term in tier if whole.issuperset(term) == side] for side in (True, False)]


class Model:
    def __init__(self, sample: Sample, terms: Sequence[Term]) -> None:
        self.sample, self.terms = sample, tuple(terms)
        self.strata = Strata(sample.matrix(terms), sample.plots)
        self.centred = sample.y - sample.y.mean()
        self.coefficients = self.strata.solver @ self.centred
        self.coefficients[np.abs(self.coefficients) <= sample.tiny] = 0
        self.coefficients[0] += sample.y.mean()
        widths = [term_columns(sample.codings, sample.points[:1], t).shape[1] for t in terms]
        ends = np.cumsum([1, *widths])
        self.columns = {term: slice(*ends[at : at + 2]) for at, term in enumerate(terms)}
        self.residuals = sample.y - self.strata.matrix @ self.coefficients

    def at(self, points: np.ndarray) -> np.ndarray:
        """The model's row for each coded point, averaged over the blocks."""
        blocks = np.zeros((len(points), self.sample.base.shape[1]))
        return np.hstack([model_matrix(self.sample.codings, points, self.terms), blocks])

    def mean_at(self, points: np.ndarray, factors: Collection[int]) -> np.ndarray:
        """The same, with other categories averaged over and other numbers at their centre."""
        rows = self.at(points)
        for term, columns in self.columns.items():
            rows[:, columns] *= all(index in factors for index in term)
        return rows

    @cached_property
    def left_out(self) -> list[Term]:
        """Main effects and second-order terms that the model lacks."""
        every = tiers(self.sample.codings, self.sample.points)
        return [term for tier in every for term in tier if term not in self.terms]

    @cached_property
    def noise(self) -> tuple[float, float]:
        """One run's deviation, and the fewest degrees of freedom behind it; NaN without any."""
        strata = self.strata
        within, between = strata.mean_squares(self.centred)
        variance, df = within, strata.within_df
        if strata.plots is not None:
            size = len(strata.plots) / (strata.plots.max() + 1)
            variance = within + np.maximum(between - within, 0) / size
            df = min(df, strata.between_df)
        return (variance**0.5, df) if variance**0.5 > self.sample.tiny else (np.nan, np.nan)

    def covariance(self, *, sentences: bool) -> np.ndarray:
        """Of the coefficients, with or without the sampling of the evaluation data."""
        strata, draws = self.strata, self.sample.draws
        covariance = strata.covariance(self.centred)
        if sentences and draws is not None and np.isfinite(covariance).all():
            moved = strata.solver @ draws
            more = moved @ moved.T / draws.shape[1] - strata.covariance(draws)
            sizes, axes = np.linalg.eigh(more)
            covariance = covariance + axes * np.maximum(sizes, 0) @ axes.T
        return covariance

    def statistics(self) -> Row:
        df, ss = self.strata.within_df, float(np.sum(self.strata.residuals(self.centred) ** 2))
        total, room = float(self.centred @ self.centred), 1 - self.strata.leverage()
        result = dict.fromkeys(("s", "r2", "r2_adj", "press", "r2_pred"), np.nan)
        result["s"] = (ss / df) ** 0.5 if df else np.nan
        if total**0.5 > self.sample.tiny:
            df, ss = df + self.strata.between_df, float(self.residuals @ self.residuals)
            result["r2"] = 1 - ss / total
            result["r2_adj"] = 1 - ss / df / total * (len(room) - 1) if df else np.nan
            if room.min() > 1e-9 and self.sample.plots is None:
                press = float(np.sum((self.residuals / room) ** 2))
                result |= {"press": press, "r2_pred": 1 - press / total}
        return result

    def tested(self, source: str, label: str, weights: np.ndarray) -> Row:
        """The ANOVA row for the hypothesis that these weighted sums of the runs are all zero."""
        values, gram = weights @ self.centred, weights @ weights.T
        ss = float(values @ np.linalg.solve(gram, values))
        spread = self.strata.spread(weights, self.centred)
        against = float(spread.df.min()), float(np.mean(spread.variance / np.diag(gram)))
        return self._line(source, len(weights), ss, against) | {"label": label}

    def anova(self, parts: dict[Term, list[Row]]) -> list[Row]:
        """`parts` are rows to stand under a term, such as its trends."""
        sample, strata = self.sample, self.strata
        rows = []
        if blocks := sample.base.shape[1]:
            rows.append(self.tested("Blocks", "Blocks", strata.solver[-blocks:]))
        within_ms, between_ms = strata.mean_squares(self.centred)
        for position, terms in enumerate(_by_stratum(sample, list(self.terms))):
            for term in terms:
                weights = strata.solver[self.columns[term]]
                rows += [self.tested(sample.code(term), sample.label(term), weights)]
                rows += parts.get(term, [])
            if strata.between_df and not position:
                ss = between_ms * strata.between_df
                rows.append(
                    self._line("WP Error", strata.between_df, ss, (strata.within_df, within_ms))
                )
        df, ss = strata.within_df, np.nan_to_num(within_ms) * strata.within_df
        rows.append(self._line("Error", df, ss))
        pure_df, pure_ss = sample.pure_error
        if 0 < pure_df < df and sample.plots is None:
            lack = df - pure_df, max(0.0, ss - pure_ss)
            rows.append(self._line("Lack-of-Fit", *lack, (pure_df, pure_ss / pure_df)))
            rows.append(self._line("Pure Error", pure_df, pure_ss))
        total = self._line("Total", len(sample.y) - 1, float(self.centred @ self.centred))
        return [*rows, total | {"ms": np.nan}]

    def _line(
        self, source: str, df: int, ss: float, against: tuple[float, float] = (0, np.nan)
    ) -> Row:
        ms = ss / df if df else np.nan
        f = ms / against[1] if against[1] > self.sample.tiny**2 else np.nan
        p = float(special.fdtrc(df, against[0], f))
        return {"source": source, "label": source, "df": df, "ss": ss, "ms": ms, "f": f, "p": p}
