"""From intervals to verdicts: statements joined by "all" and "any".

A claim is about direction, so the sign of an interval decides it, and its size is reported apart.
To show that all of several things hold, each is tested at the full error rate, as the whole is
wrongly shown only if a false one passes (an intersection-union test). To show that any holds, they
share the rate. Refuting goes the other way round. So each limit of an interval has its own level.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from scipy import special

from multirun_designs.app import Estimate

Verdict = Literal["contradicted", "mixed", "negligible", "undecided", "supported"]
ORDER: tuple[Verdict, ...] = ("contradicted", "mixed", "negligible", "undecided", "supported")
"""Where all must hold, the earliest decides. Where any may, the latest does."""
Reading = Literal["shown", "reversed", "negligible", "open", "aliased", "not measured"]
VERDICTS: dict[Reading, Verdict] = {
    "shown": "supported",
    "reversed": "contradicted",
    "negligible": "negligible",
}


@dataclass(frozen=True)
class Rates:
    """Two-sided error rates for showing a statement, and for refuting it."""

    show: float
    refute: float

    def limits(
        self, value: np.ndarray | float, se: np.ndarray | float, df: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        below, above = (special.stdtrit(df, rate / 2) for rate in (self.show, self.refute))
        return value + below * se, value - above * se


@dataclass(frozen=True, kw_only=True)
class Evidence:
    contrast: str
    """What is estimated, with the sign that the claim takes to be positive."""
    response: str
    effect: float
    low: float
    high: float
    margin: float
    reading: Reading
    why: str = ""
    """What it lacks."""
    aliases: tuple[str, ...] = ()

    @property
    def size(self) -> Literal["small", "large", "open"]:
        """Whether the whole interval lies inside the margin, or beyond it."""
        if -self.margin < self.low and self.high < self.margin:
            return "small"
        beyond = self.low > self.margin or self.high < -self.margin
        return "large" if beyond and self.margin else "open"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    evidence: tuple[Evidence, ...]
    deciding: Evidence
    """The weakest where all must hold, and the strongest where any may."""
    standing: float
    """How far `deciding` lies towards support, in standard errors."""
    by_response: tuple["Outcome", ...] = ()


class Test(Protocol):
    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        """`trusting` takes the other members of every alias chain to be zero."""


@dataclass(frozen=True)
class Gain:
    """A contrast is positive."""

    name: str
    estimate: Estimate
    response: str
    margin: float

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        estimate = self.estimate
        low, high = map(float, rates.limits(estimate.value, estimate.se, estimate.df))
        reading, why = self._reading(low, high), ""
        if np.isnan(estimate.se):
            reading, why = "not measured", estimate.lacking or "the runs give no estimate of noise"
        elif estimate.aliases and not trusting:
            reading = "aliased"
        evidence = Evidence(
            contrast=self.name,
            response=self.response,
            effect=estimate.value,
            low=low,
            high=high,
            margin=self.margin,
            reading=reading,
            why=why,
            aliases=estimate.aliases if reading == "aliased" else (),
        )
        verdict = VERDICTS.get(reading, "undecided")
        return Outcome(verdict, (evidence,), evidence, estimate.value / estimate.se)

    def _reading(self, low: float, high: float) -> Reading:
        if low > 0 or high < 0:
            return "shown" if low > 0 else "reversed"
        return "negligible" if -self.margin < low and high < self.margin else "open"


class NoLoss(Gain):
    """A contrast is not negative by more than the margin."""

    def _reading(self, low: float, high: float) -> Reading:
        return "shown" if low > -self.margin else "reversed" if high < -self.margin else "open"


@dataclass(frozen=True)
class All:
    tests: Sequence[Test]

    def shared(self, rates: Rates) -> Rates:
        return replace(rates, refute=rates.refute / len(self.tests))

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        shared = self.shared(rates)
        return _extreme([test.judge(shared, trusting=trusting) for test in self.tests], -1)


class Least(All):
    """The smallest of several gains, which is negligible as soon as one of them is."""

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        each = [test.judge(self.shared(rates), trusting=trusting) for test in self.tests]
        verdict = min((outcome.verdict for outcome in each), key=ORDER.index)
        return replace(_extreme(each, -1), verdict=verdict)


@dataclass(frozen=True)
class AnyOf:
    tests: Sequence[Test]

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        shared = replace(rates, show=rates.show / len(self.tests))
        return _extreme([test.judge(shared, trusting=trusting) for test in self.tests], 1)


@dataclass(frozen=True)
class ByResponse:
    """A test for each response. They share both rates, since any can settle the claim."""

    tests: Sequence[Test]
    every: bool = False
    """Whether the claim must hold on all of them."""

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        count = len(self.tests)
        shared = Rates(rates.show if self.every else rates.show / count, rates.refute / count)
        each = [test.judge(shared, trusting=trusting) for test in self.tests]
        found = {outcome.verdict for outcome in each}
        whole = _extreme(each, -1 if self.every or "contradicted" in found else 1)
        mixed = not self.every and {"supported", "contradicted"} <= found
        return replace(whole, verdict="mixed" if mixed else whole.verdict, by_response=tuple(each))


def _extreme(outcomes: list[Outcome], side: int) -> Outcome:
    def rank(each: Outcome) -> tuple[int, float]:
        return side * ORDER.index(each.verdict), side * each.standing

    measured = [each for each in outcomes if not np.isnan(each.standing)]
    verdict, found = max(outcomes, key=rank).verdict, {each.verdict for each in outcomes}
    if verdict == "negligible":  # never beside a part that is shown, or may yet be
        shown = found & {"supported", "mixed"}
        verdict = "mixed" if shown else "undecided" if "undecided" in found else verdict
    return replace(
        max(measured, key=rank, default=outcomes[0]),
        verdict=verdict,
        evidence=tuple(row for each in outcomes for row in each.evidence),
        by_response=(),
    )
