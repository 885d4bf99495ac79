"""Score weights on the training sample, the validation set and the test set.

Always in fp32, uncompiled, with dropout off, and on whole sentences whatever `seq_len` is. Ranks
take every n-th sentence and gather by number, so none is counted twice. All must call together.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import distributed
from torch.nn.functional import cross_entropy
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassAccuracy

from multirun_designs.errors import UserError
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus, Split
from nmt_lab.decoding.translate import translate
from nmt_lab.metrics import Scorer
from nmt_lab.model.transformer import Transformer
from nmt_lab.padding import by_length
from nmt_lab.symbols import PAD
from nmt_lab.training.batches import make_batch
from nmt_lab.training.ranks import Ranks

BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    translations: list[str]
    signatures: dict[str, str]


def train_sample(corpus: Corpus, config: RunConfig) -> np.ndarray:
    """Short training pairs: the same ones in every run of a study."""
    lengths = corpus.train.lengths
    short = np.flatnonzero(lengths <= config.short_len)
    if not len(short):
        key = "train.seq_len" if config.short_len == config.train.seq_len else "eval.short_len"
        raise UserError(
            f"{key}={config.short_len} leaves no training pair of {config.pair}: the shortest has "
            f"{lengths.min()} tokens. Raise it, or levels.seq_len.low."
        )
    size = min(len(short), config.eval.train_sample)
    return np.random.default_rng(config.data.seed).choice(short, size, replace=False)


class Evaluator:
    def __init__(self, corpus: Corpus, config: RunConfig, ranks: Ranks) -> None:
        self._corpus, self._config, self._ranks = corpus, config, ranks
        self._language = config.target_language
        self._train_sample = train_sample(corpus, config)

    @cached_property
    def _valid_scorer(self) -> Scorer:
        return Scorer(self._corpus.valid.references, self._language)

    def validate(self, model: Transformer) -> Scores:
        valid = self._corpus.valid
        train_loss, train_acc = self._forced(model, self._corpus.train, self._train_sample)
        valid_loss, valid_acc = self._forced(model, valid, np.arange(len(valid)))
        scores = self._translated(model, valid, self._valid_scorer)
        values = {"train_loss": train_loss, "train_acc": train_acc}
        values |= {"valid_acc": valid_acc, "valid_loss": valid_loss} | scores.values
        return Scores(values, scores.translations, scores.signatures)

    def short_valid_accuracy(self, model: Transformer) -> float | None:
        """On the validation pairs that are as short as the training sample, if there are any."""
        short = np.flatnonzero(self._corpus.valid.lengths <= self._config.short_len)
        return self._forced(model, self._corpus.valid, short)[1] if len(short) else None

    def test(self, model: Transformer) -> Scores | None:
        test = self._corpus.test
        return (
            None
            if test is None
            else self._translated(model, test, Scorer(test.references, self._language))
        )

    def _forced(self, model: Transformer, split: Split, pairs: np.ndarray) -> tuple[float, float]:
        """Unsmoothed loss and accuracy a token, given the reference so far."""
        device, vocabulary = model.output_weight.device, len(model.output_weight)
        loss = MeanMetric(nan_strategy="disable").set_dtype(torch.float64).to(device)
        accuracy = MulticlassAccuracy(vocabulary, average="micro", validate_args=False).to(device)
        mine = pairs[self._ranks.rank :: self._ranks.size]
        lengths = split.lengths[mine] + 1
        with model.evaluating(), torch.compiler.set_stance("force_eager"):
            for rows in by_length(lengths, BATCH_TOKENS[device.type]):
                batch = make_batch(split, mine[rows]).to(device)
                real = batch.target[:, 1:] != PAD
                labels = batch.target[:, 1:][real]
                logits = model.logits(model(batch.source, batch.target[:, :-1])[real])
                loss.update(cross_entropy(logits, labels, reduction="none").double())
                accuracy.update(logits.argmax(1), labels)
        return loss.compute().item(), accuracy.compute().item()

    def _translated(self, model: Transformer, split: Split, scorer: Scorer) -> Scores:
        size = self._ranks.size
        mine = [split.source[i] for i in range(self._ranks.rank, len(split), size)]
        with torch.compiler.set_stance("force_eager"):
            found = translate(model, mine, self._config.decoding)
        shares = [self._corpus.target_tokenizer.decode([h.tokens for h in found])] * size
        if size > 1:
            distributed.all_gather_object(shares, shares[0])
        translations = [shares[i % size][i // size] for i in range(len(split))]
        return Scores(scorer.score(translations), translations, scorer.signatures())


def perplexity(loss: float) -> float:
    return math.exp(min(loss, 700.0))  # beyond this a float overflows
