"""The whole analysis of a design beyond two levels, in the tables that every analysis has."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from multirun_designs.analysis.estimates import OUTLYING
from multirun_designs.analysis.family import Family
from multirun_designs.analysis.front import front_rows
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.outliers import outlying
from multirun_designs.analysis.regression.family import judge
from multirun_designs.analysis.regression.optimum import checked, optimum, stationary
from multirun_designs.analysis.regression.region import Region
from multirun_designs.analysis.regression.result import Regression, Result
from multirun_designs.analysis.regression.samples import Samples
from multirun_designs.analysis.regression.shape import Shape
from multirun_designs.analysis.results import Advice
from multirun_designs.analysis.runs import Notes
from multirun_designs.analysis.tables import Tables, collected, confirmations, residual_rows
from multirun_designs.console import count, listing
from multirun_designs.spec import SENSE, Response


def regression(table: pd.DataFrame, shape: Shape) -> Regression:
    samples = Samples(table, shape, Notes())
    runs, spec = samples.runs, shape.spec
    first, sense = spec.responses[0], SENSE[spec.responses[0].goal]
    costed = runs.fits(first.name) if spec.costs and sense else {}
    results: dict[tuple[str, str], Result] = {}

    def of_group(response: Response, group: str, family: Family[Result]) -> Tables:
        result = _with_optimum(samples, family.fits[group], group, sense * (response is first))
        results[response.name, group] = result
        if result.effects and result.method == "none":
            runs.notes.add(_why_no_error(result), response.name)
        tables = _tables(samples, result)
        if response is first:
            tables["outliers"] = _outliers(samples, result)
            tables["front"] = front_rows(runs, costed[group], sense) if costed else []
        return tables

    primary, shared = collected(runs, partial(judge, samples), of_group)
    return Regression(
        spec=replace(spec, factors=shape.given),
        kind=shape.model,
        design=None,
        advice=_advice(runs.unfinished, [*chain(*primary.effects.values(), primary.joint)]),
        results=results,
        **shared,
    )


def _with_optimum(samples: Samples, result: Result, group: str, sense: int) -> Result:
    """The best setting is sought only with a `sense`, which is the primary response's."""
    model, primary, alpha = result.model, samples.spec.responses[0], samples.runs.alpha
    region = Region(model.sample, samples.spec.model == "constrained")
    if not (result := replace(result, region=region)).mapped:
        return result
    best = optimum(model, region, sense, alpha) if sense else None
    fresh = confirmations(samples.runs, primary.name, group).items()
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


def _tables(samples: Samples, result: Result) -> Tables:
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
    terms = tuple(map(sample.label, model.terms))
    tables = {
        "effects": result.effects,
        "fits": [fit],
        "models": [{"model": "full", "terms": terms} | model.statistics()],
        "anova": [{"model": "full"} | row for row in result.anova],
        "residuals": residual_rows(samples.runs, sample.rows, sample.y, model.residuals),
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
