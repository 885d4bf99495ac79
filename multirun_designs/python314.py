"""Let Hydra 1.3 start on Python 3.14.

There argparse checks each option's help when it is added, and refuses the lazy object that Hydra
gives for one of them. That is before any plugin loads, so the app itself must call this. argparse
has no public switch for the check: hence the private name, which a test holds.
"""

import argparse
from typing import Any

_check_help: Any = getattr(argparse.ArgumentParser, "_check_help", None)


def allow_hydra() -> None:
    """Call before the function that `@hydra.main` decorates. Earlier Pythons are left alone."""

    def check_text(parser: argparse.ArgumentParser, action: argparse.Action) -> None:
        if isinstance(action.help, str):
            _check_help(parser, action)

    if _check_help:
        argparse.ArgumentParser._check_help = check_text  # type: ignore[attr-defined]
