"""The page and the files beside it.

The page has no script and fetches nothing. Jinja escapes every text, and figures are images, in
which nothing can run.
"""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from multirun_designs.analysis import Analysis
from multirun_designs.console import count, listing, printable
from multirun_designs.files import remove, replacing, write_text
from multirun_designs.report import canvas
from multirun_designs.report.content import Block, Plot, Section, Table
from multirun_designs.report.findings import findings
from multirun_designs.report.naming import group_noun, held_equal, letter_key, response_label
from multirun_designs.report.next_steps import advice, best_settings
from multirun_designs.report.numbers import shown
from multirun_designs.report.shareable import PLACEHOLDER, plain, plain_table
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Spec
from multirun_designs.tables.latex import latex_table

_WRITTEN = ".written"
_KINDS = ("figures", "tables")
_TEMPLATE = Path(__file__).with_name("page.html")


def write_page(folder: Path, analysis: Analysis, runs: int, sections: Sequence[Section]) -> None:
    fill(
        _TEMPLATE,
        folder / "report.html",
        analysis.spec,
        sections,
        title=analysis.spec.title or "Study report",
        subtitle=_subtitle(analysis, runs),
        held_equal=held_equal(analysis.spec),
        cautions=analysis.notes,
        findings=findings(analysis),
        best=best_settings(analysis),
        advice=advice(analysis),
    )


def fill(
    template: Path, page: Path, spec: Spec, sections: Sequence[Section], **values: Any
) -> None:
    """Write `page`, with figures/ and tables/ beside it. `template` may extend page.html."""
    files = _Files(page.parent, spec)
    laid_out = []
    try:
        for section in sections:
            blocks = [b for b in section.blocks if not (isinstance(b, Table) and b.data.empty)]
            if len(blocks) == len(section.blocks) or not all(isinstance(b, str) for b in blocks):
                laid_out.append({"title": section.title, "blocks": [files.add(b) for b in blocks]})
    finally:
        files.record()
    templates = Environment(
        loader=FileSystemLoader([template.parent, _TEMPLATE.parent]),
        autoescape=True,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters["plain"] = plain
    values |= {"notes": spec.notes, "placeholder": PLACEHOLDER}
    filled = [section for section in laid_out if section["blocks"]]
    write_text(page, templates.get_template(template.name).render(sections=filled, **values))
    files.remove_stale()


def written_figures(folder: Path) -> list[Path]:
    """The SVG files of the latest report, without any that the user keeps beside them."""
    return [path for path in _recorded(folder / "figures") if path.suffix == ".svg"]


def _recorded(folder: Path) -> list[Path]:
    record = folder / _WRITTEN
    names = record.read_text(encoding="utf-8").split() if record.exists() else []
    return sorted(path for path in folder.glob("*") if path.name in names)


def _subtitle(analysis: Analysis, runs: int) -> str:
    spec = analysis.spec
    parts = [count(runs, "run"), count(len(spec.factors), "factor")]
    if any(analysis.groups):
        parts.append(f"{group_noun(spec)} {listing(analysis.groups)}")
    parts.append(f"primary response {response_label(spec, analysis.primary)}")
    return " · ".join(parts)


class _Files:
    """Writes each block's files, and gives the block as the template wants it."""

    def __init__(self, folder: Path, spec: Spec) -> None:
        self._folder, self._spec, self._notes = folder, spec, list(map(plain, spec.notes))
        self._written: set[Path] = set()
        self._earlier = {path for kind in _KINDS for path in _recorded(folder / kind)}

    def add(self, block: Block) -> str | dict[str, Any]:
        if isinstance(block, str):
            return block
        return self._plot(block) if isinstance(block, Plot) else self._table(block)

    def record(self) -> None:
        for kind in _KINDS:
            names = (p.name for p in self._written | self._earlier if p.parent.name == kind)
            write_text(self._folder / kind / _WRITTEN, "\n".join(sorted(names)))

    def remove_stale(self) -> None:
        """Remove what an earlier report wrote and this one did not, but no file of the user's."""
        if stale := self._earlier - self._written:
            for path in stale:
                remove(path)
            self._earlier = set()
            self.record()

    def _claim(self, kind: str, name: str, *endings: str) -> str:
        """A stem under which neither this report nor the user has a file."""
        base = re.sub(r"[\W_]+", "-", plain(name).lower()).strip("-")[:60]
        stem, copy = base, 1
        while True:
            paths = {self._folder / kind / (stem + ending) for ending in endings}
            if not paths & self._written and not any(p.exists() for p in paths - self._earlier):
                self._written |= paths
                return stem
            copy += 1
            stem = f"{base}-{copy}"

    def _plot(self, plot: Plot) -> dict[str, Any]:
        stem = self._claim("figures", plot.name, ".pdf", ".svg")
        key = letter_key(self._spec, canvas.texts(plot.figure))
        drawn = canvas.render(plot.figure, [plot.footnote, key, *self._notes])
        for ending, content in ((".pdf", drawn.pdf), (".svg", drawn.svg)):
            with replacing(self._folder / "figures" / (stem + ending)) as scratch:
                scratch.write_bytes(content)
        return {
            "stem": stem,
            "caption": f"{plot.caption} {key}".strip(),
            "image": base64.b64encode(drawn.inline).decode(),
            "width": round(96 * drawn.width),
            "height": round(96 * drawn.height),
            "wide": drawn.width > canvas.NARROW,
        }

    def _table(self, table: Table) -> dict[str, Any]:
        stem = self._claim("tables", table.name, ".csv", ".tex")
        data = plain_table(table.data)
        header = [str(name) for name in data.columns]
        cells, numeric = zip(*(shown(column) for _, column in data.items()), strict=True)
        rows = list(zip(*cells, strict=True))
        caption = " ".join([f"{plain(table.caption)}.", *self._notes])
        folder = self._folder / "tables"
        write_csv(folder / f"{stem}.csv", with_notes(data, self._notes))
        write_text(folder / f"{stem}.tex", latex_table(header, rows, numeric, caption))
        long = [max(map(len, column)) > 30 for column in cells]
        wrapping = "long" if sum(long) == 1 else "text"
        kinds = [
            "n" if n else wrapping if wraps else "" for n, wraps in zip(numeric, long, strict=True)
        ]
        shape = {"header": header, "rows": rows, "kinds": kinds}
        return {"stem": stem, "caption": table.caption, "folded": table.folded, **shape}
