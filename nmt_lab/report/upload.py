"""Send a W&B run that is built from its folder, and ask the server whether it has arrived.

W&B's own `wandb sync` replays the client's log. It can mark a log as sent when the upload failed,
it skips a run that began online, and it sends the host and the paths that earlier releases logged.
Here the server alone says what it holds, so a run that was cut off or deleted is simply sent.
"""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import wandb
from wandb.apis.public import RunNotFoundError

from multirun_designs import UserError, analyze
from multirun_designs.app import Run, count, listing, load_study, printable_line, warn, write_text
from nmt_lab.config import LoggerConfig, RunConfig
from nmt_lab.report.summary_run import summary_copy
from nmt_lab.runs import RunFolder, is_study
from nmt_lab.training import wandb_client as client
from nmt_lab.training.tracking import FACTORS, Copy, copy_of

LOOKS = 30
"""A second apart, as the server takes a moment to show what it has received."""


def sync(folders: Sequence[Path], place: Mapping[str, Any]) -> int:
    """For runs, and last their study. `place` may name another project or entity."""
    configs = {each: RunFolder(each).config() for each in folders if RunFolder(each).settings()}
    if not configs:
        raise UserError("No run got as far as writing its settings, so there is nothing to send.")
    sent, failed, server = 0, 0, None
    try:
        for folder in folders:
            server, config = server or Server(), configs.get(folder)
            logger = replace((config or next(iter(configs.values()))).logger, **place)
            try:
                sent += _bring_up_to_date(server, logger, folder, _copy(config, folder))
            except Exception as error:  # W&B's client raises all sorts, and may then be unusable
                warn(f"{folder.name} was not uploaded: {error}")
                client.stop_client()
                failed, server = failed + 1, None
    finally:
        client.stop_client()
    print(f"{count(sent, 'run')} uploaded, {len(folders) - sent - failed} there already.")
    if failed:
        raise UserError(
            f"{failed} of {len(folders)} runs were not uploaded. The same command tries them again."
        )
    return 0


@contextmanager
def destination(folders: Sequence[Path], place: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The entity and project to which `sync` has sent these runs, while the client is running."""
    runs = [files for files in map(RunFolder, folders) if files.settings()]
    try:
        server = Server()
        loggers = (replace(files.config().logger, **place) for files in runs)
        first, *others = dict.fromkeys((server.entity(each), each.project) for each in loggers)
        if others:
            names = listing(["/".join(each) for each in (first, *others)])
            raise UserError(f"The runs are in {names}. Gather them with --entity and --project.")
        yield first
    except UserError:
        raise
    except Exception as error:  # W&B's client raises all sorts
        raise UserError(f"W&B failed: {error}. The same command tries again.") from None
    finally:
        client.stop_client()


def confirmed(folder: Path) -> bool:
    """Whether the server had this run when it was last asked, and nothing was logged since."""
    marks = _marks(folder)
    return bool(marks) and all(mark.exists() for mark in marks)


def _marks(folder: Path) -> list[Path]:
    """W&B's own, one for each log, so that its `wandb sync` does not send the run again."""
    return [log.with_suffix(".wandb.synced") for log in folder.glob("wandb/*run-*/*.wandb")]


def _bring_up_to_date(server: "Server", logger: LoggerConfig, folder: Path, copy: Copy) -> bool:
    """Whether it had to be sent."""
    if lacking := not server.has(logger, folder, copy):
        for mark in _marks(folder):
            mark.unlink(missing_ok=True)
        server.send(logger, folder, copy)
        print(f"Sent {printable_line(copy.details['name'])}", flush=True)
    for mark in _marks(folder):
        mark.touch()
    return lacking


def _copy(config: RunConfig | None, folder: Path) -> Copy:
    if is_study(folder):
        table, spec = load_study(folder)
        return summary_copy(folder, table, analyze(table, spec))
    run = Run(folder)
    result = run.result()
    cause = result.cause if result and result.status == "failed" else None
    return copy_of(config, folder, run.study.name if run.study else None, cause)


class Server:
    def __init__(self) -> None:
        try:
            if not client.logged_in():
                raise UserError("You are not logged in to W&B. Run `wandb login`, then this again.")
            client.start_client()
            self._api = wandb.Api(timeout=client.PATIENCE_SECONDS)
        except wandb.Error as error:
            raise UserError(
                f"W&B did not let us in ({error}). Run this on a node that reaches it, after "
                "`wandb login`."
            ) from None

    def has(self, logger: LoggerConfig, folder: Path, copy: Copy) -> bool:
        """Whether its run has ended, with these levels, this summary and all its files."""
        remote = self._find(logger, folder)
        if remote is None or remote.state not in ("finished", "failed"):
            return False
        if (levels := copy.details.get("config", {}).get(FACTORS)) and (
            remote.config.get(FACTORS) != levels
        ):
            return False
        summary = remote.summary_metrics
        if not all(_same(value, summary.get(key)) for key, value in copy.summary.items()):
            return False
        if not all(isinstance(summary.get(key), Mapping) for key in copy.media):
            return False
        paths = {summary[key].get("path") for key in copy.media}
        return not paths or paths <= {file.name for file in remote.files(list(paths)) if file.size}

    def send(self, logger: LoggerConfig, folder: Path, copy: Copy) -> None:
        try:
            run = client.init(logger, folder, copy.details, "online", client.run_id(folder))
        except wandb.Error:
            if self._find(logger, folder) is not None:
                raise
            # W&B refuses the id of a deleted run for ever.
            run = client.init(logger, folder, copy.details, "online", client.new_id())
            write_text(client.id_file(folder), run.id)
        try:
            copy.write(run)
        finally:
            run.finish(exit_code=copy.exit_code)
        for _ in range(LOOKS):
            if self.has(logger, folder, copy):
                return
            time.sleep(1)
        raise UserError("the server does not show all of it.")

    def entity(self, logger: LoggerConfig) -> str:
        return str(logger.entity or self._api.settings["entity"] or self._api.default_entity)

    def _find(self, logger: LoggerConfig, folder: Path) -> Any:
        self._api.flush()
        try:
            return self._api.run(f"{self.entity(logger)}/{logger.project}/{client.run_id(folder)}")
        except wandb.errors.CommError as error:
            if isinstance(error.exc, RunNotFoundError):
                return None
            raise


def _same(ours: Any, theirs: Any) -> bool:
    if not isinstance(ours, float):
        return bool(ours == theirs)
    return not math.isfinite(ours) or (
        isinstance(theirs, int | float) and math.isclose(ours, theirs)
    )
