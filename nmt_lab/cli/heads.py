"""`nmt_lab heads`: one page on what a run's heads do, or four responses for a study."""

import argparse
import sys
from pathlib import Path
from typing import Any

from multirun_designs import UserError
from multirun_designs.app import FORCE_HELP, guarded
from nmt_lab.cli import options
from nmt_lab.heads.options import PAGE, PARTS, Options


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "heads",
        "Write one page on a run's heads: attention maps, roles, ablation (causes), pruning and "
        "effective ranks. For a study, record in every finished run what eval.heads=true does.",
        "RUN",
        "RUN --only maps --sentence 'The cat sleeps.'",
    )
    add = parser.add_argument
    add("folder", type=options.path, metavar="RUN|STUDY", help="a finished run, or a study")
    add("--sentence", action="append", metavar="TEXT", help="draw its maps; may be repeated")
    text = "one a line, and after a tab any translation to use"
    add("--sentences", type=options.path, metavar="FILE", help=text)
    add("--only", nargs="+", choices=PARTS, metavar="PART", help=f"of {', '.join(PARTS)}")
    text = "default: RUN/heads, or with --only RUN/heads-PART"
    add("--out", type=options.path, metavar="DIR", help=text)
    add("--force", action="store_const", const=True, help=FORCE_HELP)
    add_options(parser, limit=Options.limit, beam=Options.beam)
    arguments = parser.parse_args(argv)
    folder = arguments.folder

    from nmt_lab.heads.sentences import sentences
    from nmt_lab.runs import is_study

    if is_study(folder):
        given = {name for name, value in vars(arguments).items() if value is not None}
        if extra := sorted(given - {"folder", "device"}):
            raise UserError(
                f"--{extra[0].replace('_', '-')} is for one run, and {folder} is a study."
            )
        return _study(folder, arguments.device or "auto")

    chosen = options_of(arguments)
    parts = [part for part in PARTS if part in (arguments.only or PARTS)]
    texts = sentences(arguments.sentence or [], arguments.sentences)
    if texts and "maps" not in parts:
        raise UserError("Sentences are shown in the maps. Add maps to --only.")
    name = "heads" if len(parts) == len(PARTS) else "-".join(["heads", *parts])
    out = arguments.out or folder / name
    if (out / "report.html").exists() or is_study(out):
        raise UserError(f"{out} holds a report, whose figures would be lost. Choose another --out.")

    with guarded("heads", out, out / PAGE, force=bool(arguments.force), inputs=_read(arguments)):
        from nmt_lab.heads.analysis import HeadAnalysis
        from nmt_lab.heads.page.write import write_page

        heads = HeadAnalysis(folder, **chosen)
        found = write_page(heads, out, parts, texts, _progress)
    paragraphs = [*heads.notes, found.lead, *map(str, found.found)]
    lines = [f"{options.paragraph(text)}\n" for text in paragraphs]
    options.print_lines("", *lines, f"Tables: {out / 'tables'}", f"Page: {out / PAGE}")
    return 0


def add_options(parser: argparse.ArgumentParser, *, limit: object, beam: object) -> None:
    """Those that `prune` has too. `limit` and `beam` are the defaults, as the help names them."""
    add = parser.add_argument_group("scoring").add_argument
    text = f"the fall on validation before which pruning stops; default: {Options.tolerance:g}"
    add("--tolerance", type=float, metavar="POINTS", help=text)
    for name, use in (("valid", "choose"), ("test", "score")):
        text = f"parallel text to {use} on, as for `score`; default: the run's own"
        add(f"--{name}", nargs="+", metavar="FILE", help=text)
    add(
        "--limit",
        type=int,
        metavar="N",
        help=f"score at most N sentences of each; default: {limit}",
    )
    add("--beam", type=int, metavar="N", help=f"1 is greedy search; default: {beam}")
    add("--draws", type=int, metavar="N", help=f"random orders; default: {Options.draws}")
    text = "order heads by the importance normalised by layer, as Michel et al. do"
    add("--normalised", action="store_const", const=True, help=text)
    options.add_loading(parser)


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given. They, the run and the user's files are checked before torch loads."""
    from nmt_lab.heads.reach import open_for_heads
    from nmt_lab.loading.text import text_for

    run = open_for_heads(arguments.folder, options.chosen(Options, arguments))
    for files in filter(None, (arguments.valid, arguments.test)):
        text_for(run, files)
    return options.given(Options, arguments)


def _read(arguments: argparse.Namespace) -> list[Path]:
    typed = [arguments.sentences, *(arguments.valid or ()), *(arguments.test or ())]
    return [options.path(each) for each in typed if each]


def _study(folder: Path, device: str) -> int:
    from multirun_designs.app import Study, finish, lock
    from nmt_lab.app import Translation
    from nmt_lab.heads.responses import record_missing

    study = Study.open(folder)
    if all(run.status() != "done" for run in study.runs()):
        raise UserError(f"{folder} has no finished run yet.")
    with lock.holding(folder):
        whole = record_missing(study.runs(), device, lambda call: call())
        finish(study, Translation())
    return int(not whole)


def _progress(text: str) -> None:
    print(f"{text} ...", file=sys.stderr, flush=True)
