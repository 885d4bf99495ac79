"""softmax(Q Kᵀ / √d_k) V, by one of two paths.

torch's fused kernels serve the GPU and long sentences. On the CPU, short sentences are faster
as two batched products, which also need no equal d_k and d_v.
"""

import torch
from torch import Tensor
from torch.nn import functional

from nmt_lab.model.kernels import blas

SHORT = 40
"""A rough limit on the queries: with equal d_k and d_v, the products measured faster at 10 and 14,
somewhat slower at 32, and clearly slower at 128."""


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """(B, H, T, d_k), (B, G, S, d_k), (B, G, S, d_v) → (B, H, T, d_v), where G divides H."""
    if (group := queries.size(1) // keys.size(1)) > 1:
        # A group's heads ask as further positions of one head, so its keys are never copied.
        if mask is not None and mask.size(-2) > 1:
            mask = mask.tile((group, 1))
        folded = queries.reshape(*keys.shape[:2], -1, queries.size(3))
        return attend(folded, keys, values, mask).reshape(*queries.shape[:3], -1)
    if queries.is_cpu and 1 < queries.size(2) < SHORT:
        return by_products(queries, keys, values, mask)
    return fused(queries, keys, values, mask)


def by_products(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    # Scores are (B, H, S, T): softmax over a short last axis is not vectorised.
    if not blas.suits(keys, queries):  # torch would copy them too, but transposed, which is slow.
        keys, queries = keys.contiguous(), queries.contiguous()
    scores = blas.per_head(keys, queries.mT)
    scale = queries.size(3) ** -0.5
    if mask is None:
        scores = scores * scale
    else:
        scores = torch.add(torch.where(mask.mT, 0.0, -torch.inf), scores, alpha=scale)
    return blas.per_head(scores.softmax(2).mT.to(values.dtype), values, by_position=True)


def fused(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    # The CPU's kernel wants one head size, and CUDA's want multiples of 8. Zeros add nothing
    # to a dot product, so padding is exact as long as the scale is the true one.
    key_dim, value_dim = keys.size(3), values.size(3)
    if queries.is_cpu:
        padded_key = padded_value = max(key_dim, value_dim)
    else:
        padded_key, padded_value = key_dim + -key_dim % 8, value_dim + -value_dim % 8
    heads = functional.scaled_dot_product_attention(
        _pad(queries, padded_key),
        _pad(keys, padded_key),
        _pad(values, padded_value),
        attn_mask=mask,
        scale=key_dim**-0.5,
    )
    return heads if padded_value == value_dim else heads[..., :value_dim]


def _pad(x: Tensor, size: int) -> Tensor:
    return x if x.size(3) == size else functional.pad(x, (0, size - x.size(3)))
