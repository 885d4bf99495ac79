"""figures/ and tables/, beside a page or in a paper's folder.

A record in each names the files that were written, so that a later report replaces or removes
those and no file of the user's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from multirun_designs.files import remove, write_text
from multirun_designs.report.content import Section, Table
from multirun_designs.report.latex import latex_table
from multirun_designs.report.naming import DAGGER
from multirun_designs.report.numbers import shown
from multirun_designs.report.shareable import plain, plain_table
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Spec

_WRITTEN = ".written"
_KINDS = ("figures", "tables")


@dataclass(frozen=True)
class WrittenTable:
    stem: str
    caption: str
    header: list[str]
    rows: list[tuple[str, ...]]
    numeric: tuple[bool, ...]


class Outputs:
    def __init__(self, folder: Path, spec: Spec) -> None:
        self.folder, self._notes = folder, list(map(plain, spec.notes))
        self._written: set[Path] = set()
        self._earlier = {path for kind in _KINDS for path in _recorded(folder / kind)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            for path in self._earlier - self._written:
                remove(path)
            self._earlier = set()
        for kind in _KINDS:
            names = (p.name for p in self._written | self._earlier if p.parent.name == kind)
            write_text(self.folder / kind / _WRITTEN, "\n".join(sorted(names)))

    def claim(self, kind: str, name: str, *endings: str) -> str:
        """A stem under which neither this report nor the user has a file."""
        base = re.sub(r"[\W_]+", "-", plain(name).lower()).strip("-")[:60]
        stem, copy = base, 1
        while True:
            paths = {self.folder / kind / (stem + ending) for ending in endings}
            if not paths & self._written and not any(p.exists() for p in paths - self._earlier):
                self._written |= paths
                return stem
            copy += 1
            stem = f"{base}-{copy}"

    def table(self, table: Table) -> WrittenTable:
        """As CSV and as LaTeX."""
        stem = self.claim("tables", table.name, ".csv", ".tex")
        data = plain_table(table.data)
        header = [str(name) for name in data.columns]
        cells, numeric = zip(*(shown(column) for _, column in data.items()), strict=True)
        rows = list(zip(*cells, strict=True))
        marked = any(cell.endswith(" †") for column in cells for cell in column)
        caption = plain(f"{table.caption}. {DAGGER}" if marked else table.caption)
        latex = latex_table(header, rows, numeric, " ".join([f"{caption}.", *self._notes]), stem)
        folder = self.folder / "tables"
        write_csv(folder / f"{stem}.csv", with_notes(data, self._notes))
        write_text(folder / f"{stem}.tex", latex)
        return WrittenTable(stem, caption, header, rows, numeric)


def filled(sections: Sequence[Section]) -> list[Section]:
    """Without empty tables, and without the sections whose text only spoke of those."""
    kept = []
    for section in sections:
        blocks = [b for b in section.blocks if not (isinstance(b, Table) and b.data.empty)]
        whole = len(blocks) == len(section.blocks)
        if blocks and (whole or not all(isinstance(block, str) for block in blocks)):
            kept.append(replace(section, blocks=blocks))
    return kept


def written_figures(folder: Path) -> list[Path]:
    """The SVG files of the latest report, without any that the user keeps beside them."""
    return [path for path in _recorded(folder / "figures") if path.suffix == ".svg"]


def _recorded(folder: Path) -> list[Path]:
    record = folder / _WRITTEN
    names = record.read_text(encoding="utf-8").split() if record.exists() else []
    return sorted(path for path in folder.glob("*") if path.name in names)
