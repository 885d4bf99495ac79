"""A user's named contrast as a weighted sum of a model's coefficients."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multirun_designs.analysis.contrasts import NotEstimableError
from multirun_designs.analysis.expressions import parse
from multirun_designs.analysis.regression.model import Model
from multirun_designs.design import Coding
from multirun_designs.spec import Factor


def as_asked(
    expression: str, factors: tuple[Factor, ...], codings: Sequence[Coding]
) -> tuple[Factor, ...]:
    """In a surface, a number's effect is that from -1 to +1, however many values it took."""
    if re.search(r"\bat\s*\(", expression):
        return factors
    pairs = zip(factors, codings, strict=True)
    return tuple(replace(f, levels=each.span) if each.numeric else f for f, each in pairs)


def contrast_weights(
    model: Model, expression: str, factors: tuple[Factor, ...], selected: bool
) -> np.ndarray:
    """A weight for each run. `factors` have the levels that the user gave."""
    if selected:
        raise NotEstimableError("the data chose the model's terms, which voids its interval")
    sample, row = model.sample, np.zeros(len(model.coefficients))
    factors = as_asked(expression, factors, sample.codings)
    for part, weight in parse(expression, factors).items():
        for needed in [(index,) for index in part.term] if part.levels else [part.term]:
            if needed not in model.terms:
                raise NotEstimableError(f"the finished runs cannot estimate {sample.label(needed)}")
        # An effect is the signed sum of its corners, as with two levels.
        corners = [part.levels] if part.levels else list(np.ndindex(*[2] * len(part.term)))
        for levels in corners:
            point = np.zeros((1, len(factors)))
            for index, position in zip(part.term, levels, strict=True):
                each, value = sample.codings[index], factors[index].levels[position]
                if not each.numeric and value not in each.levels:
                    raise NotEstimableError(f"no finished run has {each.name} = {value}")
                point[0, index] = each.coded([value])[0]
            sign = 1 if part.levels else (-1) ** levels.count(0) * 2 / len(corners)
            row += weight * sign * model.mean_at(point, part.term)[0]
    return np.asarray(row @ model.strata.solver)
