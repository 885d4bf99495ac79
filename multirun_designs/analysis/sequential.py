"""Run until sure: stop, or take the cheapest step that could settle what is open.

A main effect or named contrast is settled once it is a finding or lies inside the margin. One that
is aliased needs a fold-over, since no seed parts a chain; all else needs seeds. `looks.py` keeps
the error rate.
"""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from multirun_designs.analysis.assemble import analyze
from multirun_designs.analysis.looks import looks_at
from multirun_designs.analysis.results import Analysis
from multirun_designs.console import count, listing
from multirun_designs.design import Fold, fold_over
from multirun_designs.errors import UserError
from multirun_designs.spec import Spec

FUTILE_DATA_SHARE = 0.9
"""Beyond it, no number of seeds narrows an interval by more than 5%."""


@dataclass(frozen=True, kw_only=True)
class Step:
    kind: Literal["stop", "seeds", "fold"]
    reason: str
    """A sentence."""
    seeds: int
    """The replicates that every point has after the step."""
    fold_on: tuple[str, ...] = ()
    new_runs: int = 0
    open: tuple[str, ...] = ()
    """The main effects and named contrasts that are not settled."""


def next_step(table: pd.DataFrame, spec: Spec) -> Step:
    """`spec.run_budget` is the most rows that the table may ever have."""
    if spec.run_budget is None:
        raise UserError("Running until sure needs a budget: the most runs that the study may have.")
    analysis = analyze(table, replace(spec, responses=spec.responses[:1], costs=()))
    left = spec.run_budget - len(table)
    table = table[~(table[spec.confirm] > 0)] if spec.confirm else table
    cells = table.value_counts([*(factor.name for factor in spec.factors), *spec.groups])
    seeds = int(min(cells, default=1))
    asked = questions(analysis)
    undecided = asked[~asked["settled"]]
    aliased = asked[(asked["verdict"] != "negligible") & (asked["label"] != asked["term"])]
    fold = _fold(analysis, aliased)
    names = [*undecided["term"], *(aliased["term"] if fold else ())]
    stop = Step(kind="stop", reason="", seeds=seeds, open=tuple(dict.fromkeys(names)))
    subject = listing(stop.open)

    if "status" in table and table["status"].isin(("pending", "running")).any():
        return replace(stop, reason="Some runs have not finished. Finish them first.")
    if asked.empty:
        return replace(stop, reason="The finished runs estimate no main effect or contrast.")
    if not stop.open:
        reason = "Every main effect and named contrast that these runs estimate is settled."
        return replace(stop, reason=reason)
    if fold and (runs := len(fold.new) * seeds * len(analysis.groups)) <= left:
        reason = f"Only a fold-over can part {listing(list(aliased['term']))} from their aliases."
        return replace(stop, kind="fold", reason=reason, fold_on=fold.on, new_runs=runs)
    if len(undecided) and (undecided["data_share"] > FUTILE_DATA_SHARE).all():
        reason = f"More seeds cannot settle {subject}: the error comes from the evaluation data."
        return replace(stop, reason=f"{reason} Score the runs on a larger set.")
    each = -(-len(table) // seeds)
    more = next((n for n in looks_at(seeds + left // each) if n > seeds), None)
    if more is None or undecided.empty:
        budget = count(spec.run_budget, "run")
        return replace(stop, reason=f"The budget of {budget} is spent. Still open: {subject}.")
    reason = f"Still open after {count(seeds, 'seed')}: {subject}."
    return replace(stop, kind="seeds", reason=reason, seeds=more, new_runs=(more - seeds) * each)


def questions(analysis: Analysis) -> pd.DataFrame:
    """The main effects and named contrasts, averaged over any groups, and whether `settled`."""
    joint = analysis.joint
    rows = joint if len(joint) else analysis.effects
    main = (rows["order"] == 1) & (rows["kind"] != "curvature")
    rows = rows[main | rows["kind"].isin(("contrast", "difference"))]
    return rows.assign(settled=rows["scope" if len(joint) else "verdict"] != "undecided")


def _fold(analysis: Analysis, aliased: pd.DataFrame) -> Fold | None:
    """Only for what the design itself aliases, not for what failed runs do."""
    design = analysis.design
    if design is None or aliased.empty or analysis.spec.listed:
        return None
    if any(advice.kind == "finish" for advice in analysis.advice):
        return None
    terms = [
        term
        for row in aliased.itertuples()
        for term in (row.aliases if row.kind == "contrast" else [row.term])
    ]
    try:
        return fold_over(design, separate=terms)
    except UserError:
        return None
