"""What the analysis of a design beyond two levels returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from multirun_designs.analysis.contrasts import NotEstimableError
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.regression.answers import Answers, answers, combined
from multirun_designs.analysis.regression.contrasts import contrast_weights
from multirun_designs.analysis.regression.model import Model
from multirun_designs.analysis.results import Analysis
from multirun_designs.analysis.sums import Estimate
from multirun_designs.design.quadratic import sharing_a_centre
from multirun_designs.spec import Spec

if TYPE_CHECKING:  # they import scipy.spatial, which a two-level analysis should not wait for
    from multirun_designs.analysis.regression.optimum import Optimum, Stationary
    from multirun_designs.analysis.regression.region import Region


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """Of one response in one group."""

    model: Model
    answers: Answers
    plots: Fit | None
    """The whole plots' means, where they form a two-level design and are judged as one."""
    effects: list[Row]
    """Rows of `Analysis.effects`, which also have the `levels` that they compare."""
    anova: list[Row]
    lost: list[Row]
    selected: bool
    """Whether the data chose the second-order terms, as in a definitive screening design."""
    region: "Region | None" = None
    best: "Optimum | None" = None
    stationary: "Stationary | None" = None
    checks: Sequence[Row] = ()
    """Each setting that fresh runs have tried, against its prediction."""

    @property
    def method(self) -> str:
        return next((row["method"] for row in self.effects if row["method"] != "none"), "none")

    @property
    def mapped(self) -> bool:
        """False where factors share one curve or effect: whichever had the credit would mislead."""
        sample = self.model.sample
        lost = {term for term in self.model.left_out if len(set(term)) == 1}
        if self.region and self.region.curved:  # the others stay at their ends
            lost -= {(index, index) for index in sharing_a_centre(sample.codings, sample.points)}
        return self.selected or not lost

    @property
    def held(self) -> np.ndarray:
        """Where plots and the stationary point hold the other factors."""
        return self.best.point if self.best else self.model.sample.middle

    def line(self, source: str) -> Row | None:
        return next((row for row in self.anova if row["source"] == source), None)

    def means(self, factors: Sequence[str]) -> pd.DataFrame:
        """At each combination of the levels that ran: `mean`, and its `se` and `df`.

        Other categories are averaged over, and a surface's other numbers are at their centre.
        """
        model, sample = self.model, self.model.sample
        chosen = [sample.names.index(name) for name in factors]
        ran = [
            dict(sorted(zip(sample.points[:, i], (s[i] for s in sample.settings), strict=True)))
            for i in chosen
        ]
        if not all((index,) in model.terms for index in chosen):
            return pd.DataFrame(columns=[*range(len(chosen)), "mean", "se", "df"])
        points = np.zeros((np.prod([len(own) for own in ran]), len(sample.names)))
        points[:, chosen] = list(product(*ran))
        rows = model.mean_at(points, chosen)
        spread = model.strata.spread(rows @ model.strata.solver, model.centred)
        levels = pd.DataFrame(product(*(own.values() for own in ran)), dtype=object)
        return levels.assign(mean=rows @ model.coefficients, se=spread.variance**0.5, df=spread.df)


@dataclass(frozen=True, kw_only=True, eq=False)
class Regression(Analysis):
    """`kind` is anova or surface. In `effects`, `kind` is one of those in `questions.py`."""

    results: dict[tuple[str, str], Result]
    """By response and group."""

    def estimate(
        self, expression: str, response: str = "", groups: str | Mapping[str, float] = ""
    ) -> Estimate:
        response, shares = self._asked(response, groups)
        weighted = []
        for group, share in shares.items():
            if (result := self.results.get((response, group))) is None:
                return Estimate(lacking=f"{group or 'the study'} has no run with {response}")
            try:
                weights = contrast_weights(
                    result.model, expression, self.spec.factors, result.selected
                )
            except NotEstimableError as why:
                return Estimate(lacking=str(why))
            weighted.append((share, answers(result.model, [{"term": ""}], weights[None])))
        total = combined(weighted)
        return Estimate(float(total.values[0]), float(total.variance[0] ** 0.5), float(total.df[0]))

    def spans(self, group: str) -> Spec:
        """With the two values between which each main effect is taken, as its factor's levels."""
        codings = self.results[self.primary, group].model.sample.codings
        factors = (
            replace(factor, levels=each.span if each.numeric else each.levels)
            for factor, each in zip(self.spec.factors, codings, strict=True)
        )
        return replace(self.spec, factors=tuple(factors))

    def of(self, response: str) -> dict[str, Result]:
        return {group: own for (name, group), own in self.results.items() if name == response}

    def means(self, factors: Sequence[str], response: str = "", group: str = "") -> pd.DataFrame:
        """Least-squares means at each combination of the levels of `factors`."""
        response = response or self.primary
        group = group or (self.groups[0] if len(self.groups) == 1 else "")
        if (response, group) not in self.results:
            return pd.DataFrame(columns=[*factors, response])
        means = self.results[response, group].means(factors).iloc[:, : len(factors) + 1]
        return means.set_axis([*factors, response], axis=1).infer_objects()
