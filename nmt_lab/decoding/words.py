"""The likeliest next words of each hypothesis: the output layer, which is half of a step's work.

On the CPU the logits exist for a few rows at a time, so that they stay in the processor's cache
from the product to the choice.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from nmt_lab.model.kernels import linear

LOGITS = 2**18
FEWEST_ROWS = 64
"""A part has about so many logits, but enough rows to be worth a pass over the output matrix."""

Rules = Callable[[Tensor, slice], None]
"""Sets to -∞ what may not follow, in the log-probabilities of some of the rows."""


class OutputLayer:
    def __init__(self, weight: Tensor, rows: int) -> None:
        """For a batch of `rows` hypotheses. Many pay for a copy that is quicker to multiply."""
        many = weight.is_cpu and rows >= FEWEST_ROWS
        self.weight = weight.T.contiguous().T if many else weight
        cached = max(FEWEST_ROWS, LOGITS // len(weight)) * torch.get_num_threads()
        self.part = cached if weight.is_cpu else rows

    def likeliest(self, states: Tensor, k: int, forbid: Rules) -> tuple[Tensor, Tensor]:
        """(rows, width) → log-probabilities and words, twice (rows, k), best first."""
        found = []
        for first in range(0, len(states), self.part):
            rows = slice(first, first + self.part)
            logits = linear(states[rows], self.weight).float()
            log_p = torch.log_softmax(logits, 1, out=logits)
            forbid(log_p, rows)
            found.append(pop_largest(log_p, k))
        log_p, words = (torch.cat(parts) for parts in zip(*found, strict=True))
        return log_p, words


def pop_largest(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """As `x.topk(k)`, but it may spoil `x`. On the CPU, numpy's vectorised `argmax` is quicker."""
    if not x.is_cpu:
        return x.topk(k)
    numbers, rows = x.numpy(), np.arange(len(x))
    largest, places = np.empty((len(x), k), numbers.dtype), np.empty((len(x), k), np.int64)
    for rank in range(k):
        places[:, rank] = place = numbers.argmax(1)
        largest[:, rank] = numbers[rows, place]
        numbers[rows, place] = -np.inf
    return torch.from_numpy(largest), torch.from_numpy(places)
