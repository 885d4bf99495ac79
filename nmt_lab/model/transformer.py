"""The encoder-decoder Transformer, with a width of its own on each side.

Cross-attention reads the source width directly: there is no bridge between the two widths,
whose parameters would otherwise pose as an effect of making them unequal.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from nmt_lab.model import mup
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.embedding import Embedding
from nmt_lab.model.guide import Guide
from nmt_lab.model.kernels import linear
from nmt_lab.model.layers import DecoderLayer, EncoderLayer, LayerCache
from nmt_lab.model.norms import NORMS
from nmt_lab.symbols import PAD

QUICK_EMBEDDINGS = 0.3
PATHS = {
    "encoder": ("encoder", "self_attention"),
    "decoder": ("decoder", "self_attention"),
    "cross": ("decoder", "cross_attention"),
}


class Place(NamedTuple):
    """One attention of a model. Layers count from 1."""

    kind: str
    layer: int
    path: str
    module: nn.Module


@dataclass
class Cache:
    """The encoded source, and the keys and values of the `length` target positions so far."""

    source_mask: Tensor  # (B, 1, 1, S)
    layers: list[LayerCache]
    length: int = 0

    def keep_sentences(self, sentences: Tensor) -> None:
        self.source_mask = self.source_mask[sentences]
        for layer in self.layers:
            layer.keep_sentences(sentences)

    def keep_hypotheses(self, hypotheses: Tensor) -> None:
        for layer in self.layers:
            layer.keep_hypotheses(hypotheses)


class Transformer(nn.Module):
    def __init__(self, config: ModelConfig, source_vocabulary: int, target_vocabulary: int) -> None:
        super().__init__()
        self.config = config
        embedding = partial(
            Embedding,
            dropout=config.embed_dropout,
            learned=config.max_positions + 1 if config.positions == "learned" else 0,
            sinusoidal=config.positions == "sinusoidal",
        )
        self.source_embedding = embedding(source_vocabulary, config.src_embed)
        if config.guide:  # The next word's position stands in for the token's own.
            embedding = partial(embedding, sinusoidal=False)
        self.target_embedding = embedding(target_vocabulary, config.tgt_embed)
        self.guide = Guide(target_vocabulary, config.tgt_embed) if config.guide else None
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        last_norm = NORMS[config.norm_kind] if config.norm == "pre" else nn.Identity
        self.encoder_norm = last_norm(config.src_embed)
        self.decoder_norm = last_norm(config.tgt_embed)

        if config.tie == "all":
            self.source_embedding.weight = self.target_embedding.weight
        self.output_weight = self.target_embedding.weight
        if config.tie == "none":
            weight = torch.randn_like(self.output_weight) * config.tgt_embed**-0.5
            self.output_weight = nn.Parameter(weight)
        if config.init == "quick":
            self._start_quickly()
        for weight, factor in mup.multipliers(self).items():
            weight.detach().mul_(factor)

    @torch.no_grad()
    def _start_quickly(self) -> None:
        """Smaller embeddings, whose random start is sooner overwritten, and a first guess that
        is not the input: a tied output layer scores a token by its likeness to the one before,
        until half of the last norm's gains are negative."""
        tables = filter(None, (self.source_embedding, self.target_embedding, self.guide))
        for weight in {table.get_parameter("weight") for table in tables}:
            weight.mul_(QUICK_EMBEDDINGS)
        self.last_norm.get_parameter("weight")[::2] = -1

    @property
    def last_norm(self) -> nn.Module:
        """The one before the logits."""
        if self.config.norm == "pre":
            return self.decoder_norm
        return self.decoder[-1].get_submodule("around_feed_forward.norm")

    def embeddings(self) -> set[Tensor]:
        """The tables of tokens and positions, the output layer's included."""
        tables = filter(None, (self.source_embedding, self.target_embedding, self.guide))
        return {self.output_weight, *(weight for table in tables for weight in table.parameters())}

    def attentions(self) -> list[Place]:
        return [
            Place(kind, index + 1, f"{stack}.{index}.{name}", layer.get_submodule(name))
            for kind, (stack, name) in PATHS.items()
            for index, layer in enumerate(self.get_submodule(stack).children())
        ]

    def encode(self, source: Tensor) -> Cache:
        """`source` is (B, S), padded on the right, with at least one token a row."""
        mask = (source != PAD)[:, None, None, :]
        x = self.source_embedding(source)
        for layer in self.encoder:
            x = layer(x, mask)
        memory = self.encoder_norm(x)  # (B, S, src_embed)
        if self.guide:
            memory = self.guide.marked(memory)
        layers = cast("list[DecoderLayer]", self.decoder)
        sources = (layer.cross_attention.project_kv(memory, 0) for layer in layers)
        return Cache(mask, list(map(LayerCache, sources)))

    def decode(self, target: Tensor, cache: Cache, prefix: Tensor | None = None) -> Tensor:
        """Go on from `cache` with the (B·beam, T) ids of `target` → (B·beam, T, tgt_embed).

        `prefix` holds all ids from BOS to the end of `target`, if those are more than `target`.
        """
        start, length = cache.length, target.size(1)
        cache.length += length
        mask = None
        if length > 1:  # Padding is on the right, so hiding the future hides it too.
            positions = torch.arange(cache.length, device=target.device)
            mask = positions <= positions[start:, None]
        x = self.target_embedding(target, start)
        if self.guide:
            prefix = target if prefix is None else prefix
            x = x + self.guide(prefix, length, cache.source_mask.size(3))
        for layer, layer_cache in zip(self.decoder, cache.layers, strict=True):
            x = layer(x, start, layer_cache, mask, cache.source_mask)
        return self.decoder_norm(x)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The state from which each target position predicts the next: (B, T, tgt_embed)."""
        return self.decode(target, self.encode(source))

    def logits(self, states: Tensor) -> Tensor:
        return linear(states, self.output_weight)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch dropout and gradients off for a while."""
        training = self.training
        self.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            self.train(training)
