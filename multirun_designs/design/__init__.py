"""Designs and their algebra. Needs numpy alone, so that a sweep starts quickly."""

# ruff: noqa: F401
from collections.abc import Callable

from multirun_designs.design.aliases import Aliases, Chain, aliases_of
from multirun_designs.design.blocks import in_blocks
from multirun_designs.design.construct import (
    fraction,
    from_generators,
    full_factorial,
    plackett_burman,
)
from multirun_designs.design.custom import candidate_grid, optimal
from multirun_designs.design.describe import describe, design_summary
from multirun_designs.design.fold import Fold, fold_over
from multirun_designs.design.points import Design, with_centre
from multirun_designs.design.scales import Coding, coding, usual_scale
from multirun_designs.design.surfaces import (
    SurfaceDesign,
    box_behnken,
    central_composite,
    definitive,
)
from multirun_designs.design.terms import letters

SURFACE_BUILDERS: dict[str, Callable[..., SurfaceDesign]] = {
    "ccd": central_composite,
    "box-behnken": box_behnken,
    "definitive": definitive,
    "optimal": optimal,
}
