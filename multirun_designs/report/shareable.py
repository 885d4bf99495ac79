"""What a report's files may hold: no absolute path, and no control character.

A path below the working folder becomes relative, so that a command on the page still runs there.
Any other keeps its name, after a placeholder.
"""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from multirun_designs.console import printable
from multirun_designs.sharing import without_folders
from multirun_designs.spec import Spec

PLACEHOLDER = "PATH_TO"
_VALUE = re.compile(r"""(?:^|(?<=[=,:\[{'"]))[^=,\[\]{}'"]+""")


def plain(value: Any) -> Any:
    return without_folders(printable(value)) if isinstance(value, str) else value


def plain_table(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).map(plain).infer_objects().rename(columns=plain)


def shareable(
    table: pd.DataFrame, spec: Spec, *, relative: bool = True
) -> tuple[pd.DataFrame, Spec]:
    """Paths that are levels or groups stay distinct, and commands stay as usable as they can.

    Without `relative`, a path below the working folder loses its folders too.
    """
    shorten = partial(_short, relative=relative)
    known: dict[str, str] = {}
    for column in (*(factor.name for factor in spec.factors), *spec.groups):
        paths = [v for v in table[column].unique() if isinstance(v, str) and Path(v).is_absolute()]
        if short := {path: shorten(path, paths) for path in paths}:
            table = table.assign(**{column: table[column].replace(short)})
            known |= short

    def words(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(_VALUE.sub(lambda m: known.get(m[0]) or shorten(m[0]), text) for text in texts)

    factors = tuple(
        replace(
            factor,
            levels=tuple(known.get(str(level), level) for level in factor.levels),
            overrides=words(factor.overrides),
        )
        for factor in spec.factors
    )
    spec = replace(spec, program=words(spec.program), arguments=words(spec.arguments))
    return table, replace(spec, factors=factors, notes=tuple(map(plain, spec.notes)))


def _short(text: str, beside: list[str] | None = None, *, relative: bool) -> str:
    name = without_folders(text)
    if name == text:
        return text
    start = next((i for i, (a, b) in enumerate(zip(text, name, strict=False)) if a != b), len(name))
    before, path, here = text[:start], Path(text[start:]), Path.cwd()
    if relative and path.is_relative_to(here) and here not in Path.home().parents:
        return before + path.relative_to(here).as_posix()
    if beside and len({Path(other).name for other in beside}) < len(beside):
        return f"{PLACEHOLDER}/{path.relative_to(os.path.commonpath(beside)).as_posix()}"
    return f"{before}{PLACEHOLDER}/{name[start:] or path.name}"
