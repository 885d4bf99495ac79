"""Batched beam search with a key/value cache. A beam of 1 is greedy search.

Each step keeps a sentence's `beam` likeliest continuations, and those that end are set aside.
A translation scores log P / ((5 + length) / 6)^α (Wu et al. 2016), its EOS counted. A
sentence leaves the batch once no open hypothesis could beat the finished ones that it keeps even
at the length limit, so stopping never changes the result, and neither does the rest of the batch.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from nmt_lab.decoding import trees
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import BOS, EOS, PAD

BLOCK = 64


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
    limits = length_limits(source_lengths, config) + 1  # with EOS
    best_scores = torch.full((size, count), -torch.inf, device=device)
    best_tokens = source.new_full((size, count, int(limits.max())), EOS)

    cache = model.encode(source)
    open_ = torch.arange(size, device=device)  # the n sentences still searched
    tokens = source.new_full((size, 1, 1), BOS)  # (n, beam, length)
    log_p = torch.zeros(size, 1, device=device)  # (n, beam)

    for length in range(1, best_tokens.size(2) + 1):
        prefix = tokens.flatten(0, 1)
        states = model.decode(prefix[:, -1:], cache, prefix)
        next_log_p = model.logits(states[:, 0]).float().log_softmax(1)
        if config.trees:
            each = (
                x.repeat_interleave(tokens.size(1)) for x in (source_lengths[open_], limits - 1)
            )
            allowed = trees.allowed(prefix, next(each), next(each), next_log_p.size(1))
            next_log_p.masked_fill_(~allowed, -torch.inf)
        next_log_p = next_log_p.unflatten(0, log_p.shape)  # (n, beam, V)
        next_log_p[:, :, :EOS] = -torch.inf  # PAD and BOS
        next_log_p[(limits == length).nonzero()[:, 0], :, EOS + 1 :] = -torch.inf

        log_p, parents, words = _best_continuations(log_p, next_log_p, config.beam)
        rows = torch.arange(len(open_), device=device)[:, None]
        hypotheses = rows * tokens.size(1) + parents
        tokens = torch.cat((tokens[rows, parents], words[:, :, None]), 2)

        ended = words == EOS
        scores = (log_p / penalty(length)).masked_fill(~ended, -torch.inf)
        better = (scores.amax(1) > best_scores[open_, -1]).nonzero()[:, 0]
        if len(better):
            changed = open_[better]
            best_scores[changed], best_tokens[changed, :, :length] = _merged(
                (best_scores[changed], best_tokens[changed, :, :length]),
                (scores[better], tokens[better, :, 1:]),
            )
        log_p = log_p.masked_fill(ended, -torch.inf)

        hopeful = (log_p.amax(1) / penalty(limits) > best_scores[open_, -1]).nonzero()[:, 0]
        if len(hopeful) == 0:
            break
        some_done = len(hopeful) < len(open_)
        if some_done:
            open_, tokens, log_p, limits = (x[hopeful] for x in (open_, tokens, log_p, limits))
            cache.keep_sentences(hopeful)
        if some_done or config.beam > 1:
            cache.keep_hypotheses(hypotheses[hopeful].flatten())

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


def _best_continuations(
    log_p: Tensor, next_log_p: Tensor, beam: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probability, parent hypothesis and word of each: three times (n, beam)."""
    candidates, words = top_k(next_log_p, min(beam, next_log_p.size(2)))
    candidates = (log_p[:, :, None] + candidates).flatten(1)
    best, places = candidates.topk(min(beam, candidates.size(1)))
    return best, places // words.size(2), words.flatten(1).gather(1, places)


def top_k(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`x.topk(k)`, several times faster on the CPU, where a maximum is vectorised and it is not.

    The k largest numbers lie in the k blocks with the largest maxima, or after the last block.
    """
    size = x.size(-1)
    whole = size - size % BLOCK
    if not x.is_cpu or whole <= 4 * k * BLOCK:
        return x.topk(k)
    blocks = x[..., :whole].unflatten(-1, (-1, BLOCK)).amax(-1).topk(k).indices
    places = (blocks[..., None] * BLOCK + torch.arange(BLOCK)).flatten(-2)
    places = torch.cat((places, torch.arange(whole, size).expand(*x.shape[:-1], -1)), -1)
    best, chosen = x.gather(-1, places).topk(k)
    return best, places.gather(-1, chosen)
