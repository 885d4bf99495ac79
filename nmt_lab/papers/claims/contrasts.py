"""Weighted sums of runs, with the noise that the analysis estimated for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.runs import Notes, Runs
from multirun_designs.design.terms import term_name
from multirun_designs.spec import Spec


@dataclass(frozen=True, eq=False)
class Contrast:
    weights: dict[Fit, np.ndarray] = field(default_factory=dict)
    aliased: tuple[str, ...] = ()
    """Chains whose other members it also holds."""
    lacking: str = ""
    """Why the runs cannot estimate it, as a clause."""

    def __add__(self, other: "Contrast") -> "Contrast":
        fits = self.weights | other.weights
        weights = {f: np.add(self.weights.get(f, 0), other.weights.get(f, 0)) for f in fits}
        aliased = tuple(dict.fromkeys(self.aliased + other.aliased))
        return Contrast(weights, aliased, self.lacking or other.lacking)

    def __mul__(self, factor: float) -> "Contrast":
        weights = {fit: factor * each for fit, each in self.weights.items()}
        return Contrast(weights, self.aliased, self.lacking)

    def __sub__(self, other: "Contrast") -> "Contrast":
        return self + other * -1

    @cached_property
    def value(self) -> float:
        return np.nan if self.lacking else sum(float(w @ f.y) for f, w in self.weights.items())

    @cached_property
    def error(self) -> tuple[float, float]:
        """The standard error, and Welch's degrees of freedom."""
        if self.lacking:
            return np.nan, np.nan
        parts = np.array([fit.error[0] ** 2 * (w @ w) for fit, w in self.weights.items()])
        df = np.array([fit.error[1] for fit in self.weights])
        return float(np.sqrt(parts.sum())), float(parts.sum() ** 2 / (parts**2 / df).sum())


def mean(contrasts: Sequence[Contrast]) -> Contrast:
    return sum(contrasts, Contrast()) * (1 / len(contrasts))


class Measured:
    """One response in each pair, with its sign turned so that more is better."""

    def __init__(self, table: pd.DataFrame, spec: Spec, response: str, sense: int = 1) -> None:
        self._runs = Runs(table, spec, Notes())
        self._names = [factor.name for factor in spec.factors]
        self._response, self._sense = response, sense
        self.fits = self._runs.fits(response)
        self.pairs = self._runs.groups

    def effect(self, pair: str, *factors: str) -> Contrast:
        """Of going to the larger level, whichever level the design calls high."""
        if pair not in self.fits:
            return self._absent(pair)
        layout = self.fits[pair].layout
        term = tuple(sorted(map(self._names.index, factors)))
        levels = (self._runs.spec.factors[index].levels for index in term)
        turned = self._sense * (-1) ** sum(float(low) > float(high) for low, high in levels)
        for row, weights in zip(layout.terms, layout.contrasts, strict=True):
            for sign in (1, -1):
                if term_name(term, self._names, sign) in (row["term"], *row["aliases"]):
                    chain = (row["label"],) * (row["label"] != term_name(term, self._names))
                    return Contrast({self.fits[pair]: sign * turned * weights}, chain)
        return Contrast(lacking=f"the finished runs cannot estimate {term_name(term, self._names)}")

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        """Every one that the table plans, whether it has a result or not."""
        return [self._runs.setting(point) for point in self._points]

    def at(self, pair: str, setting: int) -> Contrast:
        weights = self.means(pair)[setting] if pair in self.fits else None
        if weights is None or np.isnan(weights).any():
            return self._absent(pair)
        return Contrast({self.fits[pair]: weights})

    def means(self, pair: str) -> np.ndarray:
        """Times the pair's runs, each setting's mean less its block's effect; NaN if not run."""
        layout = self.fits[pair].layout
        at = (self._points[:, None] == layout.points).all(axis=2).astype(float)
        at[~at.any(axis=1)] = np.nan
        at /= at.sum(axis=1, keepdims=True)
        blocks = layout.base[:, 1:] @ layout.solver[1 : layout.base.shape[1]]
        return self._sense * (at - at @ blocks)

    @cached_property
    def _points(self) -> np.ndarray:
        return np.unique(self._runs.points[self._runs.placed], axis=0)

    def _absent(self, pair: str) -> Contrast:
        return Contrast(lacking=f"{pair or 'the study'} lacks runs with {self._response}")
