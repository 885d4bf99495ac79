"""A few updates of one configuration in a worker, timed as a run would make them.

The same few batches, from the shortest pairs to the longest, are trained on again and again.
So the first pass pays for warming up, and the widest batch shows the peak of memory.
"""

import resource
import statistics
import sys
import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from multirun_designs.app import Ranks, current_ranks
from nmt_lab import budget
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import prepare
from nmt_lab.decoding.translate import translate
from nmt_lab.model.transformer import Transformer
from nmt_lab.study.projection import Measured
from nmt_lab.training.batches import Batch
from nmt_lab.training.datamodule import TranslationData
from nmt_lab.training.device import resolve, set_up
from nmt_lab.training.module import TranslationModule
from nmt_lab.training.ranks import RunFailed
from nmt_lab.training.trainer import build_trainer, process_group

BATCHES = 5
MOST_PASSES = {"cpu": 5, "cuda": 20}
SLOW_PASS_SECONDS = 10.0
SENTENCES = {"cpu": 100, "cuda": 1000}


def try_out(config: RunConfig) -> Measured:
    """Of several nodes, this one does its own share of each batch."""
    ranks, nodes, began = current_ranks(), config.trainer.nodes, time.perf_counter()
    assert ranks is not None
    config = replace(
        config,
        trainer=replace(config.trainer, nodes=1),
        train=replace(config.train, batch_tokens=max(1, config.train.batch_tokens // nodes)),
    )
    if ranks.threads:
        torch.set_num_threads(ranks.threads)
    hardware, corpus = resolve(config.trainer), prepare(config.data, config.pair)
    on_gpu = hardware.accelerator == "cuda"
    with process_group(ranks, hardware):
        set_up(hardware)
        torch.manual_seed(config.seed)
        vocabularies = corpus.source_tokenizer.size, corpus.target_tokenizer.size
        model, watch = Transformer(config.model, *vocabularies), _Stopwatch(on_gpu)
        data = _Rehearsal(corpus, config, ranks)
        module = TranslationModule(model, config, steps=max(data.budget, data.steps))
        trainer = build_trainer(config, hardware, ranks, data.steps, [watch])
        trainer.fit(module, data)
        if not module.loss_sum.isfinite():
            raise RunFailed(f"The loss is NaN within {module.step} updates. Try a lower optim.lr.")
        sentence_seconds = _seconds_a_sentence(model, corpus, config, ranks)

    state = trainer.optimizers[0].state_dict()
    params = sum(param.numel() for param in model.parameters())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measured(
        hardware=f"{hardware.accelerator} ({hardware.name}) in {hardware.precision}",
        start_seconds=watch.times[0] - began,
        update_seconds=watch.pass_seconds() / BATCHES,
        token_seconds=watch.pass_seconds() / data.pass_tokens / nodes,
        sentence_seconds=sentence_seconds / nodes,
        memory=peak if sys.platform == "darwin" else peak * 1024,
        gpu_memory=torch.cuda.max_memory_reserved() if on_gpu else None,
        state_bytes=_tensor_bytes(state) / params,
    )


class _Rehearsal(TranslationData):
    def __init__(self, corpus: Corpus, config: RunConfig, ranks: Ranks) -> None:
        steps = budget.steps(config, corpus)
        super().__init__(corpus.train, config, steps=steps, seed=config.seed, ranks=ranks)
        updates = [self.plan.update(step) for step in range(self.plan.steps_per_epoch)]
        updates.sort(key=lambda update: update[1][1])
        places = [*((n + 0.5) / BATCHES for n in range(BATCHES - 1)), 1.0]
        chosen = [updates[round(place * (len(updates) - 1))] for place in places]
        self.plan.update = lambda step: chosen[step % BATCHES]  # type: ignore[method-assign]
        lengths = corpus.train.lengths
        self.pass_tokens = sum(int(lengths[pairs].sum()) for pairs, _ in chosen)
        passes = MOST_PASSES[resolve(config.trainer).accelerator]
        self.budget, self.steps = steps, BATCHES * passes


class _Stopwatch(Callback):
    def __init__(self, on_gpu: bool) -> None:
        self._on_gpu = on_gpu
        self.times: list[float] = []

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.times.append(time.perf_counter())

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Batch, index: int
    ) -> None:
        if not batch.completes_update or module.step % BATCHES:
            return
        if self._on_gpu:
            torch.cuda.synchronize()
        self.times.append(time.perf_counter())
        warm = len(self.times) > (4 if self._on_gpu else 2)
        slow = warm and self.times[-1] - self.times[1] > SLOW_PASS_SECONDS
        trainer.should_stop = trainer.strategy.reduce_boolean_decision(slow, all=False)

    def pass_seconds(self) -> float:
        return statistics.median(np.diff(self.times[1:]).tolist())


def _seconds_a_sentence(
    model: Transformer, corpus: Corpus, config: RunConfig, ranks: Ranks
) -> float:
    valid = corpus.valid
    count = min(len(valid), SENTENCES[model.output_weight.device.type] * ranks.size)
    sample = [valid.source[n * len(valid) // count] for n in range(count)]
    began = time.perf_counter()
    translate(model, sample[ranks.rank :: ranks.size], config.decoding)
    return (time.perf_counter() - began) / count


def _tensor_bytes(value: Any) -> int:
    if isinstance(value, torch.Tensor):
        return value.nbytes
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_tensor_bytes, value)) if isinstance(value, list | tuple) else 0
