"""What speaks against an analysis: outlying runs, failures that follow a level, a vague noise.

An outlying run is named and never dropped: that a setting collapses can be the result.
"""

import numpy as np
from scipy import special

from multirun_designs.analysis.estimates import OUTLYING, Fit
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.runs import Runs
from multirun_designs.analysis.student import largest_limit
from multirun_designs.analysis.verdicts import LEAST_DF_FOR_SIZE
from multirun_designs.console import count, listing

FEW_DF = 6
LEAST_FAILURES = 3


def outlier_rows(runs: Runs, fit: Fit) -> list[Row]:
    if fit.method == "none" or fit.outliers.p > OUTLYING:
        return []
    return [
        {
            "row": int(fit.rows[at]),
            "run": runs.ids[fit.rows[at]],
            "setting": runs.setting(fit.layout.points[at]),
            "observed": float(fit.y[at]),
            "expected": float(fit.y[at] - shift),
        }
        for at, shift in sorted(zip(fit.outliers.positions, fit.outliers.shifts, strict=True))
    ]


def changed_directions(earlier: list[Row], later: list[Row]) -> list[Row]:
    """The rows whose direction is another in `later`, as they are there."""

    def by_name(rows: list[Row]) -> dict[tuple[str, ...], Row]:
        rows = [{"group": "", "other": ""} | row for row in rows]
        return {(row["group"], row["other"], row["term"]): row for row in rows}

    before, after = by_name(earlier), by_name(later)
    unknown = dict.fromkeys(("effect", "low", "high", "sim_low", "sim_high"), np.nan)
    lost = unknown | {"verdict": "undecided", "direction": "open"}
    pairs = ((row, after.get(name, row | lost)) for name, row in before.items())
    return [then for row, then in pairs if then["direction"] != row["direction"]]


def note_noise(runs: Runs, response: str, fit: Fit) -> None:
    df, primary = fit.error[1], response == runs.spec.responses[0].name
    if primary and fit.method in ("interactions", "lenth") and not fit.trim:
        runs.notes.add(
            "a few runs lie far from the others, so even the largest effects count towards the "
            "noise. That widens the intervals; a second seed would tell luck from effects.",
            response,
        )
    if fit.method == "none":
        runs.notes.add(_why_no_error(fit), response)
    elif primary and fit.method == "lenth" and df < LEAST_DF_FOR_SIZE:
        runs.notes.add(
            f"Lenth's method has only {fit.layout.pooled} effects to find the noise in, so none "
            "is called negligible. A second seed would measure it.",
            response,
        )
    elif primary and fit.method != "lenth" and round(df) < FEW_DF and fit.layout.terms:
        terms = max(1, int((~fit.layout.pool).sum()))
        wider = largest_limit(runs.alpha, terms, df) / largest_limit(runs.alpha, terms, 1000)
        runs.notes.add(
            f"the noise is estimated with only {count(round(df), 'degree')} of freedom, which "
            f"makes the intervals {wider:.1f} times as wide as a known noise would.",
            response,
        )


def _why_no_error(fit: Fit) -> str:
    if len(fit.y) > 1 and np.ptp(fit.y) <= fit.tiny:
        return "every run has the same value, so there is nothing to explain."
    if not fit.independent:
        cause = "runs that share a trained model or a whole plot are not independent"
    elif fit.layout.method == "none":
        cause = "the runs leave no residual degrees of freedom to measure the noise"
    else:
        cause = "the noise is exactly zero, as it is for a computed or coarsely rounded response"
    return f"{cause}, so there are no intervals and no findings."


def note_failures(runs: Runs, response: str) -> None:
    """Say if they all share a level, or if Fisher's exact test finds too many at one."""
    scored = runs.usable & ~np.isnan(runs.values(response))
    failed = runs.placed & (runs.states == "failed") | runs.usable & ~scored
    total, ended = int(failed.sum()), failed | scored
    if total < LEAST_FAILURES or not scored.any():
        return
    columns = [*(factor.name for factor in runs.spec.factors), *runs.spec.groups]
    levels = {
        f"{name} = {level}": ended & (runs.table[name] == level).to_numpy(bool, na_value=False)
        for name in columns
        for level in runs.table[name][failed].unique()
    }
    tests = runs.table.loc[ended, columns].nunique().sum()
    chance = {
        name: _at_least(int((here & failed).sum()), total, int(here.sum()), int(ended.sum()))
        for name, here in levels.items()
        if here.sum() < ended.sum()
    }
    shared = [name for name in chance if levels[name][failed].all()]
    likeliest = min(chance, key=chance.__getitem__, default="")
    sure = bool(likeliest) and tests * chance[likeliest] <= runs.spec.alpha
    if shared:
        where = f"All {total} runs without a result have {listing(shared)}"
    elif sure:
        there = int((levels[likeliest] & failed).sum())
        where = f"{there} of the {total} runs without a result have {likeliest}"
    else:
        return
    verdict = "the failures are not at random" if sure else "the failures may not be at random"
    runs.notes.add(
        f"{where}, so {verdict}. The effects describe the runs that finished, and can flatter "
        "that level."
    )


def _at_least(hits: int, failures: int, here: int, runs: int) -> float:
    """The hypergeometric tail; importing scipy.stats takes longer than a whole analysis."""

    def ways(among: int, chosen: np.ndarray | int) -> np.ndarray:
        return -np.log(among + 1) - special.betaln(among - chosen + 1, chosen + 1)

    more = np.arange(hits, min(failures, here) + 1)
    return float(
        np.exp(ways(here, more) + ways(runs - here, failures - more) - ways(runs, failures)).sum()
    )
