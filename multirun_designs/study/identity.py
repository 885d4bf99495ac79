"""The one meaning of "the same settings", and their digests.

A fingerprint holds a run's fixed settings in one cell of `results.csv`, so that tables can be
joined without their folders and still never mix. Each node of the config has its own digest, to
say what differs.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from multirun_designs.errors import UserError

COLUMN = "fingerprint"
CODE = "code"
NOT_SET = "not set"
FORMAT = 1
LONGEST_NAME = 120
_WRITTEN = re.compile(r"v(\d+)((?: [^ :]+:[0-9a-f]+)+)")


def canonical(settings: Mapping[str, Any], key: str) -> str:
    """A setting as text that is equal where the values are, as 1 and 1.0 are."""
    if key not in settings:
        return NOT_SET
    return json.dumps(_whole(settings[key]), ensure_ascii=False, sort_keys=True)


def changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, str]:
    """How each setting differs, if it does."""
    pairs = {key: (canonical(before, key), canonical(now, key)) for key in {**now, **before}}
    return {key: f"{old} there, {new} now" for key, (old, new) in pairs.items() if old != new}


def changes_text(changed: Mapping[str, str]) -> str:
    return "; ".join(f"{key}: {change}" for key, change in changed.items())


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def fingerprint(settings: Mapping[str, Any], code: str, shown: Collection[str]) -> str:
    """Of every setting but those `shown` in columns."""
    parts: dict[str, dict[str, Any]] = defaultdict(dict, {CODE: {CODE: code}})
    for key, value in settings.items():
        if key not in shown:
            parts[part_name(key)][key] = _whole(value)
    return " ".join([f"v{FORMAT}", *(f"{name}:{digest(parts[name])}" for name in sorted(parts))])


def part_name(key: str) -> str:
    """`optim.*` for `optim.lr`. A key outside any node is a part of its own."""
    node, dot, _ = key.partition(".")
    return re.sub("[ :]", "_", node) + (".*" if dot else "")


def read_fingerprint(cell: str) -> dict[str, str]:
    """Each part's digest."""
    if (version := re.match(r"v(\d+) ", cell)) and int(version[1]) > FORMAT:
        raise UserError(f"its {COLUMN} is from a later release. Install that to read it.")
    if not (found := _WRITTEN.fullmatch(cell)):
        raise UserError(f"its {COLUMN} is missing or was altered.")
    return {name: value for name, _, value in (part.partition(":") for part in found[2].split())}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:8]


def folder_name(wanted: str, identity: Any, taken: set[str]) -> str:
    """`wanted` as a name that any file system and spreadsheet takes, and that is not taken."""
    name = re.sub(r"[^A-Za-z0-9._-]+", "_", wanted).strip("._-")
    if not name or len(name) > LONGEST_NAME:
        return f"run-{digest(identity)}"
    return f"{name}-{digest(identity)}" if name.casefold() in taken else name
