"""Train a run's model: from the start, from its checkpoint, or from a shorter run's branch."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback

from nmt_lab.training import reuse
from nmt_lab.training.averaging import Averager
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.monitor import Monitor, last_shared_step, validations
from nmt_lab.training.signals import StopRequest
from nmt_lab.training.state import RunState, Trained
from nmt_lab.training.trainer import build_trainer

log = logging.getLogger(__name__)


def fit(
    run: RunState,
    checkpoint: dict[str, Any] | None,
    stop: StopRequest,
    callbacks: Sequence[Callback],
) -> Trained:
    module = TranslationModule(run.model, run.config, steps=run.data.steps)
    if checkpoint:
        log.info("Going on from update %d", checkpoint["step"])
        run.model.load_state_dict(checkpoint["weights"])
        module.step = run.data.first_step = checkpoint["step"]
    monitor = Monitor(
        module,
        steps_per_epoch=run.data.plan.steps_per_epoch,
        evaluator=run.evaluator,
        files=run.files,
        checkpoints=run.checkpoints,
        tracker=run.tracker,
        stop=stop,
        checkpoint=checkpoint,
    )
    left = run.data.steps - module.step
    trainer = build_trainer(run.config, run.hardware, run.ranks, left, [*callbacks, monitor])
    trainer.fit(module, run.data)
    assert monitor.scores is not None
    return Trained(monitor.history, monitor.scores, module.step, monitor.averaged)


def branch(run: RunState, siblings: Sequence[Path]) -> dict[str, Any] | None:
    config, steps = run.config, run.data.steps
    averaged = Averager(config.train, validations(config, steps), {}).first_step()
    latest = min(last_shared_step(config, steps), (averaged or steps) - 1)
    return reuse.branch(config, run.identity, siblings, latest)
