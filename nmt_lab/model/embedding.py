"""Token embeddings, scaled by √width, plus sinusoidal or learned positions.

All positions past a learned table share its last vector, so no sentence is too long.
"""

import torch
from torch import Tensor, nn

from nmt_lab.model.kernels import add_dropped
from nmt_lab.model.positions import sinusoids


class Embedding(nn.Module):
    def __init__(
        self, vocabulary: int, width: int, dropout: float, learned: int = 0, sinusoidal: bool = True
    ) -> None:
        """`learned` is the number of position vectors to learn."""
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * width**-0.5)
        self.positions = (
            nn.Parameter(torch.randn(learned, width) * width**-0.5) if learned else None
        )
        self.dropout, self.sinusoidal = dropout, sinusoidal

    def forward(self, tokens: Tensor, start: int = 0) -> Tensor:
        """(B, T) ids, the first at position `start` → (B, T, width)"""
        width = self.weight.size(1)
        positions = self._positions(start, tokens.size(1))
        x = torch.add(positions, nn.functional.embedding(tokens, self.weight), alpha=width**0.5)
        return add_dropped(None, x, self.dropout if self.training else 0.0)

    def position_table(self, length: int) -> Tensor:
        """What is added at the first positions: (length, width)."""
        return self._positions(0, length).detach().expand(length, self.weight.size(1))

    def _positions(self, start: int, length: int) -> Tensor:
        width, device = self.weight.size(1), self.weight.device
        if self.sinusoidal:
            return sinusoids(start, length, width, device)
        if self.positions is None:
            return self.weight.new_zeros(())
        rows = torch.arange(start, start + length, device=device).clamp(max=len(self.positions) - 1)
        return nn.functional.embedding(rows, self.positions) * width**0.5
