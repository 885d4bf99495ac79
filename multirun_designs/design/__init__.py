"""Designs and their algebra. Needs numpy alone, so that a sweep starts quickly."""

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

__all__ = [
    "Aliases",
    "Chain",
    "Coding",
    "Design",
    "Fold",
    "SurfaceDesign",
    "aliases_of",
    "box_behnken",
    "candidate_grid",
    "central_composite",
    "coding",
    "definitive",
    "describe",
    "design_summary",
    "fold_over",
    "fraction",
    "from_generators",
    "full_factorial",
    "in_blocks",
    "letters",
    "optimal",
    "plackett_burman",
    "usual_scale",
    "with_centre",
]
