"""Checkpoint averaging: a run's final weights as the mean of its last few.

No checkpoint is kept for this. Each update at which the run may end has a running sum of the
weights that would then be averaged, so a run without early stopping holds one copy of the model.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nmt_lab.config import TrainConfig

Sums = dict[int, dict[str, Tensor]]
"""By the update at which the run may end."""


class Averager:
    def __init__(self, config: TrainConfig, validations: Sequence[int], sums: Sums) -> None:
        """`validations` are updates, in order. `sums` is a checkpoint's, and is kept up to date."""
        self._config, self._validations, self._sums = config, validations, sums
        ends = validations[config.patience :] if config.patience else ()
        self._ends_of: dict[int, list[int]] = {}
        for end in {*ends, validations[-1]}:
            window = self.window(end)
            for step in window if len(window) > 1 else ():
                self._ends_of.setdefault(step, []).append(end)

    def window(self, end: int) -> list[int]:
        """The updates whose weights count in a run that ends at `end`: fewer, if it is short."""
        every = self._config.average_every
        taken = range(end, 0, -every)[::-1] if every else [s for s in self._validations if s <= end]
        return list(taken[-self._config.average :])

    def first_step(self) -> int | None:
        """The first update whose weights are averaged, if any are."""
        return min(self._ends_of, default=None)

    def add(self, model: nn.Module, step: int) -> None:
        """Call after each update."""
        for end in [end for end in self._sums if end < step]:
            del self._sums[end]
        for end in self._ends_of.get(step, ()):
            total = self._sums.setdefault(end, {})
            for name, param in model.named_parameters():
                weights = param.detach().to("cpu", copy=True)
                total[name] = weights.add_(total[name]) if name in total else weights

    @torch.no_grad()
    def apply(self, model: nn.Module, end: int) -> None:
        total, count = self._sums.pop(end), len(self.window(end))
        for name, param in model.named_parameters():
            param.copy_(total[name] / count)
