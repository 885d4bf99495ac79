"""The three types of attention, and the name of a head."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from multirun_designs import UserError

ALL = "all"
KINDS = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Cross-attention",
}


class Head(NamedTuple):
    """Layers and heads count from 1. A head keeps its number when others are pruned."""

    kind: str
    layer: int
    number: int

    def __str__(self) -> str:
        return f"{self.kind}.{self.layer}.{self.number}"

    def columns(self) -> dict[str, str | int]:
        """What opens its row in a table."""
        return {"head": str(self), "type": self.kind, "layer": self.layer}


def named(heads: Sequence[Head], names: Iterable[str]) -> list[Head]:
    known, found = {str(head): head for head in heads}, []
    for name in names:
        if (head := known.get(name.strip().lower())) is None:
            raise UserError(
                f"This run has no head {name}. A name is type.layer.number, from {heads[0]} to "
                f"{heads[-1]}."
            )
        found.append(head)
    return list(dict.fromkeys(found))
