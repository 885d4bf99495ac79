"""How a report names responses, groups, settings and effects, and picks their rows."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from multirun_designs.analysis import Analysis
from multirun_designs.design.terms import letters
from multirun_designs.report.numbers import level
from multirun_designs.spec import Spec

PARTLY_ALIASED = " (partly aliased with "


def rows_of(table: pd.DataFrame, response: str, group: str | None = None) -> pd.DataFrame:
    rows = table[table["response"] == response]
    return rows if group is None else rows[rows["group"] == group]


def by_size(effects: pd.DataFrame) -> pd.DataFrame:
    return effects.sort_values("effect", key=abs, ascending=False, kind="stable")


def is_main(effects: pd.DataFrame) -> pd.Series:
    """Main effects or, in a list of runs, the differences from the reference."""
    return (effects["kind"] == "difference") | (effects["kind"] == "effect") & (
        effects["order"] == 1
    )


def response_label(spec: Spec, name: str) -> str:
    return next((r.label for r in spec.responses if r.name == name and r.label), name)


def group_noun(spec: Spec) -> str:
    return " and ".join(spec.groups) or "group"


def within(group: str) -> str:
    return f" in {group}" if group else ""


def among(analysis: Analysis, group: str) -> str:
    """As `within`, but only where there is another group to tell it from."""
    return within(group) if len(analysis.groups) > 1 else ""


def confidence(spec: Spec) -> str:
    return f"{100 * (1 - spec.alpha):g}%"


def setting_text(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {level(value)}" for name, value in setting.items())


def reference_setting(analysis: Analysis) -> dict[str, Any]:
    """With which the others in a list of runs are compared; empty if it has no result."""
    settings = analysis.levels["setting"][analysis.levels["reference"].astype(bool)]
    return dict(settings.iloc[0]) if len(settings) else {}


def reference(analysis: Analysis) -> str:
    return setting_text(reference_setting(analysis)) or "a setting without a result"


def factor_names(spec: Spec) -> list[str]:
    return [factor.name for factor in spec.factors]


def _in_letters(spec: Spec, term: str) -> str:
    names = factor_names(spec)
    codes = dict(zip(names, letters(names), strict=True))
    sign = "" if term.split(" × ")[0] in codes else "-" * term.startswith("-")
    parts = term[len(sign) :].split(" × ")
    return sign + "".join(codes[p] for p in parts) if all(p in codes for p in parts) else term


def plot_label(spec: Spec, label: str) -> str:
    """A main effect keeps its name; interactions go by letters, which `letter_key` explains."""
    chain, partly, _ = label.partition(PARTLY_ALIASED)
    first, *rest = chain.split(" = ")
    first = first if first in factor_names(spec) else _in_letters(spec, first)
    return " = ".join([first, *(_in_letters(spec, member) for member in rest)]) + " †" * bool(
        partly
    )


def spelled_label(spec: Spec, label: str) -> str:
    """A short chain in names, a member a line; a longer one as `plot_label` has it."""
    members = label.split(" = ")
    if len(members) <= 3 and max(map(len, members)) <= 24:
        return "\n= ".join(members)
    return textwrap.fill(plot_label(spec, label), 26)


def letter_key(spec: Spec, texts: Iterable[str]) -> str:
    """What the letters and marks in a plot's `texts` stand for."""
    names, words = factor_names(spec), set(" ".join(texts).replace("-", " ").split())
    codes = letters(names)
    used = any(len(word) > 1 and set(word) <= set(codes) for word in words - set(names))
    pairs = [
        f"{code}:\u00a0{name}" for code, name in zip(codes, names, strict=True) if code != name
    ]
    key = [", ".join(pairs) + "."] if used and pairs else []
    return " ".join(key + ["† Partly aliased: see the table of effects."] * ("†" in words))
