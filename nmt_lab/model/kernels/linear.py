"""Linear layers: `torch.nn.functional.linear`, or OpenBLAS for large products where it suits."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmt_lab.model.kernels import blas

PROCESSOR = blas.PROCESSOR
LARGE = 10_000_000
"""Multiplications below which the way through numpy costs more than it saves."""


def _suits_blas(x: Tensor, weight: Tensor) -> bool:
    return blas.suits(x, weight) and x.numel() * len(weight) >= LARGE


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b, where no gradient is needed."""
    if not _suits_blas(x, weight):
        return functional.linear(x, weight, bias)
    out = x.new_empty(*x.shape[:-1], len(weight))
    blas.multiply(x.reshape(-1, x.size(-1)), weight.T, out.view(-1, len(weight)))
    return out if bias is None else out.add_(bias)


def weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """gradᵀ x, both with a row a token."""
    return product(grad.T, x.T)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        rows = grad.flatten(0, -2)
        weight_grad = weight_gradient(rows, x.flatten(0, -2)) if ctx.needs_input_grad[1] else None
        bias_grad = rows.sum(0) if ctx.needs_input_grad[2] else None
        return product(grad, weight.T), weight_grad, bias_grad


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b"""
    if _suits_blas(x, weight):
        return _Product.apply(x, weight, bias)
    return functional.linear(x, weight, bias)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
