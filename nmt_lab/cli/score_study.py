"""`nmt_lab score STUDY`: score each run, write the report again, and print the new effects."""

import argparse
import shlex
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from multirun_designs.errors import UserError
from multirun_designs.study.study import Study
from nmt_lab.cli import options
from nmt_lab.inference.responses import Job, Responses, jobs_of
from nmt_lab.inference.scores import LABELS, Scored
from nmt_lab.loading.text import save_text, write_lines


def score_study(arguments: argparse.Namespace) -> int:
    """1 if a finished run could not be scored."""
    search, scoring = options.search_of(arguments), options.scoring_of(arguments)
    study = Study.open(Path(arguments.folder).expanduser())
    planned = jobs_of(study, arguments.files, arguments.split, arguments.pair)
    jobs, failures = planned.jobs, list(planned.unreadable)
    responses = Responses(study, arguments.name or jobs[0].text.name, search, scoring)
    options.warn_about([job.text for job in jobs])
    options.warn(planned.warnings)

    from nmt_lab.inference.lines import LineTranslator, Remarks
    from nmt_lab.loading.model import choose_device

    choose_device(arguments.device)
    if arguments.save:
        for job in jobs:
            save_text(job.text, arguments.save / job.run.name)
    responses.claim(jobs, replace=arguments.replace)
    remarked: Counter[str] = Counter()

    def translate(job: Job) -> list[str]:
        translator, remarks = LineTranslator(job.run.folder, search, arguments.device), Remarks()
        translations = translator.best(job.text.sources, remarks)
        remarked.update(list(remarks.found))
        return translations

    scores: list[tuple[Job, Scored]] = []
    for job in tqdm(jobs, "Scoring", unit="run", leave=False, disable=None):
        try:
            translations, scored = responses.score(job, translate)
        except UserError as error:
            failures.append(str(error))
            continue
        scores.append((job, scored))
        if arguments.save:
            write_lines(arguments.save / job.run.name / "hyp.txt", translations)
    options.warn(
        f"Some pairs, in {n} run{'s' * (n > 1)}: {remark}" for remark, n in remarked.items()
    )

    _write_report(study)
    if arguments.json:
        runs = {job.run.name: {"text": job.text.description} | asdict(s) for job, s in scores}
        options.print_json(
            {"study": str(study.folder), "responses": responses.columns, "runs": runs}
        )
    elif scores:
        _print_scores(scores)
        _print_effects(study, responses.columns)
    for failure in failures:
        print(f"Not scored: {options.plain(failure)}", file=sys.stderr)
    return int(bool(failures))


def _write_report(study: Study) -> None:
    from multirun_designs.study.results import write_results
    from nmt_lab.report import report

    write_results(study)
    if study.manifest.spec.factors:
        report(study.folder)


def _print_scores(scores: list[tuple[Job, Scored]]) -> None:
    for description, _ in dict.fromkeys((job.text.description, job.pair) for job, _ in scores):
        own = [(job, each) for job, each in scores if job.text.description == description]
        lengths = list(dict.fromkeys(label for _, each in own for label in each.by_length))
        rows = [["Run", "BLEU", "chrF", *lengths]]
        for job, each in own:
            parts = [
                f"{each.by_length[n].chrf:.2f}" if n in each.by_length else "" for n in lengths
            ]
            rows.append([job.run.name, f"{each.bleu:.2f}", f"{each.chrf:.2f}", *parts])
        heading = f"{description}: {own[0][1].sentences:,} sentences; then chrF by source words"
        options.print_lines(heading, options.table(rows), "")
    signatures = scores[0][1].signatures
    options.print_lines(*(f"{label}  {signatures[name]}" for name, label in LABELS.items()), "")


def _print_effects(study: Study, columns: dict[str, str]) -> None:
    from multirun_designs import analyze, load, summary

    folder, both = study.folder, " and ".join(columns.values())
    if not study.manifest.spec.factors:
        options.print_lines(f"{both} are in {folder / 'results.csv'}.")
        return
    command = ["analyze", str(folder), "--response", columns["chrf"], "--report", "DIR"]
    options.print_lines(
        summary(analyze(*load(folder, response=columns["chrf"]))),
        "",
        f"{both} are exploratory responses in results.csv, effects.csv and "
        f"{folder / 'report.html'}. For a page with one as primary:",
        f"  python -m multirun_designs {shlex.join(command)}",
    )
