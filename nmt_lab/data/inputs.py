"""A file, plain, compressed or inside a zip, as a stream of bytes or of lines.

A line ends at a line feed and nowhere else: `splitlines()` and universal newlines also break at
U+2028, U+0085 and a lone CR, which shifts one side of a corpus against the other. Only in a file
without line feeds, as Excel for Mac can write, does CR end a line.
"""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.languages import Pair
from nmt_lab.data.normalise import BREAKS

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
START_BYTES = 1 << 18
WHOLE_CHARACTERS = 50_000_000
BOM = "\ufeff"
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding, for example data.read.encoding=cp1254 "
    "(Turkish Windows), cp1252 (Western Windows) or utf-16-le."
)

Segment = tuple[str, ...]  # a source, its reference, and any further references
Pairs = Iterator[Segment]


def too_long(options: ReadConfig) -> str:
    return (
        f"more than {options.max_line:,} characters, which is not one sentence. "
        "Remove it, or raise data.read.max_line."
    )


@dataclass
class Notes:
    """What a reader found out, for the user."""

    layout: str = ""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Input:
    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def stored(self) -> PurePosixPath:
        return PurePosixPath(self.member or self.path.name)

    @property
    def name(self) -> str:
        """The file's name without the suffix of its compression."""
        stored = self.stored
        return stored.stem if stored.suffix.lower() in COMPRESSIONS else stored.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def labels(self) -> tuple[str, ...]:
        """The names that may state its languages: its own, then its folder's and archive's."""
        if self.member:
            return self.name, *self.stored.parts[-2:-1], self.path.name
        folder = Path(os.path.normpath(self.path.absolute())).parent
        return self.name, (folder.parent if folder.name == "LC_MESSAGES" else folder).name

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self}, line {line}: {problem}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
                if self.member:
                    stream = stack.enter_context(self._unzipped(stream, self.member))
                if decompress := COMPRESSIONS.get(self.stored.suffix.lower()):
                    stream = stack.enter_context(decompress(stream))
                yield stream
        except DAMAGE as error:
            raise UserError(
                f"{self} cannot be read: {getattr(error, 'strerror', None) or error}. "
                "If it is damaged or cut short, copy or download it again."
            ) from None

    def _unzipped(self, archive: IO[bytes], member: str) -> IO[bytes]:
        try:
            return zipfile.ZipFile(archive).open(member)
        except RuntimeError as error:  # a password, or an unusual compression
            raise UserError(f"{self} cannot be read: {error}. Unpack the archive first.") from None

    def encoding(self, fallback: str) -> str:
        """That of a byte order mark; UTF-8 if the text is valid as that; or else `fallback`."""
        with self.open() as stream:
            block = stream.read(START_BYTES)
            if marked := [name for mark, name in MARKS.items() if block.startswith(mark)]:
                return marked[0]
            if codecs.lookup(fallback).name == "utf-8" or b"\0" in block:
                return fallback
            while block and block.isascii():
                block = stream.read(START_BYTES)
            try:
                codecs.getincrementaldecoder("utf-8")().decode(
                    block + stream.read(START_BYTES), final=len(block) < START_BYTES
                )
            except UnicodeDecodeError:
                return fallback
        return "utf-8" if block else fallback

    def start(self, encoding: str) -> str:
        """The beginning of the text, to tell its format by."""
        with self.open() as stream:
            start = stream.read(START_BYTES)
        return start.decode(self.encoding(encoding), "replace").lstrip(BOM)

    def declared(self, pattern: str, chosen: str) -> str:
        """The encoding that the text names as `pattern`'s group, unless the user chose one."""
        found = re.search(pattern, self.start(chosen))
        if found and codecs.lookup(chosen).name == "utf-8":
            with suppress(LookupError):
                name = codecs.lookup(found[1]).name
                return chosen if name.startswith("utf") else name  # only a mark proves UTF-16
        return chosen

    @contextmanager
    def text(self, fallback: str) -> Iterator[IO[str]]:
        """The text, in which a line ends as this file's lines do."""
        encoding, start = self.encoding(fallback), self.start(fallback)
        ending = "\r" if "\r" in start and "\n" not in start else "\n"
        if "\0" in start.partition(ending)[0]:
            raise self.error(1, f"zero bytes: UTF-16, or not text. {ENCODING_REMEDY}")
        with self.open() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding, newline=ending)
            except UnicodeError:
                line = self._undecodable(encoding, ending)
                raise self.error(line, f"not {encoding} text. {ENCODING_REMEDY}") from None

    def _undecodable(self, encoding: str, ending: str) -> int:
        """The number of the first line that is not in the encoding."""
        number = 1
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding, "replace", newline=ending)
            while "\ufffd" not in (block := text.read(START_BYTES)) and block:
                number += block.count(ending)
        return number + block.partition("\ufffd")[0].count(ending)

    def lines(self, options: ReadConfig) -> Iterator[str]:
        """Every line, blank ones too, without its ending."""
        limit, number = options.max_line, 0
        with self.text(options.encoding) as text:
            while line := text.readline(limit + len(BOM + "\r\n")):
                number += 1
                body = line.rstrip("\r\n").lstrip(BOM)
                if len(body) > limit or (len(line) > limit + 2 and line[-1] not in "\r\n"):
                    raise self.error(number, too_long(options))
                yield body

    def whole(self, encoding: str) -> str:
        """For formats that cannot be streamed. Lines end in a line feed, and in nothing else."""
        with self.text(encoding) as text:
            content = text.read(WHOLE_CHARACTERS + 1)
        if len(content) > WHOLE_CHARACTERS:
            raise UserError(
                f"{self} has more than {WHOLE_CHARACTERS:,} characters, the most that is read in "
                "its format. Split it, or convert it to TSV."
            )
        ending = "\r\n|\n" if "\n" in content else "\r"
        return "\n".join(BREAKS.sub(" ", line) for line in re.split(ending, content.lstrip(BOM)))


@dataclass
class Reading:
    """What a format's reader is given: its files, the user's wishes, and where to say things."""

    inputs: tuple[Input, ...]
    """One file, or the source's file and then one for each reference."""
    pair: Pair
    options: ReadConfig
    notes: Notes

    @property
    def item(self) -> Input:
        return self.inputs[0]

    def lines(self) -> Iterator[str]:
        return self.item.lines(self.options)

    def warn(self, text: str) -> None:
        self.notes.warnings.append(f"{self.item.name}: {text}")
