"""The decoder as a search uses it: a step for all hypotheses, then a choice of those to keep."""

from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nmt_lab.decoding.fused import FEWEST_SLOTS, FusedLayer
from nmt_lab.model.kernels import blas
from nmt_lab.model.layers import DecoderLayer
from nmt_lab.model.pruning import BUILT_IN, NoHeads
from nmt_lab.model.transformer import Transformer


class PlainDecoder:
    """The model's own modules and KV cache."""

    def __init__(self, model: Transformer, source: Tensor) -> None:
        self.model, self.cache, self.device = model, model.encode(source), source.device

    def step(self, prefix: np.ndarray) -> Tensor:
        """(n · beam, length) ids from BOS on → the states that predict the next: (n · beam, d)"""
        ids = torch.from_numpy(prefix).to(self.device)
        return self.model.decode(ids[:, -1:], self.cache, ids)[:, 0]

    def keep(self, sentences: np.ndarray, parents: np.ndarray) -> None:
        """Go on with these sentences, from the rows in `parents`, (n, beam)."""
        if fewer := len(sentences) < len(self.cache.source_mask):
            self.cache.keep_sentences(torch.from_numpy(sentences).to(self.device))
        if fewer or parents.shape[1] > 1:
            self.cache.keep_hypotheses(torch.from_numpy(parents.ravel()).to(self.device))


class FusedDecoder:
    """The same by the layers of `fused.py`. It holds which slots each hypothesis can see."""

    def __init__(self, model: Transformer, source: Tensor, beam: int, steps: int) -> None:
        self.model, cache, n = model, model.encode(source), len(source)
        layers = cast("list[DecoderLayer]", model.decoder)
        self.layers = [
            FusedLayer(layer, cached.source, n, n * beam)
            for layer, cached in zip(layers, cache.layers, strict=True)
        ]
        self.tokens = model.target_embedding.weight.detach().numpy()
        self.positions = model.target_embedding.position_table(steps).numpy()
        self.words = source.size(1)
        mask = functional.pad(cache.source_mask, (0, max(0, FEWEST_SLOTS - self.words)))
        self.source_bias = torch.where(mask, 0.0, -torch.inf).numpy()
        self.bias = np.full((n, 1, FEWEST_SLOTS), -np.inf, np.float32)  # (n, beam, slots)

    def step(self, prefix: np.ndarray) -> Tensor:
        position, slots = prefix.shape[1] - 1, self._take_slots()
        scale = self.tokens.shape[1] ** 0.5
        x = torch.from_numpy(self.tokens[prefix[:, -1]] * scale + self.positions[position])
        if self.model.guide:
            x += self.model.guide(torch.from_numpy(prefix), 1, self.words)[:, 0]
        bias, source_bias = map(torch.from_numpy, (self.bias[:, None], self.source_bias))
        for layer in self.layers:
            x = layer(x, position, slots, bias, source_bias)
        return self.model.decoder_norm(x)

    def keep(self, sentences: np.ndarray, parents: np.ndarray) -> None:
        self.bias = self.bias.reshape(-1, self.bias.shape[2])[parents]
        if len(sentences) < len(self.source_bias):
            self.source_bias = self.source_bias[sentences]
            places = np.flatnonzero(sentences != np.arange(len(sentences)))
            for layer in self.layers:
                layer.move(sentences[places], places, len(sentences))

    def _take_slots(self) -> np.ndarray:
        """For each hypothesis's new key, one that no hypothesis of its sentence still sees."""
        n, beam, used = self.bias.shape
        bias = np.concatenate((self.bias, np.full((n, beam, beam), -np.inf, np.float32)), 2)
        slots = (bias.max(1) == 0).argsort(1, kind="stable")[:, :beam]
        bias[np.arange(n)[:, None], np.arange(beam), slots] = 0
        self.bias = bias[:, :, : max(used, slots.max() + 1)]
        return slots


def decoder_for(
    model: Transformer, source: Tensor, beam: int, steps: int
) -> PlainDecoder | FusedDecoder:
    """The fused one reads the weights, so it would pass over a user's attention or a hook."""
    modules = [place.module for place in model.attentions() if place.kind != "encoder"]
    built_in = all(type(module) in (*BUILT_IN, NoHeads) for module in modules)
    usual = blas.plain(model.output_weight, model.output_weight) and not model.training
    if built_in and usual and not _hooked(model):
        return FusedDecoder(model, source, beam, steps)
    return PlainDecoder(model, source)


def _hooked(model: Transformer) -> bool:
    """torch has no public way to ask. `test_search.py` fails if this one stops working."""
    return any(each._forward_pre_hooks or each._forward_hooks for each in model.decoder.modules())
