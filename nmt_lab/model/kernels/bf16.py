"""Mixed precision on the CPU: linear layers multiply in bf16, and all else stays fp32.

Autocast is slower there. It also sends attention's tiny products to oneDNN, and oneDNN spends a
millisecond or two on the code for each new shape, while every batch has its own number of tokens.
Here rows of zeros round that number up, in the copy that makes the operands bf16.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

LARGE = 5_000_000
"""Multiplications below which the conversions cost more than they save."""
ROW_STEP = 64

_enabled = ContextVar("bf16_products", default=False)


@contextmanager
def products() -> Iterator[None]:
    token = _enabled.set(True)
    try:
        yield
    finally:
        _enabled.reset(token)


def suits(x: Tensor, weight: Tensor) -> bool:
    if torch.compiler.is_compiling() or not _enabled.get():
        return False
    return x.dtype == torch.bfloat16 or x.numel() * len(weight) >= LARGE


def operand(rows: Tensor) -> Tensor:
    """A matrix in bf16, above rows of zeros that leave few possible heights."""
    step = max(ROW_STEP, 2 ** (len(rows).bit_length() - 5))
    if not (extra := -len(rows) % step):
        return rows.bfloat16().contiguous()
    taller = rows.new_empty(len(rows) + extra, rows.size(1), dtype=torch.bfloat16)
    taller[: len(rows)] = rows
    taller[len(rows) :] = 0
    return taller


def _like(x: Tensor, rows: Tensor) -> Tensor:
    """With the leading axes and type of `x`. No view, so that it can be changed in place."""
    return rows.resize_(*x.shape[:-1], rows.size(1)).to(x.dtype)


class Product(torch.autograd.Function):
    """x Wᵀ + b, in the type of x."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows, weight = operand(x.flatten(0, -2)), weight.bfloat16()
        ctx.save_for_backward(rows, weight)
        return _like(x, functional.linear(rows, weight, None if bias is None else bias.bfloat16()))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x, weight = ctx.saved_tensors
        rows = operand(grad.flatten(0, -2))
        bias_grad = rows.sum(0) if ctx.needs_input_grad[2] else None
        return _like(grad, rows @ weight), rows.T @ x, bias_grad


class _Staged(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        ctx.height = len(rows)
        return operand(rows)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return grad[: ctx.height]


def staged(rows: Tensor, weight: Tensor) -> Tensor:
    """`rows` as their product with `weight` would take them, perhaps with further rows below. A
    chain of linear layers then stays in bf16, and nothing is copied between them."""
    return _Staged.apply(rows) if suits(rows, weight) else rows
