"""`nmt_lab evalb`: labelled recall, precision and F1 of any parser's trees."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from multirun_designs import UserError
from multirun_designs.app import warn
from nmt_lab.cli import options
from nmt_lab.trees.evalb import SHORT, SIGNATURE, Counts, count
from nmt_lab.trees.tree import PLACEHOLDER, Tree

if TYPE_CHECKING:
    from nmt_lab.data.inputs import Input

SCORES = {"recall": "Recall", "precision": "Precision", "f1": "F1", "exact": "Exact match"}
Located = tuple["Input", int, Tree]
"""A tree, with its file and line."""


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "evalb",
        "Score trees in Penn Treebank brackets as EVALB does with COLLINS.prm. The gold tags say "
        "what is punctuation, and no sentence is left out.",
        "test.mrg parsed.mrg",
        "test.mrg --right-branching",
    )
    add = parser.add_argument
    add("gold", metavar="GOLD", help="the right trees: a file, a folder or a pattern")
    other = parser.add_mutually_exclusive_group(required=True).add_argument
    other("parsed", metavar="PARSED", nargs="?", help="a parser's, in the same order")
    other("--right-branching", action="store_true", help="score that baseline instead")
    add("--encoding", default="utf-8", metavar="NAME", help="of files that are not UTF-8")
    add("--json", action="store_true", help="print the results with every digit")
    arguments = parser.parse_args(argv)

    gold = _read(arguments.gold, arguments.encoding)
    if arguments.right_branching:
        pairs = [(tree, Tree.right_branching(tree.sentence)) for *_, tree in gold if tree.words]
    else:
        pairs = _paired(gold, _read(arguments.parsed, arguments.encoding))
    counts = [(len(tree.words), count(tree, parsed)) for tree, parsed in pairs]
    whole = _summary([each for _, each in counts])
    short = _summary([each for words, each in counts if words <= SHORT])
    if arguments.json:
        options.print_json(whole | {f"up_to_{SHORT}_words": short, "signature": SIGNATURE})
        return 0
    rows = [["", "Sentences", *SCORES.values()]]
    for name, each in {"All": whole, f"Up to {SHORT} words": short}.items():
        scores = (f"{each[key]:.2f}" if each["sentences"] else "" for key in SCORES)
        rows.append([name, f"{each['sentences']:,}", *scores])
    options.print_lines(options.table(rows))
    return 0


def _read(path: str, encoding: str) -> list[Located]:
    from nmt_lab.data.config import ReadConfig
    from nmt_lab.data.treebank import tree_files, trees_in
    from nmt_lab.loading.stream import LONGEST_LINE

    try:
        read = ReadConfig(encoding=encoding, columns=None, max_line=LONGEST_LINE)
    except ValueError:
        raise UserError(f"--encoding {encoding} is no encoding. Try cp1252 or utf-16.") from None
    found = [(item, *each) for item in tree_files([path]) for each in trees_in(item, read)]
    if not any(tree.words for *_, tree in found):
        raise UserError(f"{path} holds no tree with a word, such as (S (NN cat)).")
    return found


def _paired(gold: list[Located], parsed: list[Located]) -> list[tuple[Tree, Tree]]:
    """A gold tree without words is no sentence, whether or not the parser was given it."""
    if _untagged(gold) and not _untagged(parsed):
        raise UserError(
            f"All tags of {gold[0][0]} are {PLACEHOLDER}, as a parser's are, so they do not say "
            "what is punctuation. Name the gold trees first."
        )
    if len(gold) != len(parsed):
        gold = [each for each in gold if each[2].words]
    pairs = []
    for (gold_file, gold_line, tree), (file, line, guess) in zip(gold, parsed, strict=False):
        if guess.words and guess.words != tree.words:
            both = zip_longest(guess.words, tree.words, fillvalue="nothing")
            found, wanted = next(((a, b) for a, b in both if a != b), ("more", "less"))
            raise file.error(
                line,
                f"the words differ from those of {gold_file}, line {gold_line}: {found:.40} stands "
                f"for {wanted:.40}. Parse the gold trees' own words, in their order.",
            )
        pairs += [(tree, guess)] if tree.words else []
    if len(gold) != len(parsed):
        raise UserError(f"There are {len(gold):,} gold trees, but {len(parsed):,} parsed ones.")
    if failed := sum(not guess.words for _, guess in pairs):
        warn(f"Empty parses: {failed:,}. All brackets of their sentences count as missed.")
    return pairs


def _untagged(trees: list[Located]) -> bool:
    return all(tag == PLACEHOLDER for *_, tree in trees for tag in tree.tags)


def _summary(counts: list[Counts]) -> dict[str, Any]:
    total = Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))
    exact = sum(each.parsed == each.gold == each.matched for each in counts)
    return {
        "sentences": len(counts),
        **{name: getattr(total, name) for name in ("recall", "precision", "f1")},
        "exact": 100 * exact / max(1, len(counts)),
        "brackets": total._asdict(),
    }
