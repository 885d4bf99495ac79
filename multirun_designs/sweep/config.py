"""From the composed config to checked settings, with one message for what is wrong."""

import math
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from multirun_designs.console import listing
from multirun_designs.errors import UserError
from multirun_designs.launch.settings import PoolSettings
from multirun_designs.sweep.settings import SURFACES, DesignSettings, StudySettings, SweepSettings
from multirun_designs.validation import checked

POOL = "hydra_plugins.multirun_designs_plugin.PoolLauncher"


def sweep_settings(config: DictConfig) -> SweepSettings:
    if "design" not in config:
        raise UserError("A sweep takes one design. Give one value for design.")
    design = DesignSettings(kind="single")  # whose other keys are set aside, and need not resolve
    if OmegaConf.select(config, "design.kind", throw_on_resolution_failure=False) != "single":
        least = {"centre": 0, "replicates": 1, "blocks": 1}
        design = checked(_plain(config, "design"), DesignSettings, "design", **least)
    values = _plain(config, "study")
    if isinstance(values, dict) and type(values.get("dir")) in (int, float):
        values["dir"] = str(values["dir"])
    if isinstance(values, dict) and isinstance(values.get("until_sure"), bool):
        raise UserError("study.until_sure is the most runs that the study may grow to, such as 96.")
    study = checked(values, StudySettings, "study")
    if not isinstance(config.dry_run, bool):
        raise UserError(f"dry_run={config.dry_run}: must be true or false.")
    _require(design.noise is None or design.noise > 0, "design.noise", "must be above 0")
    if (limits := design.tune_range) is not None:
        rising = len(limits) == 2 and -math.inf < limits[0] < limits[1] < math.inf
        _require(rising, "design.tune_range", "must be [LOW,HIGH]")
        _require(design.tune is not None, "design.tune_range", "needs design.tune")
    for key in ("curved", "axial", "constraints"):
        kinds = [kind for kind, keys in SURFACES.items() if key in keys]
        unused = getattr(design, key) != getattr(DesignSettings, key) and design.kind not in kinds
        _require(not unused, f"design.{key}", f"needs design.kind={listing(kinds, 'or')}")
    _require(0 < study.alpha < 1, "study.alpha", "must lie between 0 and 1")
    _require(study.until_sure is None or study.until_sure > 1, "study.until_sure", "is too small")
    if isinstance(study.margin, dict):
        study = replace(study, margin=study.margin.get(study.response))
    _require(study.margin is None or study.margin > 0, "study.margin", "must be above 0")
    if design.kind == "single":
        study = replace(study, dir=None, until_sure=None)
    return SweepSettings(design=design, study=study, dry_run=config.dry_run)


def pool_of(config: DictConfig) -> PoolSettings | None:
    """None under any other launcher."""
    launcher: Any = OmegaConf.to_container(config.hydra.launcher)
    return pool_settings(launcher) if launcher.pop("_target_") == POOL else None


def pool_settings(values: dict[str, Any]) -> PoolSettings:
    least = {"workers": 1, "threads": 1, "gpus": 0, "runs_per_gpu": 1}
    return checked(values, PoolSettings, "hydra.launcher", **least)


def _plain(config: DictConfig, name: str) -> Any:
    try:
        node = config[name]
        return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
    except OmegaConfBaseException as error:
        reason = str(error).splitlines()[0].split("raised while resolving interpolation: ")[-1]
        raise UserError(f"{error.full_key or name}: {reason}") from error


def _require(holds: bool, key: str, rule: str) -> None:
    if not holds:
        raise UserError(f"{key} {rule}.")
