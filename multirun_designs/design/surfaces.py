"""Designs that map a response over ranges of its factors, as settings in real values.

A numeric factor is curved: it takes values between its levels. Categories, neighbouring whole
numbers and the factors that `curved` leaves out keep the levels that they were given.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Literal

import numpy as np

from multirun_designs.console import listing
from multirun_designs.design import classical
from multirun_designs.design.quadratic import coded_points
from multirun_designs.design.scales import Coding
from multirun_designs.errors import UserError
from multirun_designs.spec import Setting

Kind = Literal["ccd", "box-behnken", "definitive", "optimal"]

TITLES: dict[str, str] = {
    "ccd": "Central composite design",
    "box-behnken": "Box-Behnken design",
    "definitive": "Definitive screening design",
    "optimal": "D-optimal design",
}
CENTRE_RUNS = 3
MOST_RUNS = 4096


@dataclass(frozen=True, kw_only=True, eq=False)
class SurfaceDesign:
    kind: Kind
    codings: tuple[Coding, ...]
    settings: tuple[Setting, ...]
    """A setting that comes twice is run twice, under different seeds."""
    blocks: tuple[int, ...]
    reused: int = 0
    """How many of the first settings were there already."""
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.settings)

    @property
    def points(self) -> np.ndarray:
        return coded_points(self.codings, self.settings)


def central_composite(
    codings: Sequence[Coding],
    *,
    curved: Collection[str] = (),
    centre: int = 0,
    axial: float | str = "face",
    blocks: int = 1,
) -> SurfaceDesign:
    """Corners, a point on each side of each axis, and the centre, at all levels of other factors.

    By default the axial points lie on the faces, so no run leaves the levels that were given.
    Two blocks part the corners from the axial points, and each has `centre` runs.
    """
    ranges = curved_factors(codings, curved, "ccd")
    cube = classical.cube(len(ranges)) if len(ranges) > 1 else np.array([[-1.0], [1.0]])
    distance = {"face": 1.0, "rotatable": len(cube) ** 0.25}.get(str(axial), axial)
    if isinstance(distance, str) or not 0 < distance <= 10:
        raise UserError(f"design.axial={axial}: give face, rotatable or a distance such as 1.5.")
    if blocks not in (1, 2):
        raise UserError(f"A central composite design has 1 or 2 blocks, not {blocks}.")
    middle = np.zeros((centre or CENTRE_RUNS, len(ranges)))
    star = classical.star(len(ranges), distance)
    parts = [[cube, star, middle]] if blocks == 1 else [[cube, middle], [star, middle]]
    return _crossed("ccd", codings, ranges, [np.vstack(part) for part in parts])


def box_behnken(
    codings: Sequence[Coding], *, curved: Collection[str] = (), centre: int = 0
) -> SurfaceDesign:
    """The midpoints of edges, and the centre: no run has every factor at an extreme."""
    ranges = curved_factors(codings, curved, "box-behnken")
    if len(ranges) < 3:
        design = central_composite(codings, curved=curved, centre=centre)
        remark = "A Box-Behnken design needs three numeric factors, so this one takes its place."
        return replace(design, remarks=(remark,))
    middle = np.zeros((centre or CENTRE_RUNS, len(ranges)))
    points = np.vstack([classical.edges(len(ranges)), middle])
    return _crossed("box-behnken", codings, ranges, [points])


def definitive(
    codings: Sequence[Coding],
    *,
    curved: Collection[str] = (),
    runs: int | None = None,
    centre: int = 0,
) -> SurfaceDesign:
    """Main effects clear of all second-order terms, in about two runs a factor.

    `centre` runs come on top of the design's own, which `runs` counts.
    """
    ranges = curved_factors(codings, curved, "definitive")
    others = [index for index in range(len(codings)) if index not in ranges]
    for each in (codings[index] for index in others):
        if len(each.levels) != 2:
            raise UserError(
                f"A definitive screening design takes ranges and factors of two levels, but "
                f"{each.name} has {len(each.levels)}. Use design.kind=optimal."
            )
    points = classical.screening(len(ranges), len(others), runs)
    points = np.vstack([points, *[points[-2:] if others else points[-1:]] * centre])
    settings = tuple(
        tuple(
            each.real(code) if index in ranges else each.levels[int(code > 0)]
            for index, (each, code) in enumerate(zip(codings, point, strict=True))
        )
        for point in points[:, np.argsort(ranges + others)]
    )
    return SurfaceDesign(
        kind="definitive", codings=tuple(codings), settings=settings, blocks=(1,) * len(settings)
    )


def curved_factors(codings: Sequence[Coding], named: Collection[str], kind: Kind) -> list[int]:
    """Positions of the `named` factors, or with no names, of all that have a centre."""
    possible = {each.name: index for index, each in enumerate(codings) if each.has_centre}
    for name in named:
        if name not in possible:
            known = f"Choose from {listing(list(possible))}." if possible else "No factor is."
            raise UserError(
                f"design.curved: {name} is not a factor with a range of values. {known}"
            )
    if not possible and kind != "optimal":
        raise UserError(
            f"design.kind={kind} needs a numeric factor with room for a value between its levels. "
            "For categories alone, use design.kind=optimal or a factorial."
        )
    return [index for name, index in possible.items() if name in named or not named]


def _crossed(
    kind: Kind, codings: Sequence[Coding], ranges: list[int], blocks: list[np.ndarray]
) -> SurfaceDesign:
    """The points of each block, at every combination of the factors outside `ranges`."""
    fixed = [(None,) if index in ranges else each.levels for index, each in enumerate(codings)]
    if (size := prod(map(len, fixed)) * sum(map(len, blocks))) > MOST_RUNS:
        raise UserError(f"That design has {size:,} runs. Use design.kind=optimal.")
    settings, numbers = [], []
    for number, points in enumerate(blocks, 1):
        for levels, point in product(product(*fixed), points):
            real = {i: codings[i].real(code) for i, code in zip(ranges, point, strict=True)}
            settings.append(tuple(real.get(index, level) for index, level in enumerate(levels)))
            numbers.append(number)
    return SurfaceDesign(
        kind=kind, codings=tuple(codings), settings=tuple(settings), blocks=tuple(numbers)
    )
