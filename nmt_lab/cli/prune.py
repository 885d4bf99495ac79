"""`nmt_lab prune`: a really smaller run, without the heads that matter least."""

import argparse
import math
import textwrap
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multirun_designs.errors import UserError
from nmt_lab.cli import options
from nmt_lab.cli.head_options import add_options, options_of
from nmt_lab.heads.names import ALL, KINDS, Head, named

if TYPE_CHECKING:
    from nmt_lab.heads.analysis import HeadAnalysis

ROWS = {
    "heads": ("Heads", ","),
    "params": ("Parameters", ","),
    "bytes": ("Bytes of weights", ","),
    "sentences_per_second": ("Sentences a second", ",.0f"),
    "valid_bleu": ("Validation BLEU", ".2f"),
    "test_bleu": ("Test BLEU", ".2f"),
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab prune",
        description="Write a smaller run. Heads go in order of importance, until the next would "
        "cost the tolerance on validation. The result is scored on test.",
        epilog="Examples: prune RUN | prune RUN --share 0.5 --type decoder --out small",
    )
    add = parser.add_argument
    add("run", metavar="RUN", help="a finished run's folder")
    add("--share", type=float, metavar="S", help="remove this share instead, such as 0.25")
    add("--type", choices=list(KINDS), help="remove heads of this type of attention alone")
    add("--heads", nargs="+", metavar="HEAD", help="remove these instead, such as cross.2.1")
    add("--out", metavar="DIR", help="a new folder; default: RUN/pruned-<heads left>")
    add("--json", action="store_true", help="print the results with every digit")
    add_options(parser, limit="all", beam="the run's own")
    arguments = parser.parse_args(argv)
    chosen = {"limit": None, "beam": None} | options_of(arguments)
    ways = [name for name in ("tolerance", "share", "heads") if vars(arguments)[name] is not None]
    ways += ["type"] if arguments.heads and arguments.type else []
    if len(ways) > 1:
        raise UserError(f"--{ways[0]} and --{ways[1]} both choose the heads. Give one of them.")
    if arguments.share is not None and not 0 < arguments.share <= 1:
        raise UserError(f"--share is above 0 and at most 1, as in 0.25, not {arguments.share:g}.")

    from nmt_lab.runs import StoredRun

    run = StoredRun.open(arguments.run)

    from nmt_lab.heads.analysis import HeadAnalysis
    from nmt_lab.heads.pruned import require_free, write_pruned

    if out := arguments.out and Path(arguments.out).expanduser():
        require_free(out)
    heads = HeadAnalysis(run.folder, **chosen)
    removed = _chosen(heads, arguments)
    out = out or run.folder / f"pruned-{len(heads.heads) - len(removed)}"
    report = write_pruned(heads, removed, arguments.type or ALL, out)
    if arguments.json:
        options.print_json({"run": str(out)} | report)
    else:
        options.print_lines(*_told(report), f"The pruned run is in {out}.")
    return 0


def _chosen(heads: "HeadAnalysis", arguments: argparse.Namespace) -> list[Head]:
    from nmt_lab.heads.pruning import by_importance, heads_in, limit

    if arguments.heads:
        if not (names := " ".join(arguments.heads).replace(",", " ").split()):
            raise UserError(f"--heads names no head. A name is like {heads.heads[0]}.")
        return named(heads.heads, names)
    (chooser, _), scope, tolerance = heads.apart, arguments.type or ALL, heads.options.tolerance
    if not (size := len(heads_in(chooser, scope))):
        raise UserError(f"{arguments.run} has no {scope} heads left.")
    order = by_importance(chooser, scope, normalised=heads.options.normalised)
    if arguments.share:
        if not (count := int(arguments.share * size + 0.5)):
            raise UserError(f"--share {arguments.share:g} of {size} heads rounds to none.")
        return list(islice(order, count))
    found = limit(chooser, order, size, tolerance)
    if math.isnan(found.share):
        raise UserError(
            f"The whole model scores {chooser.bleu():.2f} BLEU, so a fall of {tolerance:g} cannot "
            "tell where to stop. Give --share."
        )
    if not found.removed:
        raise UserError(
            f"The first step already costs {tolerance:g} BLEU on validation, so nothing was "
            "written. Raise --tolerance, or give --share."
        )
    return found.removed


def _told(report: dict[str, Any]) -> list[str]:
    rows = [["", "Whole", "Pruned", "Change"]]
    for key, (label, style) in ROWS.items():
        whole, pruned = report["whole"][key], report["pruned"][key]
        change = f"{pruned - whole:+.2f}" if "bleu" in key else f"{pruned / whole - 1:+.1%}"
        rows.append([label, format(whole, style), format(pruned, style), change])
    (low, high), same = report["test_bleu_interval"], report["same_as_masked"]
    drawn = [bleu - report["whole"]["test_bleu"] for bleu in report["test_bleu_at_random"]]
    spread = f"{min(drawn):+.2f} to {max(drawn):+.2f} in {len(drawn)} draws"
    text = (
        f"The change in test BLEU has a 95% interval of {low:+.2f} to {high:+.2f}. Removing as "
        f"many heads at random changes it by {sum(drawn) / len(drawn):+.2f} "
        f"({spread if len(drawn) > 1 else 'one draw'}). Speed is the "
        f"best of three passes at beam {report['beam']}. {same:,} of {report['test_sentences']:,} "
        "translations equal those of the whole model with these heads masked."
    )
    removed = textwrap.wrap(f"Removed: {' '.join(report['removed'])}", 100)
    return [*report["notes"], *removed, "", options.table(rows), "", *textwrap.wrap(text, 100)]
