"""The fastest that this machine multiplies matrices: the best of MKL, oneDNN and OpenBLAS."""

import time
from collections.abc import Callable

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from nmt_lab.model.kernels import blas

SIZES = {"cpu": (512, 1024, 2048), "cuda": (4096, 8192)}
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
TRIES = 3


def matmul_peak(device: str, threads: int, precision: str = "fp32") -> float:
    """In FLOP/s."""
    torch.set_num_threads(threads)
    products: list[Callable[[Tensor, Tensor], Tensor]] = [torch.mm]
    if device == "cpu" and torch.backends.mkldnn.is_available():
        products.append(lambda a, b: torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], ""))
    if device == "cpu" and precision == "fp32":
        threadpool_limits(threads, "blas")
        products.append(blas.multiply)
    best = 0.0
    for size in SIZES[device]:
        a, b = torch.randn(2, size, size, device=device, dtype=TYPES[precision])
        for product in products * TRIES:
            start = time.perf_counter()
            product(a, b)[0, 0].item()
            best = max(best, 2 * size**3 / (time.perf_counter() - start))
    return best
