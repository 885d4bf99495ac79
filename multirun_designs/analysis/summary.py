"""One response in one group as plain values, in the letters and names that Minitab prints."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.models import Model, standard_models
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.analysis.regression.summary import result_summary
from multirun_designs.analysis.results import Analysis
from multirun_designs.design import Design, design_summary, letters
from multirun_designs.design.estimable import independent
from multirun_designs.design.terms import columns, parse_term, term_name
from multirun_designs.errors import UserError

JUDGEMENT = (
    *("label", "se", "low", "high", "sim_low", "sim_high", "p", "p_adjusted"),
    *("verdict", "direction", "size", "data_share"),
)


def analysis_summary(
    analysis: Analysis,
    response: str = "",
    group: str = "",
    models: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Any]:
    """Ready for JSON. `models` adds least-squares fits of the user's own terms, by name."""
    response = response or analysis.primary
    group = group or (analysis.groups[0] if len(analysis.groups) == 1 else "")
    if group not in analysis.groups:
        raise UserError(f"Name one of the groups: {', '.join(analysis.groups)}.")
    if isinstance(analysis, Regression) and (own_result := analysis.results.get((response, group))):
        odd = analysis.outliers
        odd = odd[(odd.response == response) & (odd.group == group)].iloc[:, 2:]
        summary = result_summary(own_result, analysis.kind == "surface", models or {})
        return _plain(summary | {"outliers": odd.to_dict("records")})
    if (fit := analysis.fit(response, group)) is None:
        where = f" of {group}" if group else ""
        raise UserError(f"No finished run{where} has a value of {response}.")
    names = tuple(factor.name for factor in analysis.spec.factors)

    def own(table: str) -> list[Row]:
        rows = getattr(analysis, table)
        return rows[(rows.response == response) & (rows.group == group)].to_dict("records")

    rows = own("effects")
    judged, contrasts = rows[: len(fit.layout.terms)], rows[len(fit.layout.terms) :]
    fitted = standard_models(fit, judged)
    fitted |= {name: _chosen(fit, names, terms) for name, terms in (models or {}).items()}
    if analysis.kind == "list":
        result: Row = {
            "runs": len(fit.y),
            "levels": [_without(row, "response", "group") for row in own("levels")],
            "effects": {row["term"]: _judgement(row) for row in judged},
            "lenth": None,
        }
    else:
        result = _factorial(fit, names, judged)
        result["lenth"] = next((_lenth(row, fit, names, analysis) for row in own("lenth")), None)
    result |= {
        "method": fit.method,
        "contrasts": {row["term"]: _judgement(row) for row in contrasts},
        "outliers": [_without(row, "response", "group") for row in own("outliers")],
        "inestimable": [_without(row, "response", "group") for row in own("inestimable")],
        "models": {name: _model(model, names) for name, model in fitted.items()},
    }
    return _plain(result)


def _judgement(row: Row) -> Row:
    return {key: row[key] for key in ("effect", *JUDGEMENT)}


def _code(row: Row, names: tuple[str, ...]) -> str:
    if row["kind"] != "effect":
        return "CtPt" if row["kind"] == "curvature" else row["term"]
    return term_name(tuple(names.index(name) for name in row["factors"]), letters(names))


def _factorial(fit: Fit, names: tuple[str, ...], judged: list[Row]) -> Row:
    layout = fit.layout
    design = Design(names, layout.points, tuple(layout.blocks))
    result = design_summary(design)
    corner = ~design.is_centre
    chains, effects = result["effects"], {}
    for row, variance in zip(judged, np.diag(layout.covariance), strict=True):
        if row["kind"] == "effect":
            code = _code(row, names)
            sizes = _sizes(row["effect"], variance)
            effects[code] = sizes | chains[code] | {key: row[key] for key in JUDGEMENT}
    assert layout.structure is not None
    if layout.structure.aliases.regular:
        for chain in layout.structure.confounded_with_blocks:
            high = columns(layout.points[corner], [chain.term])[:, 0] > 0
            effect = fit.y[corner][high].mean() - fit.y[corner][~high].mean()
            code = term_name(chain.term, letters(names))
            effects[code] = _sizes(effect, 1 / high.sum() + 1 / (~high).sum()) | chains[code]
            effects[code] |= {"label": f"{chain.label(names)} = blocks", "verdict": "confounded"}
    curvature = [row for row in judged if row["kind"] == "curvature"]
    return result | {
        "corner_mean": fit.y[corner].mean() if corner.any() else None,
        "effects": {code: effects[code] for code in chains if code in effects},
        "curvature": next(map(_judgement, curvature), None),
    }


def _sizes(effect: float, variance: float) -> Row:
    return {"effect": effect, "coef": effect / 2, "ss": effect**2 / variance}


def _lenth(row: Row, fit: Fit, names: tuple[str, ...], analysis: Analysis) -> Row:
    layout = fit.layout
    sizes = np.abs(fit.effects) / layout.spreads * layout.spreads[: layout.pooled].max()
    codes = [_code(term, names) for term in layout.terms[: layout.pooled]]
    ratios = dict(zip(codes, sizes / row["pse"], strict=False))
    ranked = sorted(ratios, key=lambda code: -round(ratios[code], 9))
    beyond = {
        f"beyond_{limit}": [code for code in ranked if ratios[code] > row[limit] / row["pse"]]
        for limit in ("me", "sme")
    }
    return {"alpha": analysis.spec.alpha} | _without(row, "response", "group") | beyond


def _chosen(fit: Fit, names: tuple[str, ...], texts: Sequence[str]) -> Model:
    """The user's terms, with blocks and curvature wherever the runs have them."""
    layout = fit.layout
    if layout.structure is None:
        raise UserError("Terms can be chosen only where every factor has two levels.")
    terms = [parse_term(text, names) for text in texts]
    rows: list[Row] = []
    for term in terms:
        name = term_name(term, names)
        factors = tuple(names[index] for index in term)
        rows.append({"term": name, "label": name, "kind": "effect", "factors": factors})
    rows += layout.terms[layout.pooled :]
    coded = np.hstack([columns(layout.points, terms), layout.columns[:, layout.pooled :]])
    kept = independent(np.hstack([layout.base, coded]))[layout.base.shape[1] :]
    if not kept.all():
        raise UserError(
            f"These runs cannot tell {rows[int(np.argmin(kept))]['term']} from the terms before "
            "it, the mean or the blocks. Leave it out."
        )
    return Model(fit, rows, coded)


def _model(model: Model, names: tuple[str, ...]) -> Row:
    blocks = model.fit.layout.base.shape[1] - 1
    codes = [_code(term, names) for term in model.terms]
    in_blocks = ["Blocks"] if blocks == 1 else [f"Blocks {n + 1}" for n in range(blocks)]
    statistics = model.statistics()
    se = statistics["s"] * np.sqrt(np.diag(model.covariance))
    t = model.coefficients / np.where(se > 0, se, np.nan)
    p = 2 * special.stdtr(model.error[0], -np.abs(t))
    sources = {
        term["term"]: code
        for term, code in zip(model.terms, codes, strict=True)
        if term["kind"] == "effect"
    }
    return {
        "terms": [code for code in codes if code != "CtPt"],
        "blocks": blocks > 0,
        "curvature": "CtPt" in codes,
        "coefficients": {
            name: {"coef": model.coefficients[i], "se": se[i], "t": t[i], "p": p[i]}
            for i, name in enumerate(["Constant", *in_blocks, *codes])
        },
        "anova": {
            sources.get(row["source"], row["source"]): _without(row, "source", "label")
            for row in model.anova()
        },
    } | statistics


def _without(row: Row, *keys: str) -> Row:
    return {key: value for key, value in row.items() if key not in keys}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not np.isfinite(value) else value
