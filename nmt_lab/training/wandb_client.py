"""Start and end W&B runs, with all that its client would add about this machine switched off.

The run's folder is the record and W&B a copy of it, so a fault of W&B is logged and never stops
training. An offline run cannot be resumed: a new attempt replaces it, under the same id.
wandb takes a second to import, so it is imported on use.
"""

import logging
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from multirun_designs.app import without_folders, write_text
from nmt_lab.config import LoggerConfig

Mode = Literal["online", "offline", "disabled"]

PATIENCE_SECONDS = 30
ANONYMOUS: dict[str, Any] = {
    "host": "",
    "program": "",
    "docker": "",
    "console": "off",
    "save_code": False,
    "disable_git": True,
    "x_disable_meta": True,  # the command line, the user, the folders and SLURM's variables
    "x_disable_machine_info": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}

log = logging.getLogger(__name__)


@contextmanager
def forgiving() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("W&B failed, and the work goes on without it: %s", error)


def start_client() -> None:
    import wandb

    os.environ["WANDB_ERROR_REPORTING"] = "false"  # or even an offline run calls home
    wandb.setup(wandb.Settings(silent=True))


def stop_client() -> None:
    import wandb

    with forgiving():
        wandb.teardown()


def logged_in() -> bool:
    """Whether credentials are at hand. Finding out asks nothing and contacts nobody.

    W&B's netrc reader is not public, but it alone knows the other names of W&B's server, and the
    public `wandb.login` rewrites the user's settings. `test_online_only_when_logged_in` holds it.
    """
    from wandb.sdk.lib.wbauth import read_netrc_auth

    found = _users_settings()
    return bool(found.api_key or found.identity_token_file or read_netrc_auth(host=found.base_url))


def mode(config: LoggerConfig) -> Mode:
    if config.mode != "auto":
        return config.mode
    if (chosen := _users_settings().mode) in ("offline", "dryrun", "disabled"):
        return "disabled" if chosen == "disabled" else "offline"
    with forgiving():
        if logged_in():
            return "online"
    return "offline"


def _users_settings() -> Any:
    """From `wandb offline` and the WANDB_ variables."""
    import wandb

    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    return settings


def open_run(config: LoggerConfig, folder: Path, details: Mapping[str, Any]) -> Any:
    """Start the W&B run that belongs to `folder`: offline if the server fails, or else None."""
    if config.name != "wandb":
        return None
    with forgiving():
        chosen = mode(config)
        if chosen == "online":
            with forgiving():
                return init(config, folder, details, "online", run_id(folder))
            stop_client()
        if chosen != "disabled":
            for earlier in folder.glob("wandb/offline-run-*"):
                shutil.rmtree(earlier)
            return init(config, folder, details, "offline", run_id(folder))
    stop_client()
    return None


def close_run(run: Any, exit_code: int) -> None:
    with forgiving():
        run.finish(exit_code=exit_code)
    stop_client()


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def id_file(folder: Path) -> Path:
    return folder / "wandb" / "id"


def run_id(folder: Path) -> str:
    path = id_file(folder)
    if not path.is_file() or not path.stat().st_size:
        write_text(path, new_id())
    return path.read_text(encoding="utf-8")


def init(
    config: LoggerConfig, folder: Path, details: Mapping[str, Any], mode: Mode, name: str
) -> Any:
    import wandb

    start_client()
    patience: dict[str, Any] = {
        "init_timeout": PATIENCE_SECONDS,
        "finish_timeout": PATIENCE_SECONDS,
    }
    return wandb.init(
        id=name,
        dir=folder,
        project=config.project,
        entity=config.entity,
        mode=mode,
        resume="allow" if mode == "online" else None,
        reinit="create_new",
        settings=wandb.Settings(silent=True, login_timeout=1, **patience, **ANONYMOUS),
        **without_folders(details),
    )
