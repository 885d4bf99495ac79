"""nmt_lab, through the Lightning path that `python -m nmt_lab` takes, with the clock as a callback.

Only the model's shape and the recipe are set. All else has its default.
"""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback

from benchmarks.toolkits.job import GREEDY, Job, Search, Shape, Training
from benchmarks.toolkits.ours import MODEL, translated, validation_source
from benchmarks.toolkits.probe import Probe
from nmt_lab.compose import compose
from nmt_lab.config import RunConfig
from nmt_lab.training import run

NEVER = 10**6


def shape_settings(shape: Shape) -> dict[str, Any]:
    return {
        "model.src_embed": shape.width,
        "model.tgt_embed": shape.width,
        "model.heads": shape.heads,
        "model.key_dim": shape.key_dim or shape.width // shape.heads,
        "model.value_dim": shape.value_dim or shape.width // shape.heads,
        "model.encoder_layers": shape.layers,
        "model.decoder_layers": shape.layers,
        "model.feed_forward": shape.feed_forward,
        "model.dropout": shape.dropout,
        "model.embed_dropout": shape.dropout,
        "model.norm": "pre",
        "model.tie": "output",
        "train.label_smoothing": shape.smoothing,
        "train.seq_len": NEVER,
        "eval.times": 1,
        "trainer.checkpoint_seconds": NEVER,
    }


def configure(job: Job, search: Search, *overrides: dict[str, Any]) -> RunConfig:
    values = {key: value for some in overrides for key, value in some.items()}
    values |= shape_settings(job.shape)
    values |= {"trainer.accelerator": job.device}
    values |= {f"decoding.{key}": value for key, value in asdict(search).items()}
    typed = [f"{key}={json.dumps(value)}".replace('"', "") for key, value in values.items()]
    return compose([*job.data, "logger=csv", *typed])


class Clock(Callback):
    def __init__(self, job: Training, probe: Probe, config: RunConfig) -> None:
        self.job, self.probe, self.config = job, probe, config

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, index: int) -> None:
        self.probe.before_batch(module.model)

    def on_train_batch_end(
        self, trainer: Any, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        job, model = self.job, module.model
        if batch.completes_update:
            self.probe.after_update(
                batch.target_tokens,
                greedy=lambda: translated(model, validation_source(job), self.config.decoding),
                save=lambda: torch.save(
                    (asdict(self.config.model), model.state_dict()), job.model / MODEL
                ),
            )


def train(job: Training, probe: Probe) -> None:
    budget = {"seed": job.seed, "train.steps": job.steps, "train.batch_tokens": job.batch_tokens}
    config = configure(job, GREEDY, job.settings, budget, {"trainer.precision": job.precision})
    with tempfile.TemporaryDirectory() as folder:
        run.train(config, Path(folder, "run"), callbacks=[Clock(job, probe, config)])
