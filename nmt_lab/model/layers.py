"""Encoder and decoder layers: attention and feed-forward sub-layers inside residual connections."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmt_lab.model.attention import KV, Attention
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.custom import instantiate
from nmt_lab.model.kernels import Linear, add_dropped, bf16
from nmt_lab.model.latent import LatentAttention
from nmt_lab.model.norms import NORMS

ACTIVATIONS = {"relu": torch.relu_, "gelu": functional.gelu, "swiglu": functional.silu}


class Residual(nn.Module):
    """Pre-norm is x + Dropout(Sublayer(Norm(x))); post-norm is Norm(x + Dropout(Sublayer(x)))."""

    def __init__(self, width: int, config: ModelConfig) -> None:
        super().__init__()
        self.norm = NORMS[config.norm_kind](width)
        self.pre_norm = config.norm == "pre"
        self.dropout = config.dropout

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.pre_norm else x

    def leave(self, x: Tensor, sublayer_output: Tensor) -> Tensor:
        x = add_dropped(x, sublayer_output, self.dropout if self.training else 0.0)
        return x if self.pre_norm else self.norm(x)


class FeedForward(nn.Module):
    """f(x W_1) W_2, or as SwiGLU (arXiv 2002.05202) (f(x W_1) ⊙ x W_3) W_2."""

    def __init__(self, width: int, config: ModelConfig) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[config.activation]
        self.expand = Linear(width, config.hidden_units)
        self.gated = Linear(width, config.hidden_units) if config.activation == "swiglu" else None
        self.contract = Linear(config.hidden_units, width)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, 1)  # An in-place ReLU on a reshaped view costs autograd a copy.
        inputs = bf16.staged(rows, self.expand.weight)
        hidden = self.activation(self.expand(inputs))
        if self.gated is not None:
            hidden = hidden * self.gated(inputs)
        return self.contract(hidden)[: len(rows)].view_as(x)


def build_attention(config: ModelConfig, kind: str) -> Attention:
    """The encoder's, the decoder's or cross-attention."""
    arguments: dict = config.arguments(kind)
    if node := config.own_attention(kind):
        return instantiate(node, arguments)
    return LatentAttention(**arguments) if config.kv_latent else Attention(**arguments)


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.src_embed
        self.self_attention = build_attention(config, "encoder")
        self.feed_forward = FeedForward(width, config)
        self.around_self = Residual(width, config)
        self.around_feed_forward = Residual(width, config)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        y = self.around_self.enter(x)
        y = self.self_attention(y, self.self_attention.project_kv(y, 0), mask)
        x = self.around_self.leave(x, y)
        y = self.around_feed_forward.enter(x)
        return self.around_feed_forward.leave(x, self.feed_forward(y))


@dataclass
class LayerCache:
    """One decoder layer's KV cache: of the source, and of the target positions so far."""

    source: KV
    target: KV = ()

    def attend(self, attention: Attention, x: Tensor, start: int, mask: Tensor | None) -> Tensor:
        """Self-attention of new positions, which join the cache."""
        kv = attention.project_kv(x, start)
        if self.target:
            kv = tuple(torch.cat(pair, 2) for pair in zip(self.target, kv, strict=True))
        self.target = kv
        return attention(x, kv, mask)

    def keep_sentences(self, sentences: Tensor) -> None:
        self.source = tuple(part.index_select(0, sentences) for part in self.source)

    def keep_hypotheses(self, hypotheses: Tensor) -> None:
        self.target = tuple(part.index_select(0, hypotheses) for part in self.target)


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.tgt_embed
        self.self_attention = build_attention(config, "decoder")
        self.cross_attention = build_attention(config, "cross")
        self.feed_forward = FeedForward(width, config)
        self.around_self = Residual(width, config)
        self.around_cross = Residual(width, config)
        self.around_feed_forward = Residual(width, config)

    def forward(
        self, x: Tensor, start: int, cache: LayerCache, mask: Tensor | None, source_mask: Tensor
    ) -> Tensor:
        """`x` is (B·beam, T, width): a sentence's hypotheses are neighbouring rows."""
        y = self.around_self.enter(x)
        x = self.around_self.leave(x, cache.attend(self.self_attention, y, start, mask))

        # Hypotheses ask as further positions of their sentence, so its keys are never copied.
        y = self.around_cross.enter(x).reshape(len(source_mask), -1, x.size(2))
        y = self.cross_attention(y, cache.source, source_mask)
        x = self.around_cross.leave(x, y.reshape_as(x))

        y = self.around_feed_forward.enter(x)
        return self.around_feed_forward.leave(x, self.feed_forward(y))
