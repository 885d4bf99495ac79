"""Writing files: atomically, and never over a file of somebody else's.

A reader sees the old file or the new one, never part of either. A command that writes where the
user says does so inside `guarded`. The check stands in `replacing`, through which every write
goes, so that no writer can forget it.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multirun_designs.errors import UserError

FORCE_HELP = "replace files that this command did not write, or that were changed since"
_RECORD = ".written.json"
_OF_A_STUDY = ("study.json", "results.csv", "effects.csv", "report.html", "figures", "tables")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    guard = _guard_of(path)
    if guard:
        guard.check(path)
    with _atomic(path) as scratch:
        yield scratch
    if guard:
        guard.record(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def remove(path: Path) -> None:
    """Remove an outdated output. In a guarded place it stays unless it is the command's own."""
    guard = _guard_of(path)
    if guard is None or guard.wrote(path):
        path.unlink(missing_ok=True)


@contextmanager
def guarded(
    command: str, *places: Path | None, force: bool = False, inputs: Iterable[Path] = ()
) -> Iterator[None]:
    """In these files and folders, let `command` replace only its own unchanged output.

    `force` lets it replace anything but its `inputs` and a study's results and report. A place
    that is a file is checked at once, so name those that long work would end in.
    """
    named = [place for place in places if place]
    sources = frozenset(path.resolve() for path in inputs)
    guard = _Guard(command, tuple(map(_located, named)), force, sources)
    for place in named:
        if not place.is_dir():
            guard.check(place)
    _guards.append(guard)
    try:
        yield
    finally:
        _guards.remove(guard)


def is_guarded(path: Path) -> bool:
    return _guard_of(path) is not None


@dataclass(frozen=True)
class _Guard:
    command: str
    places: tuple[Path, ...]
    force: bool
    inputs: frozenset[Path]

    def check(self, path: Path) -> None:
        if path.resolve() in self.inputs:
            raise UserError(f"That could overwrite {path}, which is read. Write somewhere else.")
        for part in (_located(path), _located(path).parent):
            if part.name.lower() in _OF_A_STUDY and part.with_name("study.json").exists():
                raise UserError(f"{path} belongs to a study's own report. Write somewhere else.")
        if path.exists() and not self.force and not self.wrote(path):
            raise UserError(
                f"{path} was not written by `{self.command}`, or has been changed since. "
                "Write somewhere else, or replace it with --force (in Python, force=True)."
            )

    def wrote(self, path: Path) -> bool:
        entry = _records(path.parent).get(path.name)
        return entry is not None and path.is_file() and entry == self._entry(path)

    def record(self, path: Path) -> None:
        records = _records(path.parent) | {path.name: self._entry(path)}
        with _atomic(path.with_name(_RECORD)) as scratch:
            scratch.write_text(json.dumps(records, indent=2), encoding="utf-8")

    def _entry(self, path: Path) -> dict[str, str]:
        return {"command": self.command, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


_guards: list[_Guard] = []


def _guard_of(path: Path) -> _Guard | None:
    found = (g for g in reversed(_guards) if any(map(_located(path).is_relative_to, g.places)))
    return next(found, None)


def _located(path: Path) -> Path:
    """Links to folders are followed. A link to a file is itself what a write replaces."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _records(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


@contextmanager
def _atomic(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
