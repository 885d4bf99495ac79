"""`nmt_lab score STUDY`: score each run, write the report again, and print the new effects."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from multirun_designs import Analysis, UserError, analyze, load, summary
from multirun_designs.app import (
    Run,
    Study,
    command_line,
    count,
    listing,
    printable,
    text_table,
    warn,
    write_results,
)
from nmt_lab.cli import options
from nmt_lab.inference.saving import Saver
from nmt_lab.inference.scores import Scores
from nmt_lab.inference.study import select
from nmt_lab.loading.consent import open_run
from nmt_lab.loading.options import Scoring, Search
from nmt_lab.loading.overlap import told

if TYPE_CHECKING:
    from nmt_lab.inference.responses import Responses, TestSet


def score_study(arguments: argparse.Namespace, search: Search, scoring: Scoring) -> int:
    """1 if a finished run could not be scored."""
    study = Study.open(arguments.folder)
    selection = select(study, arguments.files, arguments.split, arguments.pair)
    options.warn_about([text for text, _ in selection.groups])
    options.warn(selection.warnings)

    from nmt_lab.inference.responses import Responses
    from nmt_lab.loading.model import choose_device
    from nmt_lab.report import report

    choose_device(search.device)
    name = arguments.name or selection.groups[0][0].name
    responses = Responses(study, selection, name, search, scoring, arguments.by_length)
    jobs = [(run, test) for test in responses.sets for run in test.trained]
    saver = Saver("score", arguments.save, arguments.force)
    for run, test in jobs:
        open_run(run.folder, search)
        saver.under(run.name).begin(test.text.part(test.rows), "hyp.txt")
    responses.claim(overwrite=arguments.replace)
    scores, failures = {}, selection.unreadable
    for run, test in tqdm(jobs, "Scoring", unit="run", leave=False, disable=None):
        try:
            translations, scores[run] = responses.score(run, test)
            saver.under(run.name).write("hyp.txt", translations)
        except UserError as error:
            failures.append(str(error))
    for remark, runs in responses.remarks.items():
        warn(f"Some sentences, in {count(runs, 'run')}: {remark}")

    write_results(study)
    if study.manifest.spec.factors:
        report(study.folder)
    if arguments.json:
        columns = {column.metric: column.response.name for column in responses.columns}
        by_length = [column.response.name for column in responses.length_columns]
        about = {"study": str(study.folder), "responses": columns, "by_length": by_length}
        options.print_json(about | {"runs": {run.name: each for run, each in scores.items()}})
    elif scores:
        for test in responses.sets:
            _print_scores(test, {run: scores[run] for run in test.trained if run in scores})
        _print_effects(study, responses)
    for failure in failures:
        print(f"Not scored: {printable(failure)}", file=sys.stderr)
    return int(bool(failures))


def _print_scores(test: "TestSet", scores: dict[Run, Scores]) -> None:
    signatures, primary = test.scorer.signatures(), test.text.task.primary
    rows = [["Run", *(test.scorer.entries[name].label for name in signatures), *test.ranges]]
    for run, each in scores.items():
        values = [*map(each.get, signatures), *(s[primary] for s in each["by_length"].values())]
        rows.append([run.name, *(f"{value:.2f}" for value in values)])
    unchecked, checks = sum(rows is None for rows in test.trained.values()), []
    if unchecked < len(test.trained):
        checks.append(told("the other runs" if unchecked else "the runs", test.left_out, test.text))
    if test.left_out:
        checks.append("Those are left out for every run.")
    if unchecked:
        checks.append(told(count(unchecked, "run"), None, test.text))
    options.print_lines(
        f"{test.text.description}: {count(len(test.rows), 'sentence')}; then "
        f"{test.scorer.entries[primary].label} by source words",
        options.paragraph(*checks),
        options.table(rows),
        "",
        text_table(
            [[test.scorer.entries[name].label, signature] for name, signature in signatures.items()]
        ),
        "",
    )


def _print_effects(study: Study, responses: "Responses") -> None:
    names = {column.metric: column.response.name for column in responses.columns}
    folder, every, primary = study.folder, listing(list(names.values())), names[responses.primary]
    if not study.manifest.spec.factors:
        options.print_lines(f"{every} are in {folder / 'results.csv'}.")
        return
    options.print_lines(summary(analyze(*load(folder, response=primary))), "")
    if responses.length_columns:
        _print_by_length(analyze(*load(folder)), responses)
    page = str(folder / f"report-{primary}")
    command = ["analyze", str(folder), "--response", primary, "--report", page]
    options.print_lines(
        f"{every} are exploratory responses in results.csv, effects.csv and "
        f"{folder / 'report.html'}. For a page with one as primary:",
        f"  python -m multirun_designs {command_line(command)}",
    )


def _print_by_length(analysis: Analysis, responses: "Responses") -> None:
    columns = responses.length_columns
    heads = {c.response.name: " minus ".join(c.ranges) for c in columns}
    effects = analysis.effects[analysis.effects["response"].isin(heads)]
    effects = effects[(effects["order"] == 1) | (effects["kind"] == "difference")]
    rows = [
        [f"Effect on {responses.metrics[columns[0].metric].label} by source words", *heads.values()]
    ]
    for names, own in effects.groupby(["group", "label"], sort=False):
        cells = {row.response: _effect(row) for row in own.itertuples()}
        rows.append([" ".join(map(str, names)).strip(), *(cells.get(name, "") for name in heads)])
    legend = (
        "± is a pointwise interval, and * marks a finding. Only the last column tests whether an "
        "effect changes with length."
    )
    options.print_lines(options.table(rows), options.paragraph(legend), "")


def _effect(row: Any) -> str:
    margin = f" ± {(row.high - row.low) / 2:.2f}" if row.high > row.low else ""
    return f"{row.effect:+.2f}{margin}{'*' if row.verdict == 'finding' else ' '}"
