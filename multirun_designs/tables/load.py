"""One way in for a study's folder, its results.csv, and anyone's table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from multirun_designs.design.scales import coding
from multirun_designs.errors import UserError
from multirun_designs.spec import Scale, Spec
from multirun_designs.study.study import Study
from multirun_designs.tables.goals import response_named
from multirun_designs.tables.grid import fold
from multirun_designs.tables.joined import join_responses
from multirun_designs.tables.read import read_table

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")


def load(
    path: str | Path,
    *,
    response: str | Sequence[str] = (),
    factors: str | Sequence[str] = (),
    groups: str | Sequence[str] = (),
    block: str | None = None,
    whole_plot: str | None = None,
    scales: Mapping[str, Scale] | None = None,
    goal: Literal["max", "min", "none"] | None = None,
    join: Sequence[str | Path] = (),
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> tuple[pd.DataFrame, Spec]:
    """A study's folder or a CSV, TSV or xlsx file, as a table and the meaning of its columns.

    The first `response` is primary. `join` names files of further responses with a `run` column.
    `scales` says of a factor that it is `linear`, `log` or `categorical`.
    """
    path = Path(path).expanduser()
    names, factors, groups = ([x] if isinstance(x, str) else x for x in (response, factors, groups))
    others = [Path(other) for other in join]
    roles = {role: name for role, name in (("block", block), ("whole_plot", whole_plot)) if name}
    if path.is_dir():
        if factors or groups or roles:
            raise UserError(f"A study knows its factors. To name others, give {path}/results.csv.")
        table, spec = join_responses(*load_study(path), others, decimal)
    else:
        known = _spec_beside(path)
        if known:
            names = names or [r.name for r in known.responses[:1]]
            factors = factors or [f.name for f in known.factors]
            groups = groups or [name for name in known.groups if name not in factors]
        table, spec = read_table(
            path,
            responses=names,
            factors=factors,
            groups=groups,
            roles=roles,
            join=others,
            sheet=sheet,
            decimal=decimal,
            declared=known.factors if known else (),
        )
        if known:
            spec = _as_declared(spec, known)
        names = ()
    spec = _with_responses(spec, table, names) if names else spec
    if goal and spec.responses:
        spec = replace(spec, responses=(replace(spec.responses[0], goal=goal), *spec.responses[1:]))
    return table, _with_scales(spec, scales or {})


def load_study(folder: Path) -> tuple[pd.DataFrame, Spec]:
    """With the columns of every table that the user has put in the study's responses/."""
    study = Study.open(folder)
    files = sorted(
        path
        for path in folder.glob("responses/*")
        if path.suffix.lower() in _TABLE_ENDINGS and not path.name.startswith((".", "~$"))
    )
    return join_responses(study.table(), _spec_of(study), files)


def _spec_beside(path: Path) -> Spec | None:
    if path.name != "results.csv" or not path.with_name("study.json").is_file():
        return None
    return _spec_of(Study.open(path.parent))


def _spec_of(study: Study) -> Spec:
    return replace(study.spec, resamples=study.resamples())


def _as_declared(read: Spec, known: Spec) -> Spec:
    """The study's own goals and notes, and all the rest if its factors are the ones read."""
    responses = {response.name: response for response in known.responses}
    return replace(
        known if set(read.factors) == set(known.factors) else read,
        responses=tuple(responses.get(r.name, r) for r in read.responses),
        margin=known.margin if read.responses[0].name == next(iter(responses), None) else None,
        groups=read.groups,
        block=read.block,
        whole_plot=read.whole_plot,
        resamples=known.resamples,
        notes=known.notes + read.notes,
    )


def _with_scales(spec: Spec, scales: Mapping[str, Scale]) -> Spec:
    factors, keys = list(spec.factors), [fold(factor.name) for factor in spec.factors]
    for name, scale in scales.items():
        if fold(name) not in keys:
            names = ", ".join(factor.name for factor in factors)
            raise UserError(f"{name!r} is not a factor, so it has no scale. The factors: {names}.")
        position = keys.index(fold(name))
        coding(name, factors[position].levels, scale)  # refuses a scale that they cannot have
        factors[position] = replace(factors[position], scale=scale)
    return replace(spec, factors=tuple(factors))


def _with_responses(spec: Spec, table: pd.DataFrame, names: Sequence[str]) -> Spec:
    known = {response.name: response for response in spec.responses}
    roles = {*(factor.name for factor in spec.factors), *spec.groups, spec.replicate, spec.block}
    numeric = [name for name in table.select_dtypes("number") if name not in roles]
    chosen = []
    for name in dict.fromkeys(n for some in names for n in some.split(",")):
        if name not in numeric:
            raise UserError(f"The study has no response {name!r}. It has: {', '.join(numeric)}.")
        chosen.append(known.get(name, response_named(name)))
    margin = spec.margin if chosen[:1] == list(spec.responses[:1]) else None
    return replace(spec, responses=tuple(chosen), margin=margin)
