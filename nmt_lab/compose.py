"""Build a run's settings from `conf/` and command-line overrides, outside a Hydra app."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import hydra
from omegaconf import OmegaConf

from nmt_lab import resolvers
from nmt_lab.config import RunConfig, parse

_PACKAGE = Path(__file__).resolve().parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""Inside the package in a wheel, and beside it in a clone."""

resolvers.register()


def compose(overrides: Sequence[str]) -> RunConfig:
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        composed = hydra.compose("config", list(overrides))
    return parse(cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True)))
