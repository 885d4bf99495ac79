"""Where each head looks, averaged over real tokens, and how alike two heads look.

Each figure is a mean over the tokens for which it has a meaning: a head that always looks at the
previous token scores 1, though a first token has none. The decoder's first position sees only
itself, has no choice to make, and is left out. A head that spreads its attention evenly is
measured beside the real ones, to show what a figure would be by chance.
"""

import math
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import pandas as pd
import torch
from torch import Tensor

from nmt_lab.data.tokenizer import SPECIALS, Tokenizer
from nmt_lab.heads.names import KINDS
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import heads_of
from nmt_lab.heads.tracing import Trace, trace
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import BOS, EOS, PAD

SHARES = ("previous", "same", "next", "repeated", "punctuation", "end_mark", "start_mark")
MEASURES = ("entropy", "distance", *SHARES)


@dataclass(frozen=True, eq=False)
class Roles:
    heads: pd.DataFrame
    even: pd.DataFrame
    """A row a type: the same figures for attention that is spread evenly."""
    similarity: pd.DataFrame
    """A row for each two heads of one type."""


def roles(model: Transformer, sample: Sample) -> Roles:
    tokenizers = sample.run.source_tokenizer, sample.run.target_tokenizer
    source, target = (punctuation(side).to(sample.run.device) for side in tokenizers)
    sums: dict[tuple[str, str], Tensor] = defaultdict(lambda: torch.zeros((), dtype=torch.float64))
    tokens: dict[tuple[str, str], int] = defaultdict(int)
    for batch in sample.batches:
        traces = trace(model, batch)
        for kind in KINDS:
            if own := [each for each in traces if each.site.kind == kind]:
                marks = target if kind == "decoder" else source
                for name, (total, count) in _measure(own, marks).items():
                    sums[kind, name] = sums[kind, name] + total.double().cpu()
                    tokens[kind, name] += count
    means = {key: (total / tokens[key]).tolist() for key, total in sums.items()}

    def figures(kind: str, place: int) -> dict[str, float]:
        return {n: means[kind, n][place] if (kind, n) in means else math.nan for n in MEASURES}

    rows, even, pairs = [], [], []
    for kind in KINDS:
        heads = [head for head in heads_of(model) if head.kind == kind]
        if not heads:
            continue
        overlap = means[kind, "overlap"]
        for place, head in enumerate(heads):
            others = [(overlap[place][n], str(each)) for n, each in enumerate(heads) if n != place]
            closest, nearest = max(others, default=(math.nan, None))
            alike = {"most_like": nearest, "similarity": closest}
            rows.append(head.columns() | figures(kind, place) | alike)
        even.append({"type": kind} | figures(kind, -1))
        pairs += [
            {"type": kind, "head": str(one), "other": str(other), "similarity": overlap[i][j]}
            for (i, one), (j, other) in product(enumerate(heads), repeat=2)
        ]
    return Roles(pd.DataFrame(rows), pd.DataFrame(even), pd.DataFrame(pairs))


def punctuation(tokenizer: Tokenizer) -> Tensor:
    """For each id, whether its token is punctuation and nothing else."""
    pieces = (piece.strip() for piece in tokenizer.pieces(range(tokenizer.size)))
    marks = torch.tensor([{unicodedata.category(c)[0] for c in each} == {"P"} for each in pieces])
    marks[list(SPECIALS)] = False
    return marks


def _measure(traces: list[Trace], marks: Tensor) -> dict[str, tuple[Tensor, int]]:
    """For the heads of one type and then the even one: each figure's sum, and its tokens."""
    first = traces[0]
    kind, mask = first.site.kind, first.mask[:, 0]
    asking = first.query_ids != PAD
    if kind == "decoder":
        asking[:, 0] = False
    sentences, positions = asking.nonzero().T
    # From here on, a row for each of the N queries.
    mask, keys = mask[asking], first.key_ids[sentences]  # (N, S)
    even = mask / mask.sum(1, keepdim=True)
    weights = torch.cat([*(each.weights.transpose(0, 1)[:, asking] for each in traces), even[None]])
    offset = torch.arange(keys.size(1), device=keys.device) - positions[:, None]

    always = {"punctuation": marks[keys]}
    always |= {"start_mark": keys == BOS} if kind == "decoder" else {"end_mark": keys == EOS}
    possible = {}
    if kind == "cross":  # Its two sides share neither positions nor tokens.
        last_key, last_query = mask.sum(1) - 1, asking.sum(1)[sentences] - 1
        diagonal = positions * last_key / last_query.clamp_min(1)
        always["distance"] = (offset + (positions - diagonal)[:, None]).abs()
    else:
        always |= {"distance": offset.abs(), "same": offset == 0}
        twins = (keys == first.query_ids[asking][:, None]) & (offset != 0)
        possible = {"previous": offset == -1, "repeated": twins}
        possible |= {"next": offset == 1} if kind == "encoder" else {}

    count = len(keys)
    found = {name: ((weights * on).sum((1, 2)), count) for name, on in always.items()}
    for name, on in possible.items():
        found[name] = (weights * on).sum((1, 2)), int((on & mask).any(1).sum())
    found["entropy"] = torch.special.entr(weights).sum((1, 2)), count
    flat = weights[:-1].flatten(1).double()
    found["overlap"] = count - torch.cdist(flat, flat, p=1) / 2, count  # Σ min(p, q)
    return found
