"""All that follows from which runs there are, before any response is seen.

That includes the choice of error estimate: a choice that looked at the response would spoil the
error rates. Responses that were measured on the same runs share one layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from multirun_designs.design import Chain, Design
from multirun_designs.design.estimable import TOLERANCE, Estimable, estimable, independent
from multirun_designs.design.terms import columns, term_name
from multirun_designs.spec import Factor

Method = Literal["pure error", "residual", "interactions", "lenth", "none"]
MEASURED = {"pure error", "residual"}
Row = dict[str, Any]
Point = tuple[int, ...]

ENOUGH_ERROR_DF = 3
LEAST_EFFECTS_FOR_LENTH = 3
LEAST_INTERACTIONS, LEAST_SHARE_OF_INTERACTIONS = 3, 0.4
LEAST_SHARE_REPEATED = 0.75
MOST_PARTIAL_ALIASES_NAMED = 3
PARTLY_ALIASED = " (partly aliased with "
CURVATURE = "curvature"
REASONS = {
    "blocks": "it is confounded with blocks",
    "runs": "too few settings have finished runs, so the other estimates take it to be zero",
    "constant": "every finished run has it at the same level",
    "reference": "the reference row has no finished run",
    "absent": "it has no finished run",
}


@dataclass(frozen=True, eq=False)
class Layout:
    points: np.ndarray
    """(runs, factors): coded levels, or for a list, positions in each factor's levels."""
    blocks: np.ndarray
    base: np.ndarray
    """The columns of the mean and the blocks, which every model has."""
    columns: np.ndarray
    """One for each of `terms`, and then any that are fitted but not reported."""
    terms: list[Row]
    lost: list[Row]
    structure: Estimable | None = None
    """None for a list."""
    in_doubt: frozenset[str] = field(default_factory=frozenset)
    """Short terms that have a plausible alias, whole or partial."""

    @cached_property
    def matrix(self) -> np.ndarray:
        return np.hstack([self.base, self.columns])

    @cached_property
    def solver(self) -> np.ndarray:
        return np.linalg.pinv(self.matrix)

    @cached_property
    def contrasts(self) -> np.ndarray:
        """Times a response, these give the effects: (terms, runs)."""
        spans = np.array([2 if term["kind"] == "effect" else 1 for term in self.terms])
        return spans[:, None] * self.solver[self.base.shape[1] :][: len(self.terms)]

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the effects, for runs of unit variance."""
        return self.contrasts @ self.contrasts.T

    @cached_property
    def spreads(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))

    @cached_property
    def bases(self) -> tuple[np.ndarray, ...]:
        """Orthonormal: of the mean and the blocks, of those and the main effects, and of the
        whole model if what that leaves measures the noise."""
        mains = self.columns[:, np.flatnonzero(~self.pool)] if self.structure else self.base[:, :0]
        models = [self.base, np.hstack([self.base, mains])]
        models += [self.matrix] if self.method in MEASURED else []
        return tuple(np.linalg.qr(model)[0] for model in models)

    @cached_property
    def cells(self) -> np.ndarray:
        """Runs share a number where they agree on every factor and on the block."""
        return numbered(np.column_stack([self.points, self.blocks]))

    @cached_property
    def settings(self) -> np.ndarray:
        return numbered(self.points)

    @cached_property
    def pure_df(self) -> int:
        return len(self.cells) - int(self.cells.max()) - 1

    @property
    def residual_df(self) -> int:
        return self.matrix.shape[0] - self.matrix.shape[1]

    @cached_property
    def pooled(self) -> int:
        return sum(term["kind"] == "effect" for term in self.terms)

    @cached_property
    def pool(self) -> np.ndarray:
        return interactions_among(self.terms)

    @cached_property
    def repeated(self) -> bool:
        """Whether replicates speak for the whole design. A few centre runs do not: they would
        miss a collapse at a corner, and their few degrees of freedom make wide limits."""
        return bool(np.mean(np.bincount(self.settings) > 1) >= LEAST_SHARE_REPEATED)

    @property
    def suits_lenth(self) -> bool:
        return self.residual_df < ENOUGH_ERROR_DF and self.pooled >= LEAST_EFFECTS_FOR_LENTH

    @cached_property
    def method(self) -> Method:
        if not self.repeated and rich_in_interactions(self.terms):
            return "interactions"
        if self.pure_df >= ENOUGH_ERROR_DF:
            return "pure error"
        if self.suits_lenth:
            return "lenth"
        if self.residual_df > self.pure_df:
            return "residual"
        return "pure error" if self.pure_df else "none"

    @property
    def error_df(self) -> int:
        return self.pure_df if self.method == "pure error" else self.residual_df

    def errors(self, y: np.ndarray) -> np.ndarray:
        """What measures the noise, for one response or for a column each."""
        return self.within_cells(y) if self.method == "pure error" else self.residuals(y)

    def within_cells(self, y: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.cells)
        sums = np.add.reduceat(y[np.argsort(self.cells)], np.cumsum(counts) - counts)
        return y - (sums.T / counts).T[self.cells]

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return y - self.matrix @ (self.solver @ y)


def is_interaction(term: Row) -> bool:
    return term["kind"] == "effect" and term["order"] > 1


def interactions_among(terms: list[Row]) -> np.ndarray:
    return np.array([is_interaction(term) for term in terms], dtype=bool)


def rich_in_interactions(terms: list[Row]) -> bool:
    count, effects = sum(map(is_interaction, terms)), sum(t["kind"] == "effect" for t in terms)
    return count >= max(LEAST_INTERACTIONS, LEAST_SHARE_OF_INTERACTIONS * effects)


def numbered(rows: np.ndarray) -> np.ndarray:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def layout_of(
    factors: tuple[Factor, ...],
    points: np.ndarray,
    blocks: np.ndarray,
    listed: tuple[Point, ...],
    centre: tuple[float, ...] = (0.0,),
) -> Layout:
    """`listed` has the rows of a list, the reference first, and is empty for a factorial.
    `centre` has the coded values at which the centre runs really ran."""
    runs = np.column_stack([points, blocks]).astype(np.int64)
    return _layout(factors, runs.tobytes(), listed, centre)


def layout_of_design(design: Design, seeds: int = 1) -> Layout:
    factors = tuple(Factor(name=name, levels=(-1, 1)) for name in design.factors)
    return layout_of(factors, np.tile(design.points, (seeds, 1)), np.tile(design.blocks, seeds), ())


@lru_cache(maxsize=64)
def _layout(
    factors: tuple[Factor, ...], key: bytes, listed: tuple[Point, ...], centre: tuple[float, ...]
) -> Layout:
    runs = np.frombuffer(key, dtype=np.int64).reshape(-1, len(factors) + 1)
    points, blocks = runs[:, :-1], runs[:, -1]
    in_block = (blocks[:, None] == np.unique(blocks)).astype(float)
    base = np.column_stack([np.ones(len(runs)), in_block[:, :-1] - in_block[:, -1:]])
    if listed:
        return _list(factors, points, blocks, base, listed)
    return _factorial(tuple(factor.name for factor in factors), points, blocks, base, centre)


def _factorial(
    names: tuple[str, ...],
    points: np.ndarray,
    blocks: np.ndarray,
    base: np.ndarray,
    centre: tuple[float, ...],
) -> Layout:
    design = Design(names, points, tuple(blocks))
    model = estimable(design)
    partial = [model.partial_aliases(position) for position in range(len(model.chains))]
    terms = [
        _chain_row(chain, names, [other for _, other in others])
        for chain, others in zip(model.chains, partial, strict=True)
    ]
    in_doubt = frozenset(
        row["term"]
        for row, others in zip(terms, partial, strict=True)
        if row["order"] <= 2 and (row["rivals"] or others)
    )
    lost = [
        _lost(term_row(name, "effect", (name,)), "constant")
        for name, mask in zip(names, model.aliases.masks, strict=True)
        if not mask
    ]
    lost += [_lost(_chain_row(chain, names, []), cause) for chain, cause in model.lost]
    coded = columns(np.where(points == 0, centre, points), [chain.term for chain in model.chains])
    if design.is_centre.any():
        curvature = term_row(CURVATURE, "curvature", ())
        if independent(np.column_stack([base, coded, design.is_centre]))[-1]:
            coded = np.column_stack([coded, design.is_centre])
            terms.append(curvature)
        else:
            lost.append(_lost(curvature, "runs" if design.is_centre.all() else "blocks"))
    return Layout(points, blocks, base, coded, terms, lost, model, in_doubt)


def _list(
    factors: tuple[Factor, ...],
    points: np.ndarray,
    blocks: np.ndarray,
    base: np.ndarray,
    listed: tuple[Point, ...],
) -> Layout:
    at = (points[:, None] == np.array(listed)).all(axis=2).astype(float)
    whole = np.column_stack([base, at[:, 1:]])
    determined = np.diag(np.linalg.pinv(whole) @ whole)[base.shape[1] :] > 1 - TOLERANCE
    terms, lost = [], []
    for position, point in enumerate(listed[1:]):
        row = term_row(list_term(factors, point, listed[0]), "difference", ())
        row["factors"] = changed(factors, point, listed[0])
        row["order"] = len(row["factors"])
        if determined[position]:
            terms.append(row)
        elif not at[:, position + 1].any():
            lost.append(_lost(row, "absent"))
        else:
            lost.append(_lost(row, "blocks" if at[:, 0].any() else "reference"))
    ordered = np.column_stack([at[:, 1:][:, determined], at[:, 1:][:, ~determined]])
    needed = independent(np.column_stack([base, ordered]))[base.shape[1] :]
    return Layout(points, blocks, base, ordered[:, needed], terms, lost)


def changed(factors: tuple[Factor, ...], point: Point, reference: Point) -> tuple[str, ...]:
    return tuple(f.name for f, a, b in zip(factors, point, reference, strict=True) if a != b)


def list_term(factors: tuple[Factor, ...], point: Point, reference: Point) -> str:
    """A row of a list, named by where it leaves the reference."""
    names = changed(factors, point, reference)
    shown = [(f, i) for f, i in zip(factors, point, strict=True) if f.name in names or not names]
    return ", ".join(f"{factor.name}={factor.levels[index]}" for factor, index in shown)


def term_row(term: str, kind: str, factors: tuple[str, ...]) -> Row:
    plain: Row = {"term": term, "label": term, "kind": kind, "factors": factors}
    return plain | {"order": len(factors), "aliases": (), "rivals": ()}


def partly_aliased(label: str, others: Sequence[str]) -> str:
    if len(others) > MOST_PARTIAL_ALIASES_NAMED:
        return f"{label}{PARTLY_ALIASED}{len(others)} other terms)"
    return f"{label}{PARTLY_ALIASED}{'; '.join(others)})" if others else label


def _chain_row(chain: Chain, names: tuple[str, ...], partial: list[Chain]) -> Row:
    members = [chain.term, *(term for _, term in chain.rivals)]
    label = partly_aliased(chain.label(names), [other.label(names) for other in partial])
    return term_row(term_name(chain.term, names), "effect", tuple(names[i] for i in chain.term)) | {
        "label": label,
        "aliases": tuple(term_name(term, names, sign) for sign, term in chain.aliases),
        "rivals": tuple(term_name(term, names, sign) for sign, term in chain.rivals),
        "pairs": [(names[term[0]], names[term[1]]) for term in members if len(term) == 2],
    }


def _lost(row: Row, cause: str) -> Row:
    return {key: row[key] for key in ("term", "label", "order")} | {"reason": REASONS[cause]}
