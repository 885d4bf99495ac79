"""The options and the ways of printing that `translate`, `score` and `compare` share."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nmt_lab.loading.options import MAX_TOKENS, Scoring, Search

if TYPE_CHECKING:
    from nmt_lab.loading.text import ParallelText


def add_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("translating (by default, as the run did)").add_argument
    add("--weights", choices=("last", "best"), default="last", help="default: last")
    add("--beam", type=int, metavar="N", help="1 is greedy search")
    add("--length-penalty", type=float, metavar="A", help="higher gives longer translations")
    add("--max-ratio", type=float, metavar="R", help="the length limit, in source lengths")
    add(
        "--max-tokens",
        type=int,
        default=MAX_TOKENS,
        metavar="N",
        help=f"a longer line is translated sentence by sentence; default: {MAX_TOKENS}",
    )
    add("--batch-tokens", type=int, metavar="N", help="source tokens × beam; lower saves memory")
    add("--device", default="auto", help="cpu, cuda or cuda:N; default: a GPU if there is one")


def add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="parallel text as for training, and any data.read.KEY=VALUE that it needs; "
        "without files, the run's own test set",
    )
    add = parser.add_argument
    add("--split", choices=("valid", "test"), help="which of the run's own sets, without files")
    add(
        "--save",
        type=_folder,
        metavar="DIR",
        help="write the sources, references and translations there",
    )
    add("--json", action="store_true", help="print the results with every digit")
    add = parser.add_argument_group("sacrebleu's options").add_argument
    add("--lowercase", "-lc", action="store_true", help="BLEU ignores case")
    add("--chrf-lowercase", action="store_true", help="chrF ignores case")
    add("--tokenize", "-tok", default="13a", metavar="NAME", help="13a, none, intl, char, zh ...")


def _folder(typed: str) -> Path:
    return Path(typed).expanduser()


def search_of(arguments: argparse.Namespace) -> Search:
    return Search(**{field.name: getattr(arguments, field.name) for field in fields(Search)})


def scoring_of(arguments: argparse.Namespace) -> Scoring:
    names = {field.name for field in fields(Scoring)}
    return Scoring(**{name: value for name, value in vars(arguments).items() if name in names})


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {plain(warning)}", file=sys.stderr)


def warn_about(texts: "Sequence[ParallelText]") -> None:
    """What the readers noticed, and the files that none of `texts` has a use for."""
    warn(dict.fromkeys(warning for text in texts for warning in text.warnings))
    unused = set.intersection(*(set(text.passed_over) for text in texts))
    if names := ", ".join(sorted(path.name for path in unused)):
        warn([f"Not read, since by their names they are for other language pairs: {names}."])


def plain(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(" " if char < " " or "\x7f" <= char <= "\x9f" else char for char in text)


def spoken(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def print_lines(*texts: str) -> None:
    _write("\n".join(plain(line) for text in texts for line in text.split("\n")))


def print_json(value: Any) -> None:
    _write(json.dumps(value, indent=2, ensure_ascii=False))


def _write(text: str) -> None:
    """In UTF-8 whatever the locale, which may not be able to spell the sentences."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
