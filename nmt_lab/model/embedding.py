"""Token embeddings, scaled by √width, plus sinusoidal or learned positions.

No sentence is too long for a trained model: sinusoids are computed as needed, and all positions
past a learned table share its last vector.
"""

import torch
from torch import Tensor, nn

from nmt_lab.model.kernels import add_dropped


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """PE(p, 2i) = sin(p / 10000^(2i / width)), and PE(p, 2i + 1) its cosine: (length, width)."""
    positions = torch.arange(start, start + length, device=device)
    rates = 10000.0 ** (torch.arange(0, width, 2, device=device) / -width)
    angles = positions[:, None] * rates
    return torch.stack((angles.sin(), angles.cos()), 2).flatten(1)[:, :width]


class Embedding(nn.Module):
    def __init__(self, vocabulary: int, width: int, dropout: float, learned: int = 0) -> None:
        """`learned` is the number of position vectors to learn; without any, sinusoids serve."""
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * width**-0.5)
        self.positions = (
            nn.Parameter(torch.randn(learned, width) * width**-0.5) if learned else None
        )
        self.dropout = dropout

    def forward(self, tokens: Tensor, start: int = 0) -> Tensor:
        """(B, T) ids, the first at position `start` → (B, T, width)"""
        width = self.weight.size(1)
        positions = self._positions(start, tokens.size(1))
        x = torch.add(positions, nn.functional.embedding(tokens, self.weight), alpha=width**0.5)
        return add_dropped(None, x, self.dropout if self.training else 0.0)

    def _positions(self, start: int, length: int) -> Tensor:
        width, device = self.weight.size(1), self.weight.device
        if self.positions is None:
            return sinusoids(start, length, width, device)
        rows = torch.arange(start, start + length, device=device).clamp(max=len(self.positions) - 1)
        return nn.functional.embedding(rows, self.positions) * width**0.5
