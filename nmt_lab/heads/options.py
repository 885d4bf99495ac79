"""What a user may choose when studying heads. Light enough for `--help`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.loading.options import Loading, require_count

PAGE = "heads.html"
PARTS = ("maps", "roles", "causes", "pruning", "ranks")
Files = str | Path | Sequence[str | Path]


@dataclass(frozen=True, kw_only=True)
class Options(Loading):
    beam: int | None = 1
    """None is the run's own."""
    tolerance: float = 1.0
    draws: int = 5
    normalised: bool = False
    limit: int | None = 500
    """The most sentence pairs of each set behind a loss or a score. None is all."""
    valid: Files = ()
    test: Files = ()

    def __post_init__(self) -> None:
        for name in ("beam", "draws", "limit"):
            require_count(name, getattr(self, name))
        if not (math.isfinite(self.tolerance) and self.tolerance > 0):
            raise UserError(f"The tolerance is points of BLEU or F1 above 0, not {self.tolerance}.")
