"""Our layers as CTranslate2's, which have one head size and one head count for a whole stack.

Zeros make up for both, exactly: they add nothing to a dot product as long as the scale stays
1 / √d_k, and a head whose output projection is zero adds nothing to the residual stream.
CTranslate2's default ε are ours, 1e-5 in LayerNorm and 1e-6 in RMSNorm.
"""

from typing import Any

import torch
from ctranslate2.specs.attention_spec import MultiHeadAttentionSpec
from ctranslate2.specs.common_spec import LayerNormSpec, LinearSpec
from ctranslate2.specs.transformer_spec import (
    FeedForwardSpec,
    TransformerDecoderLayerSpec,
    TransformerEncoderLayerSpec,
)
from torch import Tensor, nn
from torch.nn import functional

from nmt_lab.model.attention import Attention
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.layers import DecoderLayer, EncoderLayer, FeedForward

TINY = 2.0**-27
HUGE = 1e3


def encoder_layer(layer: EncoderLayer, config: ModelConfig, heads: int) -> Any:
    spec = TransformerEncoderLayerSpec()
    attention = _or_silent(layer.self_attention, config, "encoder")
    spec.self_attention = _attention(attention, layer.around_self.norm, heads, cross=False)
    spec.ffn = _feed_forward(layer.feed_forward, layer.around_feed_forward.norm)
    return spec


def decoder_layers(layer: DecoderLayer, config: ModelConfig, heads: int) -> list[Any]:
    """One, or two if cross-attention has QK-norm on several heads."""
    spec = TransformerDecoderLayerSpec()
    attention = _or_silent(layer.self_attention, config, "decoder")
    spec.self_attention = _attention(attention, layer.around_self.norm, heads, cross=False)
    spec.ffn = _feed_forward(layer.feed_forward, layer.around_feed_forward.norm)
    cross, merged = _or_silent(layer.cross_attention, config, "cross"), []
    if cross.qk_norm and cross.heads > 1:
        merged = [_merged_layer(layer, cross, heads)]
        cross, spec.ffn = _silent(config, "cross"), _silent_feed_forward(spec.ffn)
    spec.attention = _attention(cross, layer.around_cross.norm, heads, cross=True)
    return [spec, *merged]


def norm(ours: nn.Module) -> LayerNormSpec:
    spec = LayerNormSpec(rms_norm=not isinstance(ours, nn.LayerNorm))
    spec.gamma = ours.get_parameter("weight")
    if isinstance(ours, nn.LayerNorm):
        spec.beta = ours.bias
    return spec


def _linear(weight: Tensor, bias: Tensor | None = None) -> LinearSpec:
    spec = LinearSpec()
    spec.weight = weight.contiguous()
    if bias is not None:
        spec.bias = bias
    return spec


def _feed_forward(ours: FeedForward, around: nn.Module) -> FeedForwardSpec:
    spec = FeedForwardSpec(glu=ours.gated is not None)
    spec.layer_norm = norm(around)
    spec.linear_0 = _linear(ours.expand.weight, ours.expand.bias)
    spec.linear_1 = _linear(ours.contract.weight, ours.contract.bias)
    if ours.gated is not None:
        spec.linear_0_noact = _linear(ours.gated.weight, ours.gated.bias)
    return spec


def _attention(
    ours: Attention, around: nn.Module, heads: int, *, cross: bool, merged: bool = False
) -> MultiHeadAttentionSpec:
    """With the stack's `heads`. If it is `merged`, queries and keys get a spare number."""
    size = max(ours.key_dim + merged, ours.value_dim)
    shared = ours.heads == heads and not ours.groups
    kv_heads = ours.kv_heads if shared else heads
    spec = MultiHeadAttentionSpec(
        rotary_dim=ours.rotary_dim or None,
        num_heads_kv=kv_heads,
        head_dim=size,
        qk_norm=ours.qk_norm,
        merged_encoder_attention=merged,
    )
    spec.layer_norm, spec.queries_scale = norm(around), ours.key_dim**-0.5

    query, output = (
        w.unflatten(0, (ours.heads, -1)) for w in (ours.query.weight, ours.output.weight.T)
    )
    key, value = (w.unflatten(0, (ours.kv_heads, -1)) for w in (ours.key.weight, ours.value.weight))
    if not shared:  # Each head gets a copy of its keys and values.
        groups = ours.groups or torch.arange(ours.heads) * ours.kv_heads // ours.heads
        key, value = key[groups], value[groups]
    if ours.qk_norm:
        # In plain cross-attention it normalises a position's queries as one vector.
        together = heads if cross and not merged else 1
        query, spec.q_norm.gamma = _stretched(query, ours.query_norm, size * together)
        key, spec.k_norm.gamma = _stretched(key, ours.key_norm, size)

    query, output = _padded(query, heads, size), _padded(output, heads, size)
    keys_values = torch.cat((_padded(key, kv_heads, size), _padded(value, kv_heads, size)))
    inputs = [query, keys_values] if cross else [torch.cat((query, keys_values))]
    spec.linear = [_linear(weight) for weight in (*inputs, output.T)]
    return spec


def _padded(weight: Tensor, heads: int, size: int) -> Tensor:
    """(H, d, width) → (heads · size, width)"""
    missing = (0, 0, 0, size - weight.size(1), 0, heads - len(weight))
    return functional.pad(weight, missing).flatten(0, 1)


def _stretched(weight: Tensor, rms_norm: nn.Module, size: int) -> tuple[Tensor, Tensor]:
    """The projection and gain that give the same result when zeros fill a head up to `size`."""
    gain = rms_norm.get_parameter("weight")
    stretch = (size / len(gain)) ** 0.5  # keeps the mean square
    return weight * stretch, functional.pad(gain / stretch, (0, size - len(gain)))


def _merged_layer(layer: DecoderLayer, cross: Attention, heads: int) -> Any:
    """Cross-attention with QK-norm on each head, and the feed-forward layer after it.

    CTranslate2 has that only in its merged attention, where one softmax covers the target's keys
    and the source's. A spare number in queries and keys takes the target's scores to -∞.
    """
    spec = TransformerDecoderLayerSpec(
        with_encoder_attention=False, pre_post_layer_norm=True, rms_norm=True
    )
    attention = _attention(cross, layer.around_cross.norm, heads, cross=True, merged=True)
    query, keys_values, output = attention.linear
    size, kv_heads = int(attention.head_dim), int(attention.num_heads_kv)
    bias = torch.zeros(heads + 2 * kv_heads, size)
    bias[:heads, -1], bias[heads : heads + kv_heads, -1] = TINY, -1
    attention.q_norm.gamma[-1], attention.k_norm.gamma[-1] = HUGE / TINY, HUGE
    fused = functional.pad(query.weight, (0, 0, 0, len(keys_values.weight)))
    attention.linear = [_linear(fused, bias.flatten()), output]
    attention.memory_kv = keys_values

    ffn = _feed_forward(layer.feed_forward, layer.around_feed_forward.norm)
    spec.self_attention, spec.input_layer_norm = attention, attention.layer_norm
    spec.ffn, spec.pre_feedforward_layer_norm = ffn, ffn.layer_norm
    del attention.layer_norm, ffn.layer_norm
    _bypass(spec.post_attention_layer_norm, output)
    _bypass(spec.post_feedforward_layer_norm, ffn.linear_1)
    return spec


def _bypass(rms_norm: LayerNormSpec, before: LinearSpec) -> None:
    """That layer also normalises what its sub-layers return. Far below √ε, RMSNorm is linear."""
    rms_norm.gamma = torch.full((len(before.weight),), 1e-6**0.5 / TINY)
    before.weight = before.weight * TINY
    if before.has_bias():
        before.bias = before.bias * TINY


def _or_silent(module: nn.Module, config: ModelConfig, kind: str) -> Attention:
    return module if isinstance(module, Attention) else _silent(config, kind)


def _silent(config: ModelConfig, kind: str) -> Attention:
    """An attention that adds nothing, as one does that has lost all its heads."""
    sizes = config.arguments(kind)
    attention = Attention(
        width=sizes["width"],
        context_width=sizes["context_width"],
        heads=1,
        key_dim=2,
        value_dim=2,
        rotary_dim=min(2, sizes.get("rotary_dim", 0)),
    )
    for weight in attention.requires_grad_(False).parameters():
        weight.zero_()
    return attention


def _silent_feed_forward(like: FeedForwardSpec) -> FeedForwardSpec:
    spec, width = FeedForwardSpec(), len(like.layer_norm.gamma)
    spec.layer_norm = like.layer_norm
    spec.linear_0, spec.linear_1 = _linear(torch.zeros(1, width)), _linear(torch.zeros(width, 1))
    return spec
