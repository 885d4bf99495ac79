"""The smallest effect that a design turns into a finding, under the analysis's own rule."""

from collections.abc import Callable
from functools import partial

import numpy as np

from multirun_designs.analysis.interactions import interactions_for
from multirun_designs.analysis.layout import layout_of_design
from multirun_designs.analysis.lenth import lenth_for
from multirun_designs.analysis.student import chance_beyond, largest_limit
from multirun_designs.analysis.verdicts import LEADING_SHARE, shares
from multirun_designs.console import count
from multirun_designs.design import Design
from multirun_designs.errors import UserError

POWER = 0.8
_PROVIDED = {
    "interactions": ", if few interactions are real",
    "lenth": ", if few other effects are real",
    "residual": ", if the terms left out are small",
}


def detectable_effect(
    design: Design,
    noise: float = 1.0,
    seeds: int = 1,
    groups: int = 1,
    power: float = POWER,
    alpha: float = 0.05,
) -> float:
    """The main effect, in one group, that is a finding with probability `power`.

    `noise` is the deviation between seeds. Without replicates, the other effects are taken to be
    zero. Infinite where the design leaves no estimate of the noise.
    """
    if not 0 < noise < np.inf:
        raise UserError(f"The noise is a standard deviation above zero, not {noise}.")
    if seeds < 1 or groups < 1:
        raise UserError("The numbers of seeds and of groups must be at least 1.")
    if not 0 < alpha < power < 1:
        raise UserError(f"Need 0 < alpha < power < 1, not alpha {alpha} and power {power}.")
    layout = layout_of_design(design, seeds)
    mains = [position for position, term in enumerate(layout.terms) if term["order"] == 1]
    if layout.method == "none" or not mains:
        return np.inf
    hardest = max(mains, key=lambda position: round(layout.spreads[position], 9))
    level = alpha / shares(groups)
    leading = level * LEADING_SHARE if layout.pool.any() else level
    chance: Callable[[float], float]
    if layout.method == "lenth":
        lenth = lenth_for(layout.covariance, layout.pooled)
        limit = lenth.published.largest_limit(level)
        chance = partial(lenth.chance_beyond, limit, position=hardest)
    elif layout.method == "interactions":
        pool = interactions_for(layout.covariance, layout.pool, layout.residual_df)
        chance = partial(pool.chance_beyond, pool.leading().largest_limit(leading))
    else:
        df = layout.error_df
        # What Satterthwaite's degrees of freedom come to on average, where noise is equal.
        effective = np.clip((df + 2) * seeds / (seeds + 1) - 1, 1, df) if seeds > 1 else df
        limit = largest_limit(leading, int((~layout.pool).sum()), effective)
        chance = partial(chance_beyond, limit, df=df)
    return float(noise * layout.spreads[hardest] * _reaching(chance, power))


def describe_power(
    design: Design, noise: float | None = None, seeds: int = 1, groups: int = 1
) -> str:
    """The detectable effect with these seeds and with one more."""
    where = f" in one of {groups} groups" if groups > 1 else ""
    given = "" if noise is None else f", if seeds differ by a deviation of {noise:g}"
    lines = [f"Smallest effect found {POWER:.0%} of the time{where}{given}:"]
    unit = " × the deviation between seeds" if noise is None else ""
    for number in (seeds, seeds + 1):
        size = detectable_effect(design, 1.0 if noise is None else noise, number, groups)
        text = f"{size:.3g}{unit}{_PROVIDED.get(layout_of_design(design, number).method, '')}"
        text = "none, since nothing measures the noise" if np.isinf(size) else text
        lines.append(f"  {count(number, 'seed')}: {text}")
    return "\n".join(lines)


def _reaching(chance: Callable[[float], float], power: float) -> float:
    low, high = 0.0, 8.0
    while chance(high) < power:
        low, high = high, 2 * high
        if high > 1e6:
            return np.inf
    for _ in range(11):
        middle = (low + high) / 2
        low, high = (middle, high) if chance(middle) < power else (low, middle)
    return high
