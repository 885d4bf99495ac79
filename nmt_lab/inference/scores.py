"""Translations of a text, scored over any of its sentences: all, the unseen, or those of a length.

Each sentence is read once, into the statistics that `metrics.Scorer` sums.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from multirun_designs import UserError
from multirun_designs.app import warn
from nmt_lab.inference.pieces import count_words
from nmt_lab.loading.options import Scoring
from nmt_lab.loading.overlap import Rows
from nmt_lab.loading.text import ParallelText
from nmt_lab.metrics import METRICS, Further, ScoreOptions, Scorer, further_metric, metrics_of
from nmt_lab.runs import StoredRun

Scores = dict[str, Any]
"""`sentences`, each metric by its name, and `length_ratio`."""


def metrics_for(runs: Collection[StoredRun], scoring: Scoring) -> list[Further]:
    """Those that every run has, and then those that were asked for, or else the runs' own."""
    task = next(iter(runs)).config.task
    if scoring.metrics is None:
        own = {further_metric(each): each for run in runs for each in run.config.eval.metrics}
        foreign = [each for each in own if each not in METRICS.values()]
        untrusted = [] if scoring.trust_code else foreign
        for metric in untrusted:
            warn(f"{metric.name} is left out: it needs --trust-code to run {metric.target}.")
        return [*task.metrics, *(each for metric, each in own.items() if metric not in untrusted)]
    asked: list[Further] = [{"_target_": n} if "." in n else n for n in scoring.metrics]
    try:
        for entry in asked:
            further_metric(entry, task)
    except ValueError:
        known = ", ".join(metrics_of(task))
        raise UserError(
            f"--metrics cannot take {','.join(scoring.metrics)}. It takes {known}, or a function "
            "of another name, as in my_package.score."
        ) from None
    return [*task.metrics, *asked]


def scorer_for(text: ParallelText, names: Sequence[Further], scoring: Scoring) -> Scorer:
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
    found, count = defaultdict(list), _count_leaves if text.task.trees else count_words
    for row in rows:
        found[bisect_left(bounds, count(text.sources[row]))].append(row)
    starts = [0, *(bound + 1 for bound in bounds)]
    ends = [*(f"-{bound}" for bound in bounds), "+"]
    return {f"{starts[index]}{ends[index]}": found[index] for index in sorted(found)}


def _count_leaves(sentence: str) -> int:
    return len(sentence.split())


class Scored:
    def __init__(self, text: ParallelText, scorer: Scorer, translations: Sequence[str]) -> None:
        self.text, self.scorer, self.translations = text, scorer, translations
        self.statistics = scorer.statistics(translations)

    def score(self, metric: str, rows: Sequence[int]) -> float:
        return self.scorer.from_totals(metric, self.statistics[metric][rows].sum(0))

    def scores(self, rows: Sequence[int]) -> Scores:
        sizes = self.statistics[self.text.task.metrics[0]]
        length, reference_length = sizes[rows, :2].sum(0).tolist()
        return {
            "sentences": len(rows),
            **{metric: self.score(metric, rows) for metric in self.statistics},
            "length_ratio": length / reference_length if reference_length else None,
        }

    def unseen(self, trained: Rows) -> Scores | None:
        """Of the sentences that the run is known not to have trained on, if there are any."""
        rest = sorted(set(range(len(self.text))).difference(trained or ()))
        return self.scores(rest) if rest and trained is not None else None

    def summary(self, rows: Sequence[int], bounds: Sequence[int]) -> Scores:
        """The scores of `rows`, with their `signatures` and `by_length`."""
        ranges = length_ranges(self.text, rows, bounds)
        by_length = {label: self.scores(some) for label, some in ranges.items()}
        return self.scores(rows) | {"signatures": self.scorer.signatures(), "by_length": by_length}
