"""A translation study's report, and its copy in W&B."""

from pathlib import Path
from typing import TYPE_CHECKING

from multirun_designs.analysis import Analysis
from multirun_designs.report import Section, write_report
from multirun_designs.tables.load import load_study
from nmt_lab.report.runs import finished_runs

if TYPE_CHECKING:
    from nmt_lab.config import LoggerConfig


def report(folder: str | Path, logger: "LoggerConfig | None" = None) -> Analysis:
    """Write the report into the study's folder. With a `logger`, also log the summary run."""
    # These load matplotlib, which importing this package should not wait for.
    from nmt_lab.papers import table3
    from nmt_lab.papers.claims import section
    from nmt_lab.papers.claims.verdicts import verdicts
    from nmt_lab.report import attention, budget, learning, split

    folder = Path(folder)
    table, spec = load_study(folder)

    def sections(analysis: Analysis) -> list[Section]:
        runs = finished_runs(folder, table, analysis)
        return [
            section.section(verdicts(table, spec), spec),
            table3.beside_published(analysis, table),
            split.key_value_split(analysis, table),
            attention.key_and_value(analysis),
            learning.overfitting(analysis),
            learning.curves(analysis, runs),
            learning.samples(analysis, runs),
            budget.size_and_budget(analysis, table, runs),
        ]

    analysis = write_report(folder, table, spec, sections)
    if logger is not None and logger.name == "wandb":
        from nmt_lab.report.summary_run import log_summary

        log_summary(logger, folder, table, analysis)
    return analysis
