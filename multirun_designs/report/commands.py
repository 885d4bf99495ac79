"""The commands that a report suggests: the study's own, changed as little as possible."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from multirun_designs.analysis import Advice, Analysis
from multirun_designs.design import fold_over
from multirun_designs.overrides import literal
from multirun_designs.report.naming import rows_of
from multirun_designs.shell import command_line
from multirun_designs.spec import Spec

_NUMBERED_ONLY = "replicate"
"""The replicate column of an app that takes no seed."""
_FRESH_SEED_OFFSET = 100


def sweep_command(spec: Spec, changes: Mapping[str, str], drop: Iterable[str] = ()) -> str:
    """The study's last command with `changes`, and without the keys in `drop`."""
    kept = [word for word in spec.arguments if _key(word) not in (*map(_key, changes), *drop)]
    return _command(spec, ["-m", *kept, *(f"{key}={value}" for key, value in changes.items())])


def fold_command(analysis: Analysis, advice: Advice) -> str:
    """A list of points cannot be folded by the sweeper, so it gets the new points listed too."""
    spec = analysis.spec
    if not spec.listed:
        names = ",".join(map(override_value, advice.fold_on))
        fold = names if len(advice.fold_on) == 1 else f"[{names}]"
        return sweep_command(spec, {"design.fold": fold}, ("design.separate", "design.only_block"))
    if analysis.design is None or not all(factor.overrides for factor in spec.factors):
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


def confirm_command(spec: Spec, setting: Mapping[str, Any], group: str) -> str:
    """One run at `setting`, with a seed that the study has not used.

    It goes through the sweeper, which prints the result and sets aside a design in the config.
    """
    if not all(f.overrides and setting.get(f.name) in f.levels for f in spec.factors):
        return ""
    words = [f.overrides[f.levels.index(setting[f.name])] for f in spec.factors]
    label = ", ".join(f"{re.escape(name)}=(.*)" for name in spec.groups)
    if spec.groups and (values := re.fullmatch(label if len(spec.groups) > 1 else "(.*)", group)):
        crossed = zip(spec.groups, values.groups(), strict=True)
        words += [f"{_as_typed(spec, name)}={override_value(value)}" for name, value in crossed]
    if spec.replicate and spec.replicate != _NUMBERED_ONLY:
        fresh = max(_seeds(spec), default=0) + _FRESH_SEED_OFFSET
        words.append(f"{_as_typed(spec, spec.replicate)}={fresh}")
    own = {*map(_key, words), "design", "study", "dry_run"}
    kept = [
        word for word in spec.arguments if own.isdisjoint((_key(word), _key(word).split(".")[0]))
    ]
    return _command(spec, ["-m", *kept, *words, "design.kind=single"])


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


def _command(spec: Spec, arguments: Iterable[str]) -> str:
    return command_line([*spec.program, *arguments]) if spec.program else ""
