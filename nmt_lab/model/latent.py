"""Multi-head latent attention: MLA (DeepSeek-V2, arXiv 2405.04434).

    c = x W_C        K_i = [rotate(x W_R), c W_K,i]        V_i = c W_V,i

The KV cache holds the latent c in place of keys and values. A rotation cannot pass through W_K,
so the rotary part of the keys has a projection of its own, which all heads share and which is
cached beside c. Queries are not compressed: that saves no cache.
"""

from typing import Any

import torch
from torch import Tensor

from nmt_lab.model.attention import KV, Attention, split
from nmt_lab.model.kernels import Linear, attend
from nmt_lab.model.positions import rotate


class LatentAttention(Attention):
    def __init__(self, *, context_width: int, kv_latent: int, **others: Any) -> None:
        super().__init__(context_width=kv_latent, **others)
        self.key = Linear(kv_latent, self.kv_heads * (self.key_dim - self.rotary_dim), bias=False)
        self.latent = Linear(context_width, kv_latent, bias=False)
        if self.rotary_dim:
            self.rotary_key = Linear(context_width, self.rotary_dim, bias=False)

    def project_kv(self, context: Tensor, start: int = 0) -> KV:
        """One tensor, (B, 1, S, rotary_dim + kv_latent)."""
        cached = self.latent(context)
        if self.rotary_dim:
            cached = torch.cat((self.rotary_key(context), cached), 2)
        # QK-norm comes before the rotation and needs whole keys, so then both wait until use.
        return (rotate(cached[:, None], start, 0 if self.qk_norm else self.rotary_dim),)

    def forward(self, x: Tensor, kv: KV, mask: Tensor | None) -> Tensor:
        decoding = not self.training and x.size(1) < kv[0].size(2)
        if not decoding or self.qk_norm or self.groups:
            return super().forward(x, kv, mask)
        # Rather than expand every cached position at each step, move W_K to the few queries and
        # W_V to their results: q (c W_K)ᵀ = (q W_Kᵀ) cᵀ. All heads then share the cache itself.
        (cached,), queries, rotary = kv, self.project_q(x, kv), self.rotary_dim
        absorbed = self._by_group(queries[..., rotary:], self.key.weight, "bgtd,gdc->bgtc")
        queries = torch.cat((queries[..., :rotary], absorbed), 3)
        scale = (queries.size(3) / self.key_dim) ** 0.5  # `attend` divides by their new size
        latents = attend(queries * scale, cached, cached[..., rotary:], mask)
        heads = self._by_group(latents, self.value.weight, "bgtc,gdc->bgtd")
        return self.output(heads.transpose(1, 2).flatten(2))

    def _by_group(self, x: Tensor, weight: Tensor, equation: str) -> Tensor:
        """Each head of `x`, (B, H, T, ·), times its key/value head's part of `weight`."""
        grouped = x.reshape(len(x), self.kv_heads, -1, x.size(3))
        product = torch.einsum(equation, grouped, weight.unflatten(0, (self.kv_heads, -1)))
        return product.reshape(*x.shape[:3], -1)

    def keys_values(self, kv: KV) -> tuple[Tensor, Tensor]:
        rotary, latent = kv[0][..., : self.rotary_dim], kv[0][:, 0, :, self.rotary_dim :]
        keys = split(self.key(latent), self.kv_heads)
        if self.rotary_dim:
            keys = torch.cat((rotary.expand(-1, self.kv_heads, -1, -1), keys), 3)
        if self.qk_norm:
            keys = rotate(self.key_norm(keys), 0, self.rotary_dim)
        return super().keys_values((keys, split(self.value(latent), self.kv_heads)))
