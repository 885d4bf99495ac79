"""Batched beam search with a key/value cache. A beam of 1 is greedy search.

Each step keeps a sentence's `beam` likeliest continuations, and those that end are set aside.
A translation scores log P / ((5 + length) / 6)^α (Wu et al. 2016), its EOS counted. A hypothesis
is given up once it could not beat the finished ones that are kept even at the length limit, and a
sentence leaves the batch with its last. So neither that nor the batch ever changes the result.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from nmt_lab.decoding import trees
from nmt_lab.decoding.cache import start
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.words import OutputLayer, Rules
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import BOS, EOS, PAD


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without EOS."""
    score: float


def length_limits(source_lengths: Tensor, config: DecodingConfig) -> Tensor:
    """The most tokens of each translation. Neither side counts its EOS."""
    limits = (source_lengths * config.max_ratio).long() + config.max_extra
    return limits.maximum(source_lengths) if config.trees else limits


@torch.inference_mode()
def search_n_best(
    model: Transformer, source: Tensor, config: DecodingConfig, count: int
) -> list[list[Hypothesis]]:
    """For each row of `source`, (B, S) with EOS, the `count` best: fewer if fewer finish."""
    device, size = source.device, len(source)

    def penalty(length: Tensor | int) -> Tensor | float:
        return ((5 + length) / 6) ** config.length_penalty

    source_lengths = (source != PAD).sum(1) - 1
    limits = length_limits(source_lengths, config)
    steps, last_penalty = int(limits.max()) + 1, torch.as_tensor(penalty(limits + 1))
    best_scores = torch.full((size, count), -torch.inf, device=device)
    best_tokens = source.new_full((size, count, steps), EOS)

    cache = start(model, source, config.beam, steps)
    output = OutputLayer(model.output_weight, size * config.beam)
    open_ = torch.arange(size, device=device)  # the n sentences still searched
    tokens = source.new_full((size, 1, 1), BOS)  # (n, beam, length)
    log_p = torch.zeros(size, 1, device=device)  # (n, beam)
    hopeful = torch.ones_like(log_p, dtype=torch.bool)

    for length in range(1, steps + 1):
        prefix = tokens.flatten(0, 1)
        states = model.decode(prefix[:, -1:], cache, prefix).view(*log_p.shape, -1)
        live = hopeful.nonzero(as_tuple=True)
        sentences = open_[live[0]]
        if config.trees:
            rules = _tree_rules(tokens[live], source_lengths[sentences], limits[sentences])
        else:
            rules = _text_rules(limits[sentences] < length)
        found = output.likeliest(states[live], min(config.beam, len(output.weight)), rules)

        log_p, parents, words = _best_continuations(log_p, live, *found, config.beam)
        rows = torch.arange(len(open_), device=device)[:, None]
        hypotheses = rows * tokens.size(1) + parents
        tokens = torch.cat((prefix[hypotheses], words[:, :, None]), 2)

        ended = words == EOS
        scores = (log_p / penalty(length)).masked_fill(~ended, -torch.inf)
        better = (scores.amax(1) > best_scores[open_, -1]).nonzero()[:, 0]
        if len(better):
            changed = open_[better]
            best_scores[changed], best_tokens[changed, :, :length] = _merged(
                (best_scores[changed], best_tokens[changed, :, :length]),
                (scores[better], tokens[better, :, 1:]),
            )

        hopeful = ~ended & (log_p / last_penalty[open_, None] > best_scores[open_, -1:])
        going_on = hopeful.any(1)
        if not going_on.all():
            kept = _filling_gaps(going_on)
            if len(kept) == 0:
                break
            open_, tokens, log_p, hopeful, hypotheses = (
                x[kept] for x in (open_, tokens, log_p, hopeful, hypotheses)
            )
            cache.keep_sentences(kept)
        if len(open_) < len(going_on) or config.beam > 1:
            cache.keep_hypotheses(hypotheses.flatten())

    return [
        [
            Hypothesis(row[: row.index(EOS)], score)
            for rank, (row, score) in enumerate(zip(*kept, strict=True))
            if rank == 0 or score > -torch.inf  # A diverged model still gives an empty line.
        ]
        for kept in zip(best_tokens.tolist(), best_scores.tolist(), strict=True)
    ]


def _merged(kept: tuple[Tensor, Tensor], new: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """The best of both, as many as were kept: scores (n, count), tokens (n, count, length)."""
    scores, tokens = (torch.cat(pair, 1) for pair in zip(kept, new, strict=True))
    order = scores.argsort(dim=1, descending=True, stable=True)[:, : kept[0].size(1)]
    return scores.gather(1, order), tokens.take_along_dim(order[:, :, None], 1)


def _text_rules(full: Tensor) -> Rules:
    """No PAD or BOS, and only EOS for the hypotheses that are `full`."""
    some = bool(full.any())

    def forbid(log_p: Tensor, rows: slice) -> None:
        log_p[:, :EOS] = -torch.inf
        if some:
            log_p[full[rows], EOS + 1 :] = -torch.inf

    return forbid


def _tree_rules(prefix: Tensor, words: Tensor, limits: Tensor) -> Rules:
    def forbid(log_p: Tensor, rows: slice) -> None:
        allowed = trees.allowed(prefix[rows], words[rows], limits[rows], log_p.size(1))
        log_p.masked_fill_(~allowed, -torch.inf)

    return forbid


def _best_continuations(
    log_p: Tensor, live: tuple[Tensor, ...], next_log_p: Tensor, words: Tensor, beam: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probability, parent hypothesis and word of each: three times (n, beam).

    `next_log_p` and `words` are (rows, k), for the `live` places of `log_p`.
    """
    shape = (*log_p.shape, words.size(1))
    candidates = log_p.new_full(shape, -torch.inf).index_put_(
        live, log_p[live][:, None] + next_log_p
    )
    words = words.new_full(shape, PAD).index_put_(live, words)
    best, places = candidates.flatten(1).topk(min(beam, shape[1] * shape[2]))
    return best, places // shape[2], words.flatten(1).gather(1, places)


def _filling_gaps(kept: Tensor) -> Tensor:
    """Where `kept` is True. The last take the places of those that go, so the others stay put."""
    places = kept.nonzero()[:, 0]
    staying = kept[: len(places)]
    order = torch.arange(len(places), device=kept.device)
    return order.masked_scatter_(~staying, places[places >= len(places)])
