"""The model of all groups at once: each effect's average, and its differences between groups.

Only settings that every group has run are used, or a chain would be compared with one of its
members.
"""

from itertools import combinations

import numpy as np
from scipy import special

from multirun_designs.analysis.effects import effects_of
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import MEASURED, Row
from multirun_designs.analysis.runs import Runs
from multirun_designs.analysis.verdicts import shares


def joint_model(
    runs: Runs, response: str, fits: dict[str, Fit], effects: dict[str, list[Row]]
) -> tuple[list[Row], list[Row]]:
    """The rows of the average effects, and those of the differences."""
    common = on_common_runs(runs, response, fits) if len(fits) > 1 else {}
    known = [
        {row["term"] for row in runs.questions.of(fit.layout).terms} for fit in common.values()
    ]
    if not (names := set.intersection(*known) if known else set()):
        return [], []

    margin = runs.spec.margin_of(response)

    def judged(weights: dict[Fit, float], parts: int = 1) -> list[Row]:
        rules = shares(len(fits)) * parts, margin, runs.looks
        return effects_of(weights, runs.questions, names).judged(runs.spec.alpha, *rules)

    pairs = list(combinations(common, 2))
    differences = [
        row | {"group": group, "other": other}
        for group, other in pairs
        for row in judged({common[group]: 1, common[other]: -1}, len(pairs))
    ]
    rows = judged(dict.fromkeys(common.values(), 1 / len(common)))
    apart = [
        [row for row in effects[group] if row["term"] in names]
        if fit is fits[group]
        else judged({fit: 1})
        for group, fit in common.items()
    ]
    for position, (row, *each) in enumerate(zip(rows, *apart, strict=True)):
        own = differences[position :: len(rows)]
        tested = [d["p_adjusted"] for d in own if d["method"] != "none"]
        row |= {"p_differs": min(tested, default=np.nan), "scope": scope(row, own, each, margin)}
        row |= _omnibus([] if runs.paired_groups else each)
    return rows, differences


def _omnibus(each: list[Row]) -> Row:
    """Welch's (1951) F for one effect being equal in all groups. It needs independent groups,
    each with a measured noise."""
    if not each or not {row["method"] for row in each} <= MEASURED:
        return dict.fromkeys(("omnibus_f", "omnibus_df", "omnibus_p"), np.nan)
    effects, se, df = np.array([(row["effect"], row["se"], row["df"]) for row in each]).T
    count, weights = len(each), se**-2 / np.sum(se**-2)
    between = np.sum(((effects - weights @ effects) / se) ** 2) / (count - 1)
    error_df = (count**2 - 1) / 3 / np.sum((1 - weights) ** 2 / df)
    f = between / (1 + 2 * (count - 2) / 3 / error_df)
    p = special.fdtrc(count - 1, error_df, f)
    return {"omnibus_f": float(f), "omnibus_df": float(error_df), "omnibus_p": float(p)}


def scope(average: Row, differences: list[Row], each: list[Row], margin: float | None) -> str:
    """An effect smaller than the margin could be absent from a group and still be alike in all,
    so a universal one must also show in each. A claim about all at once needs no correction."""
    if any(row["verdict"] == "finding" for row in differences):
        return "depends"
    alike = margin is not None and all(max(-d["low"], d["high"]) < margin for d in differences)
    if average["verdict"] == "finding":
        shown = all(row["low"] > 0 for row in each) or all(row["high"] < 0 for row in each)
        return "universal" if alike and shown else "average"
    return "negligible" if alike and average["within_margin"] else "undecided"


def on_common_runs(runs: Runs, response: str, fits: dict[str, Fit]) -> dict[str, Fit]:
    """Cut to the settings that all have, and to the models that all of their scorers have."""
    kept = {group: np.full(len(fit.y), True) for group, fit in fits.items()}
    for group, fit in fits.items():
        for other in fits.values():
            if fit.models is not None and other.models is not None:
                shared = np.isin(fit.models, other.models)
                kept[group] &= shared | ~shared.any()
    settings = [set(runs.settings[fit.rows[kept[group]]].tolist()) for group, fit in fits.items()]
    common = set.intersection(*settings)
    every = {setting for fit in fits.values() for setting in runs.settings[fit.rows].tolist()}
    if common != every:
        compared = f"{len(common)} of {len(every)} settings"
        runs.notes.add(f"the groups are compared on the {compared} that all have run.", response)
    result = {}
    for group, fit in fits.items() if common else ():
        used = kept[group] & np.isin(runs.settings[fit.rows], list(common))
        result[group] = fit if used.all() else runs.fit(fit.rows[used], fit.y[used], response)
    return result
