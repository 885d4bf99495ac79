"""The decoder's layers for one position at a time on the CPU: the same formulas in fewer calls.

A step of a small model is mostly calls and copies. So queries, keys and values come from one
product, and the KV cache is never reordered. A sentence keeps its hypotheses' keys in slots, once
for all that share them. They ask together, and a bias of 0 or -∞ shows each one its own.

Shapes: n sentences of b hypotheses, H heads, G key/value heads, L slots or source positions.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nmt_lab.decoding.products import batched_product, product_with
from nmt_lab.model.attention import KV, Attention
from nmt_lab.model.latent import LatentAttention
from nmt_lab.model.layers import DecoderLayer, FeedForward
from nmt_lab.model.positions import rotate


class FusedAttention:
    """What self-attention and cross-attention share. `cached` is (n, G, L, d_k + d_v)."""

    cached: Tensor

    def __init__(self, attention: Attention, rows: int) -> None:
        self.attention, self.matmul = attention, batched_product(attention.query.weight)
        self.output = product_with(attention.output.weight, None, rows)

    def attend(self, queries: Tensor, bias: Tensor) -> Tensor:
        """`queries` is (n, b, H, d_k), and `bias` broadcasts to (n, H, b, L)."""
        (n, beam, heads, size), slots = queries.shape, bias.size(3)
        cached = self.cached[:, :, :slots]
        queries = queries.transpose(1, 2).reshape(n, cached.size(1), -1, size)
        scores = self.matmul(queries, cached[..., :size].mT).view(n, heads, beam, slots)
        weights = torch.add(bias, scores, alpha=size**-0.5, out=scores).softmax(3)
        found = self.matmul(weights.view(*queries.shape[:3], slots), cached[..., size:])
        return self.output(found.view(n, heads, beam, -1).transpose(1, 2).reshape(n * beam, -1))


class SelfAttention(FusedAttention):
    def __init__(self, attention: Attention, sentences: int, rows: int) -> None:
        super().__init__(attention, rows)
        keys_values = _keys_values_weight(attention)
        weight = torch.cat((attention.query.weight, keys_values.flatten(0, 1)))
        self.project = product_with(weight, None, rows)
        self.cached = weight.new_zeros(sentences, len(keys_values), 0, keys_values.size(1))

    def __call__(self, x: Tensor, position: int, slots: np.ndarray, bias: Tensor) -> Tensor:
        """`slots`, (n, b), are where the new keys and values go."""
        attention, (n, groups, room, both) = self.attention, self.cached.shape
        size, projected = attention.key_dim, self.project(x)
        queries = projected[:, : attention.heads * size].view(n, -1, attention.heads, size)
        new = projected[:, attention.heads * size :].view(n, -1, groups, both)
        if attention.qk_norm or attention.rotary_dim:
            queries = self._placed(attention.query_norm(queries), position)
            new[..., :size] = self._placed(attention.key_norm(new[..., :size]), position)
        if room < bias.size(3):
            self.cached = functional.pad(self.cached, (0, 0, 0, 2 * bias.size(3) + 24 - room))
        self.cached.numpy()[np.arange(n)[:, None], :, slots] = new.numpy()
        return self.attend(queries, bias)

    def _placed(self, x: Tensor, position: int) -> Tensor:
        return rotate(x.flatten(0, 1)[:, :, None], position, self.attention.rotary_dim).view_as(x)


class CrossAttention(FusedAttention):
    def __init__(self, attention: Attention, source: KV, rows: int) -> None:
        super().__init__(attention, rows)
        self.project = product_with(attention.query.weight, None, rows)
        self.cached = torch.cat(attention.keys_values(source), 3)

    def __call__(self, x: Tensor, bias: Tensor) -> Tensor:
        attention = self.attention
        queries = self.project(x).view(len(bias), -1, attention.heads, attention.key_dim)
        return self.attend(attention.query_norm(queries), bias)


class FusedFeedForward:
    def __init__(self, plain: FeedForward, rows: int) -> None:
        self.activation = plain.activation
        self.expand = product_with(plain.expand.weight, plain.expand.bias, rows)
        self.gated = plain.gated and product_with(plain.gated.weight, plain.gated.bias, rows)
        self.contract = product_with(plain.contract.weight, plain.contract.bias, rows)

    def __call__(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.expand(x))
        return self.contract(hidden.mul_(self.gated(x)) if self.gated else hidden)


class FusedLayer:
    def __init__(self, plain: DecoderLayer, source: KV, sentences: int, rows: int) -> None:
        """An attention that has lost all its heads is None."""
        own: nn.Module = plain.self_attention
        cross: nn.Module = plain.cross_attention
        self.own = SelfAttention(own, sentences, rows) if isinstance(own, Attention) else None
        self.cross = CrossAttention(cross, source, rows) if isinstance(cross, Attention) else None
        self.feed_forward = FusedFeedForward(plain.feed_forward, rows)
        self.arounds = plain.around_self, plain.around_cross, plain.around_feed_forward

    def __call__(
        self, x: Tensor, position: int, slots: np.ndarray, bias: Tensor, source_bias: Tensor
    ) -> Tensor:
        """`x` is (n · b, width), and is overwritten."""
        sublayers: tuple[Callable[..., Tensor] | None, ...] = (
            self.own,
            self.cross,
            self.feed_forward,
        )
        arguments = (position, slots, bias), (source_bias,), ()
        for around, sublayer, more in zip(self.arounds, sublayers, arguments, strict=True):
            if sublayer:
                x.add_(sublayer(around.enter(x), *more))
            x = x if around.pre_norm else around.norm(x)
        return x

    def move(self, origins: np.ndarray, places: np.ndarray, sentences: int) -> None:
        """Put the sentences at `origins` in `places`, and keep the first so many."""
        for attention in filter(None, (self.own, self.cross)):
            cached = attention.cached.numpy()
            cached[places] = cached[origins]
            attention.cached = attention.cached[:sentences]


def _keys_values_weight(attention: Attention) -> Tensor:
    """(G, d_k + d_v, width). A latent is multiplied out, and uneven groups get a copy a head."""
    key, value = attention.key.weight, attention.value.weight
    if isinstance(attention, LatentAttention):
        key, value = key @ attention.latent.weight, value @ attention.latent.weight
    parts = [weight.unflatten(0, (attention.kv_heads, -1)) for weight in (key, value)]
    if isinstance(attention, LatentAttention) and attention.rotary_dim:
        parts.insert(0, attention.rotary_key.weight.expand(attention.kv_heads, -1, -1))
    return torch.cat(parts, 1)[attention.groups or slice(None)]
