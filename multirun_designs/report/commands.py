"""The commands that a report suggests: the study's own, changed as little as possible."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from multirun_designs.analysis import Advice, Analysis
from multirun_designs.design import fold_over
from multirun_designs.overrides import as_value, literal
from multirun_designs.report.naming import rows_of
from multirun_designs.shell import command_line
from multirun_designs.spec import Spec


def sweep_command(spec: Spec, changes: Mapping[str, str], drop: Iterable[str] = ()) -> str:
    """The study's last command with `changes`, and without the keys in `drop`."""
    gone = {*map(_key, changes), *drop}
    kept = [word for word in spec.arguments if _key(word) not in gone]
    words = [*spec.program, "-m", *kept, *(f"{key}={value}" for key, value in changes.items())]
    return command_line(words) if spec.program else ""


def fold_command(analysis: Analysis, advice: Advice) -> str:
    """A list of points cannot be folded by the sweeper, so it gets the new points listed too."""
    spec = analysis.spec
    if not spec.listed:
        names = ",".join(map(override_value, advice.fold_on))
        fold = names if len(advice.fold_on) == 1 else f"[{names}]"
        return sweep_command(spec, {"design.fold": fold}, ("design.separate", "design.only_block"))
    if analysis.design is None or any(not f.overrides or "null" in f.levels for f in spec.factors):
        return ""
    points = [
        ",".join(
            factor.overrides[code > 0].replace("=", ":", 1).lstrip("+")
            for factor, code in zip(spec.factors, point, strict=True)
        )
        for point in fold_over(analysis.design, on=advice.fold_on).combined.points.tolist()
    ]
    return sweep_command(spec, {"design.points": "[{" + "},{".join(points) + "}]"})


def replicate_command(analysis: Analysis) -> str:
    spec, fits = analysis.spec, rows_of(analysis.fits, analysis.primary)
    done = round((fits["runs"] / fits["settings"]).max()) if len(fits) else 1
    if spec.replicate and (seeds := _seeds(spec)):
        more = ",".join(map(str, [*seeds, max(*seeds, done) + 1]))
        return sweep_command(spec, {_as_typed(spec, spec.replicate): more})
    return sweep_command(spec, {"design.replicates": str(done + 1)})


def confirm_command(spec: Spec, setting: Mapping[str, Any]) -> str:
    """Runs at `setting` with fresh seeds, which the study keeps out of its fit."""
    values = ",".join(f"{key}:{as_value(value)}" for key, value in setting.items())
    return sweep_command(spec, {"design.confirm": f"{{{values}}}"}, ("design.only_block",))


def override_value(text: str) -> str:
    """As Hydra's override grammar takes it. Numbers stay numbers."""
    return text if re.fullmatch(r"[\w./-]+", text, re.ASCII) else literal(text)


def _key(argument: str) -> str:
    return argument.partition("=")[0].lstrip("+~")


def _as_typed(spec: Spec, column: str) -> str:
    """The left side of the argument that sets a column, such as `+data.pair` for `pair`."""
    typed = (word.partition("=")[0] for word in reversed(spec.arguments))
    return next((left for left in typed if f".{_key(left)}".endswith(f".{column}")), column)


def _seeds(spec: Spec) -> list[int]:
    """Those on the command line, if it gave any."""
    given = [word.partition("=")[2] for word in spec.arguments if _key(word) == spec.replicate]
    if span := re.fullmatch(r"range\((\d+), ?(\d+)\)", "".join(given[-1:])):
        return list(range(int(span[1]), int(span[2])))
    return [int(seed) for seed in re.findall(r"\d+", "".join(given[-1:]))]
