"""Parallel text as a run's model reads it under teacher forcing."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.translate import translate
from nmt_lab.loading.model import LoadedRun
from nmt_lab.loading.text import ParallelText
from nmt_lab.model.transformer import Transformer
from nmt_lab.padding import by_length
from nmt_lab.symbols import BOS, EOS, PAD

BATCH_TOKENS = {"cpu": 512, "cuda": 4096}
Ids = Iterable[list[int]]


class Batch(NamedTuple):
    source: Tensor  # (B, S): the sentence, EOS
    target: Tensor  # (B, T + 1): BOS, the sentence, EOS

    @classmethod
    def of(cls, sources: Ids, targets: Ids, device: torch.device) -> Self:
        sides = [[*ids, EOS] for ids in sources], [[BOS, *ids, EOS] for ids in targets]
        rows = ([torch.tensor(ids) for ids in side] for side in sides)
        return cls(*(pad_sequence(side, True, PAD).to(device) for side in rows))


class Sample:
    def __init__(self, run: LoadedRun, text: ParallelText) -> None:
        self.run, self.text = run, text
        self.source_ids = run.source_tokenizer.encode(text.sources)
        self.target_ids = run.target_tokenizer.encode(text.references)

    def __len__(self) -> int:
        return len(self.text)

    def part(self, rows: Iterable[int]) -> "Sample":
        return Sample(self.run, self.text.part(rows))

    def at_most(self, count: int | None) -> "Sample":
        """Evenly spaced sentence pairs, since a file may be sorted by length or by topic."""
        if count is None or count >= len(self):
            return self
        return self.part(n * len(self) // count for n in range(count))

    def translations(self, model: Transformer, decoding: DecodingConfig) -> list[str]:
        found = translate(model, self.source_ids, decoding)
        return self.run.target_tokenizer.decode((each.tokens for each in found), self.text.sources)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The pairs in each batch. Within one length, those whose sides differ alike are close."""
        source, target = (np.array([*map(len, ids)]) for ids in (self.source_ids, self.target_ids))
        order = np.argsort(target - source, kind="stable")
        lengths = np.maximum(source, target)[order] + 1
        return [order[rows] for rows in by_length(lengths, BATCH_TOKENS[self.run.device.type])]

    @cached_property
    def batches(self) -> list[Batch]:
        sources, targets, device = self.source_ids, self.target_ids, self.run.device
        return [
            Batch.of((sources[n] for n in rows), (targets[n] for n in rows), device)
            for rows in self.rows
        ]
