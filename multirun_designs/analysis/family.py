"""Everything that can be a finding on one response, judged under one error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from multirun_designs.analysis.effects import effects_of
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.joint import joint_model
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.runs import Runs
from multirun_designs.analysis.verdicts import shares

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Family(Generic[T]):
    fits: dict[str, T]
    effects: dict[str, list[Row]]
    """By group: the terms of its layout, and then the named contrasts."""
    joint: list[Row]
    differences: list[Row]

    @property
    def rows(self) -> list[Row]:
        own = ({"group": group} | row for group, rows in self.effects.items() for row in rows)
        return list(chain(own, self.joint, self.differences))


def judge(runs: Runs, response: str, without: Sequence[int] = ()) -> Family[Fit]:
    runs = runs.without(list(without)) if without else runs
    fits, spec = runs.fits(response), runs.spec
    rules = spec.alpha, shares(len(fits)), spec.margin_of(response), runs.looks
    effects = {
        group: effects_of({fit: 1}, runs.questions).judged(*rules) for group, fit in fits.items()
    }
    return Family(fits, effects, *joint_model(runs, response, fits, effects))
