"""Whether every configuration is beaten in some pair.

Different winners are no evidence: among near ties, noise picks them. The claim holds if, for all
configurations, any rival in any pair is shown to be better. This is `All` of `AnyOf`, on arrays.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from multirun_designs.app import NotEstimableError, errors, setting_text, weigh
from nmt_lab.papers.claims.logic import AnyOf, Outcome, Rates
from nmt_lab.papers.claims.measured import Measured, at


@dataclass(frozen=True)
class EachIsBeaten:
    measured: Measured
    settings: Sequence[dict[str, Any]]
    """Every one that the study plans, whether it has a result or not."""

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        """The evidence is that on the configuration which comes nearest to serving all pairs."""
        pairs, count = self.measured.pairs, len(self.settings)
        own = Rates(rates.show / max(1, count - 1), rates.refute / count)
        each = Rates(own.show / len(pairs), own.refute)
        # Each is (pair, rival, candidate).
        rank, gap = np.stack([self._against(pair, each) for pair in pairs], axis=1)
        known = np.nan_to_num(gap, nan=-np.inf)
        rivals = np.array([np.lexsort(keys, axis=0)[-1] for keys in zip(known, rank, strict=True)])
        largest = np.where(np.isfinite(known).any(axis=(0, 1)), known.max(axis=(0, 1)), np.inf)
        chosen = int(np.lexsort((largest, rank.max(axis=(0, 1))))[0])
        tests = [
            self.measured.gain(
                f"({setting_text(rival)}) minus ({setting_text(self.settings[chosen])}) in {pair}",
                f"{at(rival)} - {at(self.settings[chosen])}",
                pair,
            )
            for pair, rival in zip(
                pairs, (self.settings[i] for i in rivals[:, chosen]), strict=True
            )
        ]
        return AnyOf(tests).judge(own, trusting=True)  # whole settings hold every term by design

    def _against(self, pair: str, rates: Rates) -> np.ndarray:
        """Each rival's lead over each candidate, after its rank in the order of verdicts."""
        analysis, count = self.measured.analysis, len(self.settings)
        gap = low = high = np.full(count * count, np.nan)
        if fit := analysis.fit(self.measured.response, pair):
            means = np.full((count, len(fit.y)), np.nan)
            for index, setting in enumerate(self.settings):
                with suppress(NotEstimableError):
                    means[index] = weigh(at(setting), analysis.spec.factors, fit.layout)[0]
            weights = self.measured.sign * (means[:, None] - means).reshape(count * count, -1)
            gap = weights @ fit.y
            low, high = rates.limits(gap, *errors({fit: weights})[:2])
        small = (low > -self.measured.margin) & (high < self.measured.margin)
        rank = np.select([low > 0, high < 0, small], [3, 0, 1], 2).reshape(count, count)
        itself = np.eye(count, dtype=bool)
        return np.stack(
            [np.where(itself, -1, rank), np.where(itself, np.nan, gap.reshape(-1, count))]
        )
