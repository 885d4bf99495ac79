"""The loss and BLEU, or F1, of changed models on one sample, beside those of the whole model.

An interval is a paired bootstrap over the sentences. It says how much the sample matters, and
nothing of how another seed's heads would differ.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.heads.names import Head
from nmt_lab.heads.sample import Batch, Sample
from nmt_lab.heads.surgery import without
from nmt_lab.metrics import METRICS, resampling
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import PAD

RESAMPLES = 1000
LIMITS = (2.5, 97.5)


def sentence_losses(model: Transformer, batch: Batch) -> Tensor:
    """−log P(target | source), unsmoothed: (B,)"""
    labels = batch.target[:, 1:]
    real = labels != PAD
    logits = model.logits(model(batch.source, batch.target[:, :-1])[real])
    losses = cross_entropy(logits, labels[real], reduction="none")
    return losses.new_zeros(real.shape).masked_scatter(real, losses).sum(1)


class Evaluation:
    """Translates once for each set of removed heads."""

    def __init__(self, sample: Sample, decoding: DecodingConfig) -> None:
        self.model, self.sample, self.decoding = sample.run.model, sample, decoding
        self.metric = METRICS[sample.text.task.metrics[0]]
        self.scorer = sample.text.scorer([self.metric.name])
        self._tokens = np.array([len(ids) + 1 for ids in sample.target_ids])
        self._by_heads: dict[frozenset[Head], np.ndarray] = {}

    def loss(self, model: Transformer) -> dict[str, float]:
        """In nats a token, as `valid_loss` is."""
        losses = self._whole_losses if model is self.model else self._losses(model)
        change, tokens = losses - self._whole_losses, self._tokens
        resamples = resampling(len(tokens), RESAMPLES)
        drawn = resamples @ change / (resamples @ tokens)
        return _compared("loss", losses.sum() / tokens.sum(), change.sum() / tokens.sum(), drawn)

    def score(self, removed: Collection[Head] = ()) -> float:
        return self.scorer.from_totals(self.metric.name, self._statistics(removed).sum(0))

    def change(self, removed: Collection[Head]) -> dict[str, float]:
        drawn = self._resampled(removed) - self._whole_resampled
        score = self.score(removed)
        return _compared(self.metric.name, score, score - self.score(), drawn)

    def _losses(self, model: Transformer) -> np.ndarray:
        losses = np.empty(len(self.sample))
        with model.evaluating():
            for rows, batch in zip(self.sample.rows, self.sample.batches, strict=True):
                losses[rows] = sentence_losses(model, batch).to("cpu", torch.float64).numpy()
        return losses

    def _statistics(self, removed: Collection[Head]) -> np.ndarray:
        if (key := frozenset(removed)) not in self._by_heads:
            lines = self.sample.translations(without(self.model, key), self.decoding)
            self._by_heads[key] = self.scorer.statistics(lines)[self.metric.name]
        return self._by_heads[key]

    def _resampled(self, removed: Collection[Head]) -> np.ndarray:
        return np.array(
            self.scorer.resampled(self.metric.name, self._statistics(removed), RESAMPLES)
        )

    @cached_property
    def _whole_losses(self) -> np.ndarray:
        return self._losses(self.model)

    @cached_property
    def _whole_resampled(self) -> np.ndarray:
        return self._resampled(())


def _compared(name: str, value: float, change: float, drawn: np.ndarray) -> dict[str, float]:
    numbers = (value, change, *np.percentile(drawn, LIMITS))
    names = (name, f"{name}_change", f"{name}_low", f"{name}_high")
    return dict(zip(names, map(float, numbers), strict=True))
