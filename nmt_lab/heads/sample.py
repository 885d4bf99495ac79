"""Parallel text as a run's model reads it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch

from nmt_lab.data.corpus import Sentences, Split
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.padding import by_length
from nmt_lab.training.batches import Batch, make_batch

BATCH_TOKENS = {"cpu": 512, "cuda": 4096}


class Sample:
    def __init__(
        self,
        sources: Sequence[str],
        references: Sequence[str],
        tokenizers: tuple[Tokenizer, Tokenizer],
        device: torch.device,
    ) -> None:
        self.sources, self.references = list(sources), list(references)
        self.tokenizers, self.device = tokenizers, device
        self.source_ids = tokenizers[0].encode(sources)
        self.target_ids = tokenizers[1].encode(references)

    def __len__(self) -> int:
        return len(self.sources)

    def part(self, rows: Sequence[int]) -> "Sample":
        sides = ([side[row] for row in rows] for side in (self.sources, self.references))
        return Sample(next(sides), next(sides), self.tokenizers, self.device)

    def at_most(self, count: int | None) -> "Sample":
        """Evenly spaced pairs, since a file may be sorted by length or by topic."""
        if count is None or count >= len(self):
            return self
        return self.part([n * len(self) // count for n in range(count)])

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The pairs in each batch. Within one length, those whose sides differ alike are close."""
        split = self._split
        order = np.argsort(split.target.lengths - split.source.lengths, kind="stable")
        batches = by_length(split.lengths[order] + 1, BATCH_TOKENS[self.device.type])
        return [order[rows] for rows in batches]

    @cached_property
    def batches(self) -> list[Batch]:
        return [make_batch(self._split, rows).to(self.device) for rows in self.rows]

    @cached_property
    def _split(self) -> Split:
        return Split(_packed(self.source_ids), _packed(self.target_ids))


def _packed(sentences: list[list[int]]) -> Sentences:
    offsets = np.cumsum([0, *map(len, sentences)])
    return Sentences(np.fromiter(chain.from_iterable(sentences), np.int64), offsets)
