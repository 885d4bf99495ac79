"""Values as Hydra's override grammar wants them, and configs as flat dictionaries."""

import re
from collections.abc import Mapping
from typing import Any

PLAIN_WORD = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z_/][\w/.-]*", re.ASCII | re.IGNORECASE)


def quoted(text: str) -> str:
    """In Hydra's single quotes, where backslashes are doubled only before a quote."""
    return "'" + re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text) + "'"


def literal(text: str) -> str:
    """`text` as an override's value that comes out unchanged, even if it holds `${`."""
    return as_value(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def as_value(value: Any) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return value if PLAIN_WORD.fullmatch(value) else quoted(value)
        case Mapping():
            return "{" + ",".join(f"{key}:{as_value(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(as_value, value)) + "]"
    return repr(value)


def flatten(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
