"""The predicted best setting and the advice, each with a command that can be pasted in a shell."""

import pandas as pd

from multirun_designs.analysis import Advice, Analysis
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.console import count, listing
from multirun_designs.report.commands import (
    confirm_command,
    fold_command,
    replicate_command,
    sweep_command,
)
from multirun_designs.report.content import Statement
from multirun_designs.report.naming import among, response_label, rows_of, setting_text
from multirun_designs.report.numbers import interval, number, places
from multirun_designs.report.regression.best import regression_best
from multirun_designs.report.regression.mapping import mapping_step


def best_settings(analysis: Analysis) -> list[Statement]:
    if isinstance(analysis, Regression):
        return regression_best(analysis)
    spec = analysis.spec
    name = response_label(spec, analysis.primary)
    extreme = "lowest" if spec.responses[0].goal == "min" else "highest"
    statements = []
    for row in rows_of(analysis.best, analysis.primary).itertuples():
        where = among(analysis, row.group)
        found = rows_of(analysis.findings, analysis.primary, row.group)
        if pd.notna(row.low) and found.empty and len(row.unsettled) == len(spec.factors):
            statements.append(Statement(f"No finding favours any setting{where}."))
            continue
        value, limits = interval(row.low, row.high, row.predicted, signed=False)
        size = f"{value} ({limits})" if pd.notna(row.low) else value
        claim = f"The {extreme} predicted {name}{where} is {size}, at {setting_text(row.setting)}."
        decimals = places((row.high - row.low) / 2)
        observed = number(row.observed, decimals)
        details = [f"It was run, and gave {observed}." if row.has_run else "It has not been run."]
        if analysis.design is not None and len(set(analysis.design.blocks)) > 1:
            details.append("The prediction is an average over the blocks.")
        if pd.isna(row.low):
            details.append("With no estimate of noise, its lead may be luck.")
        elif row.unsettled and analysis.kind == "list":
            details.append(f"Another level of {listing(row.unsettled, 'or')} may be as good.")
        elif row.unsettled:
            details.append(f"No finding decides {listing(row.unsettled, 'or')}.")
        if row.rests_on:
            details.append(f"It depends on which member acts in {'; '.join(row.rests_on)}.")
        command = "" if row.fresh_runs else confirm_command(spec, row.setting)
        if row.fresh_runs:
            fresh = count(row.fresh_runs, "fresh run")
            details.append(
                f"{fresh}, kept out of the fit, gave {number(row.fresh_mean, decimals)}."
            )
        details += ["To confirm it with fresh seeds:"] if command else []
        statements.append(Statement(claim, " ".join(details), command))
    return statements


def advice(analysis: Analysis) -> list[Statement]:
    """Curvature is answered by the step that maps it."""
    steps = [_advise(analysis, item) for item in analysis.advice if item.kind != "curvature"]
    return steps + mapping_step(analysis)


def _advise(analysis: Analysis, item: Advice) -> Statement:
    spec = analysis.spec
    reason = f"Why: {item.reason}."
    if item.kind == "fold":
        swapped = (
            "every factor" if len(item.fold_on) == len(spec.factors) else listing(item.fold_on)
        )
        claim = f"Fold over on {swapped}: {count(item.new_points, 'new setting')}."
        return Statement(claim, reason, fold_command(analysis, item))
    if item.kind == "replicate":
        return Statement("Add a replicate of the design.", reason, replicate_command(analysis))
    return Statement("Finish the missing runs.", reason, sweep_command(spec, {}))
