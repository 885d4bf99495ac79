"""Versioned JSON. Only JSON is ever read, so a stranger's study runs no code."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from multirun_designs.errors import UserError
from multirun_designs.files import write_json

FORMAT = 1
T = TypeVar("T")


def refuse_newer(what: Path | str, version: int, newest: int) -> None:
    if version > newest:
        raise UserError(
            f"{what} has format {version}, and this release reads up to format {newest}. "
            "Install a newer release to open it."
        )


def read_json(path: Path, newest: int = FORMAT) -> Any:
    """What `path` holds, or None if it is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return None
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        refuse_newer(path, content["format"], newest)
    return content


def save(path: Path, value: Any) -> None:
    write_json(path, {"format": FORMAT, **asdict(value)})


def load(path: Path, kind: Callable[..., T]) -> T | None:
    """The dataclass that `save` wrote, or None if it is missing or damaged."""
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        return None
    try:
        return _adapter(kind).validate_python(content)
    except ValueError:
        return None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
