"""Least squares with one error, or with two: between whole plots, and within them.

What varies within plots is estimated there, free of the plots' noise. The rest is estimated from
the plots' means, adjusted for that. In a balanced design these are the classical split-plot
tests; with runs missing, the two errors are combined with Satterthwaite's degrees of freedom.
No weight depends on the response, so every estimate is unbiased.
"""

from dataclasses import dataclass

import numpy as np

from multirun_designs.design.estimable import TOLERANCE


@dataclass(frozen=True, eq=False)
class Spread:
    """Of some weighted sums of the runs."""

    variance: np.ndarray
    df: np.ndarray
    between: np.ndarray
    """Whether the whole plots' noise reaches each."""


class Strata:
    def __init__(self, matrix: np.ndarray, plots: np.ndarray | None = None) -> None:
        """`matrix` has full rank. `plots` numbers each run's whole plot, from 0."""
        self.matrix, self.plots = matrix, plots
        count = 0 if plots is None else plots.max() + 1
        self._in_plot = (
            (np.arange(count)[:, None] == plots).astype(float).reshape(count, len(matrix))
        )
        self._averaging = self._in_plot / self._in_plot.sum(axis=1, keepdims=True)
        left, sizes, right = np.linalg.svd(self._centred(matrix), full_matrices=False)
        rank = int((sizes > TOLERANCE).sum())
        self._basis = left[:, :rank]
        within = right[:rank].T / sizes[:rank] @ self._basis.T
        means = self._averaging @ matrix
        adjusted = self._averaging - means @ within
        of_plots = means @ right[rank:].T
        between = np.linalg.pinv(of_plots) @ adjusted
        self.solver = within + right[rank:].T @ between
        """Times a response, the coefficients: (columns, runs)."""
        self._plot_errors = adjusted - of_plots @ between
        self.within_df = len(matrix) - int(count) - rank
        self.between_df = int(count) - of_plots.shape[1]

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Within plots, if there are any."""
        centred = self._centred(y)
        return np.asarray(centred - self._basis @ (self._basis.T @ centred))

    def leverage(self) -> np.ndarray:
        return np.asarray((self._basis**2).sum(axis=1) + self._averaging.sum(axis=0))

    def mean_squares(self, y: np.ndarray) -> tuple[float, float]:
        """Within and between, on the scale of one run. For several responses, their mean."""
        columns = y.size // len(y)
        within = np.sum(self.residuals(y) ** 2) / columns
        between = np.sum((self._plot_errors @ y) ** 2) / columns
        return (
            float(within / self.within_df) if self.within_df else np.nan,
            float(between / np.sum(self._plot_errors**2)) if self.between_df else np.nan,
        )

    def spread(self, weights: np.ndarray, y: np.ndarray) -> Spread:
        """`weights` is (sums, runs)."""
        own = (weights**2).sum(axis=1)
        shared = ((weights @ self._in_plot.T) ** 2).sum(axis=1)
        between = shared > TOLERANCE * own
        within_ms, between_ms = self.mean_squares(y)
        of_between = np.where(between, shared * self._plot_share, 0)
        of_within = own - of_between
        parts = np.array(
            [
                np.where(of_within > TOLERANCE * own, of_within * within_ms, 0),
                np.where(between, of_between * between_ms, 0),
            ]
        )
        variance = parts.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            dfs = np.maximum([[self.within_df], [self.between_df]], 1)
            return Spread(variance, 1 / ((parts / variance) ** 2 / dfs).sum(axis=0), between)

    def covariance(self, y: np.ndarray) -> np.ndarray:
        """Of the coefficients."""
        within_ms, between_ms = self.mean_squares(y)
        if self.plots is None:
            return np.asarray(within_ms * self.solver @ self.solver.T)
        shared = self.solver @ self._in_plot.T
        of_plots = max(between_ms - within_ms, 0) * self._plot_share
        return np.asarray(within_ms * self.solver @ self.solver.T + of_plots * shared @ shared.T)

    def local_variance(self, weights: np.ndarray, y: np.ndarray, *, clustered: bool) -> np.ndarray:
        """From the residuals of the runs that each sum weighs, so that noise need not be alike.

        This is the sandwich estimate HC2, for sums within plots. If `clustered`, a plot's runs may
        be correlated in any way, and for a balanced design it is that of a paired t.
        """
        y = y.reshape(len(y), -1)
        left, room = self.residuals(y), 1 - self.leverage()
        if self.plots is None or not clustered:
            each = (left**2).mean(axis=1) / np.maximum(room, TOLERANCE)
            return np.asarray(weights**2 @ np.where(room > 1e-6, each, self.mean_squares(y)[0]))
        seen, expected = np.zeros((2, len(weights)))
        for members in self._in_plot > 0:
            own = weights[:, members]
            seen += ((own @ left[members]) ** 2).mean(axis=1)
            expected += (own**2).sum(axis=1) - ((own @ self._basis[members]) ** 2).sum(axis=1)
        return np.asarray(seen * (weights**2).sum(axis=1) / np.maximum(expected, TOLERANCE))

    def local_between(self, weights: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        """The same from the plots' means; and each one's residual and degrees of freedom."""
        left = self._plot_errors @ y
        room = np.einsum("pr,pr->p", self._plot_errors, self._in_plot)
        each = np.where(room > 1e-6, left**2 / np.maximum(room, 1e-6), left @ left / room.sum())
        return (weights @ self._in_plot.T) ** 2 @ each, left, room

    @property
    def _plot_share(self) -> float:
        """One over the size of a plot, where all are equal."""
        return float(np.sum(self._plot_errors**2) / self.between_df) if self.between_df else np.nan

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values if self.plots is None else values - (self._averaging @ values)[self.plots]


def error_dfs(matrix: np.ndarray, plots: np.ndarray | None) -> tuple[int, int] | None:
    """Within and between whole plots; None if the columns are not independent."""
    if np.linalg.matrix_rank(matrix, tol=TOLERANCE) < matrix.shape[1]:
        return None
    if plots is None:
        return len(matrix) - matrix.shape[1], 0
    strata = Strata(matrix, plots)
    return strata.within_df, strata.between_df
