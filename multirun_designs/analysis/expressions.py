"""A named contrast as it is typed: sums and multiples of effects and of settings.

    value_dim - key_dim
    key_dim * value_dim
    at(heads=4) - (at(heads=2) + at(heads=8)) / 2

Python's parser reads the arithmetic, and nothing is ever executed.
"""

import ast
import re
from collections import defaultdict
from math import isfinite
from typing import NamedTuple

from multirun_designs.analysis.codes import level_position
from multirun_designs.console import listing
from multirun_designs.design.terms import Term, parse_term
from multirun_designs.errors import UserError
from multirun_designs.spec import Factor, Spec

LONGEST = 1_000
_HOW = "Write it as in `value_dim - key_dim` or `at(heads=4) - at(heads=2)`."


class Part(NamedTuple):
    """The effect of `term` or, given `levels` (their positions), the mean at that setting."""

    term: Term
    levels: tuple[int, ...] = ()


Parts = dict[Part, float]


def check_contrasts(spec: Spec) -> None:
    """Raise a UserError for a contrast that no runs could answer."""
    taken = {factor.name for factor in spec.factors}
    for contrast in spec.contrasts:
        parts = parse(contrast.expression, spec.factors)
        if abs(sum(weight for part, weight in parts.items() if part.levels)) > 1e-9:
            raise UserError(
                f"The contrast {contrast.name} compares nothing: the weights of its settings must "
                f"add up to zero. {_HOW}"
            )
        if contrast.name in taken:
            raise UserError(f"{contrast.name} names a factor or another contrast. Rename it.")
        taken.add(contrast.name)


def parse(expression: str, factors: tuple[Factor, ...]) -> Parts:
    names = [factor.name for factor in factors]
    known: dict[str, Part] = {}

    def stand_in(match: re.Match[str]) -> str:
        part = Part((names.index(match[0]),)) if match[1] is None else _at(match[1], factors)
        known[name := f"_{len(known)}"] = part
        return name

    def value(node: ast.expr) -> Parts | float:
        match node:
            case ast.Constant(value=int() | float() as constant):
                return float(constant)
            case ast.Name(id=name) if name in known:
                return {known[name]: 1.0}
            case ast.Name() | ast.Attribute():
                return {Part(parse_term(ast.unparse(node), names)): 1.0}
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=inner):
                return _times(value(inner), -1.0 if isinstance(sign, ast.USub) else 1.0)
            case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as sign, right=right):
                other = _times(value(right), -1.0 if isinstance(sign, ast.Sub) else 1.0)
                return _plus(value(left), other)
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                return _times(value(left), value(right))
            case ast.BinOp(left=left, op=ast.Div(), right=ast.Constant(value=int() | float() as n)):
                return _times(value(left), 1 / n)
        raise ValueError

    if len(expression) > LONGEST:
        raise UserError(f"A contrast has at most {LONGEST:,} characters, not {len(expression):,}.")
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    text = re.sub(rf"\bat\s*\(([^()]*)\)|(?<![\w.])(?:{spelled})(?![\w.])", stand_in, expression)
    try:
        parts = value(
            ast.parse(text.translate(str.maketrans("×:−", "**-")).strip(), mode="eval").body
        )
        if isinstance(parts, float) or not all(map(isfinite, parts.values())):
            raise ValueError
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        raise UserError(f"{expression!r} is no sum of effects or of settings. {_HOW}") from None
    if not (parts := {part: weight for part, weight in parts.items() if abs(weight) > 1e-12}):
        raise UserError(f"{expression!r} is zero whatever the runs give. {_HOW}")
    return _without_effects(parts, factors) if any(len(f.levels) > 2 for f in factors) else parts


def _at(text: str, factors: tuple[Factor, ...]) -> Part:
    names, levels = [factor.name for factor in factors], {}
    for pair in text.split(","):
        name, _, typed = (word.strip() for word in pair.partition("="))
        if name not in names or names.index(name) in levels:
            raise UserError(f"at({text}) must name each of its factors once: {', '.join(names)}.")
        factor = factors[names.index(name)]
        if (position := level_position(typed.strip("'\""), factor)) is None:
            known = listing([str(level) for level in factor.levels])
            raise UserError(f"at({text}): the levels of {name} are {known}.")
        levels[names.index(name)] = position
    return Part(*zip(*sorted(levels.items()), strict=True))


def _times(left: Parts | float, right: Parts | float) -> Parts | float:
    if isinstance(left, float):
        return left * right if isinstance(right, float) else _times(right, left)
    if isinstance(right, float):
        return {part: weight * right for part, weight in left.items()}
    ((first, a),), ((second, b),) = left.items(), right.items()
    if first.levels or second.levels or set(first.term) & set(second.term):
        raise ValueError
    return {Part(tuple(sorted(first.term + second.term))): a * b}


def _plus(left: Parts | float, right: Parts | float) -> Parts:
    if isinstance(left, float) or isinstance(right, float):
        raise ValueError
    return {part: left.get(part, 0) + right.get(part, 0) for part in left | right}


def _without_effects(parts: Parts, factors: tuple[Factor, ...]) -> Parts:
    """Among more levels, the effect of a two-level factor is its high mean minus its low one."""
    settings: Parts = defaultdict(float)
    for part, weight in parts.items():
        if part.levels:
            settings[part] += weight
        elif [len(factors[index].levels) for index in part.term] == [2]:
            settings[Part(part.term, (1,))] += weight
            settings[Part(part.term, (0,))] -= weight
        else:
            name = " × ".join(factors[index].name for index in part.term)
            raise UserError(f"With more than two levels, {name} has no single effect. Use at(…).")
    return dict(settings)
