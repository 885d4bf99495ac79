"""Muon (Jordan et al. 2024): Nesterov momentum, with each matrix's update made near orthogonal.

Updates are scaled by 0.2 √(larger side), which gives them Adam's typical size whatever their
shape; `model/mup.py` turns that into an equal effect on every layer's output. Unlike
`torch.optim.Muon`, matrices of one shape are a batch, and a CPU without bf16 works in fp32.
"""

from collections import defaultdict

import torch
from torch import Tensor

from nmt_lab.model.kernels import private, processor

POLYNOMIAL = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
THREE_STEPS = ((7.6418, -21.4911, 15.4817), (3.211, -2.3859, 0.4908), (2.2207, -1.5858, 0.4041))
"""Each is the odd quintic nearest to 1 on the range that the one before leaves. Together they take
[0.02, 1.01] into [0.9, 1.1]."""
CPU_HAS_BF16 = processor.HAS_BF16


def orthogonalise(x: Tensor, iterations: int = ITERATIONS) -> Tensor:
    """Move the singular values of (N, rows, columns) near 1, by Newton–Schulz."""
    fitted, tall = iterations == len(THREE_STEPS), x.size(1) > x.size(2)
    x = x / torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True).clamp_min(1e-7)
    if CPU_HAS_BF16 if x.is_cpu else torch.cuda.is_bf16_supported(including_emulation=False):
        x = x.bfloat16()
    for step, (a, b, c) in enumerate(THREE_STEPS if fitted else [POLYNOMIAL] * iterations):
        gram = x.mT @ x if tall else x @ x.mT  # the smaller of the two
        if fitted and step == 0:  # √‖XXᵀ‖ bounds the singular values more tightly than ‖X‖.
            bound = torch.linalg.vector_norm(gram.float(), dim=(1, 2), keepdim=True).clamp_min(1e-7)
            gram, x = gram.div_(bound), x.div_(bound.sqrt())
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        x = torch.baddbmm(x, *((x, factor) if tall else (factor, x)), beta=a)
    return x.float()


def muon(
    params: list[Tensor],
    grads: list[Tensor],
    buffers: list[Tensor],
    *,
    lr: float,
    momentum: float,
    weight_decay: float,
    iterations: int = ITERATIONS,
) -> None:
    private.foreach_lerp_(buffers, grads, 1 - momentum)
    directions = private.foreach_lerp(grads, buffers, momentum)
    if weight_decay:
        private.foreach_mul_(params, 1 - lr * weight_decay)

    by_shape = defaultdict(list)
    for param, direction in zip(params, directions, strict=True):
        by_shape[param.shape].append((param, direction))
    for (rows, columns), members in by_shape.items():
        stacked = torch.stack([direction for _, direction in members])
        private.foreach_add_(
            [param for param, _ in members],
            orthogonalise(stacked, iterations).unbind(),
            alpha=-lr * 0.2 * max(rows, columns) ** 0.5,
        )
