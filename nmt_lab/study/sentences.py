"""What is measured on a finished run's stored sentences, without its model: further metrics, and
every response on bootstrap resamples, from which the analysis gets the sentences' share of error.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from multirun_designs import Response
from multirun_designs.app import Added, Run
from nmt_lab.data.corpus import Corpus, Split
from nmt_lab.data.languages import Pair
from nmt_lab.metrics import (
    METRICS,
    RESAMPLES,
    Further,
    Metric,
    Scorer,
    further_metric,
    resampling,
    user_function,
)
from nmt_lab.runs import RunFolder
from nmt_lab.tasks import Task

TEST = "test_"
Measured = tuple[float, list[float]]
"""A score, and the same on each resample."""


def response(column: str, metric: Metric | None = None) -> Response:
    metric = metric or METRICS[column.removeprefix(TEST)]
    label = metric.label if column == metric.name else f"test {metric.label}"
    return Response(name=column, goal=metric.goal, label=label, margin=metric.margin)


def responses(task: Task) -> tuple[Response, ...]:
    """Those that every run has."""
    own = (n for n, each in METRICS.items() if n in task.metrics or not each.of_translations)
    return tuple(map(response, [*own, *(TEST + name for name in task.metrics)]))


def check(metrics: Sequence[Further]) -> None:
    """Before anything trains."""
    for target in filter(None, (further_metric(entry).target for entry in metrics)):
        user_function(target)


def record(
    run: Run, corpus: Corpus, metrics: Sequence[Further], coming: dict[str, Any] | None = None
) -> None:
    """Add what the run lacks. A job gives the results that it is `coming` to."""
    files, known, added = RunFolder(run.folder), run.resamples(), run.added()
    splits = {"": "valid"} | ({TEST: "test"} if corpus.test else {})
    if not all(files.translations_file(split).exists() for split in splits.values()):
        return
    if "valid_loss" not in known and "valid" in (stored := files.statistics()):
        run.add_resamples("teacher-forcing", _teacher_forced(stored), coming)
    always = files.config().task.metrics
    for metric in map(further_metric, [*always, *metrics]):
        name, basis = f"metric-{metric.name}", {"function": metric.target}
        if metric.name in known and (name not in added or added[name].basis == basis):
            continue
        measure = _by_function if metric.target else _by_statistics
        found = {
            prefix + metric.name: measure(metric, files, corpus, split)
            for prefix, split in splits.items()
        }
        if metric.name not in always:
            responses = tuple(response(column, metric) for column in found)
            values: dict[str, float | None] = {column: each[0] for column, each in found.items()}
            run.add(name, Added(responses=responses, values=values, basis=basis), coming)
        run.add_resamples(name, {column: each[1] for column, each in found.items()}, coming)


def _by_statistics(metric: Metric, files: RunFolder, corpus: Corpus, split: str) -> Measured:
    name, language = metric.name, Pair.parse(corpus.pair).target.code
    rows = files.statistics().get(name if split == "valid" else TEST + name)
    if rows is None:
        scorer = _scorer(getattr(corpus, split), language, name)
        rows = scorer.statistics(files.translations(split))[name]
    else:  # Reading the references would take longer than all the resamples.
        scorer = Scorer([""], language, names=[name])
    return scorer.from_totals(name, rows.sum(0)), scorer.resampled(name, rows)


@cache
def _scorer(text: Split, language: str, name: str) -> Scorer:
    return Scorer(text.references, language, more_references=text.more_references, names=[name])


def _by_function(metric: Metric, files: RunFolder, corpus: Corpus, split: str) -> Measured:
    text: Split = getattr(corpus, split)
    name, language = metric.name, Pair.parse(corpus.pair).target.code
    entry: Further = {"_target_": str(metric.target), "name": name}
    scorer = Scorer(text.references, language, sources=text.source_text, names=[entry])
    rows = scorer.statistics(files.translations(split))[name]
    return scorer.from_totals(name, rows.sum(0)), scorer.resampled(name, rows)


def _teacher_forced(stored: dict[str, np.ndarray]) -> dict[str, list[float]]:
    def ratios(name: str) -> np.ndarray:
        totals = resampling(len(stored[name]), RESAMPLES) @ stored[name]
        with np.errstate(invalid="ignore"):
            return np.asarray(totals[:, :2] / totals[:, 2:]).T

    (_, train_acc), (loss, accuracy), (_, short_acc) = map(ratios, ("train", "valid", "short"))
    found = {"train_acc": train_acc, "valid_acc": accuracy, "acc_gap": train_acc - short_acc}
    found |= {"valid_loss": loss, "valid_ppl": np.exp(np.minimum(loss, 700))}
    return {name: values.tolist() for name, values in found.items() if np.isfinite(values).all()}
