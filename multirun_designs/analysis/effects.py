"""Every effect and named contrast with its standard error, in one group or summed over groups.

Every group keeps its own noise. With replicates that takes Welch's degrees of freedom. Without,
the noise comes from the summed effects themselves, which have equal variance whatever each group's
noise; and an effect that all groups share cancels from a difference instead of passing for noise.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from multirun_designs.analysis.contrasts import Questions
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.interactions import interaction_noise, interactions_for
from multirun_designs.analysis.layout import (
    LEAST_EFFECTS_FOR_LENTH,
    MEASURED,
    Method,
    interactions_among,
    rich_in_interactions,
)
from multirun_designs.analysis.lenth import lenth_for
from multirun_designs.analysis.student import Student
from multirun_designs.analysis.sums import Weights, data_variance, errors, paired
from multirun_designs.analysis.verdicts import Estimates, Tier


def effects_of(
    shares: Mapping[Fit, float], questions: Questions, names: set[str] | None = None
) -> Estimates:
    """The weighted sum of the groups' estimates, of all terms or of those in `names`."""
    weights = {}
    for fit, share in paired(shares).items():
        asked = questions.of(fit.layout)
        used = [i for i, row in enumerate(asked.terms) if names is None or row["term"] in names]
        terms, weights[fit] = [asked.terms[i] for i in used], share * asked.weights[used]
    values = np.sum([each @ (fit.y - fit.y.mean()) for fit, each in weights.items()], axis=0)
    values = np.where(np.abs(values) <= max(fit.tiny for fit in shares), 0.0, values)
    unknown = np.full(len(terms), np.nan)
    bare = Estimates(terms, values, unknown, unknown, unknown, "none")
    methods = {fit.method for fit in weights}
    if not terms or methods == {"none"}:
        return bare
    if not methods <= MEASURED:
        return _by_effects(bare, weights)
    se, df, data = errors(weights)
    pool = interactions_among(terms)
    method: Method = "residual" if "residual" in methods else "pure error"
    tiers = [Tier(members, Student(df[members])) for members in (~pool, pool)]
    return Estimates(terms, values, se, df, data, method, tiers)


def _by_effects(bare: Estimates, weights: Weights) -> Estimates:
    terms, fits = bare.terms, list(weights)
    covariance = np.sum([each @ each.T for each in weights.values()], axis=0)
    spreads = np.sqrt(np.diag(covariance))
    contrasts = sum(term["kind"] == "contrast" for term in terms)
    own = len(terms) - contrasts
    covariance, scaled = covariance[:own, :own], (bare.values / spreads)[:own]
    pool, pooled = interactions_among(terms), sum(term["kind"] == "effect" for term in terms)
    # An outlying run in each of two groups makes two in their sum.
    trim = all(fit.trim for fit in fits) and sum(fit.suspicious for fit in fits) < 2
    tiny = max(fit.tiny for fit in fits)
    method: Method
    if rich_in_interactions(terms):
        ss, spare = (fits[0].residual_ss, fits[0].layout.residual_df) if len(fits) == 1 else (0, 0)
        deviation, source = interaction_noise(
            terms[:own], covariance, scaled, (ss, spare), trim=trim
        )
        noise, plain = (
            np.full(len(terms), deviation),
            interactions_for(covariance, pool[:own], spare),
        )
        if trim:
            others = plain.noise_of_others(scaled[pool[:own]] ** 2, ss)
            noise[pool] = np.where(others > tiny, others, deviation)
        method, df = "interactions", source.df
        tiers = [Tier(~pool, source.leading(contrasts)), Tier(pool, plain.own)]
    elif pooled >= LEAST_EFFECTS_FOR_LENTH:
        lenth = lenth_for(covariance, pooled, contrasts)
        noise = np.full(len(terms), lenth.noise(scaled, trim=trim))
        method, df, tiers = "lenth", lenth.df, [Tier(np.full(len(terms), True), lenth.reference)]
    else:
        return bare
    if noise.min() <= tiny:
        return bare
    data = data_variance(weights)
    se = np.sqrt((noise * spreads) ** 2 + np.nan_to_num(data))
    return replace(
        bare, se=se, df=np.full(len(se), df), data_variance=data, method=method, tiers=tiers
    )
