"""A surface's shape, its best setting, and the command that confirms it."""

import numpy as np

from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.regression.result import Regression, Result
from multirun_designs.console import count, listing
from multirun_designs.report.commands import confirm_command
from multirun_designs.report.content import Statement
from multirun_designs.report.naming import among, response_label, setting_text
from multirun_designs.report.numbers import interval, level, number, places

SHAPES = {
    "maximum": "has a maximum",
    "minimum": "has a minimum",
    "saddle": "has a saddle point",
}


def regression_best(analysis: Regression) -> list[Statement]:
    name = response_label(analysis.spec, analysis.primary)
    statements = []
    for group, result in analysis.of(analysis.primary).items():
        where = among(analysis, group)
        statements += _shape(result, where)
        statements += _best(analysis, result, name, where)
        statements += [_check(row, name, where) for row in result.checks]
    return statements


def _shape(result: Result, where: str) -> list[Statement]:
    if (point := result.stationary) is None:
        return []
    if point.kind == "ridge":
        claim = f"The fitted surface{where} is a ridge: along one direction it hardly curves."
        return [Statement(claim)]
    sure = point.certain or np.isnan(result.model.noise[0])
    if not point.inside:
        claim = f"The fitted surface{where} has no peak, trough or saddle among the runs."
        return [Statement(claim, f"It {SHAPES[point.kind]} beyond them." if sure else "")]
    at = ", ".join(f"{factor} = {value:.4g}" for factor, value in point.real.items())
    if len(point.real) < sum(len(term) == 1 for term in result.model.terms):
        held = "at their best" if result.best else "as in the most central run"
        at += f", with the other factors {held}"
    claim = f"The fitted surface{where} {SHAPES[point.kind]} at {at}."
    return [
        Statement(claim, "" if sure else "That shape is uncertain: its curvature may be noise.")
    ]


def _best(analysis: Regression, result: Result, name: str, where: str) -> list[Statement]:
    if (best := result.best) is None:
        return []
    spec, judged = analysis.spec, not np.isnan(best.low)
    acting = {f for row in result.effects if row["verdict"] == "finding" for f in row["factors"]}
    if judged and not acting:
        return [Statement(f"No finding favours any setting{where}.")]
    extreme = "lowest" if spec.responses[0].goal == "min" else "highest"
    value, limits = interval(best.low, best.high, best.predicted, signed=False)
    size = f"{value} ({limits})" if judged else value
    claim = f"The {extreme} predicted {name}{where} is {size}, at {setting_text(best.setting)}."
    details = []
    if result.model.sample.base.shape[1]:
        details.append("The prediction is an average over the blocks.")
    if result.selected:
        details.append("It holds only if the selected terms are the right ones.")
    elif not judged:
        details.append("With no estimate of noise, its lead may be luck.")
    elif open_ := _ranges(result):
        details.append(f"The true optimum may lie anywhere in: {'; '.join(open_)}.")
    if edge := [factor for factor in best.at_edge if factor in acting]:
        details.append(f"{listing(edge)} may do better beyond the range that was tried.")
    command = ""
    if not result.selected and all(row["setting"] != best.setting for row in result.checks):
        command = confirm_command(spec, best.setting)
        details += ["To confirm it with fresh seeds:"] if command else []
    return [Statement(claim, " ".join(details), command)]


def _ranges(result: Result) -> list[str]:
    assert result.best and result.region
    spanned = {result.model.sample.names[i] for i in result.region.curved + result.region.tied}
    ranges = []
    for name, values in result.best.ranges.items():
        if len(texts := list(dict.fromkeys(map(level, values)))) > 1:
            ranges.append(
                f"{name} {' to '.join(texts) if name in spanned else listing(texts, 'or')}"
            )
    return ranges


def _check(row: Row, name: str, where: str) -> Statement:
    predicted, limits = interval(row["low"], row["high"], row["predicted"], signed=False)
    mean = number(
        row["mean"], None if np.isnan(row["low"]) else places((row["high"] - row["low"]) / 2)
    )
    word = {"confirmed": "Confirmed", "unjudged": "Checked"}.get(row["verdict"], "Not confirmed")
    claim = (
        f"{word}{where}: {count(row['runs'], 'fresh run')} at {setting_text(row['setting'])} gave "
        f"a mean {name} of {mean}."
    )
    detail = f"The model, fitted without them, predicted {predicted}"
    detail += "." if np.isnan(row["low"]) else f" ({limits} for such a mean)."
    if word == "Not confirmed":
        detail += f" They did {row['verdict']}, so the model is wrong there: trust the fresh runs."
    return Statement(claim, detail)
