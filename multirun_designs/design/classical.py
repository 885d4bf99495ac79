"""Central composite, Box-Behnken and definitive screening designs, in coded units."""

from itertools import combinations

import numpy as np

from multirun_designs.design.aliases import aliases_of
from multirun_designs.design.catalogue import GENERATORS
from multirun_designs.design.construct import fraction, full_factorial
from multirun_designs.design.matrices import CONFERENCE_SIZES, conference
from multirun_designs.errors import UserError

SPARE_COLUMNS = 2
"""Of a definitive screening design. They measure the noise whatever the model (Jones and
Nachtsheim, 2017), at the cost of four runs."""


def cube(count: int) -> np.ndarray:
    """The smallest two-level design that keeps all two-factor interactions apart."""
    for runs in sorted(runs for runs, factors in GENERATORS if factors == count):
        if (aliases_of(design := fraction(count, runs)).resolution or 0) >= 5:
            return design.points.astype(float)
    return full_factorial(count).points.astype(float)


def star(count: int, distance: float) -> np.ndarray:
    return np.kron(np.eye(count), [[-distance], [distance]])


def edges(count: int) -> np.ndarray:
    """Box and Behnken's points: a small factorial on each set of factors, with the others at 0."""
    sets: list[tuple[int, ...]] = list(combinations(range(count), 2))
    if count in (6, 7):
        sets = [tuple((first + gap) % count for gap in (0, 1, 3)) for first in range(count)]
    corners = full_factorial(len(sets[0])).points
    points = np.zeros((len(sets), len(corners), count))
    for part, chosen in zip(points, sets, strict=True):
        part[:, chosen] = corners
    return points.reshape(-1, count)


def screening(curved: int, two_level: int, runs: int | None) -> np.ndarray:
    """A conference matrix, its mirror image and the centre (Jones and Nachtsheim, 2011 and 2013).

    The last `two_level` factors have no centre, and take a mirrored pair of levels in its place.
    """
    count, middle = curved + two_level, 2 if two_level else 1
    sizes = [size for size in CONFERENCE_SIZES if size >= count]
    if not sizes:
        raise UserError(
            f"A definitive screening design takes at most {CONFERENCE_SIZES[-1]} factors, "
            f"not {count}."
        )
    if runs is None:
        size = next((s for s in sizes if s >= max(6, count + SPARE_COLUMNS)), sizes[-1])
    elif (size := (runs - middle) // 2) not in sizes or 2 * size + middle != runs:
        offer = ", ".join(str(2 * size + middle) for size in sizes[:5])
        raise UserError(
            f"A definitive screening design of these {count} factors has {offer} or more runs, "
            f"not {runs}. design.kind=optimal takes any number."
        )
    half = np.vstack([conference(size)[:, :count], np.zeros(count)])
    half[:, curved:] += half[:, curved:] == 0
    return np.stack([half, -half], axis=1).reshape(-1, count)[: 2 * size + middle]
