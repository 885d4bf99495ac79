"""`nmt_lab heads`: one page on what a run's heads do, or four responses for a study."""

import argparse
import sys
import textwrap
from pathlib import Path

from multirun_designs.errors import UserError
from nmt_lab.cli import options
from nmt_lab.cli.head_options import add_options, options_of
from nmt_lab.heads.options import PARTS, Options

MOST_SENTENCES = 50
DOING = {
    "roles": "Measuring where each head looks",
    "causes": "Switching each head off",
    "pruning": "Pruning, by importance and at random",
    "ranks": "Measuring and cutting ranks",
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab heads",
        description="Write one page on a run's heads: maps, roles, causes, pruning and used "
        "dimensions. For a study, record in every finished run what eval.heads=true does.",
        epilog="Examples: heads RUN | heads RUN --only maps --sentence 'The cat sleeps.'",
    )
    add = parser.add_argument
    add("folder", metavar="RUN|STUDY", help="a finished run's folder, or a study's")
    add("--sentence", action="append", metavar="TEXT", help="draw its maps; may be repeated")
    add("--sentences", metavar="FILE", help="one a line, and after a tab any translation to use")
    add("--only", nargs="+", choices=PARTS, metavar="PART", help=f"of {', '.join(PARTS)}")
    add("--out", metavar="DIR", help="default: RUN/heads, or with --only RUN/heads-PART")
    add_options(parser, limit=Options.limit, beam=Options.beam)
    arguments = parser.parse_args(argv)
    chosen, folder = options_of(arguments), Path(arguments.folder).expanduser()

    from nmt_lab.runs import StoredRun, is_study

    if is_study(folder):
        given = {name for name, value in vars(arguments).items() if value is not None}
        if extra := sorted(given - {"folder", "device"}):
            raise UserError(f"--{extra[0]} is for one run, and {folder} is a study.")
        return _study(folder, arguments.device or "auto")

    StoredRun.open(folder)
    parts = [part for part in PARTS if part in (arguments.only or PARTS)]
    texts = _sentences(arguments.sentence or [], arguments.sentences)
    if texts and "maps" not in parts:
        raise UserError("Sentences are shown in the maps. Add maps to --only.")
    name = "heads" if len(parts) == len(PARTS) else "-".join(["heads", *parts])
    out = Path(arguments.out).expanduser() if arguments.out else folder / name
    if (out / "report.html").exists() or is_study(out):
        raise UserError(f"{out} holds a report, whose figures would be lost. Choose another --out.")

    from nmt_lab.heads.analysis import HeadAnalysis
    from nmt_lab.heads.page.write import PAGE, samples, write_page

    heads = HeadAnalysis(folder, **chosen)
    maps = [heads.maps(*text) for text in texts] or (samples(heads) if "maps" in parts else [])
    if {"pruning", "ranks"} & set(parts):
        heads.apart  # noqa: B018  A bad file should not wait for the first parts.
    out.mkdir(parents=True, exist_ok=True)
    found = write_page(heads, out, parts, maps, lambda part: _progress(DOING[part]))
    paragraphs = [*heads.notes, found.lead, *map(str, found.found)]
    lines = [line for text in paragraphs for line in [*textwrap.wrap(text, 100), ""]]
    options.print_lines("", *lines, f"Tables: {out / 'tables'}", f"Page: {out / PAGE}")
    return 0


def _sentences(typed: list[str], file: str | None) -> list[tuple[str, str | None]]:
    from nmt_lab.inference.stream import line_groups

    lines, problem = list(typed), "--sentence is empty."
    if any("\ud800" <= char <= "\udfff" for text in typed for char in text):
        raise UserError("--sentence is not UTF-8 text. Set your terminal to UTF-8.")
    if file:
        if not (path := Path(file).expanduser()).exists() or path.is_dir():
            raise UserError(f"There is no file {path}. For one sentence, use --sentence.")
        with path.open("rb") as stream:
            lines += [line for group in line_groups(stream.read, file) for line in group]
        problem = f"{file} holds no sentence."
    cells = [[cell.strip() for cell in line.split("\t")] for line in lines if line.strip()]
    if (typed or file) and not cells:
        raise UserError(problem)
    if len(cells) > MOST_SENTENCES:
        raise UserError(f"A page shows at most {MOST_SENTENCES} sentences, not {len(cells):,}.")
    return [(source, rest[0] if rest and rest[0] else None) for source, *rest in cells]


def _study(folder: Path, device: str) -> int:
    from multirun_designs.study import lock
    from multirun_designs.study.study import Study
    from multirun_designs.sweep.finish import finish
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
