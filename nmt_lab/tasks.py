"""What differs between translation and parsing, as one table. All other code treats them alike.

A tree is a "translation" into one line of brackets. `data/origin.py` reads each kind of corpus and
learns its tokenizers, and `metrics.py` computes each metric.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    command: str
    """That which applies a run to new sentences, and the verb for it."""
    output: str
    metrics: tuple[str, ...]
    """Every run has these. The first judges heads, and its statistics begin with the sizes of
    the output and of the reference."""
    primary: str
    """The default response, which also ranks single sentences."""
    trees: bool = False
    """Whether a source token is a word, and the target a sequence of brackets."""


TRANSLATION = Task(
    name="translation",
    command="translate",
    output="translation",
    metrics=("bleu", "chrf"),
    primary="chrf",
)
PARSING = Task(
    name="parsing",
    command="parse",
    output="parse",
    metrics=("f1", "recall", "precision"),
    primary="f1",
    trees=True,
)
TASKS = (TRANSLATION, PARSING)
