"""A model's parameters, FLOPs and KV cache by arithmetic, so that a plan needs no torch.

Tests hold each against the real model. A user's own attention has no formula, so it is imported
and measured: pass no stranger's config that names one.
"""

from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from nmt_lab.model.config import ATTENTIONS, ModelConfig

Length = TypeVar("Length", int, float, np.ndarray)
BYTES = 4
"""Of a cached number: decoding is in fp32."""


class AttentionCost(NamedTuple):
    parameters: int
    cached: int
    """Numbers for each key position."""
    per_query: int
    """Multiply-adds, as are the next two."""
    per_key: int
    per_pair: int

    def products(self, queries: Length, keys: Length) -> Length:
        return self.per_query * queries + self.per_key * keys + self.per_pair * queries * keys


def parameters(config: ModelConfig, source_vocabulary: int, target_vocabulary: int) -> int:
    source, target = config.src_embed, config.tgt_embed
    encoder, decoder, cross = (_attention(config, kind).parameters for kind in ATTENTIONS)
    norm = 2 if config.norm_kind == "layer" else 1
    biases = (_matrices(config) - 1) * config.hidden_units
    encoder += _feed_forward(config, source) + biases + source + 2 * norm * source
    decoder += _feed_forward(config, target) + biases + target + 3 * norm * target + cross

    total = config.encoder_layers * encoder + config.decoder_layers * decoder
    total += target * target_vocabulary * (2 if config.tie == "none" else 1)
    if config.guide:
        total += target * target_vocabulary
    if config.tie != "all":
        total += source * source_vocabulary
    if config.norm == "pre":
        total += norm * (source + target)
    if config.positions == "learned":
        total += (config.max_positions + 1) * (source + target)
    return total


def forward_flops(
    config: ModelConfig, target_vocabulary: int, source: Length, target: Length
) -> Length:
    """Of the matrix products for a sentence pair of these lengths. Training takes three times."""
    encoder, decoder, cross = (_attention(config, kind) for kind in ATTENTIONS)
    encoding = encoder.products(source, source) + _feed_forward(config, config.src_embed) * source
    decoding = decoder.products(target, target) + _feed_forward(config, config.tgt_embed) * target
    return 2 * (
        config.encoder_layers * encoding
        + config.decoder_layers * (decoding + cross.products(target, source))
        + config.tgt_embed * target_vocabulary * target
    )


def kv_bytes(config: ModelConfig) -> int:
    """The decoder's KV cache for one target token of one hypothesis."""
    return BYTES * config.decoder_layers * _attention(config, "decoder").cached


def _matrices(config: ModelConfig) -> int:
    return 3 if config.activation == "swiglu" else 2


def _feed_forward(config: ModelConfig, width: int) -> int:
    return _matrices(config) * width * config.hidden_units


@lru_cache(maxsize=256)
def _attention(config: ModelConfig, kind: str) -> AttentionCost:
    arguments = config.arguments(kind)
    if node := config.own_attention(kind):
        from nmt_lab.model.custom import measured_cost  # torch, which other plans do without

        return measured_cost(node, arguments)
    heads, key_dim, value_dim = config.shape(kind)
    per_pair = heads * (key_dim + value_dim)
    cached = (config.kv_heads or heads) * (key_dim + value_dim)
    per_query, per_key = arguments["width"] * per_pair, arguments["context_width"] * cached
    if config.kv_latent:
        rotary = arguments.get("rotary_dim", 0)
        expanded = (config.kv_heads or heads) * (key_dim - rotary + value_dim)
        cached = config.kv_latent + rotary
        per_key = arguments["context_width"] * cached + config.kv_latent * expanded
    gains = 2 * key_dim if config.qk_norm else 0
    return AttentionCost(per_query + per_key + gains, cached, per_query, per_key, per_pair)
