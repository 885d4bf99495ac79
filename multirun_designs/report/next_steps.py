"""The predicted best setting and the advice, each with a command that can be pasted in a shell."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from multirun_designs.analysis import Advice, Analysis
from multirun_designs.console import count, listing
from multirun_designs.report.findings import Statement
from multirun_designs.report.naming import among, response_label, rows_of, setting_text
from multirun_designs.report.numbers import interval, number, places
from multirun_designs.shell import command_line
from multirun_designs.spec import Spec

_NUMBERED_ONLY = "replicate"
"""The replicate column of an app that takes no seed."""
_FRESH_SEED_OFFSET = 100


def best_settings(analysis: Analysis) -> list[Statement]:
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
        observed = number(row.observed, places((row.high - row.low) / 2)) if row.has_run else ""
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
        command = _confirm(spec, row.setting, row.group)
        details += ["To confirm it:"] if command else []
        statements.append(Statement(claim, " ".join(details), command))
    return statements


def advice(analysis: Analysis) -> list[Statement]:
    return [_advise(analysis, item) for item in analysis.advice]


def _advise(analysis: Analysis, item: Advice) -> Statement:
    spec = analysis.spec
    reason = f"Why: {item.reason}."
    if item.kind == "fold":
        swapped = (
            "every factor" if len(item.fold_on) == len(spec.factors) else listing(item.fold_on)
        )
        claim = f"Fold over on {swapped}: {count(item.new_points, 'new setting')}."
        names = ",".join(map(_value, item.fold_on))
        fold = names if len(item.fold_on) == 1 else f"[{names}]"
        drop = ("design.separate", "design.only_block")
        return Statement(claim, reason, _sweep(spec, {"design.fold": fold}, drop))
    if item.kind == "replicate":
        return Statement(
            "Add a replicate of the design.", reason, _sweep(spec, _one_more(analysis))
        )
    if item.kind == "finish":
        return Statement("Finish the missing runs.", reason, _sweep(spec, {}))
    return Statement("Try more than two levels, as a list of runs.", reason)


def _key(argument: str) -> str:
    return argument.partition("=")[0].lstrip("+~")


def _as_typed(spec: Spec, column: str) -> str:
    """The left side of the argument that sets a column, such as `+data.pair` for `pair`."""
    typed = (word.partition("=")[0] for word in reversed(spec.arguments))
    return next((left for left in typed if f".{_key(left)}".endswith(f".{column}")), column)


def _seeds(spec: Spec) -> list[int]:
    """Those on the command line, if it gave any."""
    given = [word.partition("=")[2] for word in spec.arguments if _key(word) == spec.replicate]
    if span := re.fullmatch(r"range\((\d+), ?(\d+)\)", "".join(given[-1:])):
        return list(range(int(span[1]), int(span[2])))
    return [int(seed) for seed in re.findall(r"\d+", "".join(given[-1:]))]


def _one_more(analysis: Analysis) -> dict[str, str]:
    spec, fits = analysis.spec, rows_of(analysis.fits, analysis.primary)
    done = round((fits["runs"] / fits["settings"]).max()) if len(fits) else 1
    if spec.replicate and (seeds := _seeds(spec)):
        more = [*seeds, max(*seeds, done) + 1]
        return {_as_typed(spec, spec.replicate): ",".join(map(str, more))}
    return {"design.replicates": str(done + 1)}


def _sweep(spec: Spec, changes: Mapping[str, str], drop: Iterable[str] = ()) -> str:
    kept = [word for word in spec.arguments if _key(word) not in (*map(_key, changes), *drop)]
    return _command(spec, ["-m", *kept, *(f"{key}={value}" for key, value in changes.items())])


def _confirm(spec: Spec, setting: Mapping[str, Any], group: str) -> str:
    """One run at `setting`, with a seed that the study has not used.

    It goes through the sweeper, which prints the result and sets aside a design in the config.
    """
    if not all(f.overrides and setting.get(f.name) in f.levels for f in spec.factors):
        return ""
    words = [f.overrides[f.levels.index(setting[f.name])] for f in spec.factors]
    label = ", ".join(f"{re.escape(name)}=(.*)" for name in spec.groups)
    if spec.groups and (values := re.fullmatch(label if len(spec.groups) > 1 else "(.*)", group)):
        crossed = zip(spec.groups, values.groups(), strict=True)
        words += [f"{_as_typed(spec, name)}={_value(value)}" for name, value in crossed]
    if spec.replicate and spec.replicate != _NUMBERED_ONLY:
        fresh = max(_seeds(spec), default=0) + _FRESH_SEED_OFFSET
        words.append(f"{_as_typed(spec, spec.replicate)}={fresh}")
    own = {*map(_key, words), "design", "study", "dry_run"}
    kept = [
        word for word in spec.arguments if own.isdisjoint((_key(word), _key(word).split(".")[0]))
    ]
    return _command(spec, ["-m", *kept, *words, "design.kind=single"])


def _value(text: str) -> str:
    """As Hydra's override grammar takes it. Numbers stay numbers."""
    if re.fullmatch(r"[\w./-]+", text, re.ASCII):
        return text
    from multirun_designs.overrides import literal

    return literal(text)


def _command(spec: Spec, arguments: Iterable[str]) -> str:
    return command_line([*spec.program, *arguments]) if spec.program else ""
