"""Encoder and decoder layers: attention and feed-forward sub-layers inside residual connections."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nmt_lab.model.attention import Attention, KeysValues
from nmt_lab.model.config import AttentionShape, ModelConfig
from nmt_lab.model.kernels import Linear, add_dropped


class Residual(nn.Module):
    """Pre-norm is x + Dropout(Sublayer(Norm(x))); post-norm is Norm(x + Dropout(Sublayer(x)))."""

    def __init__(self, width: int, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.pre_norm = config.norm == "pre"
        self.dropout = config.dropout

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.pre_norm else x

    def leave(self, x: Tensor, sublayer_output: Tensor) -> Tensor:
        x = add_dropped(x, sublayer_output, self.dropout if self.training else 0.0)
        return x if self.pre_norm else self.norm(x)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.expand = Linear(width, hidden)
        self.contract = Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        # On rows, since an in-place ReLU on a reshaped view costs autograd a copy.
        return self.contract(self.expand(x.flatten(0, 1)).relu_()).view_as(x)


def _attention(width: int, context_width: int, shape: AttentionShape) -> Attention:
    return Attention(width=width, context_width=context_width, **shape._asdict())


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.src_embed
        self.self_attention = _attention(width, width, config.attention("encoder"))
        self.feed_forward = FeedForward(width, config.feed_forward)
        self.around_self = Residual(width, config)
        self.around_feed_forward = Residual(width, config)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        y = self.around_self.enter(x)
        x = self.around_self.leave(x, self.self_attention(y, self.self_attention.read(y), visible))
        y = self.around_feed_forward.enter(x)
        return self.around_feed_forward.leave(x, self.feed_forward(y))


@dataclass
class LayerCache:
    """What one decoder layer looks at: the source, and the target positions so far."""

    source: KeysValues
    target: KeysValues | None = None

    def extend(self, new: KeysValues) -> KeysValues:
        if self.target is not None:
            new = KeysValues(*(torch.cat(pair, 2) for pair in zip(self.target, new, strict=True)))
        self.target = new
        return new


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.tgt_embed
        self.self_attention = _attention(width, width, config.attention("decoder"))
        self.cross_attention = _attention(width, config.src_embed, config.attention("cross"))
        self.feed_forward = FeedForward(width, config.feed_forward)
        self.around_self = Residual(width, config)
        self.around_cross = Residual(width, config)
        self.around_feed_forward = Residual(width, config)

    def forward(
        self, x: Tensor, cache: LayerCache, visible: Tensor | None, source_visible: Tensor
    ) -> Tensor:
        """`x` is (B·beam, T, width): a sentence's hypotheses are neighbouring rows."""
        y = self.around_self.enter(x)
        target = cache.extend(self.self_attention.read(y))
        x = self.around_self.leave(x, self.self_attention(y, target, visible))

        # Hypotheses ask as further positions of their sentence, so its keys are never copied.
        y = self.around_cross.enter(x).view(len(source_visible), -1, x.size(2))
        y = self.cross_attention(y, cache.source, source_visible)
        x = self.around_cross.leave(x, y.view_as(x))

        y = self.around_feed_forward.enter(x)
        return self.around_feed_forward.leave(x, self.feed_forward(y))
