"""From Hydra's composed values, or a run's folder, to a checked `RunConfig`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from multirun_designs.errors import UserError
from nmt_lab.training.config import RunConfig, factor_values, result_settings
from nmt_lab.training.formats import read_json

__all__ = ["RunConfig", "factor_values", "parse", "result_settings", "stored_config"]

NOT_OF_A_RUN = {"design", "study", "dry_run", "scale", "levels"}
"""Nodes that steer the sweep, or that other keys take their values from."""

BESIDE_THE_SETTINGS = {"format", "corpus", "digest"}
"""What else a run's config.json holds."""

_RUN = TypeAdapter(RunConfig)


def parse(values: Mapping[str, Any]) -> RunConfig:
    try:
        return _RUN.validate_python({k: v for k, v in values.items() if k not in NOT_OF_A_RUN})
    except ValidationError as error:
        raise UserError(_explain(error.errors()[0])) from None


def stored_config(folder: Path) -> RunConfig:
    """The settings of the run in `folder`, whichever release trained it."""
    path = folder / "config.json"
    stored = read_json(path) if folder.is_dir() else {}
    if not isinstance(stored, dict) or "format" not in stored:
        raise UserError(f"{folder} is not a run's folder: its config.json is missing or damaged.")
    try:
        return parse({k: v for k, v in stored.items() if k not in BESIDE_THE_SETTINGS})
    except UserError as error:
        raise UserError(f"{path} was altered, or is from a later release. {error}") from None


def _explain(error: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in error["loc"])
    match error["type"]:
        case "unexpected_keyword_argument":
            return f"There is no setting {key}."
        case "missing":
            return f"The setting {key} is missing."
        case "value_error":
            reason = str(error["ctx"]["error"])
            if isinstance(error["input"], Mapping):  # a check across keys, which names them
                return reason
            return f"{key}={error['input']} is not possible: {reason}."
    reason = error["msg"].replace("Input should", "it should")
    return f"{key}={error['input']} is not possible: {reason}."
