"""What the commands share: their options, the corpus, and running one job in a fresh process."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from benchmarks.toolkits.arithmetic import check_steps
from benchmarks.toolkits.install import install_peers
from benchmarks.toolkits.job import Job, Outcome, Shape, Training
from benchmarks.toolkits.plan import RECIPES, Plan, Recipe, read
from benchmarks.toolkits.tokens import Tokens, cache_folder
from multirun_designs.errors import UserError
from nmt_lab.model.kernels import processor

ROOT = Path(__file__).parents[2]
LOG_TAIL = 25
INSTALLED = ("eole", "joeynmt")
"""The sides that are installed apart from our environment."""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--corpus",
        type=Path,
        required=True,
        metavar="DIR",
        help="Multi30k: train.en, train.de, val.en and val.de, gzipped or not",
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument(
        "--recipes", type=Path, default=RECIPES, metavar="FILE", help="in place of recipes.yaml"
    )
    parser.add_argument(
        "--peers-python",
        metavar="PYTHON",
        help="an interpreter that already has the peers, so that nothing is installed",
    )


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Bench:
    def __init__(self, options: argparse.Namespace, threads: int = 1) -> None:
        self.plan = read(options.recipes, Plan)
        self.device, self.threads = options.device, threads
        self.precision = "bf16" if self.device == "cuda" or processor.HAS_BF16 else "fp32"
        """Ours by default. Eole then trains in it too, beside fp32."""
        self._peers_python = options.peers_python
        vocabularies = {shape.vocabulary for shape in self.plan.shapes.values()}
        if len(vocabularies) != 1:
            raise UserError(f"The shapes in {options.recipes} must have one vocabulary size.")
        self.tokens = Tokens(options.corpus, vocabularies.pop())
        self.folder = self.tokens.folder

    def common(self, shape: Shape, threads: int | None = None) -> dict[str, Any]:
        return {
            "shape": shape,
            "device": self.device,
            "threads": threads or self.threads,
            "data": self.tokens.overrides,
            "words": self.folder,
        }

    def quality_job(self, recipe: Recipe, stop_at: float | None) -> Training:
        plan = self.plan.time_to_bleu
        return Training(
            **self.common(self.plan.shapes["small"], threads=1),
            steps=recipe.steps,
            batch_tokens=recipe.batch_tokens,
            settings=recipe.model_extra or {},
            seed=recipe.seed or plan.seed,
            precision=recipe.precision or self.precision,
            marks=check_steps(recipe.steps, plan.check_every, plan.first_check),
            check=True,
            stop_at=stop_at,
        )

    def run(self, side: str, job: Job, keep: Path | None = None, echo: bool = False) -> Outcome:
        """`keep` is the folder of a model that outlives the job. `echo` shows each BLEU."""
        python, path = sys.executable, [str(ROOT), os.environ.get("PYTHONPATH", "")]
        if side in INSTALLED and self._peers_python:
            python = self._peers_python
        elif side in INSTALLED:
            path.insert(0, str(install_peers(cache_folder())))
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, path)),
            "OMP_NUM_THREADS": str(job.threads),
            "MKL_NUM_THREADS": str(job.threads),
        }
        if job.device == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = ""

        here, there = Pipe()
        with here, there, tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
            job = replace(job, model=keep or Path(scratch))
            job.model.mkdir(parents=True, exist_ok=True)
            command = [python, "-P", "-m", f"benchmarks.toolkits.{side}", str(there.fileno())]
            try:
                process = subprocess.Popen(
                    command, env=environment, stdout=log, stderr=log, pass_fds=[there.fileno()]
                )
            except OSError as error:
                raise UserError(f"Cannot start {python}: {error.strerror}.") from error
            there.close()
            with process, suppress(EOFError, ConnectionError):
                try:
                    here.send(job)
                    while not isinstance(message := here.recv(), Outcome):
                        here.send(bleu := self.tokens.bleu(message))
                        if echo:
                            note(f"  BLEU {bleu:.2f}")
                    return message
                except KeyboardInterrupt:
                    process.kill()
                    raise
            log.seek(0)
            tail = log.read().decode(errors="replace").splitlines()[-LOG_TAIL:]
        raise UserError("\n".join([*tail, f"{side} failed with status {process.returncode}."]))
