"""`nmt_lab prune`: a really smaller run, without the heads that matter least."""

from typing import Any

from multirun_designs import UserError
from nmt_lab.cli import options
from nmt_lab.cli.heads import add_options, options_of
from nmt_lab.heads.names import ALL, KINDS, named

ROWS = {
    "heads": ("Heads", ","),
    "params": ("Parameters", ","),
    "bytes": ("Bytes of weights", ","),
    "sentences_per_second": ("Sentences a second", ",.0f"),
}


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "prune",
        "Write a smaller run. Heads go in order of importance, until the next would cost the "
        "tolerance on validation. The result is scored on test.",
        "RUN",
        "RUN --share 0.5 --type decoder --out small",
    )
    add = parser.add_argument
    add("folder", metavar="RUN", help="a finished run's folder")
    add("--share", type=float, metavar="S", help="remove this share instead, such as 0.25")
    add("--type", choices=list(KINDS), help="remove heads of this type of attention alone")
    add("--heads", nargs="+", metavar="HEAD", help="remove these instead, such as cross.2.1")
    text = "a new or empty folder; default: RUN/pruned-<heads left>"
    add("--out", type=options.path, metavar="DIR", help=text)
    add("--json", action="store_true", help="print the results with every digit")
    add_options(parser, limit="all", beam="the run's own")
    arguments = parser.parse_args(argv)
    ways = [name for name in ("tolerance", "share", "heads") if vars(arguments)[name] is not None]
    ways += ["type"] if arguments.heads and arguments.type else []
    if len(ways) > 1:
        raise UserError(f"--{ways[0]} and --{ways[1]} both choose the heads. Give one of them.")
    if arguments.share is not None and not 0 < arguments.share <= 1:
        raise UserError(f"--share is above 0 and at most 1, as in 0.25, not {arguments.share:g}.")

    given = {"limit": None, "beam": None} | options_of(arguments)

    from nmt_lab.heads.analysis import HeadAnalysis
    from nmt_lab.heads.pruned import write_pruned
    from nmt_lab.heads.pruning import chosen
    from nmt_lab.staging import require_free

    if arguments.out:
        require_free(arguments.out)
    heads, scope = HeadAnalysis(arguments.folder, **given), arguments.type or ALL
    if arguments.heads:
        removed = named(heads.heads, options.words(" ".join(arguments.heads)))
    else:
        removed = chosen(heads.held_out[0], scope, heads.options, arguments.share)
    if not removed:
        raise UserError(f"--heads names no head. A name is like {heads.heads[0]}.")
    out = arguments.out or heads.run.folder / f"pruned-{len(heads.heads) - len(removed)}"
    report = write_pruned(heads, removed, scope, out)
    if arguments.json:
        options.print_json({"run": str(out)} | report)
    else:
        options.print_lines(
            *_told(report, heads.valid.metric.name, heads.valid.metric.label),
            f"The pruned run is in {out}.",
        )
    return 0


def _told(report: dict[str, Any], metric: str, name: str) -> list[str]:
    rows = [["", "Whole", "Pruned", "Change"]]
    test = f"test_{metric}"
    scores = {f"valid_{metric}": (f"Validation {name}", ".2f"), test: (f"Test {name}", ".2f")}
    for key, (label, style) in (ROWS | scores).items():
        whole, pruned = report["whole"][key], report["pruned"][key]
        change = f"{pruned - whole:+.2f}" if key in scores else f"{pruned / whole - 1:+.1%}"
        rows.append([label, format(whole, style), format(pruned, style), change])
    (low, high), same = report[f"{test}_interval"], report["same_as_masked"]
    drawn = [score - report["whole"][test] for score in report[f"{test}_at_random"]]
    spread = f"{min(drawn):+.2f} to {max(drawn):+.2f} in {len(drawn)} draws"
    text = (
        f"The change in test {name} has a 95% interval of {low:+.2f} to {high:+.2f}. Removing as "
        f"many heads at random changes it by {sum(drawn) / len(drawn):+.2f} "
        f"({spread if len(drawn) > 1 else 'one draw'}). Speed is the "
        f"best of three passes at beam {report['beam']}. {same:,} of {report['test_sentences']:,} "
        "outputs equal those of the whole model with these heads masked."
    )
    removed = options.paragraph("Removed:", *report["removed"])
    return [*report["notes"], removed, "", options.table(rows), "", options.paragraph(text)]
