"""`python -m multirun_designs`. Each command imports what it needs, so that --help is instant."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from multirun_designs.console import printable
from multirun_designs.errors import UserError
from multirun_designs.files import FORCE_HELP, guarded

EXAMPLES = """\
examples:
  multirun-designs show --factors 6 --runs 16
  multirun-designs show --factors lr dropout width depth --generators D=-ABC --seeds 2 --noise 0.3
  multirun-designs analyze worksheet.xlsx --response y --report out
  multirun-designs analyze my-study --minitab worksheet.xlsx
  multirun-designs report my-study
"""
NO_GOAL = "No best setting is named, since more {} may be better or worse. Add --goal max or min."


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        if text := arguments.run(arguments):
            print(text)
    except BrokenPipeError:
        sys.stderr.close()  # the reader, such as `head`, has all that it wanted
    except (UserError, OSError) as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="multirun-designs",
        description="Two-level designs, and the analysis of their results.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(name: str, run: Any, text: str) -> Any:
        own = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        own.set_defaults(run=run)
        return own.add_argument

    names: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "NAME"}
    add = command("show", _show, "a design's runs, aliases and smallest detectable effect")
    add("--factors", required=True, help="their number, or their names", **names)
    add("--runs", type=int, help="default: the full factorial")
    add("--generators", help="such as E=ABC F=-BCD", **names | {"metavar": "RULE"})
    add("--plackett-burman", action="store_true", help="a screening design of 12, 20, 24 … runs")
    add("--centre", type=int, default=0, metavar="N", help="centre runs in each block")
    add("--blocks", type=int, default=1, metavar="N")
    add("--seeds", type=int, default=1, metavar="N", help="replicates of the design")
    add("--noise", type=float, metavar="SD", help="the standard deviation between seeds")
    add("--json", action="store_true", help="print JSON")

    add = command("analyze", _analyze, "the effects in a CSV, TSV or xlsx table, or in a study")
    add("table", type=Path, metavar="TABLE")
    add(
        "--response",
        action="append",
        default=[],
        metavar="NAME",
        help="the column to explain; further ones, after commas, are exploratory",
    )
    add("--factors", help="default: the columns that form a two-level design", **names)
    add("--groups", help="columns to analyse apart and jointly, such as a language", **names)
    add("--goal", choices=("max", "min", "none"), help="which way the response is better")
    add("--margin", type=float, help="effects inside ± this are negligible")
    add("--alpha", type=float, help="the chance of any false finding (default: 0.05)")
    add(
        "--terms",
        help="also fit a model of these terms, such as A B AB",
        **names | {"metavar": "TERM"},
    )
    add("--join", help="tables of more responses, by run", **names | {"metavar": "FILE"})
    add("--sheet", metavar="NAME", help="of a workbook with several tables")
    add("--decimal", choices=(".", ","), metavar="MARK", help="where 1,234 is ambiguous: . or ,")
    add("--report", type=Path, metavar="DIR", help="write report.html, figures and tables there")
    add("--minitab", type=Path, metavar="FILE", help="write a Minitab worksheet: .xlsx or .csv")
    add("--force", action="store_true", help=FORCE_HELP)
    add("--json", action="store_true", help="print JSON")

    add = command("report", _report, "write a study's results.csv and report again")
    add("study", type=Path, metavar="STUDY")
    return parser


def _show(arguments: argparse.Namespace) -> str:
    from multirun_designs import design as designs
    from multirun_designs.analysis.power import describe_power, detectable_effect

    names = [name.strip() for some in arguments.factors for name in some.split(",") if name.strip()]
    factors: Any = int(names[0]) if len(names) == 1 and names[0].lstrip("-").isdecimal() else names
    if arguments.generators and arguments.plackett_burman:
        raise UserError("A Plackett-Burman design has no generators. Give one or the other.")
    if arguments.generators:
        design = designs.from_generators(factors, ",".join(arguments.generators))
        if arguments.runs not in (None, len(design)):
            raise UserError(f"These generators give {len(design)} runs, not {arguments.runs}.")
    elif arguments.plackett_burman:
        design = designs.plackett_burman(factors, arguments.runs)
    elif arguments.runs is None:
        design = designs.full_factorial(factors)
    else:
        design = designs.fraction(factors, arguments.runs)
    design = designs.with_centre(designs.in_blocks(design, arguments.blocks), arguments.centre)
    if arguments.json:
        noise = 1.0 if arguments.noise is None else arguments.noise
        size = detectable_effect(design, noise, arguments.seeds)
        extra = {"points": design.points.tolist(), "blocks": design.blocks, "noise": noise}
        extra["detectable_effect"] = size if size < float("inf") else None
        return _json(designs.design_summary(design) | extra)
    blocked = arguments.blocks > 1
    lines = ["Run  " + " ".join(designs.letters(design.factors)) + "  Block" * blocked]
    for run, (point, block) in enumerate(zip(design.points, design.blocks, strict=True), start=1):
        lines.append(f"{run:3}  {' '.join('0+-'[x] for x in point)}" + f"{block:7}" * blocked)
    power = describe_power(design, arguments.noise, arguments.seeds)
    return "\n\n".join([designs.describe(design), power, "\n".join(lines)])


def _analyze(arguments: argparse.Namespace) -> str:
    from multirun_designs.analysis import analyze
    from multirun_designs.report import write_report
    from multirun_designs.report.printout import as_json, as_text
    from multirun_designs.tables.load import load
    from multirun_designs.tables.minitab import write_worksheet

    options = ("response", "factors", "groups", "goal", "join", "sheet", "decimal")
    table, spec = load(arguments.table, **{name: getattr(arguments, name) for name in options})
    rules = {name: getattr(arguments, name) for name in ("margin", "alpha")}
    spec = replace(spec, **{name: value for name, value in rules.items() if value is not None})
    folder, worksheet, written = arguments.report, arguments.minitab, []
    places = (folder, folder and folder / "report.html", worksheet)
    inputs = [arguments.table, *map(Path, arguments.join)]
    with guarded("analyze", *places, force=arguments.force, inputs=inputs):
        if folder:
            analysis = write_report(folder, table, spec)
            written.append(f"Report: {folder / 'report.html'}")
        else:
            analysis = analyze(table, spec)
        if worksheet:
            write_worksheet(worksheet, table, spec)
            written.append(f"Minitab worksheet: {worksheet}")
    terms = [term for some in arguments.terms for term in some.split(",")]
    if arguments.json:
        return _json(as_json(analysis, terms))
    if spec.responses and spec.responses[0].goal == "none" and not arguments.goal:
        written.insert(0, NO_GOAL.format(spec.responses[0].name))
    return "\n\n".join([as_text(analysis, terms), *written])


def _report(arguments: argparse.Namespace) -> None:
    from multirun_designs.study.study import Study
    from multirun_designs.sweep.application import App
    from multirun_designs.sweep.finish import finish

    finish(Study.open(arguments.study), App())


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)
