"""The matrix products of a search, with the library and the weights' layout chosen once a batch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from nmt_lab.model.kernels import blas, linear

MANY_ROWS = 16
"""From so many hypotheses on, a transposed copy of a matrix saves more time than it takes."""

Product = Callable[[Tensor], Tensor]


def product_with(weight: Tensor, bias: Tensor | None, rows: int) -> Product:
    """x → x Wᵀ + b, for a batch that starts with `rows` hypotheses."""
    if weight.is_cpu and rows >= MANY_ROWS:
        weight = weight.T.contiguous().T
    if not blas.suits(weight, weight):
        return lambda x: linear(x, weight, bias)
    matrix = weight.detach().numpy().T

    def product(x: Tensor) -> Tensor:
        y = torch.from_numpy(x.numpy() @ matrix)
        return y if bias is None else y.add_(bias)

    return product


def batched_product(like: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """a, b → a b, where the leading axes are a batch."""
    if blas.suits(like, like):
        return lambda a, b: torch.from_numpy(np.matmul(a.numpy(), b.numpy()))
    return torch.matmul
