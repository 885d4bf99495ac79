"""`nmt_lab translate`: one line out for each line in, as soon as it can."""

import argparse
import sys
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any

from multirun_designs import UserError
from nmt_lab.cli import options
from nmt_lab.loading.options import Search, require_count
from nmt_lab.tasks import TRANSLATION, Task

Groups = Iterable[list[str]]


def main(argv: list[str]) -> int:
    about = "Translate standard input or a file to standard output, one line for each line."
    parser = options.parser_for("translate", about, "RUN news.en", "RUN --n-best 3 < news.en")
    return apply(TRANSLATION, parse_arguments(parser, argv))


def parse_arguments(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    add = parser.add_argument
    add("run", metavar="RUN", help="a finished run's folder")
    add("file", metavar="FILE", nargs="?", default="-", help="default: standard input")
    add("--n-best", type=int, metavar="N", help="N times an output and its score, between tabs")
    add("--scores", dest="n_best", action="store_const", const=1, help="the same as --n-best 1")
    options.add_search(parser)
    return parser.parse_intermixed_args(argv)


def apply(
    task: Task, arguments: argparse.Namespace, prepared: Callable[[Groups], Groups] = iter
) -> int:
    require_count("--n-best", arguments.n_best)
    search, count = options.chosen(Search, arguments), arguments.n_best or 1

    from nmt_lab.loading.consent import open_run

    run, typed = open_run(arguments.run, search), arguments.file == "-" and sys.stdin.isatty()
    if (own := run.config.task) != task:
        raise UserError(f"{run.folder} was trained for {own.name}. Use the command {own.command}.")
    groups = prepared(_line_groups(arguments.file, typed))

    from nmt_lab.inference.lines import translator_for

    translator = translator_for(run.folder, search)
    translator.decoding(count)
    if typed:
        hint = f"Type a sentence to {task.command} ({run.config.pair}) and Enter; Ctrl-D ends."
        print(hint, file=sys.stderr)
    try:
        for lines in groups:
            for found in translator.n_best(lines, count):
                scored = (text.replace("\t", " ") + f"\t{score:.4f}" for text, score in found)
                line = "\t".join(scored) if arguments.n_best else found[0].text
                sys.stdout.buffer.write(f"{line}\n".encode())
            sys.stdout.buffer.flush()
    finally:
        options.warn(translator.remarks.told())
    return 0


def _line_groups(file: str, typed: bool) -> Groups:
    """A file is checked to its end, and a pipe as far as it has arrived, before torch loads."""
    from nmt_lab.loading.stream import file_line_groups, line_groups

    if file == "-":
        stream: Any = sys.stdin.buffer
        groups = line_groups(stream.read1, "Standard input")
        return groups if typed else chain([*islice(groups, 1)], groups)
    if not (path := options.path(file)).exists() or path.is_dir():
        raise UserError(f"There is no file {path}. For a single sentence, pipe it in with echo.")
    for _ in file_line_groups(path) if path.is_file() else ():
        pass
    return file_line_groups(path)
