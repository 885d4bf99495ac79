"""A user's own attention, named by `_target_`. `docs/model.md` gives its interface.

Importing a class runs its code. So only building or measuring a model comes here, never reading
a config, and whoever opens a stored run asks for consent first (`ModelConfig.classes`).
"""

import inspect
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from multirun_designs import UserError
from nmt_lab.model.config import TARGET
from nmt_lab.model.kernels import Linear
from nmt_lab.model.size import AttentionCost


def instantiate(node: Mapping[str, Any], arguments: Mapping[str, int]) -> Any:
    name = node[TARGET]
    options = {key: value for key, value in node.items() if key != TARGET}
    if twice := sorted(options.keys() & arguments.keys()):
        raise UserError(f"{name} gets {twice[0]} from the model's own settings: set it there.")
    kind = _import(name)
    try:
        inspect.signature(kind).bind(**arguments, **options)
    except TypeError as error:
        given = ", ".join([*arguments, *options])
        raise UserError(f"{name} must take the keywords {given}, but: {error}.") from None
    attention = kind(**arguments, **options)
    for layer in attention.modules():  # The same kernels as ours, so that times compare.
        if type(layer) is nn.Linear:
            layer.__class__ = Linear
    return attention


def _import(name: str) -> type[nn.Module]:
    if (here := str(Path.cwd())) not in sys.path:  # as `python -m` has it, and `nmt-lab` has not
        sys.path.append(here)
    try:
        kind = pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise UserError(
            f"{name} cannot be imported: {error}. Its module must be installed, or lie in the "
            "folder that the command is run from."
        ) from None
    if not (isinstance(kind, type) and issubclass(kind, nn.Module) and hasattr(kind, "project_kv")):
        raise UserError(f"{name} must be a subclass of torch.nn.Module with a project_kv method.")
    return kind


def measured_cost(node: Mapping[str, Any], arguments: Mapping[str, int]) -> AttentionCost:
    """By running it. In fp64, which keeps products out of kernels that the counter cannot see."""
    with torch.random.fork_rng(devices=[]), torch.no_grad(), sdpa_kernel(SDPBackend.MATH):
        attention = instantiate(node, arguments).double()

        def products(queries: int, keys: int) -> tuple[int, int]:
            x = torch.randn(1, queries, arguments["width"]).double()
            context = torch.randn(1, keys, arguments["context_width"]).double()
            with FlopCounterMode(display=False) as counter:
                kv = attention.project_kv(context, 0)
                attention(x, kv, torch.ones(1, 1, queries, keys, dtype=torch.bool))
            return counter.get_total_flops() // 2, sum(part.numel() for part in kv)

        (few, cached), (more_keys, more_cached), (both, _) = map(products, (2, 2, 4), (2, 4, 4))
    pair = (both - 2 * few) // 8
    key = (more_keys - few) // 2 - 2 * pair
    return AttentionCost(
        parameters=sum(p.numel() for p in attention.parameters()),
        cached=(more_cached - cached) // 2,
        per_query=few // 2 - key - 2 * pair,
        per_key=key,
        per_pair=pair,
    )
