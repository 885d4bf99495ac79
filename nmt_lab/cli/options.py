"""The options and the ways of printing that the commands on finished runs share."""

import argparse
import json
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from multirun_designs.app import FORCE_HELP, console
from nmt_lab.loading.options import MAX_TOKENS

if TYPE_CHECKING:
    from nmt_lab.loading.text import ParallelText

T = TypeVar("T")
WIDTH = 100


def parser_for(command: str, description: str, *examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"nmt-lab {command}",
        description=textwrap.fill(description, 80),
        epilog="\n  ".join(["examples:", *(f"nmt-lab {command} {each}" for each in examples)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_loading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("loading the run").add_argument
    add("--weights", choices=("last", "best"), help="default: last")
    add("--device", help="cpu, cuda or cuda:N; default: a GPU if there is one")
    text = "import and run the Python code that the run's config names"
    add("--trust-code", action="store_const", const=True, help=text)


def add_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("translating (by default, as the run did)").add_argument
    add("--beam", type=int, metavar="N", help="1 is greedy search")
    add("--length-penalty", type=float, metavar="A", help="higher gives longer translations")
    add("--max-ratio", type=float, metavar="R", help="the length limit, in source lengths")
    text = f"a longer line is translated sentence by sentence; default: {MAX_TOKENS}"
    add("--max-tokens", type=int, metavar="N", help=text)
    add("--batch-tokens", type=int, metavar="N", help="source tokens × beam; lower saves memory")
    add_loading(parser)


def add_text(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "parallel text as for training, and any data.read.KEY=VALUE that it needs"
    add("files", nargs="*", metavar="FILE", help=f"{text}; without files, the run's own test set")
    add("--split", choices=("valid", "test"), help="which of the run's own sets, without files")
    text = (
        "beside BLEU and chrF, such as ter,chrf++,my_package.score; default: the run's eval.metrics"
    )
    add("--metrics", type=words, metavar="NAME,NAME", help=text)
    add("--save", type=path, metavar="DIR", help="write the text and the translations there")
    add("--force", action="store_true", help=FORCE_HELP)
    add("--json", action="store_true", help="print the results with every digit")
    add = parser.add_argument_group("sacrebleu's options").add_argument
    add("--lowercase", "-lc", action="store_true", help="BLEU ignores case")
    add("--chrf-lowercase", action="store_true", help="chrF ignores case")
    text = "13a, none, intl, char, zh ...; default: what suits the target's script"
    add("--tokenize", "-tok", metavar="NAME", help=text)


def path(typed: str) -> Path:
    return Path(typed).expanduser()


def words(typed: str) -> tuple[str, ...]:
    """From `a,b`, or `[a,b]` as a config takes it."""
    return tuple(typed.strip("[]").replace(",", " ").split())


def given(kind: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of the dataclass `kind` that the user has set."""
    values = {field.name: getattr(arguments, field.name, None) for field in fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


def chosen(kind: type[T], arguments: argparse.Namespace) -> T:
    return kind(**given(kind, arguments))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console.warn(warning)


def warn_about(texts: "Sequence[ParallelText]") -> None:
    """What the readers noticed, and the files that none of `texts` has a use for."""
    warn(dict.fromkeys(warning for text in texts for warning in text.warnings))
    unused = set.intersection(*(set(text.passed_over) for text in texts))
    if names := ", ".join(sorted(each.name for each in unused)):
        console.warn(f"Not read, since by their names they are for other language pairs: {names}.")


def spoken(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())


def table(rows: Sequence[Sequence[str]]) -> str:
    """Of names, and then numbers."""
    return console.text_table(rows, right=range(1, len(rows[0])))


def paragraph(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), WIDTH, break_long_words=False, break_on_hyphens=False)


def print_lines(*texts: str) -> None:
    _write(console.printable("\n".join(texts)))


def print_json(value: Any) -> None:
    _write(json.dumps(value, indent=2, ensure_ascii=False))


def _write(text: str) -> None:
    """In UTF-8 whatever the locale, which may not be able to spell the sentences."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
