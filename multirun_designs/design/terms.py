"""Main effects and interactions, and how people write them.

A term is a sorted tuple of factor positions. Letters skip I, which stands for the mean.
"""

import re
from collections.abc import Sequence

import numpy as np

from multirun_designs.errors import UserError

Term = tuple[int, ...]

ALPHABET = "ABCDEFGHJKLMNOPQRSTUVWXYZabcdefghjklmnopqrstuvwxyzαβγδεζηθκλμξπ"


def letters(factors: Sequence[str] | int) -> tuple[str, ...]:
    """One letter for each factor. Factors that are named by single letters keep them."""
    if not isinstance(factors, int) and all(len(name) == 1 for name in factors):
        return tuple(factors)
    count = factors if isinstance(factors, int) else len(factors)
    if not 1 <= count <= len(ALPHABET):
        raise UserError(f"A design has 1 to {len(ALPHABET)} factors, not {count}.")
    return tuple(ALPHABET[:count])


def term_name(term: Term, factors: Sequence[str], sign: int = 1) -> str:
    joint = "" if all(len(name) == 1 for name in factors) else " × "
    return ("-" if sign < 0 else "") + (joint.join(factors[index] for index in term) or "the mean")


def parse_term(text: str, factors: Sequence[str], *, squares: bool = False) -> Term:
    """Read `key_dim*heads`, `key_dim:heads`, `key_dim × heads`, `key_dim x heads` or `CE`."""
    text = text.strip()
    if text in factors:
        return (factors.index(text),)
    codes = letters(factors)
    found: list[int] = []
    for part in re.split(r"\s*[*:×]\s*|\s+x\s+", text):
        if part in factors:
            found.append(factors.index(part))
        elif part and all(letter in codes for letter in part):
            found.extend(codes.index(letter) for letter in part)
        else:
            raise UserError(
                f"{part!r} in {text!r} is not a factor. The factors are {legend(factors)}; "
                "join their names with * or write their letters together."
            )
    if len(set(found)) < len(found) and not (squares and len(found) == 2):
        raise UserError(f"{text!r} names a factor twice.")
    return tuple(sorted(found))


def legend(factors: Sequence[str]) -> str:
    pairs = zip(letters(factors), factors, strict=True)
    return ", ".join(name if code == name else f"{code} = {name}" for code, name in pairs)


def columns(points: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
    """The coded column of each term: (points, terms)."""
    result = np.empty((len(points), len(terms)))
    for position, term in enumerate(terms):
        result[:, position] = points[:, list(term)].prod(axis=1)
    return result
