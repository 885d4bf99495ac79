"""One W&B run for each training run.

The run's folder is the record and W&B a copy of it, so a fault of W&B is logged and never stops
training. An offline run cannot be resumed: a new attempt replaces it, under the same id, and
logs the earlier curves again.
"""

import csv
import logging
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from multirun_designs.files import write_text
from nmt_lab.config import LoggerConfig, RunConfig, factor_values

PATIENCE_SECONDS = 30

log = logging.getLogger(__name__)


def mode(config: LoggerConfig) -> Literal["online", "offline", "disabled"]:
    """Online only with credentials at hand. Finding out asks nothing and contacts nobody."""
    if config.name != "wandb":
        return "disabled"
    if config.mode != "auto":
        return config.mode
    import wandb
    from wandb.sdk.lib import wbauth

    # `wandb offline` and WANDB_MODE come first.
    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    if settings.mode in ("offline", "dryrun", "disabled"):
        return "disabled" if settings.mode == "disabled" else "offline"
    if settings.api_key or settings.identity_token_file:
        return "online"
    with forgiving():
        if wbauth.read_netrc_auth(host=settings.base_url):
            return "online"
    return "offline"


@contextmanager
def forgiving() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("W&B failed, and the work goes on without it: %s", error)


def open_run(config: LoggerConfig, folder: Path, /, **details: Any) -> Any:
    """Start the W&B run that belongs to `folder`: offline if the server fails, or else None."""
    if config.name != "wandb":
        return None
    with forgiving():
        chosen = mode(config)
        if chosen == "online":
            with forgiving():
                return _init(config, folder, "online", resume="allow", **details)
            _teardown()
        if chosen != "disabled":
            os.environ["WANDB_ERROR_REPORTING"] = "false"  # or even an offline run calls home
            for earlier in folder.glob("wandb/offline-run-*"):
                shutil.rmtree(earlier)
            return _init(config, folder, "offline", **details)
    return None


def close_run(run: Any, exit_code: int) -> None:
    with forgiving():
        run.finish(exit_code=exit_code)
    _teardown()


def _teardown() -> None:
    import wandb

    with forgiving():
        wandb.teardown()


def _init(
    config: LoggerConfig, folder: Path, mode: Literal["online", "offline"], /, **details: Any
) -> Any:
    import wandb

    id_file = folder / "wandb" / "id"
    if not id_file.is_file() or not id_file.read_text():
        write_text(id_file, uuid.uuid4().hex[:16])
    settings = wandb.Settings(
        silent=True,
        console="off",
        disable_git=True,
        x_disable_stats=mode == "offline",
        x_disable_meta=mode == "offline",
        x_save_requirements=False,
        init_timeout=PATIENCE_SECONDS,
        login_timeout=1,
        finish_timeout=PATIENCE_SECONDS,
    )
    return wandb.init(
        id=id_file.read_text(),
        dir=folder,
        project=config.project,
        entity=config.entity,
        mode=mode,
        reinit="create_new",
        settings=settings,
        **details,
    )


class Tracker:
    """Does nothing until started, which only rank 0 does."""

    def __init__(self) -> None:
        self._run: Any = None

    def start(self, config: RunConfig, folder: Path, study: str | None, **facts: Any) -> None:
        settings = TypeAdapter(RunConfig).dump_python(config, mode="json", exclude={"logger"})
        self._run = open_run(
            config.logger,
            folder,
            name=folder.name,
            group=study,
            job_type="train",
            config=factor_values(config) | facts | settings,
            notes=facts.get("corpus"),
            tags=["synthetic"] if facts.get("synthetic") else [],
        )

    def log(self, row: Mapping[str, float]) -> None:
        if self._run:
            with forgiving():
                self._run.log(dict(row), step=int(row["step"]), commit=True)

    def log_samples(self, samples: list[dict[str, str]]) -> None:
        if self._run and samples:
            import wandb

            with forgiving():
                rows = [list(sample.values()) for sample in samples]
                self._run.log({"samples": wandb.Table(columns=list(samples[0]), data=rows)})

    def finish(self, summary: Mapping[str, Any], exit_code: int) -> None:
        if self._run:
            with forgiving():
                self._run.summary.update(dict(summary))
            close_run(self._run, exit_code)
            self._run = None


def mark_failed(config: RunConfig, folder: Path, study: str | None, cause: str) -> None:
    """For a run that could not say so itself, as when its process was killed."""
    tracker = Tracker()
    tracker.start(config, folder, study, synthetic=config.data.name == "demo")
    with suppress(OSError, ValueError, TypeError), (folder / "curves.csv").open() as curves:
        for row in csv.DictReader(curves):
            tracker.log({key: float(value) for key, value in row.items()})
    tracker.finish({"status": "failed", "cause": cause}, exit_code=1)
