"""Which sentences of a test text a run trained on. It may recall those, so no effect counts them.

Runs are compared on one set of sentences: those that none of them trained on.
"""

from collections.abc import Iterable

from multirun_designs import UserError
from nmt_lab.data.keys import trained_on
from nmt_lab.loading.text import ParallelText, own_corpus
from nmt_lab.runs import StoredRun

Rows = list[int] | None
"""Counted from 0. None where the check was not possible."""


def trained_rows(run: StoredRun, text: ParallelText) -> Rows:
    """A run that keeps no record of its training sentences is checked against its corpus."""
    keys = run.files.trained_file
    if not keys.exists():
        try:
            keys = own_corpus(run, download=False).trained_file
        except UserError:
            return None
    seen = trained_on(keys, text.sources, text.references, text.more_references)
    return [int(row) for row in seen.nonzero()[0]]


def unseen_rows(text: ParallelText, trained: Iterable[Rows]) -> list[int]:
    """Those that no run is known to have trained on. There must be some."""
    unseen = set(range(len(text))).difference(*filter(None, trained))
    if not unseen:
        raise UserError(
            f"Every sentence pair of {text.description} shares a sentence with the training text, "
            "so none is left to measure an effect on. Name text that was held out."
        )
    return sorted(unseen)


def told(subject: str, trained: Rows, text: ParallelText) -> str:
    """What the check found for one run, or for several together."""
    if trained is None:
        return (
            f"It was not possible to check whether {subject} trained on these sentences: there is "
            "no record of the training sentences, and the corpus is not at hand."
        )
    amount = f"{len(trained):,}" if trained else "none"
    return f"{subject[0].upper()}{subject[1:]} trained on {amount} of the {len(text):,} sentences."
