"""Translations of a text, scored over any of its sentences: all, the unseen, or those of a length.

Each sentence is read once, into the statistics that `metrics.Scorer` sums.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from multirun_designs.console import listing
from multirun_designs.errors import UserError
from nmt_lab.inference.pieces import count_words
from nmt_lab.loading.options import Scoring
from nmt_lab.loading.text import ParallelText
from nmt_lab.metrics import ALWAYS, METRICS, ScoreOptions, Scorer
from nmt_lab.runs import StoredRun

Scores = dict[str, Any]
"""`sentences`, each metric by its name, and `length_ratio`."""


def metric_names(runs: Iterable[StoredRun], scoring: Scoring) -> list[str]:
    """BLEU and chrF, and then those that were asked for, or else the runs' own."""
    own = [name for run in runs for name in run.config.eval.metrics if isinstance(name, str)]
    names = list(dict.fromkeys([*ALWAYS, *(own if scoring.metrics is None else scoring.metrics)]))
    known = [name for name, metric in METRICS.items() if metric.build]
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"There is no metric {unknown[0]}. --metrics takes {listing(known)}.")
    return names


def scorer_for(text: ParallelText, names: Sequence[str], scoring: Scoring) -> Scorer:
    options = ScoreOptions(
        lowercase=scoring.lowercase,
        chrf_lowercase=scoring.chrf_lowercase,
        tokenize=scoring.tokenize,
    )
    return text.scorer(names, options)


def length_ranges(
    text: ParallelText, rows: Iterable[int], bounds: Sequence[int]
) -> dict[str, list[int]]:
    """`rows` by the words of their source, as `11-20`. A range without a sentence is absent."""
    found = defaultdict(list)
    for row in rows:
        found[bisect_left(bounds, count_words(text.sources[row]))].append(row)
    starts = [0, *(bound + 1 for bound in bounds)]
    ends = [*(f"-{bound}" for bound in bounds), "+"]
    return {f"{starts[index]}{ends[index]}": found[index] for index in sorted(found)}


class Scored:
    def __init__(self, text: ParallelText, scorer: Scorer, translations: Sequence[str]) -> None:
        self.text, self.scorer, self.translations = text, scorer, translations
        self.statistics = scorer.statistics(translations)

    def score(self, metric: str, rows: Sequence[int]) -> float:
        return self.scorer.from_totals(metric, self.statistics[metric][rows].sum(0))

    def scores(self, rows: Sequence[int]) -> Scores:
        length, reference_length = self.statistics["bleu"][rows, :2].sum(0).tolist()
        return {
            "sentences": len(rows),
            **{metric: self.score(metric, rows) for metric in self.statistics},
            "length_ratio": length / reference_length if reference_length else None,
        }

    def summary(self, rows: Sequence[int], bounds: Sequence[int]) -> Scores:
        """The scores of `rows`, with their `signatures` and `by_length`."""
        ranges = length_ranges(self.text, rows, bounds)
        by_length = {label: self.scores(some) for label, some in ranges.items()}
        return self.scores(rows) | {"signatures": self.scorer.signatures(), "by_length": by_length}
