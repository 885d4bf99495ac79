"""Whether a table and its description can be analysed at all."""

import pandas as pd

from multirun_designs.analysis.expressions import check_contrasts
from multirun_designs.errors import UserError
from multirun_designs.spec import Spec


def check_table(table: pd.DataFrame, spec: Spec, any_done: bool) -> None:
    if not spec.factors or not spec.responses:
        raise UserError("An analysis needs at least one factor and one response.")
    if not 0 < spec.alpha < 0.5:
        raise UserError(f"alpha is an error rate between 0 and 0.5, not {spec.alpha}.")
    for margin in (spec.margin, *(response.margin for response in spec.responses)):
        if margin is not None and not margin > 0:
            raise UserError(f"The margin must be above zero, not {margin}.")
    check_contrasts(spec)
    for factor in spec.factors:
        if len(set(factor.levels)) < len(factor.levels) or not factor.levels:
            raise UserError(f"The levels of {factor.name} must differ: {list(factor.levels)}.")
    settings = [f.name for f in spec.factors] + [*spec.groups, spec.replicate, spec.block]
    responses = [response.name for response in spec.responses]
    used = [name for name in settings + responses if name is not None]
    for name in used:
        if used.count(name) > 1:
            raise UserError(f"Column {name!r} has two roles. Give it one.")
        if list(table.columns).count(name) > 1:
            raise UserError(f"The table has two columns named {name!r}.")
        if name not in table and (name in settings or (any_done and name == responses[0])):
            known = ", ".join(map(str, table.columns))
            raise UserError(f"The table has no column {name!r}. It has: {known}.")
