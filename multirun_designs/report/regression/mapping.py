"""After screening, the command that maps the factors that mattered."""

from multirun_designs.analysis import Analysis
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.console import count, listing
from multirun_designs.design import coding
from multirun_designs.report.commands import override_value, sweep_command
from multirun_designs.report.content import Statement
from multirun_designs.report.naming import rows_of

SET_ASIDE = ("design.separate", "design.only_block", "design.confirm")


def mapping_step(analysis: Analysis) -> list[Statement]:
    """Nothing for a list, for a surface that is mapped already, or if no number mattered."""
    results = analysis.of(analysis.primary).values() if isinstance(analysis, Regression) else ()
    selected = any(result.selected for result in results)
    if analysis.kind != "factorial" and not selected:
        return []
    spec = analysis.spec
    found = [
        row
        for table in (analysis.effects, analysis.joint)
        for row in rows_of(table, analysis.primary).itertuples()
        if row.verdict == "finding" and not row.within_margin
    ]
    ranges = [f.name for f in spec.factors if coding(f.name, f.levels, f.scale).has_centre]
    acting = {name for row in found if row.order == 1 or not row.rivals for name in row.factors}
    curved = any(row.kind == "curvature" for row in found)
    names = [name for name in ranges if curved or name in acting]  # a peak may have no slope
    if not names or not (spec.program or curved or selected):
        return []
    changes = {
        "design.kind": "optimal",
        "design.curved": f"[{','.join(map(override_value, names))}]",
        "design.runs": "null",
    }
    why = "two levels show which way is better, and not how far to go"
    why = "the response is curved, and two levels cannot say how" if curved else why
    why = "these runs are too few to settle the curves and interactions" if selected else why
    runs = count(int(rows_of(analysis.fits, analysis.primary)["runs"].sum()), "finished run")
    return [
        Statement(
            f"Map the response over {listing(names)}, to find the best values.",
            f"Why: {why}. An optimal design adds settings to the {runs}.",
            "" if spec.listed else sweep_command(spec, changes, SET_ASIDE),
        )
    ]
