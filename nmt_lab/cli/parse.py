"""`nmt_lab parse`: `translate`, for a run that was trained on trees."""

import re
from collections.abc import Iterable, Iterator

from multirun_designs.app import warn
from nmt_lab.cli import options, translate
from nmt_lab.tasks import PARSING

UNTOKENIZED = re.compile(r"[a-z]{2}[,;?!](?!\S)|[a-z]{3}\.\s*$|(?<!\S)\([a-z]{3}")


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "parse",
        "Parse standard input or a file: a sentence a line in, and a tree a line out, in Penn "
        "Treebank brackets. The words are what stands between spaces.",
        "RUN tokenized.txt",
        "RUN --tokenize < plain.txt",
    )
    text = "first split punctuation and clitics off plain English, as the Penn Treebank does"
    parser.add_argument("--tokenize", action="store_true", help=text)
    arguments = translate.parse_arguments(parser, argv)
    return translate.apply(PARSING, arguments, _tokenized if arguments.tokenize else _as_typed)


def _tokenized(groups: Iterable[list[str]]) -> Iterator[list[str]]:
    from nltk.tokenize import NLTKWordTokenizer  # slow to import

    tokenize = NLTKWordTokenizer().tokenize
    return ([" ".join(tokenize(line)) for line in lines] for lines in groups)


def _as_typed(groups: Iterable[list[str]]) -> Iterator[list[str]]:
    told = False
    for lines in groups:
        if not told and (told := 2 * sum(map(bool, map(UNTOKENIZED.search, lines))) > len(lines)):
            warn(
                "Punctuation stands against the words, and counts as part of them. Add --tokenize."
            )
        yield lines
