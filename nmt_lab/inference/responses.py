"""Scores of a study's runs on a further text, kept with each run as responses.

A column never mixes texts, sentences or options: each run stores how it was scored, and a name
that is in use for something else is refused.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from multirun_designs import Response, UserError
from multirun_designs.app import Added, Run, Study, load_study
from nmt_lab.data.cache import fingerprint
from nmt_lab.inference.lines import translator_for
from nmt_lab.inference.scores import Scored, Scores, length_ranges, metrics_for, scorer_for
from nmt_lab.inference.study import Selection
from nmt_lab.loading.options import Scoring, Search
from nmt_lab.loading.overlap import Rows, trained_rows, unseen_rows
from nmt_lab.loading.text import ParallelText
from nmt_lab.metrics import Further, Scorer
from nmt_lab.runs import RunFolder, StoredRun

NAME = re.compile(r"[^\W_][\w-]{0,59}")
OF_THE_TEXT = re.compile(r"\b(nrefs|tok|norm|asian):[^|]*")
"""The fields of a signature that may differ between language pairs."""
FEWEST_IN_A_RANGE = 10


@dataclass(frozen=True, eq=False)
class TestSet:
    """One language pair's text, as all its runs are scored on it."""

    text: ParallelText
    scorer: Scorer
    trained: dict[Run, Rows]
    rows: list[int]
    """Those that no run trained on."""
    ranges: dict[str, list[int]]

    @property
    def left_out(self) -> list[int]:
        return sorted(set(range(len(self.text))).difference(self.rows))


@dataclass(frozen=True)
class Column:
    response: Response
    metric: str
    ranges: tuple[str, ...]
    """No range, one range of lengths, or two of which the second's score is subtracted."""


class Responses:
    """The columns NAME_bleu, NAME_chrf and so on, and with `by_length` that metric's by range.

    `by_length=True` takes the task's primary metric.
    """

    def __init__(
        self,
        study: Study,
        selection: Selection,
        name: str,
        search: Search,
        scoring: Scoring,
        by_length: str | bool | None = None,
    ) -> None:
        if not NAME.fullmatch(name):
            raise UserError(f"{name} cannot name a column. Give --name letters, digits, _ and -.")
        self._study, self._name, self._key = study, name, f"score-{name}"
        self._search, self._scoring = search, scoring
        self.remarks = Counter[str]()
        """In how many runs some translations may lack something, by the reason."""
        self._basis = search.named("weights", "beam", "length_penalty", "max_ratio", "max_tokens")
        self._earlier = {run: a for run in study.runs() if (a := run.added().get(self._key))}
        every = [run for _, runs in selection.groups for run in runs.values()]
        names = metrics_for(every, scoring)
        self.sets = [self._test_set(*group, names) for group in selection.groups]
        self.metrics, self.primary = self.sets[0].scorer.entries, every[0].config.task.primary
        self.columns = [self._column(metric) for metric in self.metrics]
        by_length = self.primary if by_length is True else by_length
        self.length_columns = list(self._length_columns(by_length)) if by_length else []

    def claim(self, *, overwrite: bool) -> None:
        """Refuse the name if it means something else; with `overwrite`, drop what it meant."""
        ours = {each.name for added in self._earlier.values() for each in added.responses}
        table, _ = load_study(self._study.folder)
        for name in (column.response.name for column in self.columns + self.length_columns):
            if name in table and name not in ours:
                raise UserError(f"The study has its own {name}. Choose another name with --name.")
        changed = {run: c for run, added in self._earlier.items() if (c := self._changes(added))}
        for run, changes in changed.items():
            if not overwrite:
                raise UserError(
                    f"The study already has scores named {self._name}, for which "
                    f"{'; '.join(changes)}. Choose another name with --name, or add --replace."
                )
            run.remove(self._key)
            RunFolder(run.folder).scored_file(self._name).unlink(missing_ok=True)
            del self._earlier[run]
        for test in self.sets:  # A new run may have trained on further sentences.
            for run in test.trained.keys() & self._earlier.keys():
                added = self._earlier[run]
                if added.basis.get("left_out", []) != test.left_out:
                    self._earlier[run] = replace(added, values=dict.fromkeys(added.values))
                    run.remove(self._key)
                    run.add(self._key, self._earlier[run])

    def score(self, run: Run, test: TestSet) -> tuple[list[str], Scores]:
        """Call `claim` first. Translations that an earlier call has kept are not made again."""
        added, lines = self._earlier.get(run), RunFolder(run.folder).scored(self._name)
        if not added or fingerprint(lines) != added.basis.get("translations"):
            translator = translator_for(run.folder, self._search)
            lines = translator.best(test.text.sources)
            self.remarks.update(list(translator.remarks.found))
        scored, trained = Scored(test.text, test.scorer, lines), test.trained[run]
        self._record(run, test, scored)
        return [lines[row] for row in test.rows], {
            "text": test.text.description,
            **scored.summary(test.rows, self._scoring.lengths),
            "trained_on": None if trained is None else len(trained),
            "left_out": len(test.left_out),
        }

    def _record(self, run: Run, test: TestSet, scored: Scored) -> None:
        """Columns of an earlier call that this one lacks stay as they are."""
        columns = self.columns + self.length_columns
        numbers = {column.response.name: _numbers(column, test, scored) for column in columns}
        basis = {
            "pair": str(test.text.pair),
            "description": test.text.description,
            "text": test.text.digest,
            "trained_on": test.trained[run],
            "left_out": test.left_out,
            "translations": fingerprint(scored.translations),
        }
        earlier = self._earlier.get(run, Added(responses=(), values={}))
        responses = {r.name: r for r in (*earlier.responses, *(c.response for c in columns))}
        added = Added(
            responses=tuple(responses.values()),
            values=earlier.values | {name: each[0] for name, each in numbers.items()},
            basis=earlier.basis | basis | self._basis | test.scorer.signatures(),
        )
        drawn = {name: each for name, each in run.resamples().items() if name in earlier.values}
        RunFolder(run.folder).write_scored(self._name, scored.translations)
        run.add_resamples(self._key, drawn | {name: each[1:] for name, each in numbers.items()})
        run.add(self._key, added)

    def _test_set(
        self, text: ParallelText, runs: dict[Run, StoredRun], names: list[Further]
    ) -> TestSet:
        trained = {}
        for run, stored in runs.items():  # What was found once holds when the corpus has gone.
            basis = self._earlier[run].basis if run in self._earlier else {}
            known = basis.get("trained_on") if basis.get("text") == text.digest else None
            trained[run] = trained_rows(stored, text) if known is None else known
        rows, scorer = unseen_rows(text, trained.values()), scorer_for(text, names, self._scoring)
        ranges = length_ranges(text, rows, self._scoring.lengths)
        return TestSet(text, scorer, trained, rows, ranges)

    def _column(self, metric: str, *ranges: str) -> Column:
        name, label = f"{self._name}_{metric}", f"{self.metrics[metric].label} on {self._name}"
        if ranges:
            name += f"_{'_minus_'.join(ranges)}"
            label += f", {' minus '.join(ranges)} words"
        goal: Any = "none" if ranges[1:] else self.metrics[metric].goal
        response = Response(name=name, goal=goal, label=label, margin=self.metrics[metric].margin)
        return Column(response, metric, ranges)

    def _length_columns(self, metric: str) -> Iterator[Column]:
        """The last is the longest range minus the shortest: its effects are factor × length."""
        if metric not in self.metrics:
            raise UserError(f"--by-length {metric} needs that score. Add --metrics {metric}.")
        ranges = [
            label
            for label in self.sets[0].ranges
            if all(len(test.ranges.get(label, ())) >= FEWEST_IN_A_RANGE for test in self.sets)
        ]
        if len(ranges) < 2:
            sizes = ", ".join(f"{len(r):,} of {n}" for t in self.sets for n, r in t.ranges.items())
            raise UserError(
                f"--by-length needs two ranges of at least {FEWEST_IN_A_RANGE} sentences, and the "
                f"text has {sizes} words. Choose other bounds with --lengths."
            )
        yield from (self._column(metric, label) for label in ranges)
        yield self._column(metric, ranges[-1], ranges[0])

    def _changes(self, added: Added) -> list[str]:
        """What stands in the way of putting new scores beside those."""
        basis = added.basis
        changes = [
            f"{key} was {'as the run has it' if basis.get(key) is None else basis[key]}"
            for key, value in self._basis.items()
            if basis.get(key) != value
        ]
        own = [test for test in self.sets if str(test.text.pair) == basis.get("pair")]
        same = [test for test in own if test.text.digest == basis.get("text")]
        if own and not same:
            changes.append(f"the text was another: {basis.get('description')}")
        for metric, now in (same or self.sets)[0].scorer.signatures().items():
            then = basis.get(metric, now)
            if then != now if same else OF_THE_TEXT.sub("", then) != OF_THE_TEXT.sub("", now):
                changes.append(f"{metric} was {then}")
        return changes


def _numbers(column: Column, test: TestSet, scored: Scored) -> list[float]:
    """The column's value, and then that on each resample of its sentences."""

    def on(rows: Sequence[int]) -> np.ndarray:
        drawn = test.scorer.resampled(column.metric, scored.statistics[column.metric][rows])
        return np.array([scored.score(column.metric, rows), *drawn])

    numbers = on(test.ranges[column.ranges[0]] if column.ranges else test.rows)
    if column.ranges[1:]:  # Reversed, since ranges of one size would be resampled alike.
        other = on(test.ranges[column.ranges[1]])
        numbers -= [other[0], *other[:0:-1]]
    return [float(number) for number in numbers]
