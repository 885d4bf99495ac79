"""Which runs of a study are scored on which sentences.

All runs of a language pair get the same ones: those of its text that none of them trained on.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from multirun_designs import UserError
from multirun_designs.app import Run, Study, count
from nmt_lab.data.languages import Pair
from nmt_lab.loading.text import OtherLanguages, ParallelText, text_for
from nmt_lab.runs import StoredRun


@dataclass
class Selection:
    groups: list[tuple[ParallelText, dict[Run, StoredRun]]] = field(default_factory=list)
    """Each text, with the runs to score on it."""
    warnings: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """Why each finished run that cannot be opened cannot."""


def select(study: Study, words: Sequence[str], split: str | None, only: str | None) -> Selection:
    """Each finished run with its language pair's text, or each of the language pair `only`."""
    found = Selection()
    opened = _finished(study, found)
    pairs = list(dict.fromkeys(stored.config.pair for stored in opened.values()))
    if only and Pair.parse(only) not in map(Pair.parse, pairs):
        raise UserError(f"{study.folder} has no finished run of {only}, only {', '.join(pairs)}.")
    alike: dict[tuple[str, str], dict[Run, StoredRun]] = defaultdict(dict)
    for run, stored in opened.items():
        if not only or Pair.parse(only) == Pair.parse(stored.config.pair):
            alike[stored.config.pair, "" if words else stored.digest][run] = stored

    groups: dict[tuple[str, str], tuple[ParallelText, dict[Run, StoredRun]]] = {}
    for (pair, _), runs in alike.items():
        try:
            text = text_for(next(iter(runs.values())), words, split)
        except OtherLanguages as error:
            refusal = error
            found.warnings.append(f"The files hold no {pair} text, so those runs are not scored.")
        except UserError as error:
            hint = f" The study has {', '.join(pairs)}; --pair chooses one."
            raise UserError(f"{error}{hint if pairs[1:] and not only else ''}") from None
        else:
            groups.setdefault((pair, text.digest), (text, {}))[1].update(runs)
    if not groups:
        raise refusal
    found.groups = list(groups.values())
    _refuse_shared_text([text for text, _ in found.groups])
    return found


def _finished(study: Study, found: Selection) -> dict[Run, StoredRun]:
    runs, opened = study.runs(), {}
    done = [Run(study.folder / "runs" / r["run"]) for r in study.rows() if r["status"] == "done"]
    for run in done:
        try:
            opened[run] = StoredRun.open(run.folder)
        except UserError as error:
            found.unreadable.append(str(error))
    if not opened:
        raise UserError([*found.unreadable, f"{study.folder} has no finished run to score."][0])
    if left := len(runs) - len(done):
        found.warnings.append(
            f"Not finished, and so not scored: {left} of {count(len(runs), 'run')}."
        )
    return opened


def _refuse_shared_text(texts: Sequence[ParallelText]) -> None:
    taken: dict[str, Pair] = {}
    for text in texts:
        for digest, files in text.parts.items():
            if (other := taken.setdefault(digest, text.pair)) != text.pair:
                raise UserError(
                    f"{files} would be scored both as {other} and as {text.pair}. State the "
                    f"languages in its name, as in test.{other}.tsv, or choose one with --pair."
                )
