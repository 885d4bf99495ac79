"""The `data` node of the configuration. conf/data/base.yaml describes each key."""

import io
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from nmt_lab.settings import Count, Natural, settings
from nmt_lab.tasks import PARSING, TRANSLATION, Task

BYTES_AND_SPECIALS = 259
HELD_OUT_SHARE = 10


def held_out_size(wanted: int, available: int) -> int:
    """`valid_size` and `test_size` each take at most a tenth of the training text."""
    return min(wanted, max(1, available // HELD_OUT_SHARE))


def _listed(value: Any) -> Any:
    if value is None:
        return ()
    return tuple(map(str, value if isinstance(value, list | tuple) else [value]))


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise ValueError("not a text encoding; try utf-8, utf-16, cp1254 or cp1252") from None
    return name


def _character_class(characters: str) -> str:
    """A bare bracket is one of the characters: left as typed, it would end the set."""
    characters = re.sub(r"\\?([][])|\\.", lambda c: f"\\{c[1]}" if c[1] else c[0], characters)
    try:
        re.compile(f"[^ {characters}]")
    except re.error as error:
        raise ValueError(f"not a set of characters and ranges such as a-zçğ.,: {error}") from None
    return characters


def _sides(value: Any) -> Any:
    return {True: "both", False: "none"}[value] if isinstance(value, bool) else value


Paths = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Sides = Annotated[Literal["none", "source", "target", "both"], BeforeValidator(_sides)]
Column = Count | str


@settings
class Files:
    """The files of one pair. Typed key by key on the command line, so any may be absent."""

    train: Paths = ()
    valid: Paths = ()
    test: Paths = ()


@settings
class ReadConfig:
    encoding: Annotated[str, AfterValidator(_encoding)]
    columns: tuple[Column, Column] | None
    max_line: Count
    check_alignment: StrictBool = False


@settings
class CleanConfig:
    nfkc: Sides
    quotes: Sides
    lowercase: Sides
    empty: StrictBool
    identical: StrictBool
    characters: Annotated[str, Field(min_length=1), AfterValidator(_character_class)] | None
    ratio: Annotated[float, Field(gt=1, strict=True)] | None
    duplicates: StrictBool
    overlap: StrictBool
    max_tokens: Count | None
    any_script: StrictBool = False


@settings
class DataConfig:
    name: Literal["demo", "files", "tatoeba", "opus", "multi30k", "wmt14", "treebank", "demo_trees"]
    train: Paths
    valid: Paths
    test: Paths
    pairs: dict[str, Files]
    size: Count | None
    corpus: str | None
    version: str | None
    url: str | None
    seed: Natural
    valid_size: Count
    test_size: Natural
    max_train: Count | None
    vocab_size: Annotated[int, Field(ge=BYTES_AND_SPECIALS, strict=True)]
    joint_vocab: StrictBool
    vocab_sample: Count
    read: ReadConfig
    clean: CleanConfig
    cache: str | None

    @property
    def task(self) -> Task:
        return PARSING if self.name in ("treebank", "demo_trees") else TRANSLATION
