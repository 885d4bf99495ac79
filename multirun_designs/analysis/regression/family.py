"""Everything that can be a finding on one response: each group's estimates, and those across."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from multirun_designs.analysis.contrasts import NotEstimableError
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.family import Family
from multirun_designs.analysis.joint import scope
from multirun_designs.analysis.layout import Row, term_row
from multirun_designs.analysis.regression.answers import Answers, Rule, answers, combined
from multirun_designs.analysis.regression.contrasts import contrast_weights
from multirun_designs.analysis.regression.model import (
    Model,
    Sample,
    chosen_terms,
    empty_cell,
    whole_plot_factors,
)
from multirun_designs.analysis.regression.questions import described, questions, weights_of
from multirun_designs.analysis.regression.result import Result
from multirun_designs.analysis.regression.samples import Samples
from multirun_designs.analysis.regression.screening import halves_of, screened
from multirun_designs.analysis.regression.whole_plots import (
    WHOLE_PLOT_SHARE,
    two_level_plots,
    whole_plot_rows,
)
from multirun_designs.analysis.verdicts import shares
from multirun_designs.design.quadratic import tied_factors
from multirun_designs.design.terms import Term


def judge(samples: Samples, response: str, without: Sequence[int] = ()) -> Family[Result]:
    spec, groups = samples.spec, samples.of(response, without)
    rule = Rule(spec.alpha, shares(len(groups)), spec.margin_of(response), samples.runs.looks)
    results = {group: _fitted(samples, sample, rule) for group, sample in groups.items()}
    effects = {group: result.effects for group, result in results.items()}
    if len(results) < 2:
        return Family(results, effects, [], [])
    compared = results if _alike(results) else _on_common_settings(samples, response, groups, rule)
    if len(compared) < len(results) or not _alike(compared):
        samples.runs.notes.add(
            "the groups are not compared, since their finished runs support different models.",
            response,
        )
        return Family(results, effects, [], [])
    return Family(results, effects, *_across_groups(compared, rule))


def _alike(results: dict[str, Result]) -> bool:
    models = {
        () if each.selected else (each.model.terms, each.model.sample.codings, each.plots is None)
        for each in results.values()
    }
    return len(models) == 1


def _on_common_settings(
    samples: Samples, response: str, groups: dict[str, Sample], rule: Rule
) -> dict[str, Result]:
    settings = [set(sample.settings) for sample in groups.values()]
    common = set.intersection(*settings)
    compared = f"{len(common)} of {len(set.union(*settings))} settings"
    samples.runs.notes.add(
        f"the groups are compared on the {compared} that all have run.", response
    )
    rows = [
        row
        for sample in groups.values()
        for row, setting in zip(sample.rows.tolist(), sample.settings, strict=True)
        if setting in common
    ]
    others = sorted(set(range(len(samples.runs.table))) - set(rows))
    return {g: _fitted(samples, own, rule) for g, own in samples.of(response, others).items()}


def _fitted(samples: Samples, sample: Sample, rule: Rule) -> Result:
    terms = chosen_terms(sample)
    halves = halves_of(sample, terms)
    model, found, effects = (
        screened(sample, halves, rule) if halves else (Model(sample, terms), None, [])
    )
    plots = two_level_plots(model)
    whole = whole_plot_factors(sample) if plots else set()
    lost = _lost_terms(model, bool(halves), whole) + (plots.layout.lost if plots else [])
    rows, more = [], []
    for contrast in samples.spec.contrasts:
        row = term_row(contrast.name, "contrast", ()) | {"code": ""}
        try:
            more.append(
                contrast_weights(model, contrast.expression, samples.shape.given, bool(halves))
            )
            rows.append(row)
        except NotEstimableError as why:
            lost.append(
                {key: row[key] for key in ("term", "label", "order")} | {"reason": str(why)}
            )
    parts: dict[Term, list[Row]] = defaultdict(list)
    if found is None:
        asked = [each for each in questions(model) if not whole.issuperset(each.term)]
        weights = weights_of(model, asked)
        found = answers(model, described(model, asked) + rows, np.vstack([weights, *more]))
        effects = _judged(found, {plots: 1} if plots else {}, sample, rule)
        for question, own in zip(asked, weights, strict=True):
            if len(question.term) == 1 and question.kind in ("trend", "quadratic"):
                source = f"{sample.code(question.term)}, {question.name.rpartition(', ')[2]}"
                parts[question.term].append(model.tested(source, question.name, own[None]))
    return Result(
        model=model,
        answers=found,
        plots=plots,
        effects=effects,
        anova=model.anova(parts),
        lost=lost,
        selected=bool(halves),
    )


def _judged(found: Answers, plots: dict[Fit, float], sample: Sample, rule: Rule) -> list[Row]:
    if not plots:
        return found.judged(rule)
    whole = whole_plot_rows(plots, sample, rule.part(WHOLE_PLOT_SHARE))
    return sorted(
        whole + found.judged(rule.part(1 - WHOLE_PLOT_SHARE)),
        key=lambda row: row["order"] or np.inf,
    )


def _lost_terms(model: Model, selected: bool, whole: set[int]) -> list[Row]:
    """`whole` are the factors whose interactions the whole plots' own analysis accounts for."""
    sample = model.sample
    reasons: dict[Term, str] = {
        (index,): "every finished run has it at the same level"
        for index in np.flatnonzero(np.ptp(sample.points, axis=0) == 0).tolist()
    }
    for index in tied_factors(sample.codings, sample.points):
        reasons[index,] = "the other factors fix its value"
    for term in () if selected else model.left_out:
        if not whole.issuperset(term):
            cause = (
                f"no finished run has {cell}"
                if (cell := empty_cell(sample, term))
                else "the runs are too few to fit it"
            )
            reasons[term] = f"{cause}, so the other estimates take it to be zero"
    return [
        {"term": sample.label(term), "label": sample.label(term), "order": len(term), "reason": why}
        for term, why in reasons.items()
    ]


def _across_groups(results: dict[str, Result], rule: Rule) -> tuple[list[Row], list[Row]]:
    """Each estimate's average over the groups, and its differences between them."""

    def judged(shares: dict[Result, float], rule: Rule) -> list[Row]:
        found = combined([(share, result.answers) for result, share in shares.items()])
        plots = {result.plots: share for result, share in shares.items() if result.plots}
        return _judged(found, plots, next(iter(shares)).model.sample, rule)

    rows = judged(dict.fromkeys(results.values(), 1 / len(results)), rule)
    pairs = list(combinations(results, 2))
    differences = []
    for group, other in pairs:
        own = judged({results[group]: 1, results[other]: -1}, rule.part(1 / len(pairs)))
        differences += [row | {"group": group, "other": other} for row in own]
    for row in rows:
        own = [other for other in differences if other["term"] == row["term"]]
        each = [
            e for result in results.values() for e in result.effects if e["term"] == row["term"]
        ]
        row["p_differs"] = np.fmin.reduce([other["p_adjusted"] for other in own])
        row["scope"] = scope(row, own, each, rule.margin)
    return rows, differences
