"""The whole analysis of a table: every response in every group, and then across the groups."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from multirun_designs.analysis.advice import advise
from multirun_designs.analysis.best import best_setting
from multirun_designs.analysis.cautions import note_noise, outlier_rows
from multirun_designs.analysis.codes import number
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.family import Family, judge
from multirun_designs.analysis.front import front_rows
from multirun_designs.analysis.layout import Row, is_interaction
from multirun_designs.analysis.lenth import lenth_for, pseudo_error, t_limits
from multirun_designs.analysis.levels import best_level, level_rows
from multirun_designs.analysis.models import standard_models
from multirun_designs.analysis.regression.shape import shape_of
from multirun_designs.analysis.results import Analysis
from multirun_designs.analysis.runs import Notes, Runs, is_list
from multirun_designs.analysis.tables import Tables, collected, confirmations, residual_rows
from multirun_designs.design import Design
from multirun_designs.spec import SENSE, Response, Spec


def analyze(table: pd.DataFrame, spec: Spec) -> Analysis:
    """Analyse the runs of `table`, a row each, in real values.

    If it has a `status` column, only rows that say `done` count. Too few runs are no error: the
    tables are then short or empty, and `inestimable` and `notes` say why.
    """
    if shape := shape_of(table, spec):
        # It imports scipy.spatial, which a two-level analysis should not wait for.
        from multirun_designs.analysis.regression.assemble import regression

        return regression(table, shape)
    spec = _rising(spec) if spec.listed and not is_list(table, spec) else spec
    runs = Runs(table, spec, Notes())
    every: dict[tuple[str, str], Fit] = {}

    def of_group(response: Response, group: str, family: Family[Fit]) -> Tables:
        fit = every[response.name, group] = family.fits[group]
        tables = _group_tables(runs, response, fit, family.effects[group])
        if response is spec.responses[0] and SENSE[response.goal]:
            tables["front"] = front_rows(runs, fit, SENSE[response.goal])
        return tables

    design = _design(runs)
    primary, shared = collected(runs, partial(judge, runs), of_group)
    return Analysis(
        spec=spec,
        kind="list" if runs.is_list else "factorial",
        design=design,
        advice=advise(design, list(primary.fits.values()), primary.rows, runs.unfinished),
        _fits=every,
        **shared,
    )


def _rising(spec: Spec) -> Spec:
    """Listed points name no low level, so it is the smaller number, and aliases keep their sign."""
    factors = (
        replace(f, levels=f.levels[::-1], overrides=f.overrides[::-1])
        if number(f.levels[0]) > number(f.levels[-1])
        else f
        for f in spec.factors
    )
    return replace(spec, factors=tuple(factors))


def _design(runs: Runs) -> Design | None:
    if runs.is_list or not runs.usable.any():
        return None
    cells = np.unique(np.column_stack([runs.blocks, runs.points[:, ::-1]])[runs.usable], axis=0)
    names = tuple(factor.name for factor in runs.spec.factors)
    return Design(names, cells[:, :0:-1], tuple(cells[:, 0]))


def _group_tables(runs: Runs, response: Response, fit: Fit, judged: list[Row]) -> Tables:
    sense, lost = SENSE[response.goal], runs.questions.of(fit.layout).lost
    tables: Tables = defaultdict(list, effects=judged, inestimable=lost)
    judged = judged[: len(fit.layout.terms)]
    tables["fits"] = [_fit_row(fit, judged)]
    tables["lenth"] = _lenth_rows(fit, runs.spec.alpha)
    tables["outliers"] = outlier_rows(runs, fit)
    note_noise(runs, response.name, fit)
    models = standard_models(fit, judged)
    for name, model in models.items():
        terms = tuple(term["label"] for term in model.terms)
        tables["models"].append({"model": name, "terms": terms} | model.statistics())
        tables["anova"] += [{"model": name} | row for row in model.anova()]
    left = models.get("reduced", models["full"]).residuals
    tables["residuals"] = residual_rows(runs, fit.rows, fit.y, left)
    if runs.is_list:
        tables["levels"] = level_rows(runs, fit)
        best = best_level(fit, tables["levels"], sense, runs.alpha) if sense else None
    else:
        best = best_setting(runs, fit, judged, sense) if sense else None
    if best:
        fresh = confirmations(runs, response.name, runs.labels[fit.rows[0]])
        y = fresh.get(tuple(best["setting"].values()), np.empty(0))
        tables["best"] = [
            best | {"fresh_runs": y.size, "fresh_mean": y.mean() if y.size else np.nan}
        ]
    return tables


def _fit_row(fit: Fit, judged: list[Row]) -> Row:
    rows = [row for row in judged if row["kind"] != "curvature" and not is_interaction(row)]
    reach = [max(row["sim_high"] - row["effect"], row["effect"] - row["sim_low"]) for row in rows]
    return {
        "runs": len(fit.y),
        "settings": int(fit.layout.settings.max()) + 1,
        "mean": float(fit.layout.solver[0] @ fit.y),
        "method": fit.method,
        "noise": fit.error[0],
        "df": fit.error[1],
        "limit": max((row["high"] - row["effect"] for row in rows), default=np.nan),
        "finding_limit": max(reach, default=np.nan),
    }


def _lenth_rows(fit: Fit, alpha: float) -> list[Row]:
    """In the units of the least precise effect, where missing runs make them differ."""
    layout, count = fit.layout, fit.layout.pooled
    if not layout.suits_lenth or not fit.independent:
        return []
    scaled = fit.scaled[:count] * layout.spreads[:count].max()
    s0, pse = (float(value[0]) for value in pseudo_error(scaled[None]))
    if pse <= fit.tiny:
        return []
    simulated = lenth_for(layout.covariance, count).published
    limits = (*t_limits(count, alpha), simulated.limit(alpha), simulated.largest_limit(alpha))
    names = ("me", "sme", "me_simulated", "sme_simulated")
    row = {name: limit * pse for name, limit in zip(names, limits, strict=True)}
    return [{"m": count, "s0": s0, "pse": pse} | row]
