"""The figures by name, with their captions: for the page, and one by one for a notebook."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from multirun_designs import UserError
from multirun_designs.app import Plot, canvas
from nmt_lab.heads.names import ALL, KINDS, named
from nmt_lab.heads.page import plots

if TYPE_CHECKING:
    from nmt_lab.heads.analysis import HeadAnalysis

CAPTIONS = {
    "roles": "Entropy in nats, distance in tokens, and shares of attention in percent. A row "
    "marked even is what a head with no preference would get.",
    "similarity": "The share of attention that two heads put on the same tokens.",
    "ablation": "Each head ablated alone, on validation, with 95% intervals over sentences. "
    "They hold for one head at a time.",
    "agreement": "Each point is a head. Importance is a slope at the trained model, and "
    "ablation goes the whole way.",
    "pruning": "The test score as heads go. The band spans the random orders, and the ring is "
    "where validation said to stop.",
    "ranks": "The directions that each head uses, of those it has.",
    "cuts": "Test loss with a type's heads cut to a lower matrix rank, and no further training.",
}


def figures(heads: "HeadAnalysis") -> dict[str, Callable[[], Figure]]:
    kinds = [kind for kind in KINDS if any(head.kind == kind for head in heads.heads)]

    def similarity(kind: str) -> Figure:
        return plots.similarity(heads.similarity, kind)

    def pruning(scope: str) -> Figure:
        return plots.pruning(heads.pruning, heads.prunable, scope, heads.valid.metric)

    return {
        "roles": lambda: plots.roles(heads.roles, heads.found_roles.even),
        **{f"similarity-{kind}": partial(similarity, kind) for kind in kinds},
        "ablation": lambda: plots.ablation(heads.causes, heads.valid.metric),
        "agreement": lambda: plots.agreement(heads.causes),
        **{f"pruning-{scope}": partial(pruning, scope) for scope in (ALL, *kinds)},
        "ranks": lambda: plots.ranks(heads.ranks),
        "cuts": lambda: plots.cuts(heads.cuts),
    }


def captioned(heads: "HeadAnalysis", *families: str) -> list[Plot]:
    return [
        Plot(name, CAPTIONS[family], draw())
        for name, draw in figures(heads).items()
        if (family := name.partition("-")[0]) in families
    ]


def plot(heads: "HeadAnalysis", name: str, sentence: str | None) -> Figure:
    with canvas.styled():
        if sentence is not None:
            return plots.attention(heads.maps(sentence), named(heads.heads, [name]))
        if name not in (known := figures(heads)):
            raise UserError(f"{name!r} is none of: {', '.join(known)}. A map needs a sentence.")
        figure = known[name]()
        canvas.add_footer(figure, heads.notes)
        return figure
