"""The smallest effects that a response-surface design turns into findings."""

import numpy as np
from scipy import special

from multirun_designs.analysis.student import largest_limit
from multirun_designs.console import count
from multirun_designs.design import SurfaceDesign
from multirun_designs.design.quadratic import block_columns, model_matrix, supported_terms, tiers

POWER = 0.8


def describe_surface_power(
    design: SurfaceDesign, noise: float | None = None, seeds: int = 1, groups: int = 1
) -> str:
    """With these seeds and with one more. `noise` is the deviation between seeds."""
    where = f" in one of {groups} groups" if groups > 1 else ""
    unit = "in deviations between seeds" if noise is None else f"if seeds differ by {noise:g}"
    lines = [f"Smallest effect found {POWER:.0%} of the time{where}, {unit}:"]
    for number in (seeds, seeds + 1):
        sizes = detectable_effects(design, number, 0.05 / (groups + 2 if groups > 1 else 1))
        text = "; ".join(f"{size * (noise or 1):.3g} {name}" for name, size in sizes.items())
        lines.append(
            f"  {count(number, 'seed')}: {text or 'none, since nothing measures the noise'}"
        )
    return "\n".join(lines)


def detectable_effects(design: SurfaceDesign, seeds: int, level: float) -> dict[str, float]:
    """For the least precise factor, in deviations of one run."""
    codings, points = design.codings, np.tile(design.points, (seeds, 1))
    base = block_columns(design.blocks * seeds)
    terms = supported_terms(codings, points, base)
    selecting = design.kind == "definitive" and not set(tiers(codings, points)[2]) <= set(terms)
    matrix = np.hstack([base, model_matrix(codings, points, terms)])
    df = len(matrix) - matrix.shape[1]
    if selecting:
        every = [term for tier in tiers(codings, points) for term in tier]
        df = len(matrix) - np.linalg.matrix_rank(model_matrix(codings, points.round(), every))
    if df < 1:
        return {}
    spreads = np.sqrt(np.diag(np.linalg.inv(matrix.T @ matrix)))[base.shape[1] + 1 :]
    widths = [model_matrix(codings, points[:1], [term]).shape[1] - 1 for term in terms]
    orders = np.repeat([len(term) if len(set(term)) == 1 else 0 for term in terms], widths)
    limit = largest_limit(level, len(spreads), df)
    shift = float(special.nctdtrinc(df, 1 - POWER, limit))
    sizes = {"from low to high": 2 * shift * spreads[orders == 1].max()}
    if (orders == 2).any() and not selecting:
        sizes["between the centre and the ends"] = shift * spreads[orders == 2].max()
    return sizes
