"""Run the parts, each in processes of its own and against the clock, and keep the result file.

A CUDA error spoils its process and a hung collective never returns, so this process imports no
torch. It writes the file anew whenever a part ends: a job that is cut off still leaves one.
"""

import os
import platform
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks.acceptance.parts import PARTS, ROOT, Job, Skipped
from multirun_designs.exits import exit_status
from multirun_designs.files import write_json
from multirun_designs.launch import workers
from multirun_designs.launch.slots import usable_cores
from multirun_designs.launch.system import environment
from multirun_designs.launch.workers import Workers

LOG_CHARACTERS = 12_000
NO_GPU = "No GPU can be used, so nothing was tested. ARGS=--rehearse tries the parts on the CPU."


class Acceptance:
    def __init__(self, scratch: Path, out: Path, minutes: float, rehearsal: bool) -> None:
        self._scratch, self._out, self._rehearsal = scratch, out, rehearsal
        self._seconds, self._began = 60 * minutes, time.monotonic()
        self._parts: dict[str, dict[str, Any]] = {}
        self._facts: dict[str, Any] = {"system": platform.platform(), "cores": usable_cores()}

    def run(self, names: Sequence[str], missing: Sequence[str]) -> int:
        """The exit status: 0 if every part that was asked for has passed or cannot apply."""
        self._facts["missing_packages"] = list(missing)
        asked = [name for name in PARTS if name in ("device", *names)]
        self._parts = {name: {"status": "not run"} for name in PARTS}
        try:
            with environment(self._variables()):
                status = exit_status(lambda: self._run_stages(asked))
        finally:
            workers.stop_server()
            self._write()
        print(f"Parts: {self._verdict()}. The results are in {self._out}.")
        return status

    def _variables(self) -> dict[str, str]:
        paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
        return {
            "PYTHONPATH": os.pathsep.join(paths),
            "NMT_LAB_CACHE": str(self._scratch / "cache"),
            "WANDB_MODE": "offline",
            **({"CUDA_VISIBLE_DEVICES": ""} if self._rehearsal else {}),
        }

    def _run_stages(self, asked: list[str]) -> int:
        self._write()
        # On a GPU each part imports for itself, so that a fault in forking fails the sweep alone.
        workers.start_server(["nmt_lab.study.preload"] if self._rehearsal else [], threads=1)
        for _, names in groupby(asked, lambda name: PARTS[name].stage):
            self._run_together(list(names))
            if self._parts["device"]["status"] == "skipped":
                print(NO_GPU)
                return 1
        return int(any(self._parts[name]["status"] in ("failed", "not run") for name in asked))

    def _run_together(self, names: list[str]) -> None:
        began = time.monotonic()
        left = self._began + self._seconds - began
        jobs = {name: Job(PARTS[name], self._scratch / name, self._rehearsal) for name in names}
        running = {name: self._start(job) for name, job in jobs.items() if left > 0}
        try:
            while running:
                workers.wait_for(running.values(), seconds=0.5)
                seconds = time.monotonic() - began
                for name, started in list(running.items()):
                    limit = min(left, PARTS[name].share * self._seconds)
                    outcome = started.outcome()
                    if not outcome and seconds > limit:
                        started.kill()
                        outcome = False, TimeoutError(f"It was stopped after {limit:.0f} s.")
                    if outcome:
                        del running[name]
                        self._record(name, jobs[name], seconds, *outcome)
        finally:
            for started in running.values():
                started.kill()

    def _start(self, job: Job) -> Workers:
        job.folder.mkdir()
        return Workers(job, ranks=job.part.ranks, threads=1, log=job.folder / "log")

    def _record(self, name: str, job: Job, seconds: float, returned: bool, error: Any) -> None:
        status, cause = "rehearsed" if self._rehearsal else "passed", ""
        if not returned:
            status = "skipped" if isinstance(error, Skipped) else "failed"
            cause = str(error) if status == "skipped" else workers.cause_of(error)
        found = {"status": status, "cause": cause, "seconds": round(seconds, 1), **job.notes()}
        if status == "failed" and (log := job.folder / "log").exists():
            found["log"] = log.read_text("utf-8", "replace")[-LOG_CHARACTERS:].splitlines()
        self._parts[name] = found
        self._write()
        said = cause or found.get("summary", "")
        print(f"{name:13}{status:10}{seconds:4.0f} s  {said}".rstrip(), flush=True)

    def _verdict(self) -> str:
        statuses = [part["status"] for part in self._parts.values()]
        counts = (f"{statuses.count(each)} {each}" for each in dict.fromkeys(sorted(statuses)))
        return ", ".join(counts)

    def _write(self) -> None:
        seconds = round(time.monotonic() - self._began, 1)
        head = {"verdict": self._verdict(), "rehearsal": self._rehearsal, "seconds": seconds}
        write_json(self._out, head | self._facts | {"parts": self._parts})
