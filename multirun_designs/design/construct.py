"""Full factorials, regular fractions and Plackett-Burman designs, in standard order.

Fractions come from a catalogue, because a search for minimum aberration takes too long past
eight factors.
"""

import re
from collections.abc import Sequence

import numpy as np

from multirun_designs.design.catalogue import GENERATORS
from multirun_designs.design.matrices import hadamard
from multirun_designs.design.points import Design
from multirun_designs.design.terms import Term, columns, letters, parse_term
from multirun_designs.errors import UserError

MOST_BASE_FACTORS = 12
PLACKETT_BURMAN_RUNS = (8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48)


def full_factorial(factors: Sequence[str] | int) -> Design:
    names = _names(factors)
    return Design(names, _grid(len(names)))


def fraction(factors: Sequence[str] | int, runs: int) -> Design:
    """The minimum-aberration design of that size, which may be the full factorial."""
    names = _names(factors)
    count = len(names)
    if runs == 2**count:
        return full_factorial(names)
    if (runs, count) not in GENERATORS:
        sizes = [size for size, known in GENERATORS if known == count]
        sizes += [2**count] if count <= MOST_BASE_FACTORS else []
        offer = f"Choose {', '.join(map(str, sizes))} runs" if sizes else "Give generators"
        other = "add seeds for more" if runs > 2**count else "a Plackett-Burman design"
        raise UserError(
            f"There is no regular design of {count} factors in {runs} runs. {offer}, or {other}."
        )
    base = _grid(runs.bit_length() - 1)
    added = [
        tuple(bit for bit in range(base.shape[1]) if mask >> bit & 1)
        for mask in GENERATORS[runs, count]
    ]
    return Design(names, np.hstack([base, columns(base, added)]))


def from_generators(factors: Sequence[str] | int, generators: Sequence[str] | str) -> Design:
    """Generators read `E=ABC`, `F=-BCD` or `heads=src_embed*tgt_embed*key_dim`."""
    names = _names(factors)
    if isinstance(generators, str):
        generators = re.split(r"[,;]|\s+(?=[^\s=]+\s*=)", generators)
    rules: dict[int, tuple[int, Term]] = {}
    for text in filter(str.strip, generators):
        target, sign, term = _parse_generator(text, names)
        if target in rules:
            raise UserError(f"{names[target]} has two generators.")
        rules[target] = sign, term
    base = [index for index in range(len(names)) if index not in rules]
    points = np.zeros((len(grid := _grid(len(base))), len(names)), dtype=np.int8)
    points[:, base] = grid
    while rules:
        ready = [target for target, (_, term) in rules.items() if not rules.keys() & set(term)]
        if not ready:
            circle = ", ".join(names[target] for target in rules)
            raise UserError(f"The generators of {circle} go in a circle: use base factors.")
        for target in ready:
            sign, term = rules.pop(target)
            points[:, target] = sign * points[:, list(term)].prod(axis=1)
    _refuse_lost_factors(names, points)
    return Design(names, points)


def plackett_burman(factors: Sequence[str] | int, runs: int | None = None) -> Design:
    """An orthogonal design for main effects; by default the smallest of 12 runs or more."""
    names = _names(factors)
    sizes = [size for size in PLACKETT_BURMAN_RUNS if size > len(names)]
    if not sizes:
        raise UserError(f"A Plackett-Burman design takes at most 47 factors, not {len(names)}.")
    if runs is None:
        runs = max(12, sizes[0])
    if runs not in sizes:
        raise UserError(
            f"A Plackett-Burman design of {len(names)} factors has "
            f"{', '.join(map(str, sizes))} runs, not {runs}."
        )
    matrix = hadamard(runs)
    return Design(names, (matrix * matrix[:, :1])[:, 1 : len(names) + 1])


def _names(factors: Sequence[str] | int) -> tuple[str, ...]:
    names = letters(factors) if isinstance(factors, int) else tuple(factors)
    if not names:
        raise UserError("A design needs at least one factor.")
    return names


def _grid(count: int) -> np.ndarray:
    if count > MOST_BASE_FACTORS:
        raise UserError(f"That design has {2**count:,} runs. Choose a smaller fraction.")
    return (np.arange(2**count)[:, None] >> np.arange(count) & 1) * 2 - 1


def _parse_generator(text: str, names: tuple[str, ...]) -> tuple[int, int, Term]:
    match = re.fullmatch(r"([^=]+)=\s*([-−+]?)([^=]+)", text.strip())
    if not match or len(target := parse_term(match[1], names)) != 1:
        raise UserError(
            f"Generator {text.strip()!r} must set one factor to a product, as E=ABC or F=-BCD do."
        )
    return target[0], 1 if match[2] in ("", "+") else -1, parse_term(match[3], names)


def _refuse_lost_factors(names: tuple[str, ...], points: np.ndarray) -> None:
    with_mean = np.column_stack([points, np.ones(len(points))])
    same = np.abs(np.triu(with_mean.T @ with_mean, 1)) == len(points)
    for first, second in np.argwhere(same):
        if second == len(names):
            raise UserError(f"These generators hold {names[first]} at one level.")
        raise UserError(
            f"These generators make {names[first]} and {names[second]} change together, "
            "so their effects could not be told apart."
        )
