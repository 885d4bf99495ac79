"""Two runs' translations of one text: a paired bootstrap, and where they part most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.significance import estimate_ci

from multirun_designs import UserError
from nmt_lab.data.languages import Pair
from nmt_lab.inference.scores import Scored
from nmt_lab.loading.text import ParallelText, own_text, text_for
from nmt_lab.runs import StoredRun

SEED = 12345
"""sacrebleu's, so that its command gives the same figures."""


@dataclass(frozen=True, kw_only=True)
class Test:
    scores: list[float]
    means: list[float]
    """Over the resamples."""
    margins: list[float]
    """Half the width of each score's 95% interval."""
    difference: float
    """The second's score minus the first's."""
    p: float
    signature: str


@dataclass(frozen=True, kw_only=True)
class Sentence:
    number: int
    source: str
    reference: str
    translations: list[str]
    scores: list[float]
    """By the task's primary metric."""

    @property
    def difference(self) -> float:
        return self.scores[1] - self.scores[0]


def common_text(
    a: StoredRun, b: StoredRun, words: Sequence[str], split: str | None
) -> ParallelText:
    if a.config.task != b.config.task:
        raise UserError(
            f"{a.folder} is for {a.config.task.name} and {b.folder} for {b.config.task.name}. "
            "A paired test needs the same sentences."
        )
    if Pair.parse(a.config.pair) != Pair.parse(b.config.pair):
        raise UserError(
            f"{a.folder} translates {a.config.pair} and {b.folder} {b.config.pair}. "
            "A paired test needs the same sentences."
        )
    text = text_for(a, words, split)
    if not words and a.digest != b.digest and own_text(b, split).digest != text.digest:
        raise UserError(
            "The two runs were not scored on the same sentences. Name files that neither "
            "was trained on."
        )
    return text


def paired_bootstrap(both: Sequence[Scored], rows: Sequence[int], samples: int) -> dict[str, Test]:
    """As `sacrebleu --paired-bs`, but for any metric, and equal scores get p = 1.

    sacrebleu counts the resamples that differ by strictly more than the scores do. With no
    difference anywhere it counts none, and so reports its smallest p.
    """
    resamples, tests = np.random.default_rng(SEED).choice(rows, (samples, len(rows))), {}
    for metric, signature in both[0].scorer.signatures().items():
        a, b = (each.score(metric, rows) for each in both)
        drawn = np.array([[each.score(metric, some) for some in resamples] for each in both])
        gaps = abs(drawn[1] - drawn[0])
        beyond = samples if a == b else int((gaps - gaps.mean() > abs(b - a)).sum())
        means, margins = np.transpose([estimate_ci(each) for each in drawn]).tolist()
        first, *others = signature.split("|")
        tests[metric] = Test(
            scores=[a, b],
            means=means,
            margins=margins,
            difference=b - a,
            p=(beyond + 1) / (samples + 1),
            signature="|".join([first, f"bs:{samples}", f"seed:{SEED}", *others]),
        )
    return tests


def differing(both: Sequence[Scored], rows: Sequence[int]) -> list[Sentence]:
    """The sentences that they translate differently, the largest difference in score first."""
    sentences = [
        Sentence(
            number=row + 1,
            source=both[0].text.sources[row],
            reference=both[0].text.references[row],
            translations=[each.translations[row] for each in both],
            scores=[each.score(each.text.task.primary, [row]) for each in both],
        )
        for row in rows
        if both[0].translations[row] != both[1].translations[row]
    ]
    return sorted(sentences, key=lambda sentence: -abs(sentence.difference))
