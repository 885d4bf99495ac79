"""Find a model's heads, put gates on them, and take them out.

Shapes are read from each attention and not from the config: they can differ by type, and in a
pruned model by layer. A changed model is a copy that shares all its other weights.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from nmt_lab.heads.names import Head
from nmt_lab.model.attention import Attention, KeysValues
from nmt_lab.model.transformer import Transformer

PATHS = {
    "encoder": ("encoder", "self_attention"),
    "decoder": ("decoder", "self_attention"),
    "cross": ("decoder", "cross_attention"),
}
HEAD_AXES = {"query": 0, "key": 0, "value": 0, "output": 1}
"""The axis of each projection's weight along which the heads lie side by side."""


@dataclass(frozen=True, eq=False)
class Site:
    """One attention of a model, with at least one head."""

    kind: str
    path: str
    attention: Attention
    heads: list[Head]

    def weight(self, projection: str) -> Tensor:
        """(H, d, width) for query, key and value; (width, H, d_v) for output."""
        whole = self.attention.get_parameter(f"{projection}.weight").detach()
        return whole.unflatten(HEAD_AXES[projection], (len(self.heads), -1))

    def size(self, projection: str) -> int:
        """d_k of query and key; d_v of value."""
        return self.weight(projection).size(1)


class FewerHeads(Attention):
    def __init__(self, site: Site, kept: Sequence[Head]) -> None:
        with torch.device("meta"):
            super().__init__(width=1, context_width=1, heads=len(kept), key_dim=1, value_dim=1)
        self.numbers = [head.number for head in kept]
        places = torch.tensor([site.heads.index(head) for head in kept])
        for name, axis in HEAD_AXES.items():
            whole = site.weight(name)
            weight = whole.index_select(axis, places.to(whole.device)).flatten(axis, axis + 1)
            set_weight(self, name, weight)


class NoHeads(nn.Module):
    """Stands where an attention has lost all its heads: it reads nothing and adds nothing."""

    def read(self, context: Tensor) -> KeysValues:
        nothing = context.new_empty(len(context), 0, context.size(1), 0)
        return KeysValues(nothing, nothing)

    def forward(self, x: Tensor, context: KeysValues, visible: Tensor | None) -> Tensor:
        return torch.zeros_like(x)


def sites(model: Transformer) -> list[Site]:
    found = []
    for kind, (stack, name) in PATHS.items():
        for index, layer in enumerate(model.get_submodule(stack).children()):
            if isinstance(attention := layer.get_submodule(name), Attention):
                pruned = attention.numbers if isinstance(attention, FewerHeads) else None
                numbers = pruned or range(1, attention.heads + 1)
                heads = [Head(kind, index + 1, number) for number in numbers]
                found.append(Site(kind, f"{stack}.{index}.{name}", attention, heads))
    return found


def heads_of(model: Transformer) -> list[Head]:
    return [head for site in sites(model) for head in site.heads]


def twin(model: Transformer) -> Transformer:
    """New modules around the same weights."""
    return copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})


def set_weight(attention: Attention, projection: str, weight: Tensor) -> None:
    linear = attention.get_submodule(projection)
    assert isinstance(linear, nn.Linear)
    linear.weight = nn.Parameter(weight.contiguous(), requires_grad=False)
    linear.out_features, linear.in_features = weight.shape


def without(model: Transformer, removed: Collection[Head]) -> Transformer:
    """A really smaller model, which computes what `masked(model, removed)` does."""
    smaller = twin(model)
    for site in sites(smaller):
        kept = [head for head in site.heads if head not in removed]
        if len(kept) < len(site.heads):
            smaller.set_submodule(site.path, FewerHeads(site, kept) if kept else NoHeads())
    return smaller.train(model.training)


def keeping(model: Transformer, names: Collection[str]) -> Transformer:
    return without(model, [head for head in heads_of(model) if str(head) not in names])


@contextmanager
def gated(gates: Mapping[Site, Tensor]) -> Iterator[None]:
    """Multiply each head's output by its gate: (H,), or (B, H) for one a sentence."""

    def multiply(gate: Tensor, module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        heads = inputs[0].unflatten(2, (gate.size(-1), -1))  # (B, T, H, d_v)
        return (heads * gate[..., None, :, None]).flatten(2)

    with ExitStack() as hooks:
        for site, gate in gates.items():
            output = site.attention.output
            hooks.enter_context(output.register_forward_pre_hook(partial(multiply, gate)))
        yield


@contextmanager
def masked(model: Transformer, removed: Collection[Head]) -> Iterator[None]:
    """The whole model, with the gates of some heads at zero."""
    ones = model.output_weight.new_tensor
    with gated({s: ones([head not in removed for head in s.heads]) for s in sites(model)}):
        yield
