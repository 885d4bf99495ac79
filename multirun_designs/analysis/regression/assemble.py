"""The whole analysis of a design beyond two levels, in the tables that every analysis has."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from multirun_designs.analysis.cautions import OUTLYING, changed_directions, note_failures
from multirun_designs.analysis.front import front_rows
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.outliers import outlying
from multirun_designs.analysis.regression.family import judge
from multirun_designs.analysis.regression.optimum import checked, optimum, stationary
from multirun_designs.analysis.regression.region import Region
from multirun_designs.analysis.regression.result import Regression, Result
from multirun_designs.analysis.regression.samples import Samples
from multirun_designs.analysis.regression.shape import Shape
from multirun_designs.analysis.results import COLUMNS, Advice
from multirun_designs.analysis.runs import Notes
from multirun_designs.console import count, listing
from multirun_designs.spec import SENSE


def regression(table: pd.DataFrame, shape: Shape) -> Regression:
    spec, notes = shape.spec, Notes()
    samples = Samples(table, shape, notes)
    runs, primary = samples.runs, spec.responses[0]
    tables: dict[str, list[Row]] = defaultdict(list)
    results: dict[tuple[str, str], Result] = {}

    def add(new: dict[str, list[Row]], **keys: str) -> None:
        for name, rows in new.items():
            tables[name] += [keys | row for row in rows]

    for response in spec.responses:
        name, family = response.name, judge(samples, response.name)
        for group, result in family.results.items():
            result = _with_optimum(
                samples, result, group, SENSE[primary.goal] if response is primary else 0
            )
            if response is primary:
                add({"outliers": _outliers(samples, result)}, response=name, group=group)
            if result.effects and result.method == "none":
                notes.add(_why_no_error(result), name)
            results[name, group] = result
            add(_tables(samples, result), response=name, group=group)
        add({"joint": family.joint, "differences": family.differences}, response=name)
        if response is primary and (odd := [row["row"] for row in tables["outliers"]]):
            changed = changed_directions(family.rows, judge(samples, name, odd).rows)
            add({"without_outliers": changed}, response=name)
    note_failures(runs, primary.name)
    for group, fit in runs.fits(primary.name).items() if spec.costs and SENSE[primary.goal] else ():
        add({"front": front_rows(runs, fit, SENSE[primary.goal])}, group=group)
    return Regression(
        spec=replace(spec, factors=shape.given),
        kind=shape.model,
        groups=runs.groups,
        design=None,
        advice=_advice(
            runs.unfinished,
            [r for r in tables["effects"] + tables["joint"] if r["response"] == primary.name],
        ),
        looks=runs.looks,
        notes=notes.sentences(),
        results=results,
        **{name: pd.DataFrame(tables[name], columns=list(COLUMNS[name])) for name in COLUMNS},
    )


def _with_optimum(samples: Samples, result: Result, group: str, sense: int) -> Result:
    """The best setting is sought only with a `sense`, which is the primary response's."""
    model, primary, alpha = result.model, samples.spec.responses[0], samples.runs.alpha
    region = Region(model.sample, samples.spec.model == "constrained")
    if not (result := replace(result, region=region)).mapped:
        return result
    best = optimum(model, region, sense, alpha) if sense else None
    fresh = samples.confirmations(primary.name, group).items()
    checks = [checked(model, best, *each, alpha) for each in fresh] if best else []
    result = replace(result, best=best, checks=list(filter(None, checks)))
    return replace(result, stationary=stationary(model, region, result.held, alpha))


def _outliers(samples: Samples, result: Result) -> list[Row]:
    """Where there are whole plots, the runs of the odd ones."""
    model, sample = result.model, result.model.sample
    if result.selected or np.isnan(model.noise[0]):
        return []
    units = np.arange(len(sample.y)) if sample.plots is None else sample.plots
    averaging = (np.unique(units)[:, None] == units) / np.bincount(units)[:, None]
    left, sizes, _ = np.linalg.svd(averaging @ model.strata.matrix, full_matrices=False)
    y = averaging @ model.centred
    found = outlying(left[:, sizes > 1e-8], y, y)
    firsts = [int(np.argmax(units == unit)) for unit in found.positions]
    return [
        {
            "row": int(sample.rows[at]),
            "run": samples.runs.ids[sample.rows[at]],
            "setting": dict(zip(sample.names, sample.settings[at], strict=True)),
            "observed": float(sample.y[at]),
            "expected": float(sample.y[at] - shift),
        }
        for first, shift in zip(firsts, found.shifts, strict=True)
        for at in np.flatnonzero(units == units[first])
        if found.p <= OUTLYING
    ]


def _tables(samples: Samples, result: Result) -> dict[str, list[Row]]:
    model, sample, best = result.model, result.model.sample, result.best
    mains = [row for row in result.effects if row["order"] == 1]
    fit = {
        "runs": len(sample.y),
        "settings": len(set(sample.settings)),
        "mean": float(model.coefficients[0]),
        "method": result.method,
        "noise": model.noise[0],
        "df": model.noise[1],
    }
    for name, end in (("limit", "high"), ("finding_limit", "sim_high")):
        fit[name] = np.fmax.reduce([row[end] - row["effect"] for row in mains], initial=np.nan)
    left = zip(sample.rows.tolist(), sample.y.tolist(), model.residuals.tolist(), strict=True)
    ids, terms = samples.runs.ids, tuple(map(sample.label, model.terms))
    tables = {
        "effects": result.effects,
        "fits": [fit],
        "models": [{"model": "full", "terms": terms} | model.statistics()],
        "anova": [{"model": "full"} | row for row in result.anova],
        "residuals": [
            {"row": row, "run": ids[row], "observed": y, "fitted": y - error, "residual": error}
            for row, y, error in sorted(left)
        ],
        "inestimable": result.lost,
    }
    if best:
        unsettled = tuple(name for name, values in best.ranges.items() if len(set(values)) > 1)
        more = {"has_run": not np.isnan(best.observed), "unsettled": unsettled, "rests_on": ()}
        tables["best"] = [vars(best) | more]
    return tables


def _why_no_error(result: Result) -> str:
    sample = result.model.sample
    if np.ptp(sample.y) <= sample.tiny:
        return "every run has the same value, so there is nothing to explain."
    if result.model.strata.within_df:
        cause = "the model fits every run exactly, as it can for a computed response"
    else:
        cause = "the runs leave no residual degrees of freedom to measure the noise"
    return f"{cause}, so there are no intervals and no findings."


def _advice(unfinished: int, effects: list[Row]) -> tuple[Advice, ...]:
    if unfinished:
        verb = "has" if unfinished == 1 else "have"
        return (Advice(kind="finish", reason=f"{count(unfinished, 'run')} {verb} no result"),)
    shown = {name for row in effects if row["verdict"] == "finding" for name in row["factors"]}
    mains = [row for row in effects if row["order"] == 1 and row["factors"][0] not in shown]
    if open_ := list(dict.fromkeys(r["factors"][0] for r in mains if r["verdict"] == "undecided")):
        return (Advice(kind="replicate", reason=f"nothing is decided about {listing(open_)}"),)
    return ()
