"""A run's time relative to the others: it orders the last runs and estimates the time left."""

from functools import lru_cache

from nmt_lab import budget
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.model.size import forward_flops

FIXED_WEIGHTS = 200_000
"""What a token costs apart from matrix products, as a number of weights."""


def cost(config: RunConfig, corpus: Corpus) -> float:
    """Tokens times the weights that each passes; scoring a token counts as training on one."""
    trained = budget.steps(config, corpus) * config.train.batch_tokens
    scored = int(corpus.valid.lengths.sum()) * (config.eval.times + 1) * config.decoding.beam
    return float(weights(config, corpus) * (trained + scored))


def weights(config: RunConfig, corpus: Corpus) -> int:
    """How many a token passes."""
    return int(forward_flops(config.model, corpus.target_tokenizer.size, 1, 1)) // 2 + FIXED_WEIGHTS


@lru_cache(maxsize=8)
def tokens(corpus: Corpus, seq_len: int) -> int:
    lengths = corpus.train.lengths
    return int(lengths[lengths <= seq_len].sum())
