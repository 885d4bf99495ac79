"""What to run next, judged from the primary response."""

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.layout import REASONS, Row, is_interaction, layout_of_design
from multirun_designs.analysis.results import Advice
from multirun_designs.console import count
from multirun_designs.design import Design, fold_over
from multirun_designs.errors import UserError

FEW_ERROR_DF = 8
MANY_EFFECTS = 1 / 4


def advise(
    design: Design | None, fits: list[Fit], judged: list[Row], unfinished: int
) -> tuple[Advice, ...]:
    """`judged` has the rows of each group, of their average and of their differences."""
    found = [row for row in judged if row["verdict"] == "finding"]
    advice = [
        _finish(unfinished),
        _replicate(fits, judged),
        # Unfinished runs leave aliases that finishing them removes.
        _fold(design, fits, found) if design and (not unfinished or _whole(fits)) else None,
        _curvature(found),
    ]
    return tuple(item for item in advice if item)


def _whole(fits: list[Fit]) -> bool:
    return all(fit.layout.structure and fit.layout.structure.aliases.regular for fit in fits)


def _finish(unfinished: int) -> Advice | None:
    subject = "1 run has" if unfinished == 1 else f"{unfinished} runs have"
    return Advice(kind="finish", reason=f"{subject} not finished") if unfinished else None


def _replicate(fits: list[Fit], judged: list[Row]) -> Advice | None:
    if all(row["verdict"] != "undecided" or is_interaction(row) for row in judged):
        return None
    methods = {fit.method for fit in fits}
    if "none" in methods:
        reason = "nothing in these runs measures the noise"
    elif "interactions" in methods:
        reason = "without replicates the interactions stand in for the noise, and may overstate it"
    elif "lenth" in methods:
        by_lenth = [row for row in judged if row["method"] == "lenth" and "other" not in row]
        large = sum(row["low"] > 0 or row["high"] < 0 for row in by_lenth)
        reason = "without replicates the smaller effects stand in for the noise, and "
        if large >= MANY_EFFECTS * len(by_lenth):
            reason += "so many effects look real here that the noise is probably overstated"
        else:
            reason += "if many of them are real, they hide each other"
    elif "residual" in methods and any(
        row["reason"] == REASONS["runs"] for fit in fits for row in fit.layout.lost
    ):
        reason = "the noise is estimated from terms left out of the model, which may be real"
    elif (df := min(fit.error[1] for fit in fits)) < FEW_ERROR_DF:
        reason = f"the noise is estimated with only {count(round(df), 'degree')} of freedom"
    else:
        return None
    return Advice(kind="replicate", reason=reason)


def _fold(design: Design, fits: list[Fit], found: list[Row]) -> Advice | None:
    """The fold that parts most of the aliased findings, and always the largest."""
    in_doubt = frozenset().union(*(fit.layout.in_doubt for fit in fits))
    rows = sorted((r for r in found if r["term"] in in_doubt), key=lambda r: -abs(r["effect"]))
    terms = list(dict.fromkeys(row["term"] for row in rows))
    whole = layout_of_design(design)
    doubts = whole.in_doubt
    if whole.structure and whole.structure.aliases.nearly_regular:
        # Partial aliases then come of missing settings, which a fold lacks too.
        doubts &= {row["term"] for row in whole.terms if row["rivals"]}
    terms = [term for term in terms if term in doubts]
    if not terms:
        return None
    try:
        fold = fold_over(design, separate=terms)
        if terms[0] not in dict(fold.separated):
            fold = fold_over(design, separate=terms, on=fold_over(design, separate=terms[0]).on)
    except UserError:
        return None
    first, rival = next(pair for pair in fold.separated if pair[0] == terms[0])
    return Advice(
        kind="fold",
        reason=f"these runs cannot tell {first} from {rival}",
        terms=tuple(term for term in terms if term in dict(fold.separated)),
        fold_on=fold.on,
        new_points=len(fold.new),
    )


def _curvature(found: list[Row]) -> Advice | None:
    if not any(row["kind"] == "curvature" for row in found):
        return None
    reason = (
        "the centre is off the plane of the corners, and two levels cannot say for which factor"
    )
    return Advice(kind="curvature", reason=reason)
