"""The encoder-decoder Transformer, with a width of its own on each side.

Cross-attention reads the source width directly: there is no bridge between the two widths,
whose parameters would otherwise pose as an effect of making them unequal.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from nmt_lab.model.attention import KeysValues
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.embedding import Embedding
from nmt_lab.model.kernels import linear
from nmt_lab.model.layers import DecoderLayer, EncoderLayer, LayerCache
from nmt_lab.symbols import PAD

QUICK_EMBEDDINGS = 0.3


@dataclass
class Cache:
    """The encoded source, and the keys and values of the `length` target positions so far."""

    source_visible: Tensor  # (B, 1, 1, S)
    layers: list[LayerCache]
    length: int = 0

    def keep_sentences(self, sentences: Tensor) -> None:
        self.source_visible = self.source_visible[sentences]
        for layer in self.layers:
            layer.source = _rows(layer.source, sentences)

    def keep_hypotheses(self, hypotheses: Tensor) -> None:
        for layer in self.layers:
            assert layer.target is not None
            layer.target = _rows(layer.target, hypotheses)


def _rows(context: KeysValues, rows: Tensor) -> KeysValues:
    return KeysValues(*(part.index_select(0, rows) for part in context))


class Transformer(nn.Module):
    def __init__(self, config: ModelConfig, source_vocabulary: int, target_vocabulary: int) -> None:
        super().__init__()
        dropout = config.embed_dropout
        learned = config.max_positions + 1 if config.positions == "learned" else 0
        self.source_embedding = Embedding(source_vocabulary, config.src_embed, dropout, learned)
        self.target_embedding = Embedding(target_vocabulary, config.tgt_embed, dropout, learned)
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        last_norm = nn.LayerNorm if config.norm == "pre" else nn.Identity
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

    @torch.no_grad()
    def _start_quickly(self) -> None:
        """Smaller embeddings, whose random start is sooner overwritten, and a first guess that
        is not the input: a tied output layer scores a token by its likeness to the one before,
        until half of the last norm's gains are negative."""
        for weight in {self.source_embedding.weight, self.target_embedding.weight}:
            weight.mul_(QUICK_EMBEDDINGS)
        norms = [m for m in (*self.decoder.modules(), self.decoder_norm) if type(m) is nn.LayerNorm]
        norms[-1].weight[::2] = -1

    def encode(self, source: Tensor) -> Cache:
        """`source` is (B, S), padded on the right, with at least one token a row."""
        visible = (source != PAD)[:, None, None, :]
        x = self.source_embedding(source)
        for layer in self.encoder:
            x = layer(x, visible)
        memory = self.encoder_norm(x)  # (B, S, src_embed)
        layers = cast("list[DecoderLayer]", self.decoder)
        return Cache(visible, [LayerCache(layer.cross_attention.read(memory)) for layer in layers])

    def decode(self, target: Tensor, cache: Cache) -> Tensor:
        """Go on from `cache` with the (B·beam, T) ids of `target` → (B·beam, T, tgt_embed)."""
        start, length = cache.length, target.size(1)
        cache.length += length
        visible = None
        if length > 1:  # Padding is on the right, so hiding the future hides it too.
            positions = torch.arange(cache.length, device=target.device)
            visible = positions <= positions[start:, None]
        x = self.target_embedding(target, start)
        for layer, layer_cache in zip(self.decoder, cache.layers, strict=True):
            x = layer(x, layer_cache, visible, cache.source_visible)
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
