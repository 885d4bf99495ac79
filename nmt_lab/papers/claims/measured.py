"""One response of an analysis, asked for the named contrasts that the claims are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from multirun_designs import Analysis
from multirun_designs.app import SENSE, Estimate, response_label
from nmt_lab.papers.claims.logic import Gain

TRAIN_ACC, VALID_ACC, GAP, LOSS = "train_acc", "valid_acc", "acc_gap", "valid_loss"
MARGINS = {TRAIN_ACC: 0.005, VALID_ACC: 0.005, GAP: 0.005, LOSS: 0.01}
"""Half a point of token accuracy, and 1% of perplexity. A study's own margins come first."""


@dataclass(frozen=True)
class Measured:
    analysis: Analysis
    response: str
    sign: int = 1
    """-1 turns every contrast round."""

    @classmethod
    def as_quality(cls, analysis: Analysis, response: str) -> "Measured":
        """With the sign under which more is better."""
        goals = {each.name: each.goal for each in analysis.spec.responses}
        return cls(analysis, response, SENSE[goals.get(response, "max")])

    @property
    def known(self) -> bool:
        return any(each.name == self.response for each in self.analysis.spec.responses)

    @property
    def pairs(self) -> Sequence[str]:
        return self.analysis.groups

    @property
    def label(self) -> str:
        name = response_label(self.analysis.spec, self.response) if self.known else self.response
        return name if self.sign > 0 else f"lower {name}"

    @property
    def margin(self) -> float:
        """Zero where none is stated, so that nothing is negligible."""
        return self.analysis.spec.margin_of(self.response) or MARGINS.get(self.response, 0.0)

    def gain(self, name: str, expression: str, pairs: str | Mapping[str, float]) -> Gain:
        """That the contrast is positive in one pair, or in a weighted sum of pairs."""
        if not self.known:
            return self.untestable(name, f"the study has no {self.response}")
        signed = expression if self.sign > 0 else f"-({expression})"
        estimate = self.analysis.estimate(signed, self.response, pairs)
        return Gain(name, estimate, self.label, self.margin)

    def untestable(self, name: str, why: str) -> Gain:
        return Gain(name, Estimate(lacking=why), self.label, self.margin)

    def levels(self, factor: str) -> list[Any]:
        return sorted(self._declared(factor))

    def effect(self, *factors: str) -> str:
        """Of going to the larger levels, whichever the design calls high."""
        turned = sum(self._declared(name) != self.levels(name) for name in factors)
        return ("-" if turned % 2 else "") + " * ".join(factors)

    def _declared(self, factor: str) -> list[Any]:
        return next(list(f.levels) for f in self.analysis.spec.factors if f.name == factor)


def at(setting: Mapping[str, Any]) -> str:
    return f"at({', '.join(f'{name}={level}' for name, level in setting.items())})"
