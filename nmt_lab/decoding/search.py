"""Batched beam search with a KV cache. A beam of 1 is greedy search.

Each step keeps a sentence's `beam` likeliest continuations, and those that end are set aside.
A translation scores log P / ((5 + length) / 6)^α (Wu et al. 2016), its EOS counted. A hypothesis
is given up once it could not beat the finished ones that are kept even at the length limit, and a
sentence leaves the batch with its last. So neither that nor the batch ever changes the result.

The beams are kept in numpy, whose calls on a few numbers cost a fraction of torch's.
"""

from bisect import insort
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.decoders import PlainDecoder, decoder_for
from nmt_lab.decoding.words import OutputLayer, text_rules, tree_rules
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import BOS, EOS, PAD


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without EOS."""
    score: float


class Finished:
    """Each sentence's `count` best translations so far, and the score that a new one must beat."""

    def __init__(self, sentences: int, count: int) -> None:
        self.count, self.to_beat = count, np.full(sentences, -np.inf, np.float32)
        self.best: list[list[Hypothesis]] = [[] for _ in range(sentences)]

    def add(self, sentences: np.ndarray, tokens: np.ndarray, scores: np.ndarray) -> None:
        for sentence, *new in zip(sentences, tokens.tolist(), scores.tolist(), strict=True):
            best = self.best[sentence]
            insort(best, Hypothesis(*new), key=lambda each: -each.score)
            del best[self.count :]
            if len(best) == self.count:
                self.to_beat[sentence] = best[-1].score


def length_limits(source_lengths: Tensor, config: DecodingConfig) -> Tensor:
    """The most tokens of each translation. Neither side counts its EOS."""
    limits = (source_lengths * config.max_ratio).long() + config.max_extra
    return limits.maximum(source_lengths) if config.trees else limits


@torch.inference_mode()
@np.errstate(all="ignore")  # A diverged model is reported by its loss.
def search_n_best(
    model: Transformer, source: Tensor, config: DecodingConfig, count: int, *, plain: bool = False
) -> list[list[Hypothesis]]:
    """For each row of `source`, (B, S) with EOS, the `count` best: fewer if fewer finish.

    `plain` keeps to the model's own modules and KV cache, where there is a quicker way.
    """

    def penalty(length: Any) -> Any:
        return ((5 + length) / 6) ** config.length_penalty

    size, counted = len(source), (source != PAD).sum(1).cpu() - 1
    source_lengths, limits = counted.numpy(), length_limits(counted, config).numpy()
    last_penalty, steps = penalty(limits + 1), int(limits.max()) + 1
    decoder = (
        PlainDecoder(model, source) if plain else decoder_for(model, source, config.beam, steps)
    )
    output = OutputLayer(model.output_weight, size, config.beam)

    finished = Finished(size, count)
    open_ = np.arange(size)  # the n sentences still searched
    tokens = np.full((size, 1, 1), BOS)  # (n, beam, length)
    log_p = np.zeros((size, 1), np.float32)  # (n, beam); -∞ where there is no hypothesis

    for length in range(1, steps + 1):
        prefix, live = tokens.reshape(-1, length), np.flatnonzero(log_p > -np.inf)
        sentences = open_[live // log_p.shape[1]]
        if config.trees:
            rules = tree_rules(prefix[live], source_lengths[sentences], limits[sentences])
        else:
            rules = text_rules(limits[sentences] < length)
        found = output.likeliest(decoder.step(prefix), live, rules)
        log_p, parents, words = _best_continuations(log_p, live, *found, config.beam)
        tokens = np.concatenate((prefix[parents], words[:, :, None]), 2)

        ended, scores = words == EOS, log_p / penalty(length)
        better = np.nonzero(ended & (scores > finished.to_beat[open_, None]))
        finished.add(open_[better[0]], tokens[better][:, 1:-1], scores[better])
        hopeful = ~ended & (log_p / last_penalty[open_, None] > finished.to_beat[open_, None])
        log_p[~hopeful] = -np.inf

        kept = _filling_gaps(hopeful.any(1))
        if len(kept) == 0:
            break
        open_, tokens, log_p = open_[kept], tokens[kept], log_p[kept]
        decoder.keep(kept, parents[kept])

    # A diverged model still gives an empty line.
    return [best or [Hypothesis([], -np.inf)] for best in finished.best]


def _best_continuations(
    log_p: np.ndarray, live: np.ndarray, next_log_p: np.ndarray, words: np.ndarray, beam: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log-probability, parent row and word of each: three times (n, beam).

    `next_log_p` and `words` are (rows, k), for the `live` places of the flattened `log_p`.
    """
    shape = log_p.size, words.shape[1]
    candidates, every_word = np.full(shape, -np.inf, np.float32), np.full(shape, PAD)
    candidates[live], every_word[live] = log_p.reshape(-1, 1)[live] + next_log_p, words
    by_sentence = candidates.reshape(len(log_p), -1)
    best = (-by_sentence).argsort(1, kind="stable")[:, :beam]
    best += np.arange(0, candidates.size, by_sentence.shape[1])[:, None]
    return candidates.take(best), best // shape[1], every_word.take(best)


def _filling_gaps(going_on: np.ndarray) -> np.ndarray:
    """Where it is True. The last take the places of those that go, so that the others stay put."""
    places = np.flatnonzero(going_on)
    order = np.arange(len(places))
    order[~going_on[: len(places)]] = places[places >= len(places)]
    return order
