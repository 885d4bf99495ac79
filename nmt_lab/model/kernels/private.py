"""The private functions of torch that we call, each because it has no public equal.

The `foreach` ones act on a list of tensors in one GPU launch, as in torch's own optimisers.
`test_kernels.py` holds each against its plain formula, so a change in torch fails there.
"""

import torch
from torch import Tensor

foreach_add_ = torch._foreach_add_
foreach_lerp = torch._foreach_lerp
foreach_lerp_ = torch._foreach_lerp_
foreach_mul_ = torch._foreach_mul_
foreach_zero_ = torch._foreach_zero_


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """x Wᵀ + b by oneDNN, whose public way in first copies every tensor to its own layout."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
