"""`nmt_lab translate`: one line out for each line in, as soon as it can."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multirun_designs.errors import UserError
from nmt_lab.cli.options import add_search, search_of, warn
from nmt_lab.inference.stream import line_groups

if TYPE_CHECKING:
    from nmt_lab.inference.lines import Translation


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab translate",
        description="Translate UTF-8 text to standard output, one line for each line.",
        epilog="Example: echo 'The cat sleeps.' | nmt-lab translate RUN",
    )
    parser.add_argument("run", metavar="RUN", help="a finished run's folder")
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    parser.add_argument(
        "--n-best", type=int, metavar="N", help="N times a translation and its score, between tabs"
    )
    parser.add_argument(
        "--scores", dest="n_best", action="store_const", const=1, help="the same as --n-best 1"
    )
    add_search(parser)
    arguments = parser.parse_intermixed_args(argv)
    search, count = search_of(arguments), 1 if arguments.n_best is None else arguments.n_best

    from nmt_lab.runs import StoredRun

    pair = StoredRun.open(arguments.run).config.pair
    piped = arguments.file in (None, "-")
    groups = _from_standard_input() if piped else _from_file(Path(arguments.file).expanduser())

    from nmt_lab.inference.lines import LineTranslator, Remarks

    translator, remarks = LineTranslator(arguments.run, search, arguments.device), Remarks()
    translator.decoding(count)
    if piped and sys.stdin.isatty():
        print(f"Translating {pair}. Type a sentence and Enter; Ctrl-D ends.", file=sys.stderr)
    try:
        for lines in groups:
            for found in translator.n_best(lines, count, remarks):
                line = _with_scores(found) if arguments.n_best else found[0].text
                sys.stdout.buffer.write(f"{line}\n".encode())
            sys.stdout.buffer.flush()
    finally:
        warn(remarks)
    return 0


def _with_scores(found: "list[Translation]") -> str:
    return "\t".join(text.replace("\t", " ") + f"\t{score:.4f}" for text, score in found)


def _from_standard_input() -> Iterator[list[str]]:
    stream: Any = sys.stdin.buffer
    return line_groups(stream.read1, "Standard input")


def _from_file(path: Path) -> Iterator[list[str]]:
    from nmt_lab.data.inputs import Input

    def groups() -> Iterator[list[str]]:
        with Input(path).open() as stream:
            yield from line_groups(stream.read, str(path))

    if not path.exists() or path.is_dir():
        raise UserError(f"There is no file {path}. To translate a sentence, pipe it in with echo.")
    if path.is_file():  # A fault near its end should not show only after hours.
        for _ in groups():
            pass
    return groups()
