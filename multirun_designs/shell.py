"""Commands that a user can read, and paste into a shell."""

import shlex
from collections.abc import Iterable

_SPECIAL_IN_DOUBLE_QUOTES = set('"$`\\!')


def command_line(words: Iterable[str]) -> str:
    """Like `shlex.join`, which would spell each of Hydra's single quotes as five characters."""
    return " ".join(
        f'"{word}"'
        if "'" in word and _SPECIAL_IN_DOUBLE_QUOTES.isdisjoint(word)
        else shlex.quote(word)
        for word in words
    )
