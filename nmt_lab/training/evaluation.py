"""Score weights on the training sample, the validation set and the test set.

Always in fp32, uncompiled, with dropout off, and on whole sentences whatever `seq_len` is. Ranks
take every n-th sentence and gather by number, so none is counted twice. All must call together.
"""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import distributed
from torch.nn.functional import cross_entropy
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassAccuracy

from multirun_designs.app import Ranks
from nmt_lab.budget import short_pairs
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus, Split
from nmt_lab.decoding.translate import translate, translate_n_best
from nmt_lab.metrics import Scorer
from nmt_lab.model.transformer import Transformer
from nmt_lab.padding import by_length
from nmt_lab.symbols import PAD
from nmt_lab.training.batches import make_batch

BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}
TIMED_SENTENCES = 200


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    translations: list[str]
    signatures: dict[str, str]
    statistics: dict[str, np.ndarray]
    """A row a sentence, by the names that `RunFolder.write_statistics` describes."""


def train_sample(corpus: Corpus, config: RunConfig) -> np.ndarray:
    """Short training pairs: the same ones in every run of a study."""
    short = short_pairs(config, corpus)
    size = min(len(short), config.eval.train_sample)
    return np.random.default_rng(config.data.seed).choice(short, size, replace=False)


class Evaluator:
    def __init__(self, corpus: Corpus, config: RunConfig, ranks: Ranks) -> None:
        self._corpus, self._config, self._ranks = corpus, config, ranks
        self._train_sample = train_sample(corpus, config)

    @cached_property
    def _valid_scorer(self) -> Scorer:
        return self._scorer(self._corpus.valid)

    def validate(self, model: Transformer) -> Scores:
        train, valid = self._corpus.train, self._corpus.valid
        train_loss, train_acc, of_train = self._teacher_forced(model, train, self._train_sample)
        loss, accuracy, of_valid = self._teacher_forced(model, valid, np.arange(len(valid)))
        scores = self._translated(model, valid, self._valid_scorer, "")
        values = {"train_loss": train_loss, "train_acc": train_acc}
        values |= {"valid_acc": accuracy, "valid_loss": loss} | scores.values
        short = of_valid * (valid.lengths <= self._config.short_len)[:, None]
        statistics = {"train": of_train, "valid": of_valid, "short": short} | scores.statistics
        return replace(scores, values=values, statistics=statistics)

    def test(self, model: Transformer) -> Scores | None:
        test = self._corpus.test
        return None if test is None else self._translated(model, test, self._scorer(test), "test_")

    def decode_speed(self, model: Transformer) -> float:
        """Output tokens a second. The fused decoder would favour some attentions over others."""
        valid = self._corpus.valid
        count = min(len(valid), TIMED_SENTENCES)
        sentences = [valid.source[n * len(valid) // count] for n in range(count)]
        # The process's own time leaves out its waiting for a core that other runs have.
        clock = time.process_time if model.output_weight.is_cpu else time.perf_counter
        with torch.compiler.set_stance("force_eager"):
            started = clock()
            found = translate_n_best(model, sentences, self._config.decoding, 1, plain=True)
            return sum(len(best.tokens) + 1 for (best,) in found) / max(clock() - started, 1e-6)

    def _scorer(self, split: Split) -> Scorer:
        language, names = self._config.target_language, self._config.task.metrics
        more = split.more_references
        return Scorer(split.references, language, more_references=more, names=names)

    def _teacher_forced(
        self, model: Transformer, split: Split, pairs: np.ndarray
    ) -> tuple[float, float, np.ndarray]:
        """Unsmoothed loss and accuracy a token, and each pair's loss, right tokens and tokens."""
        device, vocabulary = model.output_weight.device, len(model.output_weight)
        loss = MeanMetric(nan_strategy="disable").set_dtype(torch.float64).to(device)
        accuracy = MulticlassAccuracy(vocabulary, average="micro", validate_args=False).to(device)
        sums = torch.zeros(len(pairs), 3, dtype=torch.float64, device=device)
        mine = np.arange(self._ranks.rank, len(pairs), self._ranks.size)
        with model.evaluating(), torch.compiler.set_stance("force_eager"):
            for rows in by_length(split.lengths[pairs[mine]] + 1, BATCH_TOKENS[device.type]):
                batch = make_batch(split, pairs[mine[rows]]).to(device)
                real = batch.target[:, 1:] != PAD
                labels = batch.target[:, 1:][real]
                logits = model.logits(model(batch.source, batch.target[:, :-1])[real])
                losses = cross_entropy(logits, labels, reduction="none").double()
                guesses = logits.argmax(1)
                loss.update(losses)
                accuracy.update(guesses, labels)
                owners = torch.as_tensor(mine[rows], device=device)[real.nonzero()[:, 0]]
                sums.index_add_(
                    0, owners, torch.stack([losses, guesses == labels, torch.ones_like(losses)], 1)
                )
        if self._ranks.size > 1:
            distributed.all_reduce(sums)
        return loss.compute().item(), accuracy.compute().item(), sums.cpu().numpy()

    def _translated(self, model: Transformer, split: Split, scorer: Scorer, prefix: str) -> Scores:
        size = self._ranks.size
        mine = [split.source[i] for i in range(self._ranks.rank, len(split), size)]
        with torch.compiler.set_stance("force_eager"):
            found = translate(model, mine, self._config.decoding)
        sources = split.source_text[self._ranks.rank :: size]
        shares = [self._corpus.target_tokenizer.decode([h.tokens for h in found], sources)] * size
        if size > 1:
            distributed.all_gather_object(shares, shares[0])
        translations = [shares[i % size][i // size] for i in range(len(split))]
        rows = scorer.statistics(translations)
        values = {prefix + name: scorer.from_totals(name, rows[name].sum(0)) for name in rows}
        statistics = {prefix + name: each for name, each in rows.items()}
        return Scores(values, translations, scorer.signatures(), statistics)


def perplexity(loss: float) -> float:
    return math.exp(min(loss, 700.0))  # beyond this a float overflows
