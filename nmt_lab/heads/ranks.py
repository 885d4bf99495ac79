"""How much of d_k and d_v a head uses, and the model with each head cut to a lower matrix rank.

A head's scores do not change if its queries are multiplied by any matrix and its keys by the
inverse, nor its output if values and W_O are. The rank of the keys or values alone can so be made
almost anything. The `used_` effective ranks are of the products, which no such change touches:

    keys      singular values of  E[q qᵀ]^½ Cov[k]^½
    values    singular values of  (W_Oᵀ W_O)^½ E[z zᵀ]^½,  z being what the head brings back

Keys are centred within each sentence, since the softmax ignores what all its keys share. A cut
keeps the leading directions of the same product. Queries and keys are taken as they meet: after
QK-norm, rotation and a latent's expansion.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd
import torch
from torch import Tensor

from nmt_lab.heads.evaluation import Evaluation
from nmt_lab.heads.names import ALL, KINDS
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import Site, sites
from nmt_lab.heads.tracing import trace
from nmt_lab.model.pruning import set_weight, twin
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import PAD

SIDES = ("key", "value")
ROUNDING = 1e-6
"""Singular values below this share of the largest are fp32's noise."""
KEPT = 0.99
TOKENS_A_DIMENSION = 10
"""Fewer tokens do not show every direction that a head uses."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The square root of each second moment of one attention's activations: (H, d, d)."""

    queries: Tensor
    keys: Tensor
    values: Tensor
    outputs: Tensor


def moments(model: Transformer, sample: Sample) -> dict[str, Moments]:
    """By the attention's path."""
    sums: dict[str, list[Tensor | float]] = defaultdict(lambda: [0.0] * 4)
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * 4)
    for batch in sample.batches:
        for each in trace(model, batch):
            asking, seen = each.query_ids != PAD, each.key_ids != PAD
            share = (seen / seen.sum(1, keepdim=True))[:, None, :, None]
            centred = each.keys - (each.keys * share).sum(2, keepdim=True)
            parts = (each.queries, centred, each.values, each.outputs)
            for index, real in enumerate((asking, seen, seen, asking)):
                rows = parts[index].transpose(0, 1)[:, real].double()  # (H, N, d)
                sums[each.site.path][index] += (rows.mT @ rows).cpu()
                counts[each.site.path][index] += rows.size(1)
    return {
        path: Moments(*(_root(s / n) for s, n in zip(sums[path], counts[path], strict=True)))
        for path in sums
    }


def ranks(model: Transformer, fitted: Mapping[str, Moments]) -> pd.DataFrame:
    rows = []
    for site in sites(model):
        own = fitted[site.path]
        columns: dict[str, Tensor] = {}
        for side in SIDES:
            left, right = _factors(site, own, side)
            singular = torch.linalg.svdvals(left @ right)
            columns[f"{side}_dim"] = torch.full((len(site.heads),), site.size(side))
            columns[f"used_{side}_rank"] = effective_rank(singular)
            columns[f"{side}_rank_99"] = _holding(singular)
        for name, root in (
            ("query", own.queries),
            ("key", own.keys),
            ("value", own.values),
        ):
            columns[f"raw_{name}_rank"] = effective_rank(torch.linalg.svdvals(root))
        rows += [
            head.columns() | {name: column[place].item() for name, column in columns.items()}
            for place, head in enumerate(site.heads)
        ]
    return pd.DataFrame(rows)


def effective_rank(singular: Tensor) -> Tensor:
    """exp(entropy of σ / Σσ): r for r equal values, less for unequal ones, and 0 for none."""
    singular = singular * (singular > ROUNDING * singular[..., :1])
    total = singular.sum(-1, keepdim=True)
    return torch.special.entr(singular / total).sum(-1).exp().nan_to_num(0.0)


def cut(
    model: Transformer, fitted: Mapping[str, Moments], side: str, rank: int, kinds: Collection[str]
) -> Transformer:
    """The model in which the keys or the values of each head of `kinds` have at most `rank`."""
    lower = twin(model)
    for site in sites(lower):
        if site.kind in kinds and rank < site.size(side):
            left, right = _factors(site, fitted[site.path], side)
            u, singular, vh = torch.linalg.svd(left @ right)
            inverse = torch.where(singular > ROUNDING * singular[:, :1], 1 / singular, 0.0)
            projection = (right @ vh.mT * inverse[:, None])[..., :rank] @ u.mT[:, :rank] @ left
            _project(site, side, projection.to(model.output_weight))
    return lower


def _project(site: Site, side: str, projection: Tensor) -> None:
    """Make each head see its keys or values through `projection`, (H, d, d).

    Heads may share those, so it goes on what is each head's own: q · P k = Pᵀ q · k, and W_O P z.
    """
    attention, plain = site.attention, site.attention.project_q
    if side == "key":
        attention.project_q = lambda x, kv: plain(x, kv) @ projection  # type: ignore[method-assign]
    else:
        set_weight(attention, "output", (_output(site) @ projection).transpose(0, 1).flatten(1))


def _output(site: Site) -> Tensor:
    """W_O: (H, d_model, d_v)"""
    return torch.stack(site.attention.output.weight.detach().chunk(len(site.heads), 1))


def cuts(evaluation: Evaluation, fitted: Mapping[str, Moments]) -> pd.DataFrame:
    """The change in loss at each of some matrix ranks, for all heads and for each type."""
    every, rows = sites(evaluation.model), []
    for side in SIDES:
        for scope in (ALL, *KINDS):
            kinds = KINDS if scope == ALL else [scope]
            size = max((site.size(side) for site in every if site.kind in kinds), default=0)
            tried = {1, *(size * sixteenths // 16 for sixteenths in (1, 2, 4, 8, 12, 16))}
            for rank in sorted(rank for rank in tried if 0 < rank <= size):
                model = (
                    cut(evaluation.model, fitted, side, rank, kinds)
                    if rank < size
                    else evaluation.model
                )
                row = {"cut": side, "type": scope, "rank": rank, "of": size}
                rows.append(row | evaluation.loss(model))
    return pd.DataFrame(rows)


def _factors(site: Site, own: Moments, side: str) -> tuple[Tensor, Tensor]:
    if side == "key":
        return own.queries, own.keys
    output = _output(site).cpu().double()
    return _root(output.mT @ output), own.outputs


def _root(moment: Tensor | float) -> Tensor:
    sizes, axes = torch.linalg.eigh(moment)
    return axes * sizes.clamp_min(0).sqrt()[:, None] @ axes.mT


def _holding(singular: Tensor) -> Tensor:
    """The fewest directions that hold 99% of the sum of squares."""
    squares = singular.square()
    before = squares.cumsum(1) - squares
    return (before < KEPT * squares.sum(1, keepdim=True)).sum(1)
