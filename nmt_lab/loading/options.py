"""What a user may choose when translating and scoring. Light enough for `--help`."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from multirun_designs import UserError

MAX_TOKENS = 1024
"""Above any sentence, so that a line of a run's own sets is translated whole, as it was then."""
LENGTHS = (10, 20, 30, 40)


@dataclass(frozen=True, kw_only=True)
class Loading:
    weights: str = "last"
    device: str = "auto"
    trust_code: bool = False
    """Whether to import the classes and functions that a run's config names."""


@dataclass(frozen=True, kw_only=True)
class Search(Loading):
    """None stands for the run's own setting."""

    beam: int | None = None
    length_penalty: float | None = None
    max_ratio: float | None = None
    max_tokens: int = MAX_TOKENS
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        for name, value in self.named("beam", "max_tokens", "batch_tokens").items():
            require_count(name, value)
        for name, value in self.named("length_penalty", "max_ratio").items():
            if value is not None and not (math.isfinite(value) and 0 <= value <= 10):
                raise UserError(f"{_spoken(name)} must be from 0 to 10, not {value}.")

    def named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """The first three are sacrebleu's options of the same names."""

    lowercase: bool = False
    chrf_lowercase: bool = False
    tokenize: str | None = None
    metrics: tuple[str, ...] | None = None
    """Beside BLEU and chrF. None stands for the run's own `eval.metrics`."""
    trust_code: bool = False
    lengths: tuple[int, ...] = LENGTHS
    """The upper bounds of the breakdown by length."""

    def __post_init__(self) -> None:
        if any(low >= high for low, high in pairwise((0, *self.lengths))):
            raise UserError("The lengths must be above 0 and rise, as in 10,20,30.")


def require_count(name: str, value: object) -> None:
    """None, which stands for a default, passes."""
    if value is not None and (not isinstance(value, int) or value < 1):
        raise UserError(f"{_spoken(name)} must be a whole number from 1, not {value}.")


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()
