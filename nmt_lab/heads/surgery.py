"""Find a model's heads, put gates on them, and take them out.

Shapes are read from each attention and not from the config: they can differ by type, and in a
pruned model by layer. A changed model is a copy that shares all its other weights.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from torch import Tensor, nn

from nmt_lab.heads.names import Head
from nmt_lab.model.attention import Attention
from nmt_lab.model.pruning import BUILT_IN, keeping
from nmt_lab.model.transformer import Transformer


@dataclass(frozen=True, eq=False)
class Site:
    """One built-in attention of a model, with at least one head."""

    kind: str
    path: str
    attention: Attention
    heads: list[Head]

    def size(self, side: str) -> int:
        return self.attention.key_dim if side == "key" else self.attention.value_dim


def sites(model: Transformer) -> list[Site]:
    return [
        Site(kind, path, attention, [Head(kind, layer, number) for number in attention.numbers])
        for kind, layer, path, attention in model.attentions()
        if isinstance(attention, Attention) and type(attention) in BUILT_IN
    ]


def heads_of(model: Transformer) -> list[Head]:
    return [head for site in sites(model) for head in site.heads]


def without(model: Transformer, removed: Collection[Head]) -> Transformer:
    """A really smaller model, which computes what `masked(model, removed)` does."""
    return keeping(model, [str(head) for head in heads_of(model) if head not in removed])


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
