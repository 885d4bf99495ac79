"""Which job has which run, and what SLURM says of those jobs.

It asks `squeue`, as `sacct` needs an accounting database that a cluster may lack.
"""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from multirun_designs import stored
from multirun_designs.errors import UserError

FOLDER = ".slurm"
PATIENCE_SECONDS = 120
ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
)


@dataclass(frozen=True)
class State:
    name: str
    reason: str = ""

    @property
    def live(self) -> bool:
        return self.name not in ENDED


@dataclass(kw_only=True)
class Ledger:
    """The content of `.slurm/jobs.json`. Change it only with the study held."""

    name: str = ""
    """Of all its jobs, which tells them from later ones with the same numbers."""
    runs: dict[str, str] = field(default_factory=dict)
    """A job's id by its run's folder, relative to the study."""
    reports: list[str] = field(default_factory=list)

    @classmethod
    def open(cls, root: Path) -> "Ledger":
        return stored.load(root / FOLDER / "jobs.json", cls) or cls()

    def save(self, root: Path) -> None:
        stored.save(root / FOLDER / "jobs.json", self)

    def states(self) -> dict[str, State]:
        """By job id. SLURM forgets a job some minutes after its end."""
        ours = {*self.runs.values(), *self.reports}
        if not ours:
            return {}
        options = ("--noheader", "--array", "--all", "--states=all", "--format=%i|%T|%r")
        lines = ask("squeue", *options, f"--name={self.name}").splitlines()
        rows = (line.strip().split("|", 2) for line in lines)
        return {row[0]: State(*row[1:]) for row in rows if row[0] in ours}

    def live(self) -> dict[str, State]:
        return {job: state for job, state in self.states().items() if state.live}


def ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"{command[0]} did not answer: {error}") from None
    if done.returncode:
        raise UserError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout


def details(job: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S*)", ask("scontrol", "show", "job", job)))


def arrays(jobs: list[str]) -> list[str]:
    return list(dict.fromkeys(job.partition("_")[0] for job in jobs))


def summary(states: list[State]) -> str:
    """Such as `2 running, 14 pending (JobArrayTaskLimit)`."""
    parts = []
    for name, count in Counter(state.name for state in states).items():
        reasons = {state.reason for state in states if state.name == name} - {"None", ""}
        why = f" ({', '.join(sorted(reasons))})" if reasons and name == "PENDING" else ""
        parts.append(f"{count} {name.lower()}{why}")
    return ", ".join(parts)


def queued(root: Path) -> str | None:
    """A sentence on the jobs that `root` has in the queue, if SLURM is here to say."""
    ledger = Ledger.open(root)
    try:
        live = ledger.live()
    except UserError:
        return None
    runs = [live[job] for job in ledger.runs.values() if job in live]
    if not runs:
        return None
    return f"In SLURM's queue: {summary(runs)}. To stop: scancel {' '.join(arrays(list(live)))}"
