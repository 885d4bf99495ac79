"""From intervals to verdicts: statements joined by "all" and "any".

To show that all of several things hold, each is tested at the full error rate, as the whole is
wrongly shown only if a false one passes (an intersection-union test). To show that any holds, they
share the rate. Refuting goes the other way round. So each limit of an interval has its own level.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from scipy import special

from nmt_lab.papers.claims.contrasts import Contrast

Verdict = Literal["supported", "contradicted", "undecided"]
Reading = Literal["shown", "ruled out", "real but small", "open", "aliased", "not measured"]


@dataclass(frozen=True)
class Rates:
    """Two-sided error rates for showing a statement, and for refuting it."""

    show: float
    refute: float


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
    chains: tuple[str, ...] = ()
    """What it is aliased with."""


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    evidence: tuple[Evidence, ...]
    deciding: Evidence
    """The weakest where all must hold, and the strongest where any may."""
    standing: float
    """How far `deciding` lies towards support, in standard errors."""


class Test(Protocol):
    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        """`trusting` takes the other members of every alias chain to be zero."""


def limits(
    value: np.ndarray | float, se: np.ndarray | float, df: float, rates: Rates
) -> tuple[np.ndarray, np.ndarray]:
    below, above = -special.stdtrit(df, [rates.show / 2, rates.refute / 2])
    return value - below * se, value + above * se


def read(
    value: np.ndarray | float, low: np.ndarray, high: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """Whether a gain is shown, and whether it is ruled out. A real but small one is neither, so
    that a slight change in the data cannot turn one verdict into its opposite."""
    return (low > 0) & (value >= margin), (low <= 0) & (high < margin)


@dataclass(frozen=True)
class Gain:
    """A contrast is positive, and not negligible."""

    name: str
    contrast: Contrast
    response: str
    margin: float

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        value, (se, df) = self.contrast.value, self.contrast.error
        low, high = limits(value, se, df, rates)
        reading, why = self._reading(value, low, high), ""
        if np.isnan(se):
            reading = "not measured"
            why = self.contrast.lacking or "the runs give no estimate of noise"
        elif self.contrast.aliased and not trusting:
            reading = "aliased"
        evidence = Evidence(
            contrast=self.name,
            response=self.response,
            effect=value,
            low=float(low),
            high=float(high),
            margin=self.margin,
            reading=reading,
            why=why,
            chains=self.contrast.aliased if reading == "aliased" else (),
        )
        return Outcome(VERDICTS.get(reading, "undecided"), (evidence,), evidence, value / se)

    def _reading(self, value: float, low: np.ndarray, high: np.ndarray) -> Reading:
        shown, ruled_out = read(value, low, high, self.margin)
        undecided: Reading = "real but small" if low > 0 else "open"
        return "shown" if shown else "ruled out" if ruled_out else undecided


class NoLoss(Gain):
    """A contrast is not negative by more than the margin."""

    def _reading(self, value: float, low: np.ndarray, high: np.ndarray) -> Reading:
        loses, _ = read(-value, -high, -low, self.margin)
        return "shown" if low > -self.margin else "ruled out" if loses else "open"


VERDICTS: dict[Reading, Verdict] = {"shown": "supported", "ruled out": "contradicted"}
_ORDER: dict[Verdict, int] = {"contradicted": 0, "undecided": 1, "supported": 2}


@dataclass(frozen=True)
class All:
    tests: Sequence[Test]

    def shared(self, rates: Rates) -> Rates:
        return replace(rates, refute=rates.refute / len(self.tests))

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        shared = self.shared(rates)
        return _extreme([test.judge(shared, trusting=trusting) for test in self.tests], -1)


@dataclass(frozen=True)
class AnyOf:
    tests: Sequence[Test]

    def judge(self, rates: Rates, *, trusting: bool = False) -> Outcome:
        shared = replace(rates, show=rates.show / len(self.tests))
        return _extreme([test.judge(shared, trusting=trusting) for test in self.tests], 1)


def _extreme(outcomes: list[Outcome], side: int) -> Outcome:
    def rank(each: Outcome) -> tuple[int, float]:
        return side * _ORDER[each.verdict], side * each.standing

    measured = [each for each in outcomes if not np.isnan(each.standing)]
    return replace(
        max(measured, key=rank, default=outcomes[0]),
        verdict=max(outcomes, key=rank).verdict,
        evidence=tuple(row for each in outcomes for row in each.evidence),
    )


def untestable(name: str, response: str, why: str) -> Gain:
    return Gain(name, Contrast(lacking=why), response, np.nan)
