"""From estimates to verdicts, under one error rate.

A response's rate is shared equally between each group, the average over the groups, and the
differences between them. Within a share, four fifths go to the leading terms (main effects,
curvature and named contrasts) and one fifth to the interactions, which get all of it once every
leading term is a finding. Each set steps down: its largest must pass the limit for the largest of
all, the next that for one fewer, and so on.

Direction and size are two answers. The steps give the first, and the simultaneous interval the
second. Where a later step shows a direction, the interval is cut at zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multirun_designs.analysis.layout import Method, Row
from multirun_designs.analysis.simulated import Simulated
from multirun_designs.analysis.student import Student

LEADING_SHARE = 0.8
LEAST_DF_FOR_SIZE = 2
"""Lenth's method on fewer than six effects says too little about the noise to bound an effect."""


def shares(groups: int) -> int:
    return groups + 2 if groups > 1 else 1


class Tier(NamedTuple):
    members: np.ndarray
    reference: Student | Simulated


@dataclass(frozen=True, eq=False)
class Estimates:
    terms: list[Row]
    values: np.ndarray
    se: np.ndarray
    df: np.ndarray
    data_variance: np.ndarray
    method: Method
    tiers: Sequence[Tier] = ()
    """The leading terms, and then the interactions if they are judged apart."""

    def judged(self, alpha: float, split: float, margin: float | None, looks: int = 1) -> list[Row]:
        """A row for each term, where these estimates have 1/`split` of the error rate."""
        values, se = self.values, self.se
        p, adjusted, one, every, threshold = np.full((5, len(values)), np.nan)
        tiers = [tier for tier in self.tiers if tier.members.any()]
        parts = (LEADING_SHARE, 1 - LEADING_SHARE) if len(tiers) > 1 else (1.0,)
        gate = 1.0
        for (at, reference), part in zip(tiers, parts, strict=False):
            t = np.abs(values[at]) / se[at]
            p[at] = reference.p(t)
            stepwise = split * looks * reference.p_stepwise(t)
            adjusted[at] = np.clip(
                np.minimum(stepwise / part, np.maximum(stepwise, gate)), p[at], 1
            )
            level, found = alpha / looks / split, int((adjusted[at] <= alpha).sum())
            one[at] = reference.limit(alpha / looks) * se[at]
            every[at] = reference.largest_limit(level * part) * se[at]
            last = reference.largest_limit(level if gate <= alpha else level * part, found)
            threshold[at], gate = last * se[at], adjusted[at].max()
        shown = adjusted <= alpha
        low = np.where(shown & (values > 0), np.maximum(values - every, 0), values - every)
        high = np.where(shown & (values < 0), np.minimum(values + every, 0), values + every)
        bound = np.nan if margin is None else margin
        bounded = (self.df >= LEAST_DF_FOR_SIZE) | (self.method != "lenth")
        small = bounded & (low > -bound) & (high < bound)
        large = bounded & ((low > bound) | (high < -bound))
        table = {
            "effect": values,
            "se": se,
            "df": self.df,
            "low": values - one,
            "high": values + one,
            "sim_low": low,
            "sim_high": high,
            "threshold": threshold,
            "p": p,
            "p_adjusted": adjusted,
            "verdict": np.where(shown, "finding", np.where(small, "negligible", "undecided")),
            "direction": np.where(shown, np.where(values > 0, "higher", "lower"), "open"),
            "size": np.where(small, "small", np.where(large, "large", "open")),
            "within_margin": small,
            "data_share": self.data_variance / se**2,
        }
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        return [
            term | dict(zip(table, row, strict=True)) | {"method": self.method}
            for term, row in zip(self.terms, rows, strict=True)
        ]
