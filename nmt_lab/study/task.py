"""What runs in the workers. torch is imported inside each function, never by the sweep itself."""

from collections.abc import Sequence
from typing import Any

from omegaconf import DictConfig

from multirun_designs import UserError
from multirun_designs.app import Ranks, Run, current_ranks, current_run, runs_in, task_tree, warn
from nmt_lab import resolvers
from nmt_lab.config import RunConfig, TrainerConfig, parse
from nmt_lab.data.prepare import prepare
from nmt_lab.heads.responses import record_in_job
from nmt_lab.identity import DATA, PRECISION
from nmt_lab.study import sentences
from nmt_lab.training.ranks import Interrupted

ONE_NODE = "trainer.nodes above 1 needs hydra/launcher=slurm, which starts ranks on several nodes."

resolvers.register()  # a worker resolves its own config


def train_run(composed: DictConfig) -> dict[str, Any] | None:
    """Hydra's task function. The design sweeper, which has parsed the config, calls `perform`."""
    return perform(parse(task_tree(composed, resolve=True)))


def perform(config: RunConfig) -> dict[str, Any] | None:
    """One rank of one run."""
    import torch

    from nmt_lab.training.device import resolve
    from nmt_lab.training.run import train

    run, ranks = current_run(), current_ranks() or Ranks()
    if ranks.size != config.trainer.devices * config.trainer.nodes:
        raise UserError(ONE_NODE)
    if ranks.threads:
        torch.set_num_threads(ranks.threads)
    corpus = prepare(config.data, config.pair)
    siblings = [each.folder for each in runs_in(run.folder.parent) if run.study and each != run]
    if ranks.rank == 0:
        run.confirm({DATA: corpus.digest, PRECISION: resolve(config.trainer).precision})
    try:
        results = train(
            config, run.folder, corpus=corpus, study=_study_of(run), siblings=siblings, ranks=ranks
        )
    except Interrupted as error:
        raise KeyboardInterrupt from error
    if results:
        try:
            sentences.record(run, corpus, config.eval.metrics, results)
        except UserError as error:  # It must not cost the run its results. The sweep tries again.
            warn(str(error))
    if results and config.eval.heads:
        record_in_job(run, resolve(config.trainer).accelerator, results)
    return results


def probe(trainers: Sequence[TrainerConfig]) -> tuple[int, dict[TrainerConfig, tuple[str, str]]]:
    """The number of GPUs, and the accelerator and precision that each setting comes to."""
    import torch

    from nmt_lab.training.device import resolve

    found = {trainer: resolve(trainer) for trainer in trainers}
    chosen = {trainer: (each.accelerator, each.precision) for trainer, each in found.items()}
    return torch.cuda.device_count(), dict(chosen)


def mark_lost(config: RunConfig, run: Run, cause: str) -> None:
    from nmt_lab.training.tracking import mark_failed

    mark_failed(config, run.folder, _study_of(run), cause)


def _study_of(run: Run) -> str | None:
    return run.study.name if run.study else None
