"""Positions as angles: sinusoids that are added to embeddings, and rotations of queries and keys.

Both are computed as needed, so no sentence is too long for them.
"""

import torch
from torch import Tensor


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """PE(p, 2i) = sin(p / 10000^(2i / width)), and PE(p, 2i + 1) its cosine: (length, width)."""
    angles = _angles(start, length, width, device)
    return torch.stack((angles.sin(), angles.cos()), 2).flatten(1)[:, :width]


def rotate(x: Tensor, start: int, size: int) -> Tensor:
    """Turn pair i of the first `size` numbers of (B, H, T, d) by p / 10000^(2i / size).

    A query's product with a key then depends on their distance, and not on where they stand.
    """
    if not size:
        return x
    angles = _angles(start, x.size(2), size, x.device)
    cos, sin = angles.cos(), angles.sin()
    even, odd = x[..., :size].unflatten(3, (-1, 2)).unbind(4)
    turned = torch.stack((even * cos - odd * sin, even * sin + odd * cos), 4).flatten(3).type_as(x)
    return turned if size == x.size(3) else torch.cat((turned, x[..., size:]), 3)


def _angles(start: int, length: int, size: int, device: torch.device) -> Tensor:
    positions = torch.arange(start, start + length, device=device)
    return positions[:, None] * 10000.0 ** (torch.arange(0, size, 2, device=device) / -size)
