"""A constraint on an optimal design, as it is typed.

    key_dim + value_dim == 64
    params <= 2e6 and (model.norm == 'pre' or optim.lr < 0.01)

Python's parser reads it, and nothing is ever executed.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from math import isclose
from typing import Any

from multirun_designs.errors import UserError
from multirun_designs.study.study import is_number

LONGEST = 500
_ARITHMETIC: dict[type, Callable[[float, float], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_ORDERS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Constraint:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        if len(text) > LONGEST:
            raise UserError(f"design.constraints: one has more than {LONGEST} characters.")
        try:
            self._tree = ast.parse(re.sub("(?<![<>=!])=(?!=)", "==", self.text), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._unreadable() from None
        if not isinstance(self._tree, ast.Compare | ast.BoolOp):
            raise self._unreadable()
        self.names = _names(self._tree)
        self.equation = any(isinstance(node, ast.Eq) for node in ast.walk(self._tree))

    def holds(self, values: Mapping[str, Any]) -> bool:
        try:
            return bool(self._value(self._tree, values))
        except ArithmeticError:
            return False
        except TypeError:
            raise UserError(
                f"design.constraints: {self.text} computes with something that is not a number."
            ) from None

    def _value(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        match node:
            case ast.Constant(value=int() | float() | str()):
                return node.value
            case ast.Name() | ast.Attribute() if ast.unparse(node) in values:
                return values[ast.unparse(node)]
            case ast.UnaryOp(op=ast.USub()):
                return -self._value(node.operand, values)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                sides = (0.0 + self._value(side, values) for side in (node.left, node.right))
                return _ARITHMETIC[type(node.op)](*sides)
            case ast.BoolOp():
                parts = [self._value(part, values) for part in node.values]
                return all(parts) if isinstance(node.op, ast.And) else any(parts)
            case ast.Compare() if all(type(order) in _ORDERS for order in node.ops):
                parts = [self._value(part, values) for part in (node.left, *node.comparators)]
                return all(map(_compares, parts, node.ops, parts[1:]))
        raise self._unreadable()

    def _unreadable(self) -> UserError:
        return UserError(
            f"design.constraints cannot read {self.text}. "
            "Write a comparison, as in `key_dim + value_dim == 64` or `width * depth <= 512`."
        )


def _compares(left: Any, order: ast.cmpop, right: Any) -> bool:
    close = is_number(left) and is_number(right) and isclose(left, right)  # as 0.1 + 0.2 and 0.3
    return _ORDERS[type(order)](left, left if close else right)


def _names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name | ast.Attribute):
        return {ast.unparse(node)}
    return {name for child in ast.iter_child_nodes(node) for name in _names(child)}
