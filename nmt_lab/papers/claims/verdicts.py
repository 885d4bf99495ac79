"""Each claim's verdict on a study, with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from multirun_designs.report.naming import setting_text, within
from multirun_designs.spec import Spec
from multirun_designs.study.study import is_number
from nmt_lab.papers.claims.contrasts import Measured, mean
from nmt_lab.papers.claims.logic import All, Evidence, Gain, Outcome, Rates, Verdict
from nmt_lab.papers.claims.rules import FACTORS, HEADS, KEY, SOURCE, TARGET, Claim, Rules, Runs

PAIR = "pair"


@dataclass(frozen=True)
class Judged:
    claim: Claim
    outcome: Outcome
    without_aliases: Verdict
    """What it would be if the other members of each chain were known to be zero."""


@dataclass(frozen=True)
class Verdicts:
    condition: str
    """The levels of the columns, other than the pair, that cross the design."""
    pairs: tuple[str, ...]
    judged: list[Judged]
    """A claim's parts follow it."""
    separation: list[Evidence]
    """Key × heads and source × target together and apart, once the design has parted them."""


def applies(spec: Spec) -> bool:
    """Whether this is a two-level design with the factors that the claims name."""
    levels = {factor.name: factor.levels for factor in spec.factors}
    return (
        all(len(each) == 2 for each in levels.values())
        and all(name in levels and all(map(is_number, levels[name])) for name in FACTORS)
        and bool(spec.responses)
        and spec.responses[0].goal != "none"
    )


def verdicts(table: pd.DataFrame, spec: Spec, splits: Runs | None = None) -> list[Verdicts]:
    """One for each condition, since only the pairs may be compared as languages."""
    if not applies(spec) or spec.responses[0].name not in table:
        return []
    others = [name for name in spec.groups if name != PAIR]
    spec = replace(spec, groups=(PAIR,) * (PAIR in spec.groups))
    found = []
    for levels, rows in table.groupby(others) if others else [((), table)]:
        rules, rates = Rules((rows, spec), splits), Rates(spec.alpha, spec.alpha)
        judged = [each for claim in rules.claims() for each in _judged(claim, rates)]
        condition = setting_text(dict(zip(others, levels, strict=True)))
        separation = _separation(rows, spec, rates)
        found.append(Verdicts(condition, rules.measured.pairs, judged, separation))
    return found


def _judged(claim: Claim, rates: Rates) -> Iterator[Judged]:
    outcome = claim.test.judge(rates)
    aliased = any(row.reading == "aliased" for row in outcome.evidence)
    yield Judged(
        claim, outcome, (claim.test.judge(rates, trusting=True) if aliased else outcome).verdict
    )
    for part in claim.parts:
        yield from _judged(part, All([each.test for each in claim.parts]).shared(rates))


def _separation(table: pd.DataFrame, spec: Spec, rates: Rates) -> list[Evidence]:
    primary = spec.responses[0]
    whole = Measured(table, spec, primary.name)
    terms = {"key × heads": (KEY, HEADS), "source × target": (SOURCE, TARGET)}
    if any(whole.effect(pair, KEY, HEADS).aliased for pair in whole.pairs):
        return []
    sources = [(name, whole, factors) for name, factors in terms.items()]
    if spec.block:
        first = Measured(table[table[spec.block] == table[spec.block].min()], spec, primary.name)
        if all(first.effect(pair, KEY, HEADS).aliased for pair in whole.pairs):
            sources.insert(0, ("their chain, before the fold-over,", first, (KEY, HEADS)))
    rows = []
    for name, measured, factors in sources:
        each = {within(pair): measured.effect(pair, *factors) for pair in whole.pairs}
        each |= {" on average": mean(list(each.values()))} if len(each) > 1 else {}
        for where, contrast in each.items():
            test = Gain(name + where, contrast, primary.label or primary.name, spec.margin or 0)
            rows.append(test.judge(rates, trusting=True).deciding)
    return rows
