"""A treebank's files, each read as pairs of a sentence and its tree on one line."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.inputs import Input, Notes, Pairs
from nmt_lab.data.locate import expand
from nmt_lab.trees.penn import Malformed, read_trees
from nmt_lab.trees.tree import Tree

SUFFIXES = (".mrg", ".tree", ".trees", ".parse", ".ptb", ".penn")
"""Of the files that are taken from a folder. One that is named may end in anything."""
LAYOUT = "Penn Treebank brackets"


def tree_files(paths: Sequence[str | Path]) -> list[Input]:
    """Each path is a file, a pattern, or a folder with its subfolders in the order of names.

    Hidden folders, such as .ipynb_checkpoints, hold copies. Links are followed, and a file that is
    reached twice is read once.
    """
    found: list[Input] = []
    for path in (path for typed in paths for path in expand(typed)):
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        if not path.is_dir():
            found.append(Input(path))
            continue
        names = glob.glob("**", root_dir=path, recursive=True)  # noqa: PTH207
        inside = (Input(each) for each in sorted(map(path.joinpath, names)) if each.is_file())
        if not (own := [item for item in inside if item.suffix in SUFFIXES]):
            raise UserError(
                f"{path} holds no file that ends in {', '.join(SUFFIXES)}. Name others by a "
                f"pattern, such as '{path / '*.txt'}'."
            )
        found += own
    return list({item.path.resolve(): item for item in found}.values())


def trees_in(item: Input, options: ReadConfig) -> Iterator[tuple[int, Tree]]:
    """Each with the line that it starts on."""
    try:
        yield from read_trees(item.lines(options))
    except Malformed as error:
        raise item.error(error.line, str(error)) from None


def read_pairs(item: Input, options: ReadConfig, notes: Notes) -> Pairs:
    notes.layout, empty, count = LAYOUT, [], 0
    for count, (line, tree) in enumerate(trees_in(item, options), 1):  # noqa: B007
        if tree.words:
            yield tree.sentence, str(tree)
        else:
            empty.append(line)
    if len(empty) == count:
        raise UserError(f"{item} holds no tree with a word, such as (S (NN cat)).")
    if empty:
        notes.warnings.append(
            f"{item.name}: trees without a word are left out: {len(empty):,}, the first on line "
            f"{empty[0]}."
        )
