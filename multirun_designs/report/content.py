"""What a report is made of. An app adds to the page by returning sections of these blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MATTERS, ASKED = "What matters", "Named contrasts"
NEGLIGIBLE, OPEN, KEEP_IN_MIND = "What does not matter", "Still open", "Keep in mind"


@dataclass(frozen=True)
class Statement:
    claim: str
    detail: str = ""
    command: str = ""
    topic: str = ""
    """The heading that it stands under, with its neighbours."""

    def __str__(self) -> str:
        return f"{self.claim} {self.detail}".strip()


@dataclass(frozen=True)
class Findings:
    lead: str
    found: list[Statement]
    rest: list[Statement]
    """On named contrasts, on the main effects that are no findings, and the cautions."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """The stem of its files in tables/."""
    caption: str
    data: pd.DataFrame
    """Saved in full as CSV; rounded, a column at a time, on the page and in LaTeX."""
    folded: bool = False
    """Whether the page shows only the caption until it is clicked."""


@dataclass(frozen=True, eq=False)
class Plot:
    name: str
    """The stem of its files in figures/."""
    caption: str
    figure: "Figure"
    footnote: str = ""
    """What the figure's files must say without their caption."""


Block = str | Table | Plot


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    blocks: Sequence[Block]
    """Text is a plain paragraph, never markup."""
    first: bool = False
    """Whether an app's section answers the study's question, and so leads the general ones."""
    private: bool = False
    """Whether it quotes the user's data, and so stays out of a paper's folder."""
