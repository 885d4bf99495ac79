"""Tells a parser's decoder where it stands, which it would otherwise take long to learn.

The brackets so far decide which word is next and which constituent is open. So a decoder position
gets the sinusoid of that word's position, which is also added to the encoder's output, and an
embedding of the open label. Nothing about the words goes round cross-attention: it still has to
find the next word by its keys, and to bring it back by its values.
"""

import torch
from torch import Tensor, nn

from nmt_lab.model.brackets import parser_state
from nmt_lab.model.positions import sinusoids


class Guide(nn.Module):
    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * width**-0.5)

    def marked(self, memory: Tensor) -> Tensor:
        """The encoder's output, (B, S, src_embed), with each word's position."""
        return memory + sinusoids(0, memory.size(1), memory.size(2), memory.device)

    def forward(self, prefix: Tensor, last: int, words: int) -> Tensor:
        """(B, T) ids from BOS on → the term for the `last` of them: (B, last, width).

        `words` is the number of source positions.
        """
        width, state = self.weight.size(1), parser_state(prefix, last)
        positions = sinusoids(0, words, width, prefix.device)[state.words.clamp(max=words - 1)]
        labels = nn.functional.embedding(prefix.gather(1, state.opened), self.weight)
        return torch.add(positions, labels, alpha=width**0.5)
