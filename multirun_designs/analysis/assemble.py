"""The whole analysis of a table: every response in every group, and then across the groups."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from multirun_designs.analysis.advice import advise
from multirun_designs.analysis.best import best_setting
from multirun_designs.analysis.cautions import (
    note_failures,
    note_noise,
    outlier_rows,
    without_outliers,
)
from multirun_designs.analysis.codes import number
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.family import judge
from multirun_designs.analysis.front import front_rows
from multirun_designs.analysis.layout import Row, is_interaction
from multirun_designs.analysis.lenth import lenth_for, pseudo_error, t_limits
from multirun_designs.analysis.levels import best_level, level_rows
from multirun_designs.analysis.models import standard_models
from multirun_designs.analysis.regression.shape import shape_of
from multirun_designs.analysis.results import COLUMNS, Advice, Analysis
from multirun_designs.analysis.runs import OFF_DESIGN, Notes, Runs, is_list
from multirun_designs.design import Design
from multirun_designs.spec import SENSE, Response, Spec

Tables = dict[str, list[Row]]


def analyze(table: pd.DataFrame, spec: Spec) -> Analysis:
    """Analyse the runs of `table`, a row each, in real values.

    If it has a `status` column, only rows that say `done` count. Too few runs are no error: the
    tables are then short or empty, and `inestimable` and `notes` say why.
    """
    if shape := shape_of(table, spec):
        # It imports scipy.spatial, which a two-level analysis should not wait for.
        from multirun_designs.analysis.regression.assemble import regression

        return regression(table, shape)
    spec, notes = _rising(spec) if spec.listed and not is_list(table, spec) else spec, Notes()
    runs = Runs(table, spec, notes)
    design = _design(runs)
    tables: Tables = defaultdict(list)
    every: dict[tuple[str, str], Fit] = {}
    advice: tuple[Advice, ...] = ()
    for response in spec.responses:
        primary = response is spec.responses[0]
        verdicts = judge(runs, response.name)
        for group, fit in verdicts.fits.items():
            every[response.name, group] = fit
            own = _group_tables(runs, response, fit, verdicts.effects[group])
            if primary and SENSE[response.goal]:
                own["front"] = front_rows(runs, fit, SENSE[response.goal])
            _add(tables, own, {"response": response.name, "group": group})
        across = {"joint": verdicts.joint, "differences": verdicts.differences}
        _add(tables, across, {"response": response.name})
        if primary:
            advice = advise(design, list(verdicts.fits.values()), verdicts.rows, runs.unfinished)
            outlying = [row["row"] for row in tables["outliers"]]
            changed = without_outliers(runs, response.name, verdicts, outlying)
            _add(tables, {"without_outliers": changed}, {"response": response.name})
            note_failures(runs, response.name)
    return Analysis(
        spec=spec,
        kind="list" if runs.is_list else "factorial",
        groups=runs.groups,
        design=design,
        advice=advice,
        looks=runs.looks,
        notes=notes.sentences(),
        _fits=every,
        **{name: pd.DataFrame(tables[name], columns=list(COLUMNS[name])) for name in COLUMNS},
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


def _add(tables: Tables, new: Tables, keys: Row) -> None:
    for name, rows in new.items():
        tables[name] += [keys | row for row in rows]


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
    tables["residuals"] = [
        {"row": row, "run": runs.ids[row], "observed": y, "fitted": y - error, "residual": error}
        for row, y, error in sorted(
            zip(fit.rows.tolist(), fit.y.tolist(), left.tolist(), strict=True)
        )
    ]
    if runs.is_list:
        tables["levels"] = level_rows(runs, fit)
        best = best_level(fit, tables["levels"], sense, runs.alpha) if sense else None
    else:
        best = best_setting(runs, fit, judged, sense) if sense else None
    tables["best"] = [best | _confirmation(runs, response.name, fit, best)] if best else []
    return tables


def _confirmation(runs: Runs, response: str, fit: Fit, best: Row) -> Row:
    if not runs.confirming.any():
        return {"fresh_runs": 0}
    y, group = runs.values(response), runs.labels[fit.rows[0]]
    fresh = runs.confirming & (runs.states == "done") & (runs.labels == group) & ~np.isnan(y)
    rows = np.flatnonzero(fresh & (runs.points != OFF_DESIGN).all(axis=1))
    here = [y[row] for row in rows if runs.setting(runs.points[row]) == best["setting"]]
    return {"fresh_runs": len(here), "fresh_mean": np.mean(here) if here else np.nan}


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
    scaled = (fit.effects / layout.spreads)[:count] * layout.spreads[:count].max()
    s0, pse = (float(value[0]) for value in pseudo_error(scaled[None]))
    if pse <= fit.tiny:
        return []
    simulated = lenth_for(layout.covariance, count).published
    limits = (*t_limits(count, alpha), simulated.limit(alpha), simulated.largest_limit(alpha))
    names = ("me", "sme", "me_simulated", "sme_simulated")
    row = {name: limit * pse for name, limit in zip(names, limits, strict=True)}
    return [{"m": count, "s0": s0, "pse": pse} | row]
