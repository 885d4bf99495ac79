"""Two runs' translations of one text: sacrebleu's paired bootstrap, and where they part most."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from sacrebleu.significance import PairedTest

from nmt_lab.inference.scores import metrics
from nmt_lab.loading.options import Scoring
from nmt_lab.loading.text import ParallelText


@dataclass(frozen=True, kw_only=True)
class Test:
    scores: tuple[float, float]
    means: tuple[float, float]
    """Over the resamples."""
    margins: tuple[float, float]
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
    translations: tuple[str, str]
    chrf: tuple[float, float]

    @property
    def difference(self) -> float:
        return self.chrf[1] - self.chrf[0]


def paired_bootstrap(
    text: ParallelText, first: Sequence[str], second: Sequence[str], scoring: Scoring, samples: int
) -> dict[str, Test]:
    """As `sacrebleu --paired-bs` with `first` as the baseline, except that equal scores get p = 1.

    sacrebleu counts the resamples that differ by strictly more than the scores do. With no
    difference anywhere it counts none, and so reports its smallest p.
    """
    named = metrics(scoring, text.references)
    systems = [("first", first), ("second", second)]
    signatures, results = PairedTest(systems, named, None, test_type="bs", n_samples=samples)()
    tests = {}
    for name, (spelled, signature) in zip(named, signatures.items(), strict=True):
        a, b = cast(list[Any], results[spelled])
        tests[name] = Test(
            scores=(a.score, b.score),
            means=(float(a.mean), float(b.mean)),
            margins=(float(a.ci), float(b.ci)),
            difference=b.score - a.score,
            p=1.0 if a.score == b.score else float(b.p_value),
            signature=str(signature),
        )
    return tests


def differing(
    text: ParallelText, first: Sequence[str], second: Sequence[str], scoring: Scoring
) -> list[Sentence]:
    """The sentences that they translate differently, the largest difference in chrF first."""
    chrf = metrics(scoring, [""])["chrf"]
    rows = enumerate(zip(text.sources, text.references, first, second, strict=True), 1)
    sentences = [
        Sentence(
            number=number,
            source=source,
            reference=reference,
            translations=(a, b),
            chrf=tuple(chrf.sentence_score(each, [reference]).score for each in (a, b)),
        )
        for number, (source, reference, a, b) in rows
        if a != b
    ]
    return sorted(sentences, key=lambda sentence: -abs(sentence.difference))
