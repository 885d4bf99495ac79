"""An explicit list of runs: each row's mean with its interval, and the best of the rows.

The noise is pooled over the rows. A list has no spare contrasts, so without replicates it has no
intervals.
"""

import numpy as np

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import Row, changed, list_term
from multirun_designs.analysis.runs import Runs
from multirun_designs.analysis.student import largest_limit
from multirun_designs.analysis.sums import Estimate, estimate


def level_rows(runs: Runs, fit: Fit) -> list[Row]:
    """Means are adjusted for blocks, so that they agree with the differences."""
    layout, factors, reference = fit.layout, runs.spec.factors, runs.listed[0]
    rows = []
    for point in runs.listed:
        here = (layout.points == point).all(axis=1)
        if not here.any():
            continue
        at = layout.matrix[np.argmax(here)].copy()
        at[1 : layout.base.shape[1]] = 0
        weights = at @ layout.solver
        mean = estimate({fit: weights})
        low, high = mean.interval(runs.alpha)
        rows.append(
            {
                "term": list_term(factors, point, reference),
                "setting": runs.setting(point),
                "changed": changed(factors, point, reference),
                "reference": point == reference,
                "runs": int(here.sum()),
                "mean": mean.value,
                "low": low,
                "high": high,
                "weights": weights,
                "estimate": mean,
                "observed": float(fit.y[here].mean()),
            }
        )
    return rows


def best_level(fit: Fit, levels: list[Row], sense: int, alpha: float) -> Row | None:
    """A factor is unsettled if a row that may be as good has it at another level. The winner of
    those rows is partly lucky, so the worse limit of its interval holds for all of them."""
    if np.ptp([row["mean"] for row in levels]) <= fit.tiny:
        return None
    best = max(levels, key=lambda row: sense * row["mean"])

    def reach(of: Estimate, count: int) -> float:
        return np.nan if np.isnan(of.se) else largest_limit(alpha, count, round(of.df, 1)) * of.se

    gaps = [estimate({fit: best["weights"] - row["weights"]}) for row in levels]
    close = [
        row["setting"]
        for row, gap in zip(levels, gaps, strict=True)
        if row is best or not abs(gap.value) > reach(gap, len(levels) - 1)
    ]
    worse = best["mean"] - sense * reach(best["estimate"], len(close))
    return {
        "setting": best["setting"],
        "predicted": best["mean"],
        "low": worse if sense > 0 else best["low"],
        "high": best["high"] if sense > 0 else worse,
        "has_run": True,
        "observed": best["observed"],
        "unsettled": tuple(
            name for name, level in best["setting"].items() if any(s[name] != level for s in close)
        ),
        "rests_on": (),
    }
