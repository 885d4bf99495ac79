"""Frozen, keyword-only dataclasses that check their values and refuse unknown keys.

Every default stands once, in `conf/`. Only a field added after the first release has one here
too: the value that behaves as runs did without it. Stored configs that lack the field get that
value, and at that value it is no part of a run's identity, so old runs keep their seeds.
"""

from dataclasses import MISSING, asdict, fields, is_dataclass
from typing import Annotated, Any, TypeVar, cast, dataclass_transform

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

T = TypeVar("T")

Count = Annotated[int, Field(gt=0, strict=True)]
Natural = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Rate = Annotated[float, Field(ge=0, lt=1, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    return cast(type[T], dataclass(cls, frozen=True, kw_only=True, config=config))


def stated(node: Any) -> dict[str, Any]:
    """A node's values, without the added fields that behave as their absence did."""
    values = asdict(node)
    for field in fields(node):
        value = getattr(node, field.name)
        if value == field.default:
            del values[field.name]
        elif is_dataclass(value):
            values[field.name] = stated(value)
    return values


def added_defaults(node: Any, prefix: str = "") -> dict[str, Any]:
    """By dotted key, the value that each added field has in the runs that lack it."""
    found: dict[str, Any] = {}
    for field in fields(node):
        if is_dataclass(field.type):
            found |= added_defaults(field.type, f"{prefix}{field.name}.")
        elif field.default is not MISSING:
            found[prefix + field.name] = field.default
    return found
