"""Score every finished run of a study, and keep BLEU and chrF with each run as responses.

A column never mixes texts or options: each run stores how it was scored, and a name that is in
use for something else is refused.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from multirun_designs.errors import UserError
from multirun_designs.spec import Response
from multirun_designs.study.run import Added, Run
from multirun_designs.study.study import Study
from multirun_designs.tables.load import load_study
from nmt_lab.data.cache import fingerprint
from nmt_lab.data.languages import Pair
from nmt_lab.inference.scores import LABELS, Scored, metrics, score, signatures
from nmt_lab.loading.options import Scoring, Search
from nmt_lab.loading.text import OtherLanguages, ParallelText, text_for, write_lines
from nmt_lab.runs import StoredRun

NAME = re.compile(r"[^\W_][\w-]{0,59}")


@dataclass(frozen=True)
class Job:
    run: Run
    pair: str
    text: ParallelText


@dataclass(frozen=True)
class Jobs:
    jobs: list[Job]
    warnings: list[str]
    unreadable: list[str]
    """Why each finished run that cannot be opened cannot."""


def jobs_of(study: Study, words: Sequence[str], split: str | None, only: str | None) -> Jobs:
    """Each finished run with its pair's text, or each of the pair `only`."""
    done = [Run(study.folder / "runs" / r["run"]) for r in study.rows() if r["status"] == "done"]
    if not done:
        raise UserError(f"{study.folder} has no finished run to score.")
    opened, unreadable = {}, []
    for run in done:
        try:
            opened[run] = StoredRun.open(run.folder)
        except UserError as error:
            unreadable.append(str(error))
    if not opened:
        raise UserError(unreadable[0])
    pairs = list(dict.fromkeys(stored.config.pair for stored in opened.values()))
    if only and Pair.parse(only) not in map(Pair.parse, pairs):
        raise UserError(f"{study.folder} has no finished run of {only}, only {', '.join(pairs)}.")

    texts: dict[tuple[str, str], ParallelText | None] = {}
    jobs, warnings = [], []
    for run, stored in opened.items():
        pair = stored.config.pair
        if only and Pair.parse(only) != Pair.parse(pair):
            continue
        if (key := (pair, "" if words else stored.digest)) not in texts:
            try:
                texts[key] = text_for(stored, words, split)
            except OtherLanguages as error:
                texts[key] = None
                warnings.append(str(error))
            except UserError as error:
                hint = f" The study has {', '.join(pairs)}; --pair chooses one."
                raise UserError(f"{error}{hint if pairs[1:] and not only else ''}") from None
        if text := texts[key]:
            jobs.append(Job(run, pair, text))
    if not jobs:
        raise UserError(warnings[0])
    _refuse_shared_text(jobs)
    warnings = [
        f"The files hold no {pair} text, so those runs are not scored."
        for (pair, _), text in texts.items()
        if text is None
    ]
    if left := len(study.runs()) - len(done):
        warnings.append(f"Not finished, and so not scored: {left} of {len(study.runs())} runs.")
    return Jobs(jobs, warnings, unreadable)


def _refuse_shared_text(jobs: Sequence[Job]) -> None:
    taken: dict[str, str] = {}
    for job in jobs:
        for digest, files in job.text.parts.items():
            if (other := taken.setdefault(digest, job.pair)) != job.pair:
                raise UserError(
                    f"{files} would be scored both as {other} and as {job.pair}. State the "
                    f"languages in its name, as in test.{other}.tsv, or choose one with --pair."
                )


class Responses:
    """The columns NAME_bleu and NAME_chrf of a study."""

    def __init__(self, study: Study, name: str, search: Search, scoring: Scoring) -> None:
        if not NAME.fullmatch(name):
            raise UserError(f"{name} cannot name a column. Give --name letters, digits, _ and -.")
        self._study, self._name, self._scoring = study, name, scoring
        self._key = f"score-{name}"
        self.columns = {metric: f"{name}_{metric}" for metric in LABELS}
        self._options = asdict(search) | signatures(metrics(scoring, [""]))
        del self._options["batch_tokens"]

    def claim(self, jobs: Sequence[Job], *, replace: bool) -> None:
        """Refuse the name if it means something else; with `replace`, drop what it meant."""
        earlier = {run: a for run in self._study.runs() if (a := run.added().get(self._key))}
        table, _ = load_study(self._study.folder)
        if not earlier and (taken := [name for name in self.columns.values() if name in table]):
            raise UserError(f"The study has its own {taken[0]}. Choose another name with --name.")
        digests = defaultdict(set)
        for job in jobs:
            digests[job.pair].add(job.text.digest)
        for run, added in earlier.items():
            basis = added.basis
            changes = [
                f"{key} was {_spoken(basis.get(key))}"
                for key, value in self._options.items()
                if basis.get(key) != value
            ]
            if basis.get("pair") in digests and basis.get("text") not in digests[basis["pair"]]:
                changes.append(f"the text was another: {basis.get('description')}")
            if changes and not replace:
                raise UserError(
                    f"The study already has scores named {self._name}, for which "
                    f"{'; '.join(changes)}. Choose another name with --name, or add --replace."
                )
            if changes:
                run.remove(self._key)
                self._translations_file(run).unlink(missing_ok=True)

    def score(self, job: Job, translate: Callable[[Job], list[str]]) -> tuple[list[str], Scored]:
        """Call `claim` first. Translations that the run has kept are not made again."""
        translations = self._kept(job.run) or translate(job)
        scored = score(job.text, translations, self._scoring)
        write_lines(self._translations_file(job.run), translations)
        basis = {"pair": job.pair, "description": job.text.description, "text": job.text.digest}
        added = Added(
            responses=tuple(
                Response(name=column, label=f"{LABELS[metric]} on {self._name}")
                for metric, column in self.columns.items()
            ),
            values={column: getattr(scored, metric) for metric, column in self.columns.items()},
            basis=basis | self._options | {"translations": fingerprint(translations)},
        )
        job.run.add(self._key, added)
        return translations, scored

    def _kept(self, run: Run) -> list[str]:
        added, path = run.added().get(self._key), self._translations_file(run)
        if not (added and path.is_file()):
            return []
        lines = path.read_bytes().decode(errors="replace").split("\n")[:-1]
        return lines if fingerprint(lines) == added.basis.get("translations") else []

    def _translations_file(self, run: Run) -> Path:
        return run.folder / "responses" / f"{self._key}.hyp.txt"


def _spoken(value: Any) -> str:
    return "the run's own" if value is None else str(value)
