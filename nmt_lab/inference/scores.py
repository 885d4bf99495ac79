"""BLEU and chrF as the `sacrebleu` command gives them, over all and by the source's length."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from multirun_designs.errors import UserError
from nmt_lab.loading.options import Scoring
from nmt_lab.loading.text import ParallelText

LABELS = {"bleu": "BLEU", "chrf": "chrF"}


@dataclass(frozen=True, kw_only=True)
class Scores:
    sentences: int
    bleu: float
    chrf: float
    length_ratio: float | None
    """Tokens in the translations over tokens in the references, if these have any."""


@dataclass(frozen=True, kw_only=True)
class Scored(Scores):
    signatures: dict[str, str]
    by_length: dict[str, Scores]
    """Under the words of the source, as `11-20`. A length that no sentence has is absent."""


def metrics(scoring: Scoring, references: Sequence[str]) -> dict[str, Any]:
    """sacrebleu's metrics, which have read the references."""
    if scoring.tokenize not in BLEU.TOKENIZERS:
        known = ", ".join(BLEU.TOKENIZERS)
        raise UserError(f"sacrebleu has no tokeniser {scoring.tokenize}. It has {known}.")
    try:
        bleu = BLEU(
            lowercase=scoring.lowercase,
            tokenize=scoring.tokenize,
            force=True,
            references=[references],
        )
    except (ImportError, RuntimeError) as error:  # Some need further packages.
        raise UserError(f"--tokenize {scoring.tokenize}: {' '.join(str(error).split())}") from None
    return {"bleu": bleu, "chrf": CHRF(lowercase=scoring.chrf_lowercase, references=[references])}


def signatures(named: dict[str, Any]) -> dict[str, str]:
    return {name: str(metric.get_signature()) for name, metric in named.items()}


def overall(named: dict[str, Any], translations: Sequence[str]) -> Scores:
    bleu, chrf = (named[name].corpus_score(translations, None) for name in LABELS)
    return Scores(
        sentences=len(translations),
        bleu=bleu.score,
        chrf=chrf.score,
        length_ratio=bleu.ratio if bleu.ref_len else None,
    )


def score(text: ParallelText, translations: Sequence[str], scoring: Scoring) -> Scored:
    bounds = scoring.lengths
    bins = defaultdict(list)
    for source, *rest in zip(text.sources, text.references, translations, strict=True):
        bins[bisect_left(bounds, len(source.split()))].append(rest)
    by_length = {}
    for index in sorted(bins):
        references, some = zip(*bins[index], strict=True)
        least = bounds[index - 1] + 1 if index else 0
        label = f"{least}-{bounds[index]}" if index < len(bounds) else f"{least}+"
        by_length[label] = overall(metrics(scoring, references), some)
    named = metrics(scoring, text.references)
    whole = overall(named, translations)
    return Scored(**vars(whole), signatures=signatures(named), by_length=by_length)
