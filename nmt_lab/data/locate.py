"""From the paths that a user typed to the files that hold a language pair, and their format."""

import glob
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats import LINES, TABLE, format_of
from nmt_lab.data.inputs import DAMAGE, Input
from nmt_lab.data.languages import Pair, words
from nmt_lab.data.sides import (
    Half,
    Source,
    choices,
    common_format,
    half_of,
    halves_of,
    join,
    partners,
)

PAPERWORK = {"readme", "license", "licence", "about", "info"}


def locate(paths: Sequence[str | Path], pair: Pair, options: ReadConfig) -> list[Source]:
    """Each path is a file, a zip, a pattern, or the stem or the folder of a file pair."""

    def is_a_side(item: Input) -> bool:
        """tur.txt names one language, but may hold both."""
        found = format_of(item, pair, options)
        return found.files != "one" or (found is TABLE and pair.side_of(item.suffix) is not None)

    expanded = [path for typed in paths for path in expand(typed)]
    files = [Input(path) for path in expanded if path.is_file() and path.suffix.lower() != ".zip"]
    given = [half for half in halves_of(files, pair) if is_a_side(half.input)]
    sources: list[Source] = []
    for path in expanded:
        if not path.is_file():
            source = _from_stem(path, pair, options)
        elif path.suffix.lower() == ".zip":
            source = _from_zip(path, pair, options)
        else:
            source = _from_file(Input(path), given, pair, options)
        if source not in sources:
            sources.append(source)
    return sources


def locate_among(
    paths: Sequence[str | Path], pair: Pair, options: ReadConfig
) -> tuple[list[Source], list[Path]]:
    """A test set's files, and those passed over since their names state other languages.

    Two plain files whose names state nothing are the source and the reference, in that order.
    """

    def is_plain(item: Input) -> bool:
        is_text = item.path.is_file() and item.suffix != ".zip"
        return is_text and format_of(item, pair, options).files == "pair"

    def is_of_others(item: Input) -> bool:
        if stated := pair.stated_in(item.name):
            return set(stated) != set(pair.codes)
        languages = map(pair.code_of, pair.tags(item.name))
        return not half_of(item, pair) and any(languages) and is_plain(item)

    items = [Input(path) for typed in paths for path in expand(typed)]
    others = [item.path for item in items if is_of_others(item)]
    plain = [item for item in items if item.path not in others and is_plain(item)]
    halves = halves_of(plain, pair)
    if others:  # a.tr came with a.fr, so an a.en that stands beside them was not meant
        others += [half.input.path for half in halves if not partners(half, halves)]
    elif len(plain) == len(items) == 2 and not halves:
        return [Source(common_format(items, pair, options), tuple(items))], []
    return locate([item.path for item in items if item.path not in others], pair, options), others


def expand(typed: str | Path) -> list[Path]:
    path = Path(typed).expanduser()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise UserError(f"{path} is not an ordinary file. Save the text in one, and name that.")
    if path.exists() or not any(mark in str(path) for mark in "*?["):
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path)))] or [path]  # noqa: PTH207


def _file_pairs(halves: list[Half]) -> list[list[Half]]:
    return [found for half in halves if half.side == 0 for found in choices(half, halves)]


def _is_clutter(name: str) -> bool:
    """What a desktop or an editor leaves: .DS_Store, ._train.en, train.en~."""
    return name.startswith(".") or name.endswith("~")


def _beside(folder: Path) -> list[Input]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return []
    return [Input(path) for path in paths if path.is_file() and not _is_clutter(path.name)]


def _from_file(item: Input, given: list[Half], pair: Pair, options: ReadConfig) -> Source:
    half = next((half for half in given if half.input == item), None)
    if half and (halves := _among_given(half, given) or _among_neighbours(item, pair)):
        return join(halves, pair, options)
    found = format_of(item, pair, options)
    if found.files == "either" or (found.files == "one" and not half):
        return Source(found, (item,))
    if item.suffix == ".mrg":
        raise UserError(f"By its name, {item} holds trees, not parallel text. Type data=treebank.")
    if half:
        raise UserError(
            f"{item} is one side of a file pair, and no single "
            f"{pair.source if half.side else pair.target} file of the same name stands beside it. "
            "Give both files; or, if it holds both languages, let its name end in .csv or .tsv."
        )
    kind = "has no tab-separated columns" if found is LINES else f"is half of a {found.name}"
    raise UserError(
        f"{item} {kind}, and its name does not state {pair.source} or {pair.target} as its one "
        f"language. Name a file pair like train.{pair.source} and train.{pair.target}, and "
        "comma-separated text like train.csv; or set the right pair."
    )


def _among_given(half: Half, given: list[Half]) -> list[Half]:
    """The file pair that `half` forms with other files that the user named."""
    if sorted(other.side for other in given) == [0, 1]:
        return given
    mutual = [other for other in partners(half, given) if half in partners(other, given)]
    if half.side == 1 and len(mutual) == 1:
        return _among_given(mutual[0], given) or [half, *mutual]
    return [half, *mutual] if mutual and sum(not other.numbered for other in mutual) <= 1 else []


def _among_neighbours(item: Input, pair: Pair) -> list[Half]:
    halves = halves_of([*(each for each in _beside(item.path.parent) if each != item), item], pair)
    half = next((half for half in halves if half.input == item), None) or half_of(item, pair)
    found = choices(half, halves) if half else []
    return found[0] if len(found) == 1 else []


def _from_stem(stem: Path, pair: Pair, options: ReadConfig) -> Source:
    folder, start = (stem, "") if stem.is_dir() else (stem.parent, stem.name)
    prefix = tuple(pair.tags(start))
    items = [item for item in _beside(folder) if item.name.startswith(start)]
    halves = [half for half in halves_of(items, pair) if half.stem[: len(prefix)] == prefix]
    found = _file_pairs([half for half in halves if half.stem == prefix]) or _file_pairs(halves)
    if len(found) == 1:
        return join(found[0], pair, options)
    if found:
        names = "; ".join(" + ".join(half.input.path.name for half in each) for each in found)
        raise UserError(f"{stem} fits several file pairs: {names}. Name the files you mean.")
    near = [item.path.name for item in items] or get_close_matches(
        start, [item.path.name for item in _beside(folder)]
    )
    raise UserError(
        f"{stem}: no {'' if stem.is_dir() else 'such file, nor a '}file pair that ends in "
        f".{pair.source} and .{pair.target}. "
        + (f"Found in {folder.absolute()}: {', '.join(near[:8])}." if near else "Check the path.")
    )


def _from_zip(path: Path, pair: Pair, options: ReadConfig) -> Source:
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
    found = [join(halves, pair, options) for halves in _file_pairs(halves_of(items, pair))]
    if not found:
        # OPUS adds its sentence ids and links, which are no corpus.
        for item in (item for item in items if item.suffix != ".ids"):
            with suppress(*([UserError] if item.suffix == ".xml" else [])):
                if (each := format_of(item, pair, options)).files != "pair":
                    found.append(Source(each, (item,)))
    if len(found) != 1:
        # Joining them would train on the test set of an archive that holds train, dev and test.
        count = "several corpora" if found else "no corpus"
        raise UserError(
            f"{path} holds {count} for {pair}: {', '.join(members[:12])}. "
            "Check the pair, or unpack it and name the files you mean."
        )
    return found[0]
