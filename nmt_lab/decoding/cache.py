"""A KV cache that a beam never reorders, for the CPU.

The plain cache holds each hypothesis's own history, and copies it twice a step. Here a sentence
keeps the keys and values of all its hypotheses where they were first written. Its hypotheses ask
together, and a mask shows each one its ancestors: one small matrix product a head, and no copy.
"""

import torch
from torch import Tensor

from nmt_lab.model.attention import Attention
from nmt_lab.model.kernels import attend
from nmt_lab.model.layers import LayerCache
from nmt_lab.model.transformer import Cache, Transformer

WIDEST = 8
"""The beam up to which it is used, since each hypothesis also scores the keys that it hides."""


def start(model: Transformer, source: Tensor, beam: int, steps: int) -> Cache:
    """The encoded source, for at most `steps` calls of `decode` with one position each."""
    cache = model.encode(source)
    for kind, layer, _, attention in model.attentions():
        plain = type(attention) is Attention and not attention.groups
        if kind == "decoder" and plain and source.is_cpu and beam <= WIDEST:
            cache.layers[layer - 1] = SharedCache(
                cache.layers[layer - 1], len(source), beam * steps
            )
    return cache


class SharedCache(LayerCache):
    """`target` is twice (n, G, room, d), and filled for as many keys as `ancestors` has columns."""

    def __init__(self, plain: LayerCache, sentences: int, room: int) -> None:
        super().__init__(plain.source)
        self.sentences, self.room = sentences, room
        self.ancestors = torch.ones(sentences, 0, dtype=torch.bool)  # (n · beam, keys)

    def attend(self, attention: Attention, x: Tensor, start: int, mask: Tensor | None) -> Tensor:
        n, beam = self.sentences, len(x) // self.sentences

        def by_sentence(part: Tensor) -> Tensor:
            """(n · beam, H, 1, d) → (n, H, beam, d)"""
            return part.view(n, beam, part.size(1), -1).transpose(1, 2)

        new = attention.project_kv(x, start)
        if not self.target:
            self.target = tuple(p.new_empty(n, p.size(1), self.room, p.size(3)) for p in new)
        itself = torch.eye(beam, dtype=torch.bool).repeat(n, 1)
        self.ancestors = torch.cat((self.ancestors, itself), 1)
        keys, values = (part[:, :, : self.ancestors.size(1)] for part in self.target)
        keys[:, :, -beam:], values[:, :, -beam:] = map(by_sentence, new)

        # The length of the keys that it is shown tells `project_q` the position.
        queries = by_sentence(attention.project_q(x, (keys[:, :, : start + 1],)))
        heads = attend(queries, keys, values, self.ancestors.view(n, 1, beam, -1))
        return attention.output(heads.transpose(1, 2).reshape(len(x), 1, -1))

    def keep_sentences(self, sentences: Tensor) -> None:
        """Only those are copied that change their place."""
        super().keep_sentences(sentences)
        self.sentences, used = len(sentences), self.ancestors.size(1)
        moved = (sentences != torch.arange(len(sentences))).nonzero()[:, 0]
        for part in self.target:
            part[moved, :, :used] = part[:, :, :used].index_select(0, sentences[moved])
        self.target = tuple(part[: len(sentences)] for part in self.target)

    def keep_hypotheses(self, hypotheses: Tensor) -> None:
        self.ancestors = self.ancestors.index_select(0, hypotheses)
