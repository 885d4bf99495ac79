"""Take heads out of a model. The smaller model is a copy that shares all its other weights.

A head is named type.layer.number, counted from 1, and keeps its name when others are removed.
A shared key/value head goes with the last head that uses it.
"""

import copy
from collections.abc import Collection

import torch
from torch import Tensor, nn

from nmt_lab.model.attention import KV, Attention
from nmt_lab.model.latent import LatentAttention
from nmt_lab.model.transformer import Transformer

BUILT_IN = (Attention, LatentAttention)
"""A user's own attention is left whole, even if it is a subclass of these."""


class NoHeads(nn.Module):
    """Stands where an attention has lost all its heads: it caches nothing and adds nothing."""

    def project_kv(self, context: Tensor, start: int = 0) -> KV:
        return ()

    def forward(self, x: Tensor, kv: KV, mask: Tensor | None) -> Tensor:
        return torch.zeros_like(x)


def keeping(model: Transformer, names: Collection[str]) -> Transformer:
    """A really smaller model, which computes what this one does with its other heads at zero."""
    smaller = twin(model)
    for kind, layer, path, attention in smaller.attentions():
        if isinstance(attention, Attention) and type(attention) in BUILT_IN:
            kept = [i for i, n in enumerate(attention.numbers) if f"{kind}.{layer}.{n}" in names]
            if not kept:
                smaller.set_submodule(path, NoHeads())
            elif len(kept) < attention.heads:
                _keep(attention, kept)
    return smaller.train(model.training)


def twin(model: Transformer) -> Transformer:
    """New modules around the same weights."""
    return copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})


def set_weight(attention: Attention, projection: str, weight: Tensor) -> None:
    linear = attention.get_submodule(projection)
    assert isinstance(linear, nn.Linear)
    linear.weight = nn.Parameter(weight.contiguous(), requires_grad=False)
    linear.out_features, linear.in_features = weight.shape


def _keep(attention: Attention, kept: list[int]) -> None:
    heads, kv_heads = attention.heads, attention.kv_heads
    groups = [(attention.groups or _even_groups(heads, kv_heads))[head] for head in kept]
    kept_kv = sorted(set(groups))
    for projection, axis, count, places in (
        ("query", 0, heads, kept),
        ("key", 0, kv_heads, kept_kv),
        ("value", 0, kv_heads, kept_kv),
        ("output", 1, heads, kept),
    ):
        parts = attention.get_parameter(f"{projection}.weight").detach().chunk(count, axis)
        set_weight(attention, projection, torch.cat([parts[place] for place in places], axis))
    attention.numbers = [attention.numbers[head] for head in kept]
    attention.heads, attention.kv_heads = len(kept), len(kept_kv)
    groups = [kept_kv.index(group) for group in groups]
    attention.groups = None if groups == _even_groups(len(kept), len(kept_kv)) else groups


def _even_groups(heads: int, kv_heads: int) -> list[int]:
    return [group for group in range(kv_heads) for _ in range(heads // kv_heads)]
