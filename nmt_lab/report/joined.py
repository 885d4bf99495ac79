"""The report of saved tables, for which no run's folder is needed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from omegaconf import OmegaConf

from multirun_designs.analysis import Analysis, analyze
from multirun_designs.errors import UserError
from multirun_designs.report import Section, summary, write_report
from multirun_designs.spec import Spec
from nmt_lab.app import Translation
from nmt_lab.compose import CONF
from nmt_lab.papers.claims import section
from nmt_lab.papers.claims.verdicts import verdicts
from nmt_lab.report import attention, budget, learning, split
from nmt_lab.report.runs import finished_runs
from nmt_lab.report.saved import RESPONSES, join


def report_tables(
    paths: Sequence[Path], out: Path, response: str | None = None, margin: float | None = None
) -> str:
    """Write the report into `out`, and return what to print."""
    design, splits = join(paths, _rules(paths, response, margin))
    main = design or splits
    assert main is not None
    table, spec = main
    found = verdicts(table, spec, splits)

    def sections(analysis: Analysis) -> list[Section]:
        apart = (analyze(*splits), splits[0]) if design and splits else (analysis, table)
        return [
            replace(section.section(found, spec), first=True),
            split.key_value_split(*apart),
            attention.key_and_value(analysis),
            learning.overfitting(analysis),
            budget.size_and_budget(analysis, table, finished_runs(out, table, analysis)),
        ]

    analysis = write_report(out, table, spec, sections)
    files = f"Tables: {out / 'effects.csv'} and {out / 'tables'}\nReport: {out / 'report.html'}"
    return "\n\n".join(filter(None, [summary(analysis), section.summary(found, spec), files]))


def _rules(paths: Sequence[Path], response: str | None, margin: float | None) -> Spec:
    """A table does not hold them, so they are a study's defaults unless they are given."""
    defaults = OmegaConf.load(CONF / "study" / "default.yaml")
    response = response or defaults.response
    responses = sorted(RESPONSES, key=lambda each: each.name != response)
    if responses[0].name != response:
        names = ", ".join(each.name for each in responses)
        raise UserError(f"--response {response}: choose one of {names}.")
    return Spec(
        factors=(),
        responses=tuple(responses),
        groups=("pair",),
        replicate="seed",
        costs=Translation.costs,
        margin=defaults.margin.get(response) if margin is None else margin,
        title=" + ".join(
            path.resolve().parent.name if path.name == "results.csv" else path.stem
            for path in paths
        ),
    )
