"""What is measured on a finished run's stored sentences, without its model: further metrics, and
every response on bootstrap resamples, from which the analysis gets the sentences' share of error.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from multirun_designs.spec import Response
from multirun_designs.study.run import Added, Run
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.languages import Pair
from nmt_lab.metrics import ALWAYS, METRICS, Scorer, resampling
from nmt_lab.runs import RunFolder

TEST = "test_"


def response(column: str) -> Response:
    metric = METRICS[column.removeprefix(TEST)]
    label = metric.label if column == metric.name else f"test {metric.label}"
    return Response(name=column, goal=metric.goal, label=label, margin=metric.margin)


def record(
    run: Run, corpus: Corpus, metrics: Sequence[str], coming: dict[str, Any] | None = None
) -> None:
    """Add what the run lacks. A job gives the results that it is `coming` to."""
    files, known = RunFolder(run.folder), run.resamples()
    splits = {"": "valid"} | ({TEST: "test"} if corpus.test else {})
    wanted = [name for name in dict.fromkeys([*ALWAYS, *metrics]) if name not in known]
    if not wanted or not all(files.translations_file(each).exists() for each in splits.values()):
        return
    stored = files.statistics()
    if "valid" in stored:
        run.add_resamples("teacher-forcing", _teacher_forced(stored), coming)
    for name in wanted:
        values: dict[str, float | None] = {}
        resamples = {}
        for prefix, split in splits.items():
            rows = stored.get(prefix + name)
            scorer = _scorer(corpus, split, name, with_references=rows is None)
            if rows is None:
                rows = scorer.statistics(files.translations(split))[name]
            values[prefix + name] = scorer.from_totals(name, rows.sum(0))
            resamples[prefix + name] = scorer.resampled(name, rows)
        if name not in ALWAYS:
            responses = tuple(map(response, values))
            added = Added(responses=responses, values=values, basis=scorer.signatures())
            run.add(f"metric-{name}", added, coming)
        run.add_resamples(f"metric-{name}", resamples, coming)


@cache
def _scorer(corpus: Corpus, split: str, name: str, *, with_references: bool) -> Scorer:
    text, language = getattr(corpus, split), Pair.parse(corpus.pair).target.code
    if not with_references:  # Reading them takes longer than all the resamples.
        return Scorer([""], language, names=[name])
    return Scorer(text.references, language, more_references=text.more_references, names=[name])


def _teacher_forced(stored: dict[str, np.ndarray]) -> dict[str, list[float]]:
    def ratios(name: str) -> np.ndarray:
        totals = resampling(len(stored[name])) @ stored[name]
        with np.errstate(invalid="ignore"):
            return np.asarray(totals[:, :2] / totals[:, 2:]).T

    (_, train_acc), (loss, accuracy), (_, short_acc) = map(ratios, ("train", "valid", "short"))
    found = {"train_acc": train_acc, "valid_acc": accuracy, "acc_gap": train_acc - short_acc}
    found |= {"valid_loss": loss, "valid_ppl": np.exp(np.minimum(loss, 700))}
    return {name: values.tolist() for name, values in found.items() if np.isfinite(values).all()}
