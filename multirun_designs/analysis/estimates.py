"""One response on one group's runs: its effects, and the noise between its runs.

Replicates give the pure error. Its degrees of freedom are Satterthwaite's, so that a few noisy
settings do not pass for many. Without replicates the noise comes from effects, less the largest.
But two collapsed runs make seven of fifteen effects large and leave the others alone, so where a
few runs explain the large ones better than a few real terms do, none is left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from multirun_designs.analysis.interactions import interaction_noise, related_chains
from multirun_designs.analysis.layout import MEASURED, Layout, Method
from multirun_designs.analysis.lenth import lenth_for
from multirun_designs.analysis.outliers import Outliers, outlying, p_of_terms

ROUNDING = 1e-11
"""Relative to the response, what is smaller than this is floating-point error, and so zero."""
SUSPICIOUS = 0.1
"""Outlying runs with a smaller p-value keep the largest effects in the noise."""
OUTLYING = 0.01
"""Runs are named if their p-value is smaller."""
MOST_HIDING = 4
"""Of the largest effects, beside which outlying runs are looked for."""


@dataclass(frozen=True, eq=False)
class Fit:
    layout: Layout
    y: np.ndarray
    rows: np.ndarray
    """Each run's position in the table."""
    resamples: np.ndarray | None = None
    """(runs, draws): how each run's score moves when the evaluation data are resampled."""
    models: np.ndarray | None = None
    """The trained model that each run scores, where groups share them."""
    independent: bool = True
    """False in a split plot, which has no single noise."""

    @cached_property
    def tiny(self) -> float:
        return ROUNDING * float(np.abs(self.y).max())

    @cached_property
    def pure_ss(self) -> float:
        return float(np.sum(self.layout.within_cells(self.y) ** 2))

    @cached_property
    def residual_ss(self) -> float:
        return float(np.sum(self.layout.residuals(self.y) ** 2))

    @cached_property
    def effects(self) -> np.ndarray:
        values = self.layout.contrasts @ (self.y - self.y.mean())
        return np.where(np.abs(values) <= self.tiny, 0.0, values)

    @property
    def scaled(self) -> np.ndarray:
        """The effects, each with one run's variance."""
        return self.effects / self.layout.spreads

    @cached_property
    def outliers(self) -> Outliers:
        layout, y = self.layout, self.y - self.y.mean()
        _, mains, *full = layout.bases
        if layout.method in MEASURED:
            return outlying(full[0], y, y - mains @ (mains.T @ y))
        best, corners = Outliers(), int(layout.points.all(axis=1).sum())
        for basis, level, rivals in self._searches() if layout.structure else ():
            found = outlying(basis, y, y, corners)
            # Two collapses in one cell of three factors look like their interactions.
            rivals = rivals[:1] if found.p <= OUTLYING else rivals
            if found.p < min(best.p, level) and all(
                found.p < p_of_terms(basis, terms, y) for terms in rivals if terms.size
            ):
                best = found
        return best

    def _searches(self) -> Iterator[tuple[np.ndarray, float, list[np.ndarray]]]:
        """A model beside which runs may stand out, the p-value that they need, and the sets of
        terms that could explain the same, of which only the first counts against clear outliers.
        Real effects would hide them from the mean alone."""
        layout, columns = self.layout, self.layout.columns
        mean, mains = layout.bases
        yield mean, SUSPICIOUS, [columns]
        if layout.method == "interactions":
            related = related_chains(layout.terms, self.scaled)
            yield mains, SUSPICIOUS, [columns[:, layout.pool], columns[:, related]]
            return
        order = np.argsort(-np.abs(self.scaled))
        for count in range(1, 1 + min(len(order) // 4, MOST_HIDING)):
            basis = np.linalg.qr(np.hstack([layout.base, columns[:, order[:count]]]))[0]
            yield basis, OUTLYING, [columns[:, order[count:]]]

    @property
    def suspicious(self) -> bool:
        return self.outliers.p <= SUSPICIOUS

    @cached_property
    def trim(self) -> bool:
        """Whether effects may be left out of the noise. One outlying run is no reason against it
        where it moves all effects equally far, as it does unless runs are missing."""
        layout, runs = self.layout, self.outliers.positions
        if not self.suspicious:
            return True
        moves = np.abs(layout.contrasts[:, runs[0]] / layout.spreads)[: layout.pooled]
        return len(runs) == 1 and bool(np.allclose(moves, moves[:1]))

    @cached_property
    def error(self) -> tuple[float, float]:
        """One run's deviation and its degrees of freedom; NaN where there is no estimate."""
        layout = self.layout
        noise = df = np.nan
        if layout.method == "interactions":
            residual = self.residual_ss, layout.residual_df
            noise, source = interaction_noise(
                layout.terms, layout.covariance, self.scaled, residual, trim=self.trim
            )
            df = source.df
        elif layout.method == "lenth":
            lenth = lenth_for(layout.covariance, layout.pooled)
            noise, df = lenth.noise(self.scaled, trim=self.trim), lenth.df
        elif layout.method in MEASURED:
            df = layout.error_df
            noise = np.sqrt(np.sum(layout.errors(self.y) ** 2) / df)
        known = noise > self.tiny and self.independent
        return (float(noise), float(df)) if known else (np.nan, np.nan)

    @property
    def method(self) -> Method:
        return "none" if np.isnan(self.error[0]) else self.layout.method

    def variance(self, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """Between runs, of each row of `weights` times the runs; and its degrees of freedom.

        A sum that leans on noisy settings gets their own variance, not the pooled one.
        """
        (noise, df), squares = self.error, weights**2
        pooled = noise**2 * squares.sum(axis=1)
        if self.method not in MEASURED or not self.layout.repeated:
            return pooled, df
        own, df = self._by_setting
        return np.maximum(pooled, squares @ own), df

    @cached_property
    def _by_setting(self) -> tuple[np.ndarray, float]:
        """Each run's variance from its own setting, and the effective degrees of freedom."""
        settings, (noise, df) = self.layout.settings, self.error
        ss = np.bincount(settings, self.layout.errors(self.y) ** 2)
        spare = np.bincount(settings) - 1.0
        spare *= df / spare.sum()
        own = np.divide(ss, spare, out=np.full(len(ss), noise**2), where=spare > 0)
        # Exact where one setting holds all the noise.
        effective = ss.sum() ** 2 / np.sum(ss**2 / (spare + 1)) - 1
        return own[settings], float(np.clip(effective, 1, df))

    @cached_property
    def resampled_noise(self) -> float:
        """The part of one run's variance under resampling that `error` holds already."""
        assert self.resamples is not None
        layout = self.layout
        if layout.method in MEASURED:
            return float(
                np.mean(layout.errors(self.resamples) ** 2, axis=1).sum() / layout.error_df
            )
        used = layout.pool if layout.method == "interactions" else slice(layout.pooled)
        moves = layout.contrasts[used] @ self.resamples / layout.spreads[used, None]
        return float(np.median(np.mean(moves**2, axis=1)))
