"""A new folder for a command's result. It replaces nothing, and appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.runs import is_study


def require_free(folder: Path) -> None:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is there already. Delete it, or choose another with --out.")
    if folder.resolve() == Path.cwd():
        raise UserError("--out cannot be the current folder. Name a new one.")
    if (above := folder.resolve().parent).name == "runs" and is_study(above.parent):
        raise UserError(f"{folder} would pass for a run of its study. Choose another with --out.")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder, which becomes `folder` if the block succeeds."""
    require_free(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{folder.name}.", folder.parent) as scratch:
        (new := Path(scratch, "new")).mkdir()
        yield new
        new.replace(folder)
