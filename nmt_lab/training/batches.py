"""From sentence pairs to the tensors of a batch."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nmt_lab.data.corpus import Sentences, Split
from nmt_lab.padding import padded
from nmt_lab.symbols import BOS, EOS, PAD


@dataclass
class Batch:
    """One rank's piece of an update."""

    source: Tensor  # (B, S)
    target: Tensor  # (B, T + 1): BOS, the sentence, EOS
    target_tokens: int = 0
    """Of the whole update, EOS included."""
    seed: int = 0
    completes_update: bool = True

    def to(self, device: torch.device, non_blocking: bool = True) -> Self:
        source, target = (x.to(device, non_blocking=non_blocking) for x in self._tensors())
        return replace(self, source=source, target=target)

    def pin_memory(self) -> Self:
        source, target = (x.pin_memory() for x in self._tensors())
        return replace(self, source=source, target=target)

    def _tensors(self) -> tuple[Tensor, Tensor]:
        return self.source, self.target


def make_batch(split: Split, pairs: np.ndarray, shape: tuple[int, int] | None = None) -> Batch:
    """The tensors of `pairs`, as small as they can be or filled up to `shape`.

    A filling row has one source token, so that attention sees a key, and no label.
    """
    rows, width = shape or (max(1, len(pairs)), None)
    source, target = (_rectangle(side, pairs, rows, width) for side in (split.source, split.target))
    source[len(pairs) :, 0] = EOS
    target = np.concatenate((np.full((rows, 1), BOS), target), axis=1)
    return Batch(torch.from_numpy(source), torch.from_numpy(target))


def _rectangle(side: Sentences, pairs: np.ndarray, rows: int, width: int | None) -> np.ndarray:
    starts = side.offsets[pairs]
    lengths = side.offsets[pairs + 1] - starts
    places = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
    rectangle = np.full((rows, width or lengths.max(initial=0) + 1), PAD)
    rectangle[: len(pairs)] = padded(side.ids[places], lengths, rectangle.shape[1])
    return rectangle
