"""What the steps of a run hand to each other: its parts, and its trained weights."""

import logging
from dataclasses import dataclass
from pathlib import Path

import torch

from multirun_designs.app import Ranks
from nmt_lab import budget
from nmt_lab.checkpoints import Checkpoints
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.identity import DATA, PRECISION, random_seed, score_identity
from nmt_lab.model.transformer import Transformer
from nmt_lab.runs import RunFolder
from nmt_lab.training.datamodule import TranslationData
from nmt_lab.training.device import resolve, set_up
from nmt_lab.training.evaluation import Evaluator, Scores
from nmt_lab.training.monitor import History
from nmt_lab.training.tracking import Tracker

log = logging.getLogger(__name__)


class RunState:
    """One rank's. The model and its data exist once `set_up` has been called."""

    def __init__(self, config: RunConfig, corpus: Corpus, path: Path, ranks: Ranks) -> None:
        self.config, self.corpus, self.ranks = budget.sized(config, corpus), corpus, ranks
        self.hardware = resolve(config.trainer)
        self.identity = score_identity(self.config)
        self.identity |= {PRECISION: self.hardware.precision, DATA: corpus.digest}
        self.files = RunFolder(path)
        self.checkpoints = Checkpoints(self.files, self.identity)
        self.tracker = Tracker()

    def set_up(self) -> None:
        config, corpus, seed = self.config, self.corpus, random_seed(self.identity)
        self.evaluator = Evaluator(corpus, config, self.ranks)
        steps = budget.steps(config, corpus)
        self.data = TranslationData(corpus.train, config, steps=steps, seed=seed, ranks=self.ranks)
        set_up(self.hardware)
        torch.manual_seed(seed)
        sizes = corpus.source_tokenizer.size, corpus.target_tokenizer.size
        self.model = Transformer(config.model, *sizes)
        log.info("%s", corpus.description)
        log.info(
            "%d pairs, %d updates, on %s in %s",
            *(len(self.data.plan.pairs), steps, self.hardware.accelerator, self.hardware.precision),
        )

    def scored_otherwise(self, files: RunFolder) -> bool:
        return files.scored_otherwise(self.config.target_language, self.corpus.valid.references)


@dataclass(frozen=True)
class Trained:
    history: History
    valid: Scores
    """Of the final weights, which the model holds."""
    steps: int
    averaged: list[int]
    weights_of: str | None = None
    """The run that trained them, if another did."""
    decode_speed: float | None = None
    """If it was measured before."""
