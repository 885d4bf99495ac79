"""The report of saved tables, for which no run's folder is needed."""

from collections.abc import Sequence
from pathlib import Path

from omegaconf import OmegaConf

from multirun_designs import Spec, UserError, summary, write_report
from nmt_lab.compose import CONF
from nmt_lab.metrics import COSTS, SPEEDS
from nmt_lab.report.saved import RESPONSES, join
from nmt_lab.report.sections import Sections


def report_tables(
    paths: Sequence[Path], out: Path, response: str | None, margin: float | None, *, claims: bool
) -> str:
    """Write the report into `out`, and return what to print."""
    design, splits = join(paths, _rules(paths, response, margin))
    main = design or splits
    assert main is not None
    sections = Sections(*main, out, claims=claims, splits=splits if design else None)
    analysis = write_report(out, *main, sections)
    files = f"Tables: {out / 'effects.csv'} and {out / 'tables'}\nReport: {out / 'report.html'}"
    return "\n\n".join(filter(None, [summary(analysis), sections.summary(), files]))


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
        costs=tuple(COSTS),
        speeds=SPEEDS,
        margin=defaults.margin.get(response) if margin is None else margin,
        title=" + ".join(
            path.resolve().parent.name if path.name == "results.csv" else path.stem
            for path in paths
        ),
    )
