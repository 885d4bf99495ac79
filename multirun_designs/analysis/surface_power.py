"""The smallest effects that a response-surface design turns into findings.

Simulated, since the analysis takes the larger of the pooled and the local variance.
"""

import numpy as np

from multirun_designs.analysis.power import POWER
from multirun_designs.analysis.regression.screening_noise import noise_of, null_limits
from multirun_designs.analysis.student import largest_limit
from multirun_designs.analysis.verdicts import LEADING_SHARE, shares
from multirun_designs.console import count
from multirun_designs.design import SurfaceDesign
from multirun_designs.design.quadratic import block_columns, model_matrix, supported_terms, tiers
from multirun_designs.errors import UserError

DRAWS = 2000
MAIN, SQUARE = "from low to high", "between the centre and the ends"


def describe_surface_power(
    design: SurfaceDesign, noise: float | None = None, seeds: int = 1, groups: int = 1
) -> str:
    """With these seeds and with one more. `noise` is the deviation between seeds."""
    if noise is not None and not 0 < noise < np.inf:
        raise UserError(f"The noise is a standard deviation above zero, not {noise}.")
    if seeds < 1:
        raise UserError("The number of seeds must be at least 1.")
    where = f" in one of {groups} groups" if groups > 1 else ""
    unit = "in deviations between seeds" if noise is None else f"if seeds differ by {noise:g}"
    lines = [f"Smallest effect found {POWER:.0%} of the time{where}, {unit}:"]
    for number in (seeds, seeds + 1):
        sizes = detectable_effects(design, number, 0.05 / shares(groups))
        text = "; ".join(f"{size * (noise or 1):.3g} {name}" for name, size in sizes.items())
        text = text or "none, since nothing measures the noise"
        lines.append(f"  {count(number, 'seed')}: {text}")
    return "\n".join(lines)


def detectable_effects(design: SurfaceDesign, seeds: int, level: float) -> dict[str, float]:
    """For the least precise factor alone, in deviations of one run."""
    codings, points = design.codings, np.tile(design.points, (seeds, 1))
    base, groups = block_columns(design.blocks * seeds), tiers(codings, points)
    terms, random = supported_terms(codings, points, base), np.random.default_rng(0)
    matrix = np.hstack([model_matrix(codings, points, terms), base])
    solver, df = np.linalg.pinv(matrix), len(matrix) - matrix.shape[1]
    widths = [model_matrix(codings, points[:1], [term]).shape[1] - 1 for term in terms]
    orders = np.repeat([len(term) if len(set(term)) == 1 else 0 for term in terms], widths)
    own = {
        MAIN: 2 * solver[1:][: len(orders)][orders == 1],
        SQUARE: solver[1:][: len(orders)][orders == 2],
    }
    hardest = {name: max(rows, key=np.linalg.norm) for name, rows in own.items() if len(rows)}
    if design.kind == "definitive" and not set(groups[2]) <= set(terms):
        every = model_matrix(codings, points.round(), [term for tier in groups for term in tier])
        spare, mains = len(every) - int(np.linalg.matrix_rank(every)), len(groups[0])
        errors = random.standard_normal((DRAWS, mains))
        squares = np.where(np.arange(mains), errors**2, np.inf)
        noise = noise_of(squares, random.gamma(spare / 2, 2, DRAWS), spare) ** 0.5
        limit = null_limits(mains, spare)[0].largest_limit(LEADING_SHARE * level)
        shift = np.quantile(limit * noise - errors[:, 0], POWER)
        return {f"{MAIN}, if few others are real": float(shift * np.linalg.norm(hardest[MAIN]))}
    if df < 1:
        return {}
    y = random.standard_normal((len(matrix), DRAWS))
    left = (y - matrix @ (solver @ y)) ** 2
    pooled, room = left.sum(axis=0) / df, 1 - np.einsum("ij,ji->i", matrix, solver)[:, None]
    local = np.where(room > 1e-6, left / np.maximum(room, 1e-6), pooled)
    limit, sizes = largest_limit(level, len(orders), df), {}
    for name, weights in hardest.items():
        variance = np.maximum(pooled * (weights @ weights), weights**2 @ local)
        sizes[name] = float(np.quantile(limit * variance**0.5 - weights @ y, POWER))
    return sizes
