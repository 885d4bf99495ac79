"""Attention weights, by a path of their own: the model's kernels never hand them out.

A hook notes what each attention was given, and the attention says what it made of that.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from nmt_lab.heads.sample import Batch
from nmt_lab.heads.surgery import Site, sites
from nmt_lab.model.attention import KV
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import PAD


@dataclass(frozen=True, eq=False)
class Trace:
    """One attention on one batch. Ids are PAD wherever a position is not real."""

    site: Site
    query_ids: Tensor  # (B, T)
    key_ids: Tensor  # (B, S)
    queries: Tensor  # (B, H, T, d_k)
    keys: Tensor  # (B, H, S, d_k)
    values: Tensor  # (B, H, S, d_v)
    weights: Tensor  # (B, H, T, S)
    mask: Tensor  # (B, 1, T, S)

    @property
    def outputs(self) -> Tensor:
        """What each head brings back: (B, H, T, d_v)"""
        return self.weights @ self.values


def trace(model: Transformer, batch: Batch) -> list[Trace]:
    """Of every attention, under teacher forcing on the batch's target."""
    # A short sentence's EOS is among the decoder's inputs, but predicts nothing.
    target = batch.target[:, :-1].masked_fill(batch.target[:, 1:] == PAD, PAD)
    ids = {
        "encoder": (batch.source, batch.source),
        "decoder": (target, target),
        "cross": (target, batch.source),
    }
    traces: dict[Site, Trace] = {}

    def note(site: Site, _: nn.Module, given: tuple[Tensor, KV, Tensor | None]) -> None:
        x, kv, mask = given
        seen = x.new_ones(len(x), 1, x.size(1), kv[0].size(2), dtype=torch.bool)
        seen = seen if mask is None else seen & mask
        traces[site] = Trace(site, *ids[site.kind], *site.attention.inspect(*given), seen)

    every = sites(model)
    with ExitStack() as hooks, model.evaluating():
        for site in every:
            hooks.enter_context(site.attention.register_forward_pre_hook(partial(note, site)))
        model(batch.source, target)
    return [traces[site] for site in every]
