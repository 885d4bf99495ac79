"""A translation study's report, and its copy in W&B."""

from pathlib import Path

from multirun_designs import Analysis, write_report
from multirun_designs.app import Study
from nmt_lab.config import LoggerConfig

CLAIMS = "claims"
"""The optional section, as `study.sections` names it."""


def report(folder: str | Path, logger: LoggerConfig | None = None) -> Analysis:
    """Write the report into the study's folder. With a `logger`, also log the summary run."""
    return report_and_claims(Study.open(folder), logger)[0]


def report_and_claims(study: Study, logger: LoggerConfig | None = None) -> tuple[Analysis, str]:
    """With the paper's verdicts for the terminal, if the study asks for them."""
    from nmt_lab.report.runs import labelled_study
    from nmt_lab.report.sections import Sections  # loads matplotlib

    table, spec = labelled_study(study.folder)
    sections = Sections(table, spec, study.folder, claims=asks_for_claims(study))
    analysis = write_report(study.folder, table, spec, sections)
    if logger is not None and logger.name == "wandb":
        from nmt_lab.report.summary_run import log_summary  # loads wandb

        log_summary(logger, study.folder, table, analysis)
    return analysis, sections.summary()


def asks_for_claims(study: Study) -> bool:
    """A study of the paper's experiment does, also if it was stored without `study.sections`."""
    manifest = study.manifest
    return CLAIMS in manifest.sections or "experiment=turkish" in manifest.spec.arguments
