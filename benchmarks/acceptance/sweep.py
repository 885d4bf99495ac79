"""The default study under bf16 by its real command: four runs share a GPU, and all are killed."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.acceptance.device import require_bf16
from benchmarks.acceptance.parts import Job, require
from multirun_designs.study.run import Run, runs_in
from nmt_lab.runs import RunFolder

LEAST_ACCURACY = 0.4
"""Far below that of the worst of these runs on a CPU, and far above that of no learning."""


def killed_and_resumed(job: Job) -> None:
    require_bf16(job)
    study = job.folder / "study"
    design, planned, sharing, seconds = "design=frac16", 16, 4, 0.5
    if job.rehearsal:
        design, planned, sharing, seconds = "seed=1,2", 2, 1, 0
    command = [sys.executable, "-m", "nmt_lab", "-m", design, *job.settings, f"study.dir={study}"]
    command += ["trainer.precision=bf16", f"trainer.checkpoint_seconds={seconds}"]
    command += [f"hydra.launcher.{key}={sharing}" for key in ("runs_per_gpu", "workers")]
    command += ["hydra.launcher.gpus=1"]
    try:
        most = _kill_midway(subprocess.Popen(command), study)
        kept = {run: run.result() for run in _with_status(study, "done")}
        cut = _resumable(study)
        for name, value in {"at_once": most, "done_at_kill": len(kept), "cut": len(cut)}.items():
            job.note(name, value)
        require(kept and cut, "The sweep ended before it could be killed in mid-run.")
        require(subprocess.run(command).returncode == 0, "The resumed sweep failed.")
    finally:
        for run in _with_status(study, "failed")[:2]:
            print(run.name, run.result(), run.log.read_text("utf-8", "replace")[-4000:], sep="\n")

    runs = _with_status(study, "done")
    accuracy = {run.name: RunFolder(run.folder).metrics()["results"]["valid_acc"] for run in runs}
    job.note("valid_acc", accuracy)
    used = [RunFolder(run.folder).versions()["hardware"] for run in runs]
    used_as_asked = [(each["accelerator"], each["precision"]) for each in used]
    require(used_as_asked == [(job.device, "bf16")] * planned, f"The runs were on {used}.")
    require(most == sharing, f"At most {most} runs shared the device, and not {sharing}.")
    require(all(run.result() == kept[run] for run in kept), "A finished run was trained again.")
    went_on = ("Going on from update" in run.log.read_text("utf-8", "replace") for run in cut)
    require(all(went_on), "A run that was killed did not go on from its checkpoint.")
    require(job.rehearsal or min(accuracy.values()) > LEAST_ACCURACY, "A run has not learned.")
    require(job.rehearsal or (study / "report.html").exists(), "The sweep wrote no report.")
    job.note("summary", f"{planned} runs, {most} at a time; {len(cut)} killed and resumed")


def _kill_midway(sweep: subprocess.Popen, study: Path) -> int:
    """Once a run is done and another has a checkpoint. Returns the most runs seen at once."""
    most = 0
    while sweep.poll() is None:
        time.sleep(0.01 if _with_status(study, "done") else 0.2)
        most = max(most, len(_with_status(study, "running")))
        if _with_status(study, "done") and _resumable(study):
            family = [first := psutil.Process(sweep.pid), *first.children(recursive=True)]
            _each(family, "suspend")  # or that run might end meanwhile
            _each(family, "kill" if (midway := _resumable(study)) else "resume")
            if midway:
                sweep.wait()
    return most


def _each(processes: list[psutil.Process], action: str) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            getattr(process, action)()


def _with_status(study: Path, status: str) -> list[Run]:
    return [run for run in runs_in(study / "runs") if run.status() == status]


def _resumable(study: Path) -> list[Run]:
    """Those that have a checkpoint, and are not yet writing their results."""
    return [
        run
        for run in runs_in(study / "runs")
        if any(run.folder.glob("checkpoints/step-*.pt")) and not (run.folder / "last.pt").exists()
    ]
