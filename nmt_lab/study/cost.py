"""A run's time relative to the others: it orders the last runs and estimates the time left."""

from functools import lru_cache

from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.model.config import ATTENTIONS

FIXED_WEIGHTS = 200_000
"""What a token costs apart from matrix products, as a number of weights."""


def cost(config: RunConfig, corpus: Corpus) -> float:
    """Tokens times the weights that each passes; scoring a token counts as training on one."""
    train = config.train
    trained = (train.steps or 0) * train.batch_tokens or train.epochs * tokens(
        corpus, train.seq_len
    )
    scored = int(corpus.valid.lengths.sum()) * (config.eval.times + 1) * config.decoding.beam
    return float(weights(config, corpus) * (trained + scored))


def weights(config: RunConfig, corpus: Corpus) -> int:
    """How many a token passes."""
    model = config.model
    shapes = {kind: model.attention(kind) for kind in ATTENTIONS}
    inner = {kind: each.heads * (each.key_dim + each.value_dim) for kind, each in shapes.items()}
    encoder = 2 * model.src_embed * (inner["encoder"] + model.feed_forward)
    cross = inner["cross"] * (model.src_embed + model.tgt_embed)
    decoder = 2 * model.tgt_embed * (inner["decoder"] + model.feed_forward) + cross
    layers = model.encoder_layers * encoder + model.decoder_layers * decoder
    return layers + model.tgt_embed * corpus.target_tokenizer.size + FIXED_WEIGHTS


@lru_cache(maxsize=8)
def tokens(corpus: Corpus, seq_len: int) -> int:
    lengths = corpus.train.lengths
    return int(lengths[lengths <= seq_len].sum())
