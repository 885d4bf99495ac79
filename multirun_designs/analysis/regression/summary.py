"""One response in one group as plain values, in the letters that Minitab prints."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product

import numpy as np
from scipy import special

from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.regression.model import Model, Sample
from multirun_designs.analysis.regression.result import Result
from multirun_designs.analysis.regression.strata import error_dfs
from multirun_designs.design.terms import Term, letters, parse_term
from multirun_designs.errors import UserError

JUDGEMENT = (
    *("label", "kind", "effect", "se", "df", "low", "high", "sim_low", "sim_high"),
    *("p", "p_adjusted", "verdict", "direction", "size", "data_share"),
)
BEST = ("setting", "predicted", "low", "high", "ranges")


def result_summary(result: Result, surface: bool, models: Mapping[str, Sequence[str]]) -> Row:
    """`models` adds fits of the user's own terms, by name."""
    sample, best, point = result.model.sample, result.best, result.stationary
    fitted = {"full": _model(result.model, result.anova)}
    for name, texts in models.items():
        model = _chosen(sample, texts)
        fitted[name] = _model(model, model.anova({}))
    effects: dict[str, Row] = {"effects": {}, "contrasts": {}}
    for row in result.effects:
        whole_term = row["kind"] == "effect" or (surface and row["kind"] == "quadratic")
        where = effects["contrasts" if row["kind"] == "contrast" else "effects"]
        where[row["code" if whole_term else "term"]] = {key: row[key] for key in JUDGEMENT}
    summary = effects | {
        "kind": "screening" if result.selected else "surface" if surface else "anova",
        "factors": dict(zip(letters(sample.names), sample.names, strict=True)),
        "runs": len(sample.y),
        "whole_plots": None if sample.plots is None else int(sample.plots.max()) + 1,
        "method": result.method,
        "anova": fitted["full"]["anova"],
        "inestimable": result.lost,
        "best": best and {key: getattr(best, key) for key in BEST},
        "confirmations": list(result.checks),
        "models": fitted,
    }
    if surface:
        summary |= {
            "coding": {
                each.name: {"scale": each.scale, "low": each.span[0], "high": each.span[1]}
                for each in sample.codings
                if each.numeric
            },
            "coefficients": {t: row["coef"] for t, row in fitted["full"]["coefficients"].items()},
            "stationary_point": point and point.real,
            "canonical": point and {k: v for k, v in asdict(point).items() if k != "real"},
        }
    return summary


def coefficient_rows(model: Model) -> list[Row]:
    """In coded units. A category's is its level's distance from the mean of all levels."""
    sample = model.sample
    names = [("Constant", "Constant")]
    for term in model.terms:
        many = [
            sample.codings[index].levels[1:]
            for index in term
            if not sample.codings[index].numeric and len(sample.codings[index].levels) > 2
        ]
        for levels in product(*many):
            which = f"[{', '.join(map(str, levels))}]" if levels else ""
            names.append((sample.code(term) + which, f"{sample.label(term)} {which}".strip()))
    blocks = sample.base.shape[1]
    names += [("Blocks" if blocks == 1 else f"Blocks {n + 1}",) * 2 for n in range(blocks)]
    spread = model.strata.spread(model.strata.solver, model.centred)
    se = np.sqrt(np.where(spread.variance > sample.tiny**2, spread.variance, np.nan))
    t = model.coefficients / se
    columns = zip(
        names, model.coefficients, se, t, 2 * special.stdtr(spread.df, -abs(t)), strict=True
    )
    return [
        {"code": code, "label": label} | dict(zip(("coef", "se", "t", "p"), values, strict=True))
        for (code, label), *values in columns
    ]


def _model(model: Model, anova: list[Row]) -> Row:
    return {
        "terms": [model.sample.code(term) for term in model.terms],
        "coefficients": {
            row["code"]: {key: row[key] for key in ("coef", "se", "t", "p")}
            for row in coefficient_rows(model)
        },
        "anova": {
            row["source"]: {key: value for key, value in row.items() if key != "source"}
            for row in anova
        },
    } | model.statistics()


def _chosen(sample: Sample, texts: Sequence[str]) -> Model:
    terms: list[Term] = []
    for text in texts:
        terms.append(term := parse_term(text, sample.names, squares=True))
        if len(set(term)) < len(term) and not sample.codings[term[0]].numeric:
            raise UserError(f"{sample.names[term[0]]} is fitted as a category, and has no square.")
        if error_dfs(sample.matrix(terms), sample.plots) is None:
            raise UserError(
                f"These runs cannot tell {sample.label(term)} from the terms before it, the mean "
                "or the blocks. Leave it out."
            )
    return Model(sample, terms)
