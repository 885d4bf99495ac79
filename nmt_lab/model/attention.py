"""Multi-head attention in which d_k and d_v are free.

    head_i = softmax(Q_i K_iᵀ / √d_k) V_i        output = concat(head_1 … head_h) W_O

Queries and keys have d_k numbers a head, and decide *where* a head looks. Values have d_v,
and decide *what* it brings back. Neither is tied to the other, to the head count or to a width.

Each variant is one keyword, and `latent.py` has a fourth:

    kv_heads     neighbouring heads share keys and values: MQA, GQA (arXiv 1911.02150, 2305.13245)
    rotary_dim   so many of d_k are turned by their position (arXiv 2104.09864)
    qk_norm      RMSNorm on each head's queries and keys (after arXiv 2010.04245)

Shapes: B sentences, T query positions, S key positions, H heads, G key/value heads.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt_lab.model.kernels import Linear, attend
from nmt_lab.model.norms import RMSNorm
from nmt_lab.model.positions import rotate

KV = tuple[Tensor, ...]
"""What the KV cache holds: tensors with sentences on axis 0 and positions on axis 2."""


class Inspection(NamedTuple):
    queries: Tensor  # (B, H, T, d_k)
    keys: Tensor  # (B, H, S, d_k)
    values: Tensor  # (B, H, S, d_v)
    weights: Tensor  # (B, H, T, S)


class Attention(nn.Module):
    def __init__(
        self,
        *,
        width: int,
        context_width: int,
        heads: int,
        key_dim: int,
        value_dim: int,
        kv_heads: int | None = None,
        rotary_dim: int = 0,
        qk_norm: bool = False,
    ) -> None:
        """Positions of `width` look at positions of `context_width`."""
        super().__init__()
        self.heads, self.kv_heads = heads, kv_heads or heads
        self.key_dim, self.value_dim = key_dim, value_dim
        self.rotary_dim, self.qk_norm = rotary_dim, qk_norm
        self.query = Linear(width, heads * key_dim, bias=False)
        self.key = Linear(context_width, self.kv_heads * key_dim, bias=False)
        self.value = Linear(context_width, self.kv_heads * value_dim, bias=False)
        self.output = Linear(heads * value_dim, width, bias=False)
        self.query_norm = RMSNorm(key_dim) if qk_norm else nn.Identity()
        self.key_norm = RMSNorm(key_dim) if qk_norm else nn.Identity()
        # Pruning keeps the heads' numbers, and lists each one's key/value head if groups differ.
        self.numbers = list(range(1, heads + 1))
        self.groups: list[int] | None = None

    def project_kv(self, context: Tensor, start: int = 0) -> KV:
        """(B, S, context_width), the first at position `start` → keys and values (B, G, S, d)"""
        keys = self.key_norm(split(self.key(context), self.kv_heads))
        return rotate(keys, start, self.rotary_dim), split(self.value(context), self.kv_heads)

    def project_q(self, x: Tensor, kv: KV) -> Tensor:
        """(B, T, width) → (B, H, T, d_k). In self-attention these are the last of S positions."""
        queries = self.query_norm(split(self.query(x), self.heads))
        return rotate(queries, kv[0].size(2) - x.size(1), self.rotary_dim)

    def forward(self, x: Tensor, kv: KV, mask: Tensor | None) -> Tensor:
        """`x` is (B, T, width). `mask` broadcasts to (B, 1, T, S), and is False where hidden."""
        heads = attend(self.project_q(x, kv), *self.keys_values(kv), mask)  # (B, H, T, d_v)
        return self.output(heads.transpose(1, 2).flatten(2))  # (B, T, width)

    def inspect(self, x: Tensor, kv: KV, mask: Tensor | None) -> Inspection:
        """What `forward` computes with, for each head. Its kernels never hand the weights out."""
        queries, shared = self.project_q(x, kv), self.keys_values(kv)
        keys, values = (t.repeat_interleave(self.heads // t.size(1), 1) for t in shared)
        scores = queries @ keys.mT * self.key_dim**-0.5
        scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
        return Inspection(queries, keys, values, scores.softmax(3))

    def keys_values(self, kv: KV) -> tuple[Tensor, Tensor]:
        keys, values = (t[:, self.groups] for t in kv) if self.groups else kv
        return keys, values


def split(x: Tensor, heads: int) -> Tensor:
    """(B, T, H·d) → (B, H, T, d)"""
    return x.unflatten(2, (heads, -1)).transpose(1, 2)
