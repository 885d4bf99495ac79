"""What a user may choose when studying heads. Light enough for `--help`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from multirun_designs.errors import UserError
from nmt_lab.loading.options import Search, require_count

PARTS = ("maps", "roles", "causes", "pruning", "ranks")
Files = str | Path | Sequence[str | Path]


@dataclass(frozen=True, kw_only=True)
class Options:
    weights: str = "last"
    beam: int | None = 1
    """None is the run's own."""
    tolerance: float = 1.0
    draws: int = 5
    normalised: bool = False
    limit: int | None = 500
    """The most pairs of each set behind a loss or a BLEU. None is all."""
    valid: Files = ()
    test: Files = ()
    device: str = "auto"

    def __post_init__(self) -> None:
        Search(beam=self.beam)
        require_count("draws", self.draws)
        if self.limit is not None:
            require_count("limit", self.limit)
        if not (math.isfinite(self.tolerance) and self.tolerance > 0):
            raise UserError(f"The tolerance is BLEU points above 0, not {self.tolerance}.")
