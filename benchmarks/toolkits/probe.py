"""The one clock that times every side, from inside its process.

It starts when the first batch is in hand, so start-up is left out. It stops for validation.
Between marks it only adds two numbers, and never waits for a GPU. Translations are scored by the
parent process, with one function for all sides.
"""

import re
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from benchmarks.toolkits.job import Mark, Outcome, Pass, Sentences, Training, Translating

WARM_UP_SENTENCES = 64


class Finished(BaseException):
    """Leaves a toolkit's loop, past its `except Exception`."""


class Probe:
    def __init__(self, job: Any, score: Callable[[Sentences], float]) -> None:
        self.job, self.score = job, score
        self.outcome = Outcome(torch=str(torch.__version__))
        self.steps = self.tokens = 0
        self.origin: float | None = None

    def now(self) -> float:
        if self.job.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def before_batch(self, model: torch.nn.Module) -> None:
        if self.origin is None:
            self.outcome.parameters = sum(weight.numel() for weight in model.parameters())
            self.origin = self.now()

    def after_update(
        self,
        tokens: int,
        greedy: Callable[[], Sentences] | None = None,
        save: Callable[[], object] | None = None,
    ) -> None:
        self.steps += 1
        self.tokens += tokens
        if self.steps not in self.job.marks:
            return
        assert self.origin is not None
        stopped = self.now()
        bleu = self.score(greedy()) if self.job.check and greedy else None
        self.outcome.marks.append(Mark(self.steps, stopped - self.origin, self.tokens, bleu))
        goal = self.job.stop_at
        reached = goal is not None and bleu is not None and bleu >= goal
        if reached or self.steps == self.job.marks[-1]:
            self.outcome.peak_bytes = peak_bytes()
            if goal is not None and save:
                save()
            raise Finished
        self.origin += self.now() - stopped

    def time_passes(self, translate: Callable[[list[Any], int], Sentences], source: list) -> None:
        translate(source[:WARM_UP_SENTENCES], self.job.batch_sizes[0])
        for size in self.job.batch_sizes:
            start = self.now()
            found = translate(source, size)
            seconds = self.now() - start
            self.outcome.passes.append(Pass(size, seconds, sum(map(len, found)), self.score(found)))
        self.outcome.peak_bytes = peak_bytes()


def peak_bytes() -> int:
    """The largest resident size so far. `getrusage` would count the parent's before `exec`."""
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def serve(
    train: Callable[[Training, Probe], None] | None,
    translate: Callable[[Translating, Probe], None] | None = None,
) -> None:
    """Do one job for the parent, whose pipe is the command line's one argument."""
    parent = Connection(int(sys.argv[1]))

    def score(translations: Sentences) -> float:
        parent.send(translations)
        return parent.recv()

    job = parent.recv()
    torch.set_num_threads(job.threads)
    probe = Probe(job, score)
    if isinstance(job, Training):
        assert train is not None
        try:
            train(job, probe)
        except Finished:
            pass
        else:
            raise RuntimeError(f"Training ended after {probe.steps} of {job.marks[-1]} steps")
    else:
        assert translate is not None
        translate(job, probe)
    parent.send(probe.outcome)
