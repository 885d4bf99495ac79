"""From a config node to a checked dataclass, with one message for what is wrong."""

from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from multirun_designs.errors import UserError


def checked(values: Any, kind: Any, name: str, **least: int) -> Any:
    """`least` has the lower limit of some keys, which may also be None."""
    known = [field.name for field in fields(kind)]
    keys = ", ".join(f"{name}.{key}" for key in known)
    if not isinstance(values, dict):
        raise UserError(f"{name}={values}: there is no such preset. Its settings are {keys}.")
    for key in values.keys() - known:
        raise UserError(f"Unknown key {name}.{key}. The keys are {keys}.")
    try:
        settings = TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0]
        raise UserError(f"{name}.{key}={values[key]}: {first['msg']}.") from error
    for key, limit in least.items():
        if (value := getattr(settings, key)) is not None and value < limit:
            raise UserError(f"{name}.{key} must be {limit} or more.")
    return settings
