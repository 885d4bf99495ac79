"""One run from start to finish, as each of its ranks goes through it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback

from multirun_designs import UserError
from multirun_designs.app import Ranks
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import prepare
from nmt_lab.runs import WEIGHTS
from nmt_lab.training import reuse
from nmt_lab.training.fitting import branch, fit
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.rescoring import rescore
from nmt_lab.training.results import finish, tidy, write_start
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.state import RunState
from nmt_lab.training.tracking import mark_failed
from nmt_lab.training.trainer import process_group


def train(
    config: RunConfig,
    folder: Path,
    *,
    corpus: Corpus | None = None,
    study: str | None = None,
    siblings: Sequence[Path] = (),
    ranks: Ranks | None = None,
    callbacks: Sequence[Callback] = (),
) -> dict[str, Any] | None:
    """Train into `folder`, or go on from its last checkpoint. Rank 0 returns the results.

    `siblings` are the study's other runs, whose training this one may share.
    """
    ranks = ranks or Ranks()
    with StopRequest() as stop:
        run = RunState(config, corpus or prepare(config.data, config.pair), folder, ranks)
        with process_group(ranks, run.hardware):
            results = _earlier_results(run) or _complete(run, study, siblings, stop, callbacks)
    return results if ranks.rank == 0 else None


def _earlier_results(run: RunState) -> dict[str, Any] | None:
    """If an earlier attempt got to the end, and all that it wrote is whole."""
    whole = [run.checkpoints.has(name) for name in WEIGHTS]
    if not (run.files.finished() and all(whole)) or run.scored_otherwise(run.files):
        return None
    if run.ranks.rank == 0:
        tidy(run)
    results: dict[str, Any] = run.files.metrics()["results"]
    return results


def _complete(
    run: RunState,
    study: str | None,
    siblings: Sequence[Path],
    stop: StopRequest,
    callbacks: Sequence[Callback],
) -> dict[str, Any]:
    try:
        run.set_up()
        checkpoint = run.checkpoints.latest()
        donor = reuse.same_weights(run.config, run.identity, [run.files.path, *siblings])
    except Exception as error:  # such as a model too large for the memory
        if run.ranks.rank == 0 and not isinstance(error, UserError):
            mark_failed(run.config, run.files.path, study, str(error))
        raise
    if run.ranks.size > 1:  # All must have seen the folder as it was, to decide alike.
        torch.distributed.barrier()
    if run.ranks.rank == 0:
        write_start(run, study)
    try:
        if donor:
            return finish(run, rescore(run, *donor))
        return finish(run, fit(run, checkpoint or branch(run, siblings), stop, callbacks))
    except BaseException as error:
        stopped = isinstance(error, Interrupted | KeyboardInterrupt | SystemExit)
        status = "interrupted" if stopped else "failed"
        run.tracker.finish({"status": status, "cause": str(error)}, exit_code=1)
        if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
            raise error.__context__ from None  # Lightning makes Ctrl-C look like a failure.
        raise
