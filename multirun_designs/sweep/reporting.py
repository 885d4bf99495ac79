"""The report of an app that adds no sections."""

from multirun_designs.analysis import Analysis
from multirun_designs.report import report_study, summary
from multirun_designs.study.study import Study


def report(study: Study) -> str:
    return with_files(study, report_study(study.folder))


def with_files(study: Study, analysis: Analysis, more: str = "") -> str:
    files = f"Tables: {study.folder / 'results.csv'} and effects.csv"
    files += f"\nReport: {study.folder / 'report.html'}"
    return "\n\n".join(filter(None, [summary(analysis), more, files]))
