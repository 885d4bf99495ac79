"""The user's own sentences for the attention maps, read before torch loads."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.loading.stream import file_line_groups

MOST = 50


def sentences(typed: Sequence[str], file: Path | None) -> list[tuple[str, str | None]]:
    """Each source, with the translation that follows it after a tab, if any."""
    if any("\ud800" <= char <= "\udfff" for text in typed for char in text):
        raise UserError("--sentence is not UTF-8 text. Set your terminal to UTF-8.")
    if file and (not file.exists() or file.is_dir()):
        raise UserError(f"There is no file {file}. For one sentence, use --sentence.")
    lines = chain(typed, chain.from_iterable(file_line_groups(file) if file else ()))
    rows = [line.split("\t") for line in islice(filter(str.strip, lines), MOST + 1)]
    if (typed or file) and not rows:
        raise UserError(f"{file} holds no sentence." if file else "--sentence is empty.")
    if len(rows) > MOST:
        raise UserError(f"A page shows at most {MOST} sentences. Give fewer.")
    return [(source.strip(), "".join(rest[:1]).strip() or None) for source, *rest in rows]
