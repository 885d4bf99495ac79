"""Each claim's verdict on a study, with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from multirun_designs import Analysis, Spec, analyze
from multirun_designs.app import is_number, setting_text
from nmt_lab.papers.claims.logic import All, Evidence, Outcome, Rates, Verdict
from nmt_lab.papers.claims.measured import MARGINS, Measured
from nmt_lab.papers.claims.rules import (
    FACTORS,
    HEADS,
    KEY,
    SOURCE,
    SURVIVAL,
    TARGET,
    Claim,
    claims,
    with_average,
)

PAIR = "pair"
Runs = tuple[pd.DataFrame, Spec]


@dataclass(frozen=True)
class Judged:
    claim: Claim
    outcome: Outcome
    without_aliases: Verdict
    """What it would be if the other members of each chain were known to be zero."""


@dataclass(frozen=True, eq=False)
class Verdicts:
    condition: str
    """The levels of the columns, other than the pair, that cross the design."""
    table: pd.DataFrame
    analysis: Analysis
    judged: list[Judged]
    """A claim's parts follow it."""

    def separation(self) -> list[Evidence]:
        """Key × heads and source × target together and apart, once the design has parted them."""
        spec, alpha = self.analysis.spec, self.analysis.alpha
        whole = Measured(self.analysis, self.analysis.primary)
        gains = with_average(whole, SURVIVAL, whole.effect(KEY, HEADS))
        if any(gain.estimate.aliases for gain in gains):
            return []
        gains += with_average(whole, "source × target", whole.effect(SOURCE, TARGET))
        if spec.block:
            rows = self.table[self.table[spec.block] == self.table[spec.block].min()]
            first = Measured(
                analyze(rows, replace(spec, responses=spec.responses[:1])), whole.response
            )
            chain = with_average(
                first, "their chain, before the fold-over,", first.effect(KEY, HEADS)
            )
            gains = chain + gains if all(gain.estimate.aliases for gain in chain) else gains
        return [gain.judge(Rates(alpha, alpha), trusting=True).deciding for gain in gains]


def applies(spec: Spec) -> bool:
    """Whether this is a two-level design with the factors that the claims name."""
    levels = {factor.name: factor.levels for factor in spec.factors}
    return (
        all(len(each) == 2 for each in levels.values())
        and all(name in levels and all(map(is_number, levels[name])) for name in FACTORS)
        and spec.model == "auto"
        and bool(spec.responses)
        and spec.responses[0].goal != "none"
    )


def verdicts(table: pd.DataFrame, spec: Spec, splits: Runs | None = None) -> list[Verdicts]:
    """One for each condition, since only the pairs may be compared as languages."""
    if not applies(spec) or spec.responses[0].name not in table:
        return []
    others = [name for name in spec.groups if name != PAIR]
    of_splits = splits and _analysed(*splits)
    levels = {factor.name: list(factor.levels) for factor in spec.factors}
    found = []
    for key, rows in table.groupby(others) if others else [((), table)]:
        analysis = _analysed(rows, spec)
        corners = rows[list(levels)][lambda columns: columns.isin(levels).all(axis=1)]
        every = claims(analysis, corners.drop_duplicates().to_dict("records"), of_splits)
        rates = Rates(analysis.alpha, analysis.alpha)
        judged = [each for claim in every for each in _judged(claim, rates)]
        condition = setting_text(dict(zip(others, key, strict=True)))
        found.append(Verdicts(condition, rows, analysis, judged))
    return found


def _analysed(table: pd.DataFrame, spec: Spec) -> Analysis:
    primary, *others = spec.responses
    responses = (primary, *(each for each in others if each.name in MARGINS))
    groups = (PAIR,) if PAIR in spec.groups else ()
    return analyze(table, replace(spec, responses=responses, groups=groups, costs=(), contrasts=()))


def _judged(claim: Claim, rates: Rates) -> Iterator[Judged]:
    outcome = claim.test.judge(rates)
    aliased = any(row.reading == "aliased" for row in outcome.evidence)
    yield Judged(
        claim, outcome, (claim.test.judge(rates, trusting=True) if aliased else outcome).verdict
    )
    for part in claim.parts:
        yield from _judged(part, All([each.test for each in claim.parts]).shared(rates))
