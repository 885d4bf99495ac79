"""Where a parser stands after each token of a tree's sequence, which the tokens alone decide.

It is worked out from the whole prefix each time, so a search has no further state to reorder.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from nmt_lab.symbols import WORD


class ParserState(NamedTuple):
    words: Tensor
    """How many have been placed, and so the position of the next."""
    depth: Tensor
    opened: Tensor
    """The position of the innermost bracket that is open, or of BOS if none is."""


def is_opening(ids: Tensor) -> Tensor:
    return (ids > WORD) & (ids % 2 == 0)


def parser_state(prefix: Tensor, last: int) -> ParserState:
    """(B, T) ids from BOS on → the state after each of the `last` ones: three times (B, last)."""
    opening = is_opening(prefix)
    depth = (2 * opening - (prefix > WORD).long()).cumsum(1)
    positions = torch.arange(prefix.size(1), device=prefix.device)
    # The open bracket is the latest that led to this depth.
    earlier = positions <= positions[-last:, None]
    candidates = opening[:, None] & earlier & (depth[:, None] == depth[:, -last:, None])
    opened = (candidates * positions.int()).amax(2).long()
    return ParserState((prefix == WORD).cumsum(1)[:, -last:], depth[:, -last:], opened)
