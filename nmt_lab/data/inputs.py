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
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from multirun_designs.errors import UserError
from nmt_lab.data.config import ReadConfig

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
START_BYTES = 1 << 18
BOM = "\ufeff"
ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding, for example data.read.encoding=cp1254 "
    "(Turkish Windows), cp1252 (Western Windows) or utf-16 (Excel's Unicode text)."
)

Segment = tuple[str, ...]  # a source, its reference, and any further references
Pairs = Iterator[tuple[str, str]]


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
        return self.name, Path(os.path.normpath(self.path.absolute())).parent.name

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self}, line {line}: {problem}")

    def too_long(self, line: int, options: ReadConfig) -> UserError:
        return self.error(
            line,
            f"more than {options.max_line:,} characters, which is not one sentence. "
            "Remove it, or raise data.read.max_line.",
        )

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

    def start(self, options: ReadConfig) -> bytes:
        """The first bytes. An encoding meant for another file would garble UTF-8 in silence."""
        with self.open() as stream:
            start = stream.read(START_BYTES)
        if start.isascii() or codecs.lookup(options.encoding).name.startswith("utf-8"):
            return start
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
        except UnicodeDecodeError:
            return start
        raise UserError(
            f"{self} is UTF-8, but data.read.encoding={options.encoding} applies to all your "
            "files and would garble it. Save them all as UTF-8, and drop that setting."
        )

    def lines(self, options: ReadConfig) -> Iterator[str]:
        """Every line, blank ones too, without its ending."""
        limit, number = options.max_line, 0
        start = self.start(options)
        ending = "\r" if b"\r" in start and b"\n" not in start else "\n"
        with self.open() as stream:
            text = io.TextIOWrapper(stream, encoding=options.encoding, newline=ending)
            try:
                while line := text.readline(limit + len(BOM + "\r\n")):
                    number += 1
                    body = line.rstrip("\r\n").lstrip(BOM)
                    if number == 1 and "\0" in body:
                        raise self.error(1, f"zero bytes: UTF-16, or not text. {ENCODING_REMEDY}")
                    if len(body) > limit or (len(line) > limit + 2 and line[-1] != ending):
                        raise self.too_long(number, options)
                    yield body
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    number += error.object[: error.start].count(ending.encode())
                problem = f"not {options.encoding} text. {ENCODING_REMEDY}"
                raise self.error(number + 1, problem) from None
