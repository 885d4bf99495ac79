"""Matrix products through numpy's OpenBLAS, where torch's own library is the slower one.

torch multiplies fp32 matrices with MKL, which leaves AVX-512 unused on AMD processors. OpenBLAS
uses it, has kernels for attention's tiny matrices, and reads a head's rows where they lie. It
serves processes of one thread, as in a sweep: with more, its threads would compete with torch's.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.func import debug_unwrap

from nmt_lab.model.kernels import processor

FASTER = processor.IS_AMD
FASTER_WHEN_LARGE = FASTER and processor.HAS_AVX512
"""With AVX2 alone, the libraries multiply large matrices equally fast."""


def plain(a: Tensor, b: Tensor) -> bool:
    """Whether both are fp32 on the CPU, outside the compiler, autocast and `torch.func`."""
    return (
        a.is_cpu
        and a.dtype == b.dtype == torch.float32
        and not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
        and debug_unwrap(a) is a
        and debug_unwrap(b) is b
    )


def suits(a: Tensor, b: Tensor) -> bool:
    return FASTER and plain(a, b) and torch.get_num_threads() == 1 and _has_one_thread()


@cache
def _has_one_thread() -> bool:
    """Give OpenBLAS torch's one thread. False if numpy was built with another library."""
    libraries = ThreadpoolController().select(internal_api="openblas")
    libraries.limit(limits=1)
    return len(libraries) > 0


def multiply(a: Tensor, b: Tensor, out: Tensor | None = None) -> Tensor:
    """a b, without gradients. Leading axes are a batch."""
    if out is None:
        out = a.new_empty(*a.shape[:-1], b.size(-1))
    with np.errstate(all="ignore"):  # A diverged run is reported by its loss.
        np.matmul(a.detach().numpy(), b.detach().numpy(), out=out.numpy())
    return out


class _PerHead(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, by_position: bool) -> Tensor:
        ctx.save_for_backward(a, b)
        if not by_position:
            return multiply(a, b)
        (sentences, heads, rows), columns = a.shape[:3], b.size(3)
        strides = (rows * heads * columns, columns, heads * columns, 1)
        return multiply(a, b, a.new_empty_strided((sentences, heads, rows, columns), strides))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        a, b = ctx.saved_tensors
        if torch.is_grad_enabled():  # for a second derivative
            return grad @ b.mT, a.mT @ grad, None
        return (
            multiply(grad, b.mT, torch.empty_like(a)),
            multiply(a.mT, grad, torch.empty_like(b)),
            None,
        )


def per_head(a: Tensor, b: Tensor, *, by_position: bool = False) -> Tensor:
    """(B, H, T, n) times (B, H, n, d). `by_position` lays the result out as (B, T, H, d)."""
    if suits(a, b) and a.shape[:2] == b.shape[:2]:
        return _PerHead.apply(a, b, by_position)
    return a @ b
