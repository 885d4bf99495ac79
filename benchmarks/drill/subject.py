"""The study under test. It is run by its real command, and seen only through its folder."""

import atexit
import csv
import hashlib
import os
import subprocess
import sys
import time
import uuid
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from multirun_designs.study.run import SCRATCH, Run, runs_in

SETTINGS = ("scale=smoke", "trainer.accelerator=cpu", "trainer.checkpoint_seconds=0")
"""With a checkpoint after every update, so that kills land in and between their writes."""
MARK = "NMT_LAB_DRILL"
PATIENCE_SECONDS = 600
TIMED = ("seconds", "decode_speed")


class Broken(Exception):
    """The product failed the drill."""


class Subject:
    def __init__(self, home: Path, overrides: Sequence[str], log: Path) -> None:
        self.folder, self.cache, self._log = home / "study", home / "cache", log
        self._overrides = [*SETTINGS, "hydra.launcher.threads=1", *overrides]
        self._mark = uuid.uuid4().hex
        atexit.register(self.kill_all)

    def start(self) -> None:
        command = [sys.executable, "-m", "nmt_lab", "-m", *self._overrides]
        variables = {MARK: self._mark, "NMT_LAB_CACHE": str(self.cache), "WANDB_MODE": "offline"}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, f"study.dir={self.folder}"],
                env=os.environ | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def running(self) -> bool:
        return hasattr(self, "process") and self.process.poll() is None

    def wait_until(self, condition: Callable[[], Any]) -> None:
        """Or until the command has ended."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and not condition():
            if time.monotonic() > deadline:
                self.kill_all()
                raise Broken(f"The command hangs:\n{self.output()}")
            time.sleep(0.02)

    def wait(self) -> int:
        """The exit status, once no process of the command is left."""
        self.wait_until(lambda: False)
        deadline = time.monotonic() + 60
        while left := self.processes():
            if time.monotonic() > deadline:
                names = [" ".join(each.cmdline()) for each in left]
                self.kill_all()
                raise Broken(f"Processes were left behind: {names}")
            time.sleep(0.1)
        return self.process.returncode

    def finish(self) -> None:
        if self.running():
            self.wait()
        self.start()
        if self.wait():
            raise Broken(f"The same command did not finish the study:\n{self.output()}")

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def processes(self) -> list[psutil.Process]:
        """All that the command has started, also those that have lost their parent."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK) == self._mark:
                    found.append(process)
        return found

    def kill_all(self) -> None:
        while found := self.processes():
            for act in (psutil.Process.suspend, psutil.Process.kill):
                for process in found:
                    with suppress(psutil.Error):
                        act(process)

    def runs(self) -> list[Run]:
        return runs_in(self.folder / "runs")

    def ended(self) -> int:
        return len(list(self.folder.glob("runs/*/result.json")))

    def workers(self) -> dict[Run, int]:
        """The process that holds each run."""
        claims = self.folder.glob("runs/*/.lock/*")
        holders = {Run(claim.parents[1]): int(claim.name.split("@")[-2]) for claim in claims}
        return {run: pid for run, pid in holders.items() if psutil.pid_exists(pid)}

    def phase(self) -> str:
        """How far the command has come, by the traces that it leaves."""
        if not any(self.folder.glob(f".lock/*@{self.process.pid}@*")):
            building = any(self.cache.rglob(".*.partial"))
            return "building the corpus" if building else "importing and planning"
        if self.runs() and self.ended() == len(self.runs()):
            return "writing the report"
        for run in self.workers():
            if any(run.folder.glob(f"checkpoints/{SCRATCH}")):
                return "writing a checkpoint"
            if any(run.folder.glob("*.pt")) or any(run.folder.glob(".*.pt.*")):
                return "writing a run's results"
            training = any(run.folder.glob("checkpoints/*.pt"))
            return "training and scoring" if training else "setting a run up"
        return "between runs"

    def outcome(self) -> dict[str, Any]:
        """All that must be the same, by file: the tables, curves, translations and weights."""
        found: dict[str, Any] = {}
        for pattern, read in {
            "results.csv": _rows,
            "effects.csv": _rows,
            "report.html": lambda path: path.read_bytes().rstrip().endswith(b"</html>"),
            "runs/*/curves.csv": _rows,
            "runs/*/*.hyp.txt": Path.read_bytes,
            "runs/*/*.tokenizer.json": Path.read_bytes,
            "runs/*/*.pt": _tensors,
        }.items():
            for path in self.folder.glob(pattern):
                found[path.relative_to(self.folder).as_posix()] = read(path)
        return found

    def differences(self, expected: dict[str, Any]) -> list[str]:
        found = self.outcome()
        changed = [name for name in found | expected if found.get(name) != expected.get(name)]
        litter = [*self.folder.rglob(SCRATCH), *self.folder.glob("runs/*/checkpoints/*")]
        return sorted(changed) + [path.relative_to(self.folder).as_posix() for path in litter]


def _rows(path: Path) -> list[dict[str, str]]:
    """Without the times."""
    with path.open(encoding="utf-8-sig", errors="replace") as table:
        rows = [row for row in csv.DictReader(table) if row.get("response") not in TIMED]
    return [{key: cell for key, cell in row.items() if key not in TIMED} for row in rows]


def _tensors(path: Path) -> str | None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if "/data/" in name)
        return hashlib.sha256(b"".join(map(archive.read, names))).hexdigest()
    return None
