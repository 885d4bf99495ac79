"""The report's account of the design and of how it judged, for the methods part of a paper."""

import pandas as pd

from multirun_designs.analysis import Analysis
from multirun_designs.design import Design, describe, letters
from multirun_designs.report import listings
from multirun_designs.report.content import Block, Section, Table
from multirun_designs.report.naming import (
    confidence,
    factor_names,
    group_noun,
    reference,
    response_label,
)
from multirun_designs.report.numbers import level, number

_NOISE = {
    "pure error": "Noise is the pure error: the spread between runs that repeat a setting.",
    "residual": "Noise is the residual of the fitted model, and so includes any term left out.",
    "interactions": "Without replicates, noise comes from the interactions, less the largest.",
    "lenth": "Without replicates, noise comes from the smaller effects by Lenth's method, with "
    "limits calibrated by simulation. It assumes that most effects are small; where many are "
    "large, it overstates the noise and misses real effects.",
    "none": "Where the runs give no estimate of noise, effects have no interval and no verdict.",
}


def method(analysis: Analysis) -> Section:
    spec = analysis.spec
    blocks: list[Block] = []
    if analysis.design is not None:
        blocks += [_design(analysis.design)]
    factors = {
        "Letter": letters(factor_names(spec)),
        "Factor": factor_names(spec),
        "Levels, low first": [", ".join(map(level, f.levels)) for f in spec.factors],
    }
    blocks.append(Table("factors", "Factors", pd.DataFrame(factors)))
    blocks += _judging(analysis)
    blocks.append(Table("aliases", "Whole alias chains", listings.chains(analysis), True))
    return Section("Method", blocks)


def _design(design: Design) -> str:
    """The terminal's description as a paragraph, less the lists that tables give here."""
    lines = describe(design).replace("\n    ", " ").splitlines()
    kept = (
        line for line in lines if not line.startswith(("Factors:", "Alias chains", " ", "Conf"))
    )
    return "The design, repeats aside: " + " ".join(line.removesuffix(".") + "." for line in kept)


def _judging(analysis: Analysis) -> list[str]:
    spec = analysis.spec
    fits = analysis.fits[analysis.fits["response"] == analysis.primary]
    name = response_label(spec, analysis.primary)
    effect = (
        "An effect is the mean response at a term's high level minus the mean at its low level, "
        "by least squares. Terms joined by = share one estimate. A term is named with the aliases "
        "that are as plausible as itself; longer interactions are taken to be small."
        if analysis.kind == "factorial"
        else f"Each setting is compared with the reference, which is {reference(analysis)}."
    )
    noise = [_NOISE[used] for used in fits["method"].unique()]
    if deviations := [
        f"{number(fit.noise)}{f' ({fit.group})' * bool(fit.group)}"
        for fit in fits.dropna(subset="noise").itertuples()
    ]:
        noise.append(f"One run's standard deviation in {name} is about {', '.join(deviations)}.")
    family = f", for every {group_noun(spec)} and across them," * (len(analysis.groups) > 1)
    margin = (
        f"An effect is negligible if its interval, taken alone, lies inside ±{spec.margin:g}."
        if spec.margin
        else "No margin was stated, so no effect is called negligible."
    )
    verdicts = (
        f"The primary response is {name}. The intervals of all its effects{family} hold at once "
        f"with {confidence(spec)} confidence, and a finding is an effect whose interval excludes "
        f"zero. {margin} All else is undecided. The intervals cover the noise between runs, not "
        "the choice of evaluation data, and say nothing of levels that were not tried."
    )
    return [text for text in (effect, " ".join(noise), verdicts) if text]
