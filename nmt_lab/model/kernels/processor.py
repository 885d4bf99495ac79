"""What the CPU is, as far as it decides between kernels."""

import platform
from typing import Any

import torch

_CAPABILITIES: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
NAME: str = _CAPABILITIES.get("cpu_name") or platform.machine()
IS_AMD = "AMD" in NAME
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
HAS_BF16 = bool(_CAPABILITIES.get("avx512_bf16")) and torch.backends.mkldnn.is_available()
