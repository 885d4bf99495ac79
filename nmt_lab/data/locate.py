"""From the paths that a user typed to the files that hold a pair, and their layout.

Suffixes name the layout where they can. Other text is a table if its first lines hold tabs, and
otherwise one side of a file pair, whose language its name must state.
"""

import glob
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Literal

from multirun_designs.errors import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats.headings import heading_language
from nmt_lab.data.inputs import DAMAGE, Input
from nmt_lab.data.languages import Pair, words

Kind = Literal["aligned", "sgml", "table", "json", "parquet", "tmx"]

KINDS: dict[str, Kind] = {
    ".csv": "table",
    ".tsv": "table",
    ".tab": "table",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".tmx": "tmx",
}
UNREAD = {
    ".xlsx": "Save the sheet as CSV UTF-8.",
    ".xls": "Save the sheet as CSV UTF-8.",
    ".tar": "Unpack it first.",
    ".tgz": "Unpack it first.",
}
ROLES = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1, "ref": 1, "reference": 1}
PAPERWORK = {"readme", "license", "licence", "about", "info"}


@dataclass(frozen=True)
class Source:
    """One file that holds both languages, or the source file and the target file."""

    kind: Kind
    inputs: tuple[Input, ...]
    by_role: bool = False  # a.src and a.tgt, which state no language

    def __str__(self) -> str:
        return " + ".join(item.member or item.path.name for item in self.inputs)


@dataclass(frozen=True)
class Half:
    """One side of a file pair. Its partner has the same `stem` and the other `side`."""

    input: Input
    side: int
    stem: tuple[str, ...]
    loose: bool  # pt_BR where pt was asked for: good only if there is no plain pt
    by_role: bool


def locate(paths: Sequence[str | Path], pair: Pair, options: ReadConfig) -> list[Source]:
    """Each path is a file, a zip, a pattern, or the stem or the folder of a file pair."""
    expanded = [path for typed in paths for path in _expand(typed)]
    files = [Input(path) for path in expanded if path.is_file() and path.suffix.lower() != ".zip"]
    given = [
        half
        for half in _halves(files, pair)
        # tur.txt names one language, but may hold both.
        if not _kind(half.input, pair, options) or pair.side_of(half.input.suffix) is not None
    ]
    sources: list[Source] = []
    for path in expanded:
        if not path.is_file():
            found = [_from_stem(path, pair)]
        elif path.suffix.lower() == ".zip":
            found = _from_zip(path, pair, options)
        else:
            found = [_from_file(Input(path), given, pair, options)]
        sources += [source for source in found if source not in sources]
    return sources


def locate_among(
    paths: Sequence[str | Path], pair: Pair, options: ReadConfig
) -> tuple[list[Source], list[Path]]:
    """A test set's files, and those passed over since their names state other languages.

    Two plain files whose names state nothing are the source and the reference, in that order.
    """

    def is_plain(item: Input) -> bool:
        return item.path.is_file() and item.suffix != ".zip" and not _kind(item, pair, options)

    def is_of_others(item: Input) -> bool:
        if stated := pair.stated_in(item.name):
            return set(stated) != set(pair.codes)
        languages = map(pair.code_of, pair.tags(item.name))
        return not _half(item, pair) and any(languages) and is_plain(item)

    items = [Input(path) for typed in paths for path in _expand(typed)]
    others = [item.path for item in items if is_of_others(item)]
    plain = [item for item in items if item.path not in others and is_plain(item)]
    halves = _halves(plain, pair)
    if others:  # a.tr came with a.fr, so an a.en that stands beside them was not meant
        others += [half.input.path for half in halves if not _partners(half, halves)]
    elif len(plain) == len(items) == 2 and not halves:
        return [Source("sgml" if _is_sgml(items[0]) else "aligned", tuple(items))], []
    return locate([item.path for item in items if item.path not in others], pair, options), others


def _expand(typed: str | Path) -> list[Path]:
    path = Path(typed).expanduser()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is not an ordinary file. Save the text in one, and name that.")
    if path.exists() or not any(mark in str(path) for mark in "*?"):
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path)))] or [path]  # noqa: PTH207


def _kind(item: Input, pair: Pair, options: ReadConfig) -> Kind | None:
    """The layout of a file that stands alone; None for one side of a file pair."""
    if item.suffix in UNREAD:
        raise UserError(f"{item} is not in a format that can be read. {UNREAD[item.suffix]}")
    if item.suffix in KINDS:
        return KINDS[item.suffix]
    if ".parquet." in item.name.lower():  # a.parquet.gzip is compressed inside
        return "parquet"
    start = list(islice(filter(str.strip, item.lines(options)), 50))
    if not start:
        raise UserError(f"{item} is empty.")
    if start[0].lstrip().startswith('{"'):
        return "json"
    has_tabs = 2 * sum("\t" in line.strip() for line in start) > len(start)
    headed = {heading_language(cell, pair) for cell in re.split("[,;|]", start[0], maxsplit=50)}
    return "table" if has_tabs or headed >= set(pair.codes) else None


def _halves(items: Sequence[Input], pair: Pair) -> list[Half]:
    halves = [half for item in items if item.suffix not in KINDS and (half := _half(item, pair))]
    exact = {(half.side, half.stem) for half in halves if not half.loose}
    return [half for half in halves if not (half.loose and (half.side, half.stem) in exact)]


def _half(item: Input, pair: Pair) -> Half | None:
    """A file's side, from the last language in its name, its role or its folder."""
    tags = pair.tags(item.name)
    stem = [tag for tag in tags if tag not in ROLES]
    stated = pair.stated_in(item.name)
    ours = [index for index, tag in enumerate(stem) if pair.side_of(tag) is not None]
    of_both = len(ours) == 2 and stated is not None  # corpus.en-tr.src
    loose = by_role = False
    if ours and not of_both:
        if ours[-1] < len(stem) - 1 and pair.code_of(stem[-1]):  # corpus.en-fr.fr
            return None
        tag = stem.pop(ours[-1])
        side = pair.side_of(tag)
        loose = "_" in tag and not (pair.target if side else pair.source).variant
    elif roles := [ROLES[tag] for tag in tags if tag in ROLES]:
        if not of_both and any(pair.code_of(tag) for tag in stem[-2:]):  # news-ref.fra.txt
            return None
        side, by_role = roles[-1], True
    else:
        folder = pair.tags(item.labels[1])
        side = pair.side_of(folder[0]) if len(folder) == 1 else None
    return None if side is None else Half(item, side, tuple(stem), loose, by_role)


def _join(first: Half, second: Half) -> Source:
    inputs = (first.input, second.input) if first.side == 0 else (second.input, first.input)
    kind: Kind = "sgml" if _is_sgml(first.input) else "aligned"
    return Source(kind, inputs, first.by_role and second.by_role)


def _is_sgml(item: Input) -> bool:
    return item.suffix in (".sgm", ".sgml")


def _file_pairs(halves: list[Half]) -> list[Source]:
    return [
        _join(first, second)
        for first in halves
        for second in halves
        if (first.side, second.side) == (0, 1) and first.stem == second.stem
    ]


def _is_clutter(name: str) -> bool:
    """What a desktop or an editor leaves: .DS_Store, ._train.en, train.en~."""
    return name.startswith(".") or name.endswith("~")


def _beside(folder: Path) -> list[Input]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return []
    return [Input(path) for path in paths if path.is_file() and not _is_clutter(path.name)]


def _partners(half: Half, candidates: list[Half]) -> list[Half]:
    """The files of the other side with the same name: those of its own folder, if any."""
    found = [other for other in candidates if other.side != half.side and other.stem == half.stem]
    return [other for other in found if other.input.path.parent == half.input.path.parent] or found


def _from_file(item: Input, given: list[Half], pair: Pair, options: ReadConfig) -> Source:
    half = next((half for half in given if half.input == item), None)
    if half is None:
        if kind := _kind(item, pair, options):
            return Source(kind, (item,))
        raise UserError(
            f"{item} has no tab-separated columns, and its name does not state {pair.source} or "
            f"{pair.target} as its one language. Name a file pair like train.{pair.source} and "
            f"train.{pair.target}, and comma-separated text like train.csv; or set the right pair."
        )
    if sorted(other.side for other in given) == [0, 1]:
        return _join(*given)
    named = [other for other in _partners(half, given) if half in _partners(other, given)]
    for partners in (named, _partners(half, _halves(_beside(item.path.parent), pair))):
        if len(partners) == 1:
            return _join(half, partners[0])
    missing = pair.source if half.side else pair.target
    raise UserError(
        f"{item} is one side of a file pair, and no single {missing} file of the same name stands "
        "beside it. Give both files."
    )


def _from_stem(stem: Path, pair: Pair) -> Source:
    folder, start = (stem, "") if stem.is_dir() else (stem.parent, stem.name)
    prefix = tuple(pair.tags(start))
    items = [item for item in _beside(folder) if item.name.startswith(start)]
    halves = _halves(items, pair)
    halves = [half for half in halves if half.stem[: len(prefix)] == prefix]
    found = _file_pairs([half for half in halves if half.stem == prefix]) or _file_pairs(halves)
    if len(found) == 1:
        return found[0]
    if found:
        choices = "; ".join(map(str, found))
        raise UserError(f"{stem} fits several file pairs: {choices}. Name the files you mean.")
    names = [item.path.name for item in _beside(folder)]
    near = [item.path.name for item in items] or get_close_matches(start, names)
    raise UserError(
        f"{stem}: no such file, nor a file pair that ends in .{pair.source} and .{pair.target}. "
        + (f"Found in {folder.absolute()}: {', '.join(near[:8])}." if near else "Check the path.")
    )


def _from_zip(path: Path, pair: Pair, options: ReadConfig) -> list[Source]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    except DAMAGE as error:
        raise UserError(f"{path} cannot be read: {error}. Copy or download it again.") from None
    items = [
        item
        for item in (Input(path, name) for name in sorted(members))
        if PAPERWORK.isdisjoint(words(item.name)[:1]) and not _is_clutter(item.name)
    ]
    found = _file_pairs(_halves(items, pair))
    if not found:
        items = [item for item in items if item.suffix not in (".xml", ".ids")]
        found = [Source(kind, (item,)) for item in items if (kind := _kind(item, pair, options))]
    if len(found) != 1:
        # Joining them would train on the test set of an archive that holds train, dev and test.
        count = "several corpora" if found else "no corpus"
        raise UserError(
            f"{path} holds {count} for {pair}: {', '.join(members[:12])}. "
            "Check the pair, or unpack it and name the files you mean."
        )
    return found
