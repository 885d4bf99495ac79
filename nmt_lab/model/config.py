"""The shape of a model. `conf/model/default.yaml` describes each field."""

from dataclasses import field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator

from nmt_lab.settings import Count, Rate, settings

ATTENTIONS = ("encoder", "decoder", "cross")
TARGET = "_target_"


class AttentionShape(NamedTuple):
    heads: int
    key_dim: int
    value_dim: int


@settings
class MupBase:
    """The sizes at which `optim.lr` applies as it stands. See `mup.py`."""

    width: Count
    key_dim: Count
    value_dim: Count
    heads: Count
    feed_forward: Count


def _class_or_none(node: dict[str, Any] | None) -> dict[str, Any] | None:
    if node is None or node in ({}, {TARGET: None}):
        return None
    name = node.get(TARGET)
    if not (isinstance(name, str) and "." in name and all(map(str.isidentifier, name.split(".")))):
        raise ValueError(
            f"An attention of your own needs a {TARGET} such as my_package.MyAttention, but its "
            f"settings are {node}"
        )
    return node


OwnAttention = Annotated[dict[str, Any] | None, AfterValidator(_class_or_none)]
"""A class under `_target_`, beside its own options. Parsing imports nothing."""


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
    mup_base: MupBase | None = None
    positions: Literal["sinusoidal", "learned", "rotary", "none"] = "sinusoidal"
    guide: bool = False
    max_positions: Count = 256
    rotary_dim: Count | None = None
    kv_heads: Count | None = None
    kv_latent: Count | None = None
    qk_norm: bool = False
    norm_kind: Literal["layer", "rms"] = "layer"
    activation: Literal["relu", "gelu", "swiglu"] = "relu"
    encoder_heads: Count | None = None
    encoder_key_dim: Count | None = None
    encoder_value_dim: Count | None = None
    decoder_heads: Count | None = None
    decoder_key_dim: Count | None = None
    decoder_value_dim: Count | None = None
    cross_heads: Count | None = None
    cross_key_dim: Count | None = None
    cross_value_dim: Count | None = None
    attention: OwnAttention = field(default=None, hash=False)
    encoder_attention: OwnAttention = field(default=None, hash=False)
    decoder_attention: OwnAttention = field(default=None, hash=False)
    cross_attention: OwnAttention = field(default=None, hash=False)

    def __post_init__(self) -> None:
        if self.tie == "all" and self.src_embed != self.tgt_embed:
            raise ValueError(
                f"model.tie=all needs one width, but model.src_embed is {self.src_embed} and "
                f"model.tgt_embed is {self.tgt_embed}; use model.tie=output"
            )
        for kind in ATTENTIONS:
            if self.kv_heads and self.shape(kind).heads % self.kv_heads:
                raise ValueError(
                    f"model.kv_heads={self.kv_heads} must divide {self._setting(kind, 'heads')}, "
                    "since each key/value head serves equally many query heads"
                )
            if self.positions == "rotary" and kind != "cross":
                self._check_rotary(kind)

    def shape(self, kind: str) -> AttentionShape:
        """Of one of `ATTENTIONS`: its own numbers, or else the common ones."""
        names = AttentionShape._fields
        return AttentionShape(*(getattr(self, f"{kind}_{n}") or getattr(self, n) for n in names))

    def arguments(self, kind: str) -> dict[str, int]:
        """What that attention is built with: its sizes, and the variants that are switched on."""
        widths = {
            "width": self.src_embed if kind == "encoder" else self.tgt_embed,
            "context_width": self.tgt_embed if kind == "decoder" else self.src_embed,
        }
        variants = {
            "kv_heads": self.kv_heads,
            "kv_latent": self.kv_latent,
            "rotary_dim": self._rotary_dim(kind),
            "qk_norm": self.qk_norm,
        }
        return widths | self.shape(kind)._asdict() | {k: v for k, v in variants.items() if v}

    def own_attention(self, kind: str) -> dict[str, Any] | None:
        return getattr(self, f"{kind}_attention") or self.attention

    @property
    def classes(self) -> tuple[str, ...]:
        """The user's classes that building this model imports and runs."""
        nodes = filter(None, map(self.own_attention, ATTENTIONS))
        return tuple(dict.fromkeys(node[TARGET] for node in nodes))

    @property
    def hidden_units(self) -> int:
        """SwiGLU has three matrices for two, so two thirds of the units keep the parameters."""
        return round(self.feed_forward * (2 / 3 if self.activation == "swiglu" else 1))

    def _rotary_dim(self, kind: str) -> int:
        """Source and target positions do not correspond, so cross-attention has none."""
        if self.positions != "rotary" or kind == "cross":
            return 0
        key_dim = self.shape(kind).key_dim
        return self.rotary_dim or (key_dim // 4 * 2 if self.kv_latent else key_dim)

    def _check_rotary(self, kind: str) -> None:
        rotated, key_dim = self._rotary_dim(kind), self.shape(kind).key_dim
        keys = self._setting(kind, "key_dim")
        if rotated % 2:
            odd = f"model.rotary_dim={rotated}" if self.rotary_dim else keys
            raise ValueError(
                f"model.positions=rotary turns dimensions in pairs, but {odd} is odd: "
                "give an even model.rotary_dim"
            )
        if rotated > key_dim:
            raise ValueError(f"model.rotary_dim={rotated} is a part of d_k, so at most {keys}")
        if self.kv_latent and not 0 < rotated < key_dim:
            raise ValueError(
                f"With model.kv_latent, the latent gives one part of a key and rotary positions "
                f"the other: {keys} must be above model.rotary_dim, which is at least 2"
            )

    def _setting(self, kind: str, name: str) -> str:
        key = f"{kind}_{name}" if getattr(self, f"{kind}_{name}") else name
        return f"model.{key}={getattr(self, key)}"
