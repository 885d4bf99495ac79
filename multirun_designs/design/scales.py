"""A factor between its real values and coded units, in which its low level is -1 and its high +1.

Rates and sizes act by their ratios, so they are coded by their logarithm: the centre of 0.001 and
0.01 is 0.0032. A planned value is rounded to one that a person would type, and an analysis codes
the value that really ran.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, isfinite
from typing import Any

import numpy as np

from multirun_designs.errors import UserError
from multirun_designs.spec import Level, Scale

LEAST_RATIO_FOR_LOG = 4
ROUNDING = 0.02
"""How far, in coded units, a value may move for the sake of a rounder number."""


@dataclass(frozen=True)
class Coding:
    name: str
    levels: tuple[Any, ...]
    """Numbers in rising order; categories as given."""
    scale: Scale
    span: tuple[float, float]
    """The values at -1 and +1. A category's code is its position in `levels`."""

    @property
    def numeric(self) -> bool:
        return self.scale != "categorical"

    @property
    def whole(self) -> bool:
        return all(type(level) is int for level in self.levels)

    @property
    def step(self) -> int:
        """Whole values are multiples of this. Even sizes stay even, as rotary positions need."""
        even = all(level % 2 == 0 for level in self.levels)
        return 2 if even and abs(self.span[1] - self.span[0]) > 2 else 1

    @property
    def has_centre(self) -> bool:
        """False for categories, and for neighbouring whole numbers."""
        return self.numeric and min(self.span) < float(self.real(0)) < max(self.span)

    def coded(self, values: Sequence[Level] | np.ndarray) -> np.ndarray:
        if not self.numeric:
            return np.array([self.levels.index(value) for value in values], dtype=float)
        low, high = self._straight(self.span)
        return np.asarray((2 * self._straight(values) - low - high) / (high - low)).round(12)

    def exact(self, codes: float | np.ndarray) -> np.ndarray:
        """The inverse of `coded` for a numeric factor, without rounding."""
        low, high = self._straight(self.span)
        straight = (low + high + np.asarray(codes) * (high - low)) / 2
        return np.asarray(np.exp(straight) if self.scale == "log" else straight)

    def real(self, code: float) -> Level:
        """The value to run for a code."""
        if not self.numeric:
            return self.levels[round(code)]
        if (same := np.flatnonzero(np.abs(self.coded(self.levels) - code) < 1e-9)).size:
            return self.levels[same[0]]
        value = float(self.exact(code))
        if self.scale == "linear" and abs(value) < 1e-12 * abs(self.span[1] - self.span[0]):
            value = 0.0
        if self.whole:
            below, above = floor(value / self.step), ceil(value / self.step)
            options = [n * self.step for n in (below, above) if n > 0 or self.scale != "log"]
            return min(options, key=lambda option: round(abs(self.coded([option])[0] - code), 9))
        if (
            self.scale == "linear"
            and abs(self.coded([short := _digits(value, 4)])[0] - code) < 1e-9
        ):
            return short
        rounded = (_digits(value, digits) for digits in range(1, 18))
        return next(each for each in rounded if abs(self.coded([each])[0] - code) < ROUNDING)

    def _straight(self, values: Sequence[Level] | np.ndarray) -> np.ndarray:
        numbers = np.asarray(values, dtype=float)
        return np.log(numbers) if self.scale == "log" else numbers


def coding(
    name: str,
    levels: Sequence[Level],
    scale: Scale | None = None,
    span: tuple[float, float] | None = None,
) -> Coding:
    """Without a `scale`, numbers take the one on which they are more evenly spaced."""
    numbers = _numbers(levels)
    if scale in ("linear", "log") and numbers is None:
        raise UserError(f"{name} cannot have a {scale} scale: its levels are not all numbers.")
    if scale == "categorical" or numbers is None or len(set(numbers)) < 2:
        return Coding(name, tuple(levels), "categorical", (-1, 1))
    if scale == "log" and numbers[0] <= 0:
        raise UserError(f"{name} cannot have a log scale: its level {numbers[0]} is not above 0.")
    if scale is None:
        wide = 0 < 2 * numbers[0] <= numbers[-1]
        log = wide and _lopsided(np.log(numbers)) < _lopsided(numbers) - 1e-9
        scale = "log" if log else "linear"
    return Coding(name, tuple(numbers), scale, span or (numbers[0], numbers[-1]))


def usual_scale(levels: Sequence[Level]) -> Scale:
    """For a new study: two positive levels that differ fourfold or more are a rate or a size."""
    numbers = _numbers(levels)
    if numbers is not None and len(numbers) == 2 and LEAST_RATIO_FOR_LOG * numbers[0] > 0:
        return "log" if LEAST_RATIO_FOR_LOG * numbers[0] <= numbers[1] * (1 + 1e-9) else "linear"
    return coding("", levels).scale


def _numbers(levels: Sequence[Any]) -> list[Any] | None:
    numeric = all(
        isinstance(level, int | float) and not isinstance(level, bool) and isfinite(level)
        for level in levels
    )
    return sorted(levels) if numeric else None


def _lopsided(values: Sequence[float] | np.ndarray) -> float:
    """How far their mean lies from the middle of their range."""
    return float(abs(np.mean(values) - (values[0] + values[-1]) / 2) / np.ptp(values))


def _digits(value: float, count: int) -> float:
    return float(f"{value:.{count}g}")
