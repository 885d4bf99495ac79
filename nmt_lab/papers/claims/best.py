"""Whether every configuration is beaten in some pair.

Different winners are no evidence: among near ties, noise picks them. The claim holds if, for all
configurations, any rival in any pair is shown to be better. This is `All` of `AnyOf`, on arrays.
"""

from dataclasses import dataclass

import numpy as np

from multirun_designs.report.naming import setting_text
from nmt_lab.papers.claims.contrasts import Measured
from nmt_lab.papers.claims.logic import AnyOf, Gain, Outcome, Rates, limits, read


@dataclass(frozen=True)
class EachIsBeaten:
    measured: Measured
    response: str
    margin: float

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        """The evidence is that on the configuration which comes nearest to serving all pairs."""
        pairs, count = self.measured.pairs, len(self.measured.settings)
        own = Rates(rates.show / max(1, count - 1), rates.refute / count)
        each = Rates(own.show / len(pairs), own.refute)
        # Each is (pair, rival, candidate).
        verdict, gap = np.stack([self._against(pair, each) for pair in pairs], axis=1)
        known = np.nan_to_num(gap, nan=-np.inf)
        rivals = np.array(
            [np.lexsort(keys, axis=0)[-1] for keys in zip(known, verdict, strict=True)]
        )
        largest = np.where(np.isfinite(known).any(axis=(0, 1)), known.max(axis=(0, 1)), np.inf)
        chosen = int(np.lexsort((largest, verdict.max(axis=(0, 1))))[0])
        tests = [
            Gain(
                f"{self._name(rival)} minus {self._name(chosen)} in {pair}",
                self.measured.at(pair, rival) - self.measured.at(pair, chosen),
                self.response,
                self.margin,
            )
            for pair, rival in zip(pairs, rivals[:, chosen], strict=True)
        ]
        return AnyOf(tests).judge(own)

    def _against(self, pair: str, rates: Rates) -> np.ndarray:
        """Whether each rival beats each candidate (1), may (0) or does not (-1), and by what."""
        count = len(self.measured.settings)
        verdict, gap = np.zeros((count, count)), np.full((count, count), np.nan)
        if fit := self.measured.fits.get(pair):
            weights, (noise, df) = self.measured.means(pair), fit.error
            means, products = weights @ fit.y, weights @ weights.T
            squares = np.diag(products)
            gap = means[:, None] - means
            se = noise * np.sqrt(np.abs(squares[:, None] + squares - 2 * products))
            shown, ruled_out = read(gap, *limits(gap, se, df, rates), self.margin)
            verdict = shown - ruled_out.astype(float)
        np.fill_diagonal(verdict, -2)
        np.fill_diagonal(gap, np.nan)
        return np.stack([verdict, gap])

    def _name(self, index: int) -> str:
        return f"({setting_text(self.measured.settings[index])})"
