"""The version of a run's files. Without torch, so that a report can check it too."""

import json
from pathlib import Path
from typing import Any

from multirun_designs.errors import UserError

FORMAT = 1
PRUNED = 2
"""Format 1, with weights that name the heads they have left. Only a pruned run needs it."""


def refuse_newer(path: Path, version: int) -> None:
    if version > PRUNED:
        raise UserError(
            f"{path} has format {version}, and this nmt_lab reads up to {PRUNED}. Upgrade nmt_lab."
        )


def read_json(path: Path) -> Any:
    """What `path` holds, or an empty dict if it is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        refuse_newer(path, content["format"])
    return content
