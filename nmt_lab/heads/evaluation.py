"""The loss and BLEU of changed models on one sample, beside those of the whole model.

An interval is a paired bootstrap over the sentences. It says how much the sample matters, and
nothing of how another seed's heads would differ.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import torch
from sacrebleu.metrics import BLEU
from torch import Tensor
from torch.nn.functional import cross_entropy

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.translate import translate
from nmt_lab.heads.names import Head
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import without
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import PAD
from nmt_lab.training.batches import Batch

RESAMPLES = 1000
LIMITS = (2.5, 97.5)


def sentence_losses(model: Transformer, batch: Batch) -> Tensor:
    """−log P(target | source), unsmoothed: (B,)"""
    labels = batch.target[:, 1:]
    real = labels != PAD
    logits = model.logits(model(batch.source, batch.target[:, :-1])[real])
    losses = cross_entropy(logits, labels[real], reduction="none")
    return losses.new_zeros(real.shape).masked_scatter(real, losses).sum(1)


class Judge:
    """Translates once for each set of removed heads, and counts each translation's n-grams once."""

    def __init__(self, model: Transformer, sample: Sample, decoding: DecodingConfig) -> None:
        self.model, self.sample, self.decoding = model, sample, decoding
        self._metric = BLEU(force=True)
        self._tokens = np.array([len(ids) + 1 for ids in sample.target_ids])
        self._by_heads: dict[frozenset[Head], np.ndarray] = {}
        self._by_translation: dict[tuple[int, ...], list[int]] = {}

    def loss(self, model: Transformer) -> dict[str, float]:
        """In nats a token, as `valid_loss` is."""
        losses = self._whole_losses if model is self.model else self._losses(model)
        change, tokens = losses - self._whole_losses, self._tokens
        drawn = self._resamples @ change / (self._resamples @ tokens)
        return _compared("loss", losses.sum() / tokens.sum(), change.sum() / tokens.sum(), drawn)

    def bleu(self, removed: Collection[Head] = ()) -> float:
        return _bleu(self._statistics(removed).sum(0))

    def bleu_change(self, removed: Collection[Head]) -> dict[str, float]:
        drawn = self._resampled_bleu(removed) - self._whole_resampled_bleu
        return _compared("bleu", self.bleu(removed), self.bleu(removed) - self.bleu(), drawn)

    def signature(self) -> str:
        self.bleu()  # sacrebleu learns the number of references by scoring
        return str(self._metric.get_signature())

    def _losses(self, model: Transformer) -> np.ndarray:
        losses = np.empty(len(self.sample))
        with model.evaluating():
            for rows, batch in zip(self.sample.rows, self.sample.batches, strict=True):
                losses[rows] = sentence_losses(model, batch).to("cpu", torch.float64).numpy()
        return losses

    def _statistics(self, removed: Collection[Head]) -> np.ndarray:
        """A row a sentence: both lengths, then the matched and the total n-grams."""
        if (key := frozenset(removed)) not in self._by_heads:
            found = translate(without(self.model, key), self.sample.source_ids, self.decoding)
            rows = [self._counted(row, each.tokens) for row, each in enumerate(found)]
            self._by_heads[key] = np.array(rows, dtype=np.int32)
        return self._by_heads[key]

    def _counted(self, row: int, tokens: list[int]) -> list[int]:
        if (key := (row, *tokens)) not in self._by_translation:
            text = self.sample.tokenizers[1].decode([tokens])
            score = self._metric.corpus_score(text, [[self.sample.references[row]]])
            self._by_translation[key] = [score.sys_len, score.ref_len, *score.counts, *score.totals]
        return self._by_translation[key]

    def _resampled_bleu(self, removed: Collection[Head]) -> np.ndarray:
        return np.array([_bleu(sums) for sums in self._resamples @ self._statistics(removed)])

    @cached_property
    def _resamples(self) -> np.ndarray:
        """How often each sentence is drawn: (RESAMPLES, sentences)"""
        size = len(self.sample)
        return np.random.default_rng(0).multinomial(size, [1 / size] * size, RESAMPLES) * 1.0

    @cached_property
    def _whole_losses(self) -> np.ndarray:
        return self._losses(self.model)

    @cached_property
    def _whole_resampled_bleu(self) -> np.ndarray:
        return self._resampled_bleu(())


def _bleu(sums: np.ndarray) -> float:
    length, reference_length, *ngrams = map(int, sums)
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length, "exp").score


def _compared(name: str, value: float, change: float, drawn: np.ndarray) -> dict[str, float]:
    numbers = (value, change, *np.percentile(drawn, LIMITS))
    names = (name, f"{name}_change", f"{name}_low", f"{name}_high")
    return dict(zip(names, map(float, numbers), strict=True))
