"""What each head is worth: by ablation, and by the gradient of a gate on its output."""

import math
from typing import NamedTuple

import pandas as pd
import torch

from nmt_lab.heads.evaluation import Evaluation, sentence_losses
from nmt_lab.heads.names import ALL, KINDS, Head
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import gated, sites, without
from nmt_lab.model.transformer import Transformer

FEWEST_TO_CORRELATE = 4


class Importance(NamedTuple):
    normalised: float
    raw: float


def importance(model: Transformer, sample: Sample) -> dict[Head, Importance]:
    """Michel et al. 2019: the mean of |∂ sentence's loss / ∂ gate|, also over its layer's l2 norm.

    Each sentence has gates of its own, so one backward pass gives every sentence's gradient.
    """
    every = sites(model)
    sums = [torch.zeros(len(site.heads), dtype=torch.float64) for site in every]
    for batch in sample.batches if every else ():
        ones = model.output_weight.new_ones
        gates = [ones(len(batch.source), len(site.heads), requires_grad=True) for site in every]
        with model.evaluating(), torch.enable_grad(), gated(dict(zip(every, gates, strict=True))):
            loss = sentence_losses(model, batch).sum()
            gradients = torch.autograd.grad(loss, gates, materialize_grads=True)
        for total, gradient in zip(sums, gradients, strict=True):
            total += gradient.abs().sum(0).cpu()
    return {
        head: Importance(total / (float(totals.norm()) or 1.0), total / len(sample))
        for site, totals in zip(every, sums, strict=True)
        for head, total in zip(site.heads, totals.tolist(), strict=True)
    }


def ablation(evaluation: Evaluation) -> pd.DataFrame:
    """A row a head, with that head alone ablated."""
    return pd.DataFrame(
        head.columns()
        | {"importance": score.normalised, "raw_importance": score.raw}
        | evaluation.loss(without(evaluation.model, [head]))
        | evaluation.change([head])
        for head, score in importance(evaluation.model, evaluation.sample).items()
    )


def agreement(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Spearman's correlation of each importance with the harm of ablating a head."""
    rows = []
    for scope in (ALL, *KINDS):
        own = table if scope == ALL else table[table["type"] == scope]
        for score in ("importance", "raw_importance") if len(own) else ():
            rows.append(
                {"type": scope, "heads": len(own), "score": score}
                | {"with_loss_rise": _spearman(own[score], own["loss_change"])}
                | {f"with_{metric}_fall": _spearman(own[score], -own[f"{metric}_change"])}
            )
    return pd.DataFrame(rows)


def _spearman(one: pd.Series, other: pd.Series) -> float:
    if len(one) < FEWEST_TO_CORRELATE or min(one.nunique(), other.nunique()) < 2:
        return math.nan
    return float(one.rank().corr(other.rank()))
