"""One run or a study: an ordinary Hydra app, whose errors become one message each."""

import difflib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from multirun_designs import UserError, allow_hydra
from multirun_designs.app import environment, flatten
from nmt_lab.app import FACTORS
from nmt_lab.cli.overrides import as_typed
from nmt_lab.compose import CONF
from nmt_lab.study.task import train_run


def main(argv: list[str]) -> int:
    overrides = [word for word in argv if re.match(r"~|[^-=][^=]*=", word)]
    flags = [word for word in argv if word not in overrides]
    allow_hydra()
    app = hydra.main(str(CONF), "config", version_base="1.3")(train_run)
    typed, sys.argv = sys.argv, [sys.argv[0], *map(as_typed, overrides), *flags]
    try:
        # Hydra reads sys.argv, and prints its errors itself unless that variable is set.
        with explained(overrides), environment({"HYDRA_FULL_ERROR": "1"}):
            app()
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 1
    finally:
        sys.argv = typed
    return 0


@contextmanager
def explained(overrides: list[str]) -> Iterator[None]:
    """Turn what Hydra raises for a bad command line into one message."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise UserError(explain(error)) from error
    except ValueError as error:
        if not str(error).startswith("Config group override"):
            raise
        groups = [word for word in overrides if (CONF / word.partition("=")[0]).is_dir()]
        raise UserError(f"Each of these must name options: {' '.join(groups)}.") from error


def explain(error: Exception) -> str:
    text = str(error).split("Config search path:")[0].split("\nSee https://")[0].strip()
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        options = ", ".join(name for name in error.options if (group, name) != ("data", "base"))
        number = ", or give a number" if group in FACTORS else ""
        return f"There is no {group}={option}. Choose from {options}{number}."
    if unknown := re.match(r"Could not override '([^']+)'", text):
        close = difflib.get_close_matches(unknown[1], _known_keys(), n=1, cutoff=0.7)
        close = [key for key in _known_keys() if key.endswith(f".{unknown[1]}")][:1] or close
        hint = f"Did you mean {close[0]}?" if close else "--cfg job prints them all."
        return f"There is no setting {unknown[1]}. {hint}"
    cause = str(error.__cause__ or "").partition("\n")[0]
    lines = [*text.splitlines(), cause if cause not in text else ""]
    message = " ".join(filter(None, map(str.strip, lines)))
    override = getattr(error, "override", None)
    return f"{override}: {message}" if override else message


def _known_keys() -> list[str]:
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        values = OmegaConf.to_container(hydra.compose("config"))
    assert isinstance(values, dict)
    groups = [path.name for path in CONF.iterdir() if path.is_dir()]
    return [*groups, *(key for key in flatten(values) if not key.startswith("scale."))]
