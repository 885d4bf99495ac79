"""What a user may choose when translating and scoring. Light enough for `--help`."""

import math
from dataclasses import dataclass
from itertools import pairwise

from multirun_designs.errors import UserError

MAX_TOKENS = 1024
"""Above any sentence, so that a line of a run's own sets is translated whole, as it was then."""
LENGTHS = (10, 20, 30, 40)


@dataclass(frozen=True, kw_only=True)
class Search:
    """None stands for the run's own setting."""

    weights: str = "last"
    beam: int | None = None
    length_penalty: float | None = None
    max_ratio: float | None = None
    max_tokens: int = MAX_TOKENS
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        for name in ("beam", "max_tokens", "batch_tokens"):
            if (value := getattr(self, name)) is not None:
                require_count(name, value)
        for name in ("length_penalty", "max_ratio"):
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and 0 <= value <= 10):
                raise UserError(f"{_spoken(name)} must be from 0 to 10, not {value}.")

    @property
    def decoding(self) -> dict[str, float]:
        """The keys of the `decoding` node that were chosen."""
        names = ("beam", "length_penalty", "max_ratio", "batch_tokens")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """sacrebleu's options of the same names, and the bounds of the breakdown by length."""

    lowercase: bool = False
    chrf_lowercase: bool = False
    tokenize: str = "13a"
    lengths: tuple[int, ...] = LENGTHS

    def __post_init__(self) -> None:
        if any(low >= high for low, high in pairwise((0, *self.lengths))):
            raise UserError("The lengths must be above 0 and rise, as in 10,20,30.")


def require_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise UserError(f"{_spoken(name)} must be a whole number from 1, not {value}.")


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()
