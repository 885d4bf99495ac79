"""What differs between operating systems when processes are started."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from multirun_designs.errors import UserError


def start_method() -> str:
    """macOS's own libraries abort in a forked process, so there each worker imports for itself."""
    require_posix()
    return "spawn" if sys.platform == "darwin" else "forkserver"


def require_posix() -> None:
    if sys.platform == "win32":
        raise UserError(
            "Runs cannot be launched on Windows, which lacks the signals that stop and resume "
            "them: give this command in WSL 2 (`wsl --install`)."
        )


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """With these variables set, for code that takes them in no other way."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
