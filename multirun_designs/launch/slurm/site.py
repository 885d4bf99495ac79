"""The site file: plain YAML that says once what a cluster needs.

It is no Hydra config, since those must lie on a search path inside the installed package.
A preset gives way to sbatch's variables, those to the file, and the file to the command line.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf

from multirun_designs.errors import UserError
from multirun_designs.launch.slurm.settings import SITE, SlurmSettings, is_memory
from multirun_designs.launch.slurm.variables import from_variables
from multirun_designs.launch.system import require_posix
from multirun_designs.validation import checked

TARGET = "hydra_plugins.multirun_designs_slurm.SlurmLauncher"
NODE = "hydra.launcher"
EXTRA = "additional_parameters"
LEAST = {
    "nodes": 1,
    "gpus_per_node": 0,
    "tasks_per_node": 1,
    "cpus_per_task": 1,
    "mem_gb": 0,
    "timeout_min": 1,
    "signal_delay_s": 1,
    "max_num_timeout": 0,
    "array_parallelism": 1,
}
NAMES = ("account", "partition", "qos", "constraint", "gpu_type")


def slurm_settings(master: DictConfig) -> SlurmSettings | None:
    """None under another launcher."""
    if master.hydra.launcher._target_ != TARGET:
        return None
    require_posix()
    values: Any = OmegaConf.to_container(master.hydra.launcher, resolve=True)
    del values["_target_"]
    typed = {key: values[key] for key in _typed_keys(master.hydra.overrides.hydra) & values.keys()}
    site: dict[str, Any] = {}
    if (name := _checked(values).site) and (name != SITE or Path(SITE).exists()):
        site = _read(path := Path(name).expanduser())
        try:
            _checked(values | site)
        except UserError as error:
            raise UserError(f"{path}: {str(error).replace(f'{NODE}.', '')}") from None
    variables, _ = from_variables()
    options = site.get(EXTRA, {}) | values[EXTRA]
    if "mem_gb" in site | typed or any(map(is_memory, options)):  # sbatch takes one such option
        variables[EXTRA] = {k: v for k, v in variables[EXTRA].items() if not is_memory(k)}
    settings = _checked(values | variables | site | typed | {EXTRA: variables[EXTRA] | options})
    return replace(settings, scratch=settings.scratch and _folder(settings.scratch))


def _typed_keys(overrides: Sequence[str]) -> set[str]:
    keys = (line.partition("=")[0].lstrip("+") for line in overrides)
    return {key.split(".")[2] for key in keys if key.startswith(f"{NODE}.")}


def _read(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        site = yaml.safe_load(content) or {}
        written = yaml.load(content, yaml.BaseLoader)  # every value as its text
    except OSError as error:
        raise UserError(f"The site file {path} cannot be read: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(site, dict):
        raise UserError(f"{path} must hold lines such as `partition: gpu`.")
    site = {str(key): value for key, value in site.items() if value is not None}
    # YAML reads 12:00:00 as 43,200 and 0123 as 83.
    for key in site.keys() & {*NAMES, *LEAST}:
        site[key] = written[key]
    if isinstance(extra := site.get(EXTRA), dict):
        site[EXTRA] = {
            key: value if isinstance(value, bool) else written[EXTRA][str(key)]
            for key, value in extra.items()
        }
    return site


def _checked(values: dict[str, Any]) -> SlurmSettings:
    values = values | {key: str(values[key]) for key in NAMES if values.get(key) is not None}
    if isinstance(values.get("setup"), str):
        values["setup"] = values["setup"].splitlines()
    if ":" in str(values.get("timeout_min")):
        raise UserError(f"{NODE}.timeout_min={values['timeout_min']}: give it in minutes.")
    return checked(values, SlurmSettings, NODE, **LEAST)


def _folder(text: str) -> str:
    expanded = os.path.expandvars(text)
    if "$" in expanded:
        raise UserError(f"scratch is {text}, but that variable is not set in this shell.")
    return str(Path(expanded).expanduser().absolute())
