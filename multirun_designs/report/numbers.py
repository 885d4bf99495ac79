"""Numbers for people: rounded to what their uncertainty supports, with a true minus sign."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import pandas as pd

SMALLEST_P = 0.001


def places(scale: float, digits: int = 2) -> int:
    """The decimals that show `digits` significant digits of `scale`."""
    if not math.isfinite(scale) or scale == 0:
        return digits
    return max(0, digits - 1 - math.floor(math.log10(abs(scale))))


def number(value: float, decimals: int | None = None, *, signed: bool = False) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "−∞"
    decimals = places(value, 3) if decimals is None else decimals
    sign = "+" if signed and value else ""
    tiny_or_huge = decimals > 8 or abs(value) >= 1e12
    text = f"{value:{sign}.3g}" if tiny_or_huge else f"{value:{sign}z,.{decimals}f}"
    return text.replace("-", "−")


def interval(low: float, high: float, centre: float, *, signed: bool = True) -> tuple[str, str]:
    """The estimate and its limits, to two digits of the margin and never so few that a limit
    shows as zero when it is not."""
    decimals = places((high - low) / 2) if high > low else places(centre, 3)
    decimals = off_zero(decimals, (low, high))
    value, first, last = (number(x, decimals, signed=signed) for x in (centre, low, high))
    return value, f"{first} to {last}"


def off_zero(decimals: int, limits: Collection[float]) -> int:
    """Up to two decimals more, so that no limit shows as zero when it is not."""
    for _ in range(2):
        decimals += any(limit and not round(limit, decimals) for limit in limits)
    return decimals


def p_value(value: float) -> str:
    return "" if math.isnan(value) else f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"


def level(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value)


def shown(column: pd.Series) -> tuple[list[str], bool]:
    """A table's column as text, and whether it holds numbers."""
    known = column.dropna()
    if len(known) and all(pd.api.types.is_bool(cell) for cell in known):
        return ["" if pd.isna(cell) else "yes" if cell else "no" for cell in column], False
    if not len(known) or not all(isinstance(cell, Real) for cell in known):
        return ["" if pd.isna(cell) else level(cell) for cell in column], False
    values = [math.nan if pd.isna(cell) else float(cell) for cell in column]
    if str(column.name).split(" ")[0] == "p":
        return [p_value(value) for value in values], True
    sizes = sorted(abs(value) for value in values if math.isfinite(value) and value)
    decimals = 0
    if not all(size.is_integer() for size in sizes):
        small = min(places(sizes[len(sizes) // 4], 2), places(sizes[-1], 6))
        decimals = max(places(sizes[-1], 4), small)
    return [number(value, decimals) for value in values], True
