"""The verdicts in words and tables. The page and the terminal say the same."""

import math
from collections.abc import Sequence

import pandas as pd

from multirun_designs.console import listing, printable
from multirun_designs.report import Section, Table
from multirun_designs.report.content import Block
from multirun_designs.report.findings import Findings, Statement
from multirun_designs.report.naming import confidence, response_label
from multirun_designs.report.numbers import interval, number
from multirun_designs.report.terminal import told
from multirun_designs.spec import Spec
from nmt_lab.papers.claims.logic import Evidence
from nmt_lab.papers.claims.rules import ACCURACY_MARGIN, SURVIVAL
from nmt_lab.papers.claims.verdicts import Judged, Verdicts
from nmt_lab.study.corpora import SYNTHETIC

TITLE = "The five claims"
SOURCE = (
    "The claims are those of “Assessing the role of key and value dimensionality in multi-head "
    "attention mechanisms”. A verdict holds for this study's pairs, levels and budget."
)
ONE_PAIR = f"{TITLE} are about several pairs. The report says what this one can show."
WORDS = {"undecided": "undecided at this precision"}
_MEANING = {
    "real but small": ", which is real but under the margin",
    "aliased": ", with its aliases",
}


def section(found: Sequence[Verdicts], spec: Spec) -> Section:
    if not found:
        return Section(TITLE, [])
    blocks: list[Block] = [f"{SOURCE}{_synthetic(spec)} {_rules(spec)}"]
    for each in found:
        blocks += [f"With {each.condition}:"] * bool(each.condition)
        blocks += [str(_statement(judged)) for judged in each.judged]
    verdicts = [
        _condition(each)
        | {"Claim": j.claim.number, "Statement": j.claim.statement, "Verdict": j.outcome.verdict}
        | {"If aliases are zero": j.without_aliases}
        | _columns(j.outcome.deciding)
        | {"Rule": j.claim.rule}
        for each in found
        for j in each.judged
    ]
    evidence = [
        _condition(each)
        | {"Claim": j.claim.number}
        | _columns(row)
        | {"Reading": row.reading, "Because of": row.why or "; ".join(row.chains)}
        for each in found
        for j in each.judged
        for row in j.outcome.evidence
        if not j.claim.parts
    ]
    apart = [_condition(each) | _columns(row) for each in found for row in each.separation]
    separated = f"Key × heads and source × target, with {confidence(spec)} intervals for one effect"
    blocks += [
        Table(
            "claims",
            "Each verdict, its deciding contrast and its rule",
            pd.DataFrame(verdicts),
            True,
        ),
        Table("claim evidence", "Every contrast behind the verdicts", pd.DataFrame(evidence), True),
        Table("key heads separated", separated, pd.DataFrame(apart)),
    ]
    return Section(TITLE, blocks)


def summary(found: Sequence[Verdicts], spec: Spec) -> str:
    if found and all(len(each.pairs) < 2 for each in found):
        return ONE_PAIR
    parts = []
    for each in found:
        where = f", with {each.condition}" * bool(each.condition)
        lead = f"{TITLE}{where}.{_synthetic(spec)} {_rules(spec)} tables/claims.csv has each rule."
        parts.append(told(Findings(lead, [_statement(j) for j in each.judged], [])))
    return printable("\n\n".join(parts))


def _synthetic(spec: Spec) -> str:
    return f" {SYNTHETIC}" * (SYNTHETIC in spec.notes)


def _rules(spec: Spec) -> str:
    name = response_label(spec, spec.responses[0].name)
    margin = f"{spec.margin:g} in {name}" if spec.margin else f"not stated for {name}, so 0"
    return (
        "A gain is shown if its interval lies above zero and its estimate reaches the margin, and "
        "ruled out if the interval reaches zero and stays under the margin. The margin is "
        f"{margin}, and {ACCURACY_MARGIN:g} in accuracy. Each claim has an error rate of "
        f"{100 * spec.alpha:g}%, for which the limits of its intervals are corrected."
    )


def _statement(judged: Judged) -> Statement:
    claim, outcome = judged.claim, judged.outcome
    label = "" if claim.number == SURVIVAL else f"{claim.number}. "
    head = f"{label}{claim.statement}: {WORDS.get(outcome.verdict, outcome.verdict).upper()}."
    if claim.parts:
        return Statement(head, _conditional(judged))
    said = [_effect(outcome.deciding)]
    if outcome.verdict == "undecided":
        causes = dict.fromkeys(r.why for r in outcome.evidence if r.reading == "not measured")
        said += [f"It cannot be settled, as {listing(list(causes))}."] * bool(causes)
        chains = dict.fromkeys(chain for row in outcome.evidence for chain in row.chains)
        if whole := [chain for chain in chains if "partly aliased" not in chain]:
            said.append(f"It rests on the chain {'; '.join(whole)}, which a fold-over separates.")
        if partial := [chain for chain in chains if chain not in whole]:
            said.append(f"It needs more runs for {'; '.join(partial)}.")
    return Statement(head, " ".join(filter(None, [*said, _conditional(judged)])))


def _conditional(judged: Judged) -> str:
    if judged.without_aliases == judged.outcome.verdict:
        return ""
    return f"Only if the aliased terms were known to be zero would it be {judged.without_aliases}."


def _effect(row: Evidence) -> str:
    if math.isnan(row.effect):
        return ""
    size = f"{number(row.effect, signed=True)} (no interval)"
    if not math.isnan(row.low):
        size = "{} ({})".format(*interval(row.low, row.high, row.effect))
    meaning = _MEANING.get(row.reading, "")
    if row.reading == "ruled out":
        meaning = ", the opposite sign" if row.high < 0 else ", so negligible at most"
    return f"In {row.response}, {row.contrast} is {size}{meaning}."


def _condition(each: Verdicts) -> dict[str, str]:
    return {"With": each.condition} if each.condition else {}


def _columns(row: Evidence) -> dict[str, str | float]:
    return {
        "Contrast": row.contrast,
        "Response": row.response,
        "Effect": row.effect,
        "Low": row.low,
        "High": row.high,
        "Margin": row.margin,
    }
