"""What a measuring process is asked, and what it answers.

Only the standard library is imported, so that no side's memory holds another's packages.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Sentences = list[list[int]]
"""Token ids, without start and end marks."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    layers: int
    width: int
    heads: int
    feed_forward: int
    vocabulary: int
    dropout: float
    smoothing: float
    key_dim: int | None = None
    value_dim: int | None = None
    """For nmt_lab alone. None is width / heads, which is all that the peers offer."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """Wu's length penalty, and at most `max_ratio` × source length + `max_extra` tokens."""

    beam: int
    length_penalty: float
    max_ratio: float = 2.0
    max_extra: int = 5  # Eole has no setting for it.


GREEDY = Search(beam=1, length_penalty=0.0)


@dataclass(frozen=True, kw_only=True)
class Job:
    shape: Shape
    device: str
    threads: int
    data: list[str]
    """The overrides with which nmt_lab reads the corpus."""
    words: Path
    """The same tokens for the peers: {train,valid,vocabulary}.{src,tgt}, with ids as words."""
    model: Path = Path()
    """The folder in which training leaves its model, and translating finds it."""


@dataclass(frozen=True, kw_only=True)
class Training(Job):
    steps: int
    batch_tokens: int
    settings: dict[str, Any]
    """In the toolkit's own names. They cannot change the shape."""
    seed: int
    precision: str
    """fp32, or bf16 for each toolkit's mixed precision."""
    marks: list[int]
    """The steps after which the clock is read. The last one ends the job."""
    check: bool = False
    """Whether the validation set is translated greedily at each mark, with the clock stopped."""
    stop_at: float | None = None
    """The BLEU that ends the job early. The model is kept only if there is one."""


@dataclass(frozen=True, kw_only=True)
class Translating(Job):
    search: Search
    batch_sizes: list[int]
    """One timed pass over the validation set for each, in the toolkit's own unit."""


class Mark(NamedTuple):
    """Totals since the first batch. Tokens are target tokens and end marks, without padding."""

    step: int
    seconds: float
    tokens: int
    bleu: float | None = None


class Pass(NamedTuple):
    batch_size: int
    seconds: float
    tokens: int
    bleu: float


@dataclass
class Outcome:
    marks: list[Mark] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)
    parameters: int = 0
    peak_bytes: int = 0
    torch: str = ""
