"""Text that leaves the machine names files, but not the folders that hold them."""

import re
from collections.abc import Mapping
from typing import Any

_FOLDERS = re.compile(
    r"""
    (?<![\w./\\<)%]) (?: (?:~\w*)?/ | [A-Za-z]:[/\\] | \\\\ | ~\\ ) (?![\s/])  # a root, in no URL
    (?: (?:(?!\s[/~])[^/\\\n])+ [/\\] )*  # folders, with spaces, up to the next path
    """,
    re.VERBOSE,
)


def without_folders(value: Any) -> Any:
    """Each absolute path cut to its last name, in a text or anywhere in dicts and lists."""
    if isinstance(value, Mapping):
        return {without_folders(key): without_folders(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(each) for each in value]
    return _FOLDERS.sub("", value) if isinstance(value, str) else value
