"""How long a run trains and how large it is, so that runs can be compared at equal cost.

Epochs are counted on the corpus before the length cut. Every level of `seq_len` so makes the same
updates, and a lower one sees its fewer pairs more often.
"""

from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from multirun_designs import UserError
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.model.size import forward_flops, parameters

PASSES = 3
"""The backward pass costs twice the forward pass."""
PARAMS_TOLERANCE = 0.02
LARGEST_SIZE = 2**20


def steps(config: RunConfig, corpus: Corpus) -> int:
    """The updates of a run that does not stop early."""
    train = config.train
    if train.steps:
        return train.extend * train.steps
    if train.flops:
        plan = _plan(corpus, train.seq_len, train.batch_tokens)
        an_update = _flops(config, corpus, plan.pairs).sum() / plan.steps_per_epoch
        return train.extend * max(1, round(train.flops / an_update))
    return train.extend * train.epochs * (train.epoch_steps or epoch_steps(config, corpus))


def short_pairs(config: RunConfig, corpus: Corpus) -> np.ndarray:
    """The training pairs that every run of a study trains on."""
    lengths = corpus.train.lengths
    if lengths.min() > config.short_len:
        key = "train.seq_len" if config.short_len == config.train.seq_len else "eval.short_len"
        raise UserError(
            f"{key}={config.short_len} leaves no training pair of {config.pair}: the shortest has "
            f"{lengths.min()} tokens. Raise it, or levels.seq_len.low."
        )
    return np.flatnonzero(lengths <= config.short_len)


def epoch_steps(config: RunConfig, corpus: Corpus) -> int:
    whole = config.train.epochs_of == "corpus"
    longest = int(corpus.train.lengths.max()) if whole else config.train.seq_len
    return _plan(corpus, longest, config.train.batch_tokens).steps_per_epoch


def passes(config: RunConfig, corpus: Corpus) -> float:
    """How often the run sees each pair that it trains on."""
    plan = _plan(corpus, config.train.seq_len, config.train.batch_tokens)
    return steps(config, corpus) / plan.steps_per_epoch


def spent(config: RunConfig, corpus: Corpus, plan: BatchPlan, updates: int) -> dict[str, int]:
    """The tokens of both sides and the FLOPs of their matrix products, without padding."""
    seen, train = plan.times_seen(updates), corpus.train
    tokens = train.source.lengths[plan.pairs] + train.target.lengths[plan.pairs] + 2
    flops = _flops(config, corpus, plan.pairs)
    return {"train_tokens": int(seen @ tokens), "train_flops": int(seen @ flops)}


def sized(config: RunConfig, corpus: Corpus) -> RunConfig:
    """With the model's `train.params_by` at the size that comes nearest to `train.params`."""
    wanted, name = config.train.params, config.train.params_by
    if wanted is None:
        return config
    vocabularies = corpus.source_tokenizer.size, corpus.target_tokenizer.size

    def count(size: int) -> int:
        try:
            return parameters(_resized(config, size).model, *vocabularies)
        except ValueError:
            raise UserError(
                f"train.params_by={name} cannot take every size in this model. Use feed_forward."
            ) from None

    above = max(2, bisect_left(range(LARGEST_SIZE), wanted, lo=1, key=count))
    size = min(above - 1, above, key=lambda size: abs(count(size) - wanted))
    if abs(count(size) - wanted) > PARAMS_TOLERANCE * wanted:
        raise UserError(
            f"train.params={wanted} is out of reach for some runs: model.{name}={size} comes "
            f"nearest, with {count(size):,} parameters. Change train.params or train.params_by."
        )
    return _resized(config, size)


def _resized(config: RunConfig, size: int) -> RunConfig:
    change: dict[str, Any] = {config.train.params_by: size}
    return replace(config, model=replace(config.model, **change))


@lru_cache(maxsize=16)
def _plan(corpus: Corpus, seq_len: int, batch_tokens: int) -> BatchPlan:
    return BatchPlan(corpus.train, seq_len=seq_len, batch_tokens=batch_tokens, seed=0)


def _flops(config: RunConfig, corpus: Corpus, pairs: np.ndarray) -> np.ndarray:
    source, target = (s.lengths[pairs] + 1.0 for s in (corpus.train.source, corpus.train.target))
    return np.asarray(
        PASSES * forward_flops(config.model, corpus.target_tokenizer.size, source, target)
    )
