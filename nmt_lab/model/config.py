"""The shape of a model. `conf/model/default.yaml` describes each field."""

from typing import Literal, NamedTuple

from nmt_lab.settings import Count, Rate, settings

ATTENTIONS = ("encoder", "decoder", "cross")


class AttentionShape(NamedTuple):
    heads: int
    key_dim: int
    value_dim: int


@settings
class ModelConfig:
    src_embed: Count
    tgt_embed: Count
    key_dim: Count
    value_dim: Count
    heads: Count
    encoder_layers: Count
    decoder_layers: Count
    feed_forward: Count
    norm: Literal["pre", "post"]
    dropout: Rate
    embed_dropout: Rate
    tie: Literal["none", "output", "all"]
    init: Literal["plain", "quick"] = "plain"
    positions: Literal["sinusoidal", "learned"] = "sinusoidal"
    max_positions: Count = 256
    encoder_heads: Count | None = None
    encoder_key_dim: Count | None = None
    encoder_value_dim: Count | None = None
    decoder_heads: Count | None = None
    decoder_key_dim: Count | None = None
    decoder_value_dim: Count | None = None
    cross_heads: Count | None = None
    cross_key_dim: Count | None = None
    cross_value_dim: Count | None = None

    def __post_init__(self) -> None:
        if self.tie == "all" and self.src_embed != self.tgt_embed:
            raise ValueError(
                f"model.tie=all needs one width, but model.src_embed is {self.src_embed} and "
                f"model.tgt_embed is {self.tgt_embed}; use model.tie=output"
            )

    def attention(self, kind: str) -> AttentionShape:
        """Of one of `ATTENTIONS`: its own numbers, or else the common ones."""
        names = AttentionShape._fields
        return AttentionShape(*(getattr(self, f"{kind}_{n}") or getattr(self, n) for n in names))
