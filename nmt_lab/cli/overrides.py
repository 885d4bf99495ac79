"""Overrides as people type them, rewritten for Hydra's grammar.

That grammar rejects `veri/çeviri.tsv` and `a (1).tsv`, and reads a comma as a sweep. Quoting
for both the shell and Hydra is easy to get wrong, so we add Hydra's quotes.
"""

import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from multirun_designs import UserError
from multirun_designs.app import as_value, literal, quoted
from nmt_lab.app import FACTORS

FILES = re.compile(r"data\.(pairs\.[^.]+\.)?(train|valid|test)")
FOLDERS = re.compile(r"study\.dir|data\.cache|hydra\.(run|sweep)\.dir")
TEXTS = re.compile(r"study\.title|data\.clean\.characters")
OPEN_NODES = re.compile(r"(data\.pairs|design\.(factors|scales|confirm)|study\.contrasts)(\..+)?")
"""Their keys are the user's to choose, so they need no `+`."""
FORMULAS = re.compile(r"design\.constraints|study\.contrasts(\..+)?")
OUTER_COMMA = re.compile(r",(?![^()]*\))")
NUMBERS = re.compile(r"[-\d., ]+|range\(.*\)")
IN_QUOTES = re.compile(r"'.*'|\".*\"", re.DOTALL)
ITEM = re.compile(r"\s*('[^']*'|\"[^\"]*\"|[^,]+)")


def as_typed(word: str) -> str:
    element, equals, value = word.partition("=")
    key = element.lstrip("+")
    if not equals or element.startswith("~"):
        return word
    if OPEN_NODES.fullmatch(key):
        element = f"++{key}"
    elif key in FACTORS and NUMBERS.fullmatch(value):
        element = FACTORS[key][0]
    elif key.startswith(("scale.", "levels.")):
        element = key  # nothing would read a new key there
    elif key == "experiment":
        element = key  # Hydra's manual writes +experiment, for apps that lack the group
    if FILES.fullmatch(key):
        value = _files(key, value)
    elif FOLDERS.fullmatch(key) or TEXTS.fullmatch(key):
        value = _text(value)
    elif FORMULAS.fullmatch(key):
        value = _formulas(value)
    elif key == "design.generators" and value[:1] not in "['\"":
        value = quoted(value)
    elif not _parses(f"key={value}"):
        value = _listed(value) if _in_brackets(value) else ",".join(map(_word, _items(value)))
    return f"{element}={value}"


def _files(key: str, value: str) -> str:
    if _exists(value):
        return literal(value)
    if _in_brackets(value):
        return "[" + ",".join(map(_text, _items(value[1:-1]))) + "]"
    if value.startswith("choice(") and value.endswith(")"):
        return ",".join(map(_text, _items(value.removeprefix("choice(")[:-1])))
    if "," in value and all(map(_exists, value.split(","))):
        raise UserError(
            f"{key}={value} is ambiguous. To read all these files write {key}=[{value}]; "
            f"to compare them, '{key}=choice({value})'."
        )
    return _text(value)


def _formulas(value: str) -> str:
    """One, a list of them, or a dictionary that names each."""

    def one(text: str) -> str:
        text = text.strip()
        return text if text == "null" or IN_QUOTES.fullmatch(text) else quoted(text)

    items = OUTER_COMMA.split(value[1:-1]) if value[1:-1].strip() else []
    if _in_brackets(value):
        return "[" + ",".join(map(one, items)) + "]"
    if value.startswith("{") and value.endswith("}"):
        pairs = (item.partition(":") for item in items)
        return "{" + ",".join(f"{name.strip()}:{one(text)}" for name, _, text in pairs) + "}"
    return one(value)


def _text(value: str) -> str:
    if _exists(value):
        return literal(value)
    return value if value == "null" or IN_QUOTES.fullmatch(value) else as_value(value)


def _listed(value: str) -> str:
    return "[" + ",".join(map(_word, _items(value[1:-1]))) + "]"


def _word(item: str) -> str:
    return item if _parses(f"key={item}") else quoted(item)


def _items(text: str) -> list[str]:
    return [item.strip() for item in ITEM.findall(text)]


def _in_brackets(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def _exists(value: str) -> bool:
    try:
        return value not in ("", "null") and Path(value).exists()
    except OSError:  # a name too long for the file system
        return False


def _parses(line: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([line])
    except HydraException:
        return False
    return True
