"""The fault drill: a smoke study is killed, truncated and starved of disk, and must end the same.

    python -m benchmarks.faults [--kills 50] [--seed 1] [--only kills|truncation|disk]

After each fault the same command is given again. At a study's end its tables, curves,
translations and weights must equal those of an undisturbed one, times aside.

A restart spends most of its time on imports, so a moment drawn on the clock alone would seldom
get past them. Each kill draws a stage of the study, waits for it, and then draws its delay.
"""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.drill import harm
from benchmarks.drill.subject import Broken, Subject
from multirun_designs.console import text_table
from nmt_lab.runs import BRANCH

STUDY = ("design=frac16",)
RUNS = 16
KILLS_A_STUDY = 17
STAGES = {"start": 0.14, "runs": 0.74, "report": 0.12}
"""The share of the kills that each gets."""
KILLS = (harm.COMMAND, harm.EVERYTHING, harm.CTRL_C)
WORKER_SHARE = 0.55
"""Of the kills among the runs. These need no restart."""


@dataclass(frozen=True, kw_only=True)
class Undisturbed:
    subject: Subject
    outcome: dict[str, Any]
    seconds: dict[str, float]
    """Of the start, of one run, and of the report."""


def undisturbed(subject: Subject) -> Undisturbed:
    times = [time.monotonic()]
    subject.start()
    for reached in (subject.workers, lambda: subject.ended() == RUNS, lambda: False):
        subject.wait_until(reached)
        times.append(time.monotonic())
    if subject.wait():
        raise Broken(f"The undisturbed study failed:\n{subject.output()}")
    start, runs, report = (after - before for before, after in pairwise(times))
    print(f"Undisturbed: {start:.0f} s to start, {runs:.0f} s of runs, {report:.0f} s of report.")
    seconds = {"start": start, "runs": runs / RUNS, "report": report}
    return Undisturbed(subject=subject, outcome=subject.outcome(), seconds=seconds)


def kills(new: Callable[[], Subject], count: int, base: Undisturbed, chance: random.Random) -> None:
    landed: list[tuple[str, str]] = []
    while len(landed) < count:
        subject, before = new(), len(landed)
        drawn = chance.choices(
            list(STAGES), list(STAGES.values()), k=min(KILLS_A_STUDY, count - len(landed))
        )
        moments = [(stage, chance.randrange(RUNS)) for stage in drawn]
        for stage, run in sorted(moments, key=lambda each: (each[0] == "report", each[1])):
            how, share = chance.choice(KILLS), chance.random()
            if stage == "runs" and chance.random() < WORKER_SHARE:
                how = harm.WORKER
            if stage == "start" and subject.running():
                harm.kill_at(subject, harm.EVERYTHING, lambda: True, 0)
            delay = share * base.seconds[stage]
            if phase := harm.kill_at(subject, how, _reached(subject, stage, run), delay):
                landed.append((phase, how))
                print(f"  kill {len(landed)}: {how}, {phase}, {subject.ended()} runs ended")
        subject.finish()
        _require_same(subject.differences(base.outcome), f"{len(landed) - before} kills")
    for title, counts in zip(("Where", "How"), zip(*landed, strict=True), strict=False):
        rows = [[name, str(number)] for name, number in Counter(counts).most_common()]
        print(f"{title} they landed\n{text_table(rows, indent='  ')}")


def truncation(new: Callable[[], Subject], base: Undisturbed, chance: random.Random) -> None:
    """First every file of a study under way, then one of each kind in a finished study."""
    subject = new()

    def midway() -> bool:
        return subject.ended() > 1 and any(subject.folder.glob("runs/*/checkpoints/*[3-9].pt"))

    harm.kill_at(subject, harm.EVERYTHING, midway, 0)
    busy = [run.folder for run in subject.runs() if run.started() and not run.result()]
    paths = [path for folder in (subject.folder, *busy) for path in _files(folder, "*")]
    paths += [*harm.newest_checkpoints(subject), chance.choice(_files(subject.cache, "**/[!.]*"))]
    harm.truncate(paths, chance)
    subject.finish()
    _require_same(subject.differences(base.outcome), f"{len(paths)} files cut in mid-study")

    runs = chance.sample(subject.runs(), RUNS)
    names = [path.name for path in _files(runs[0].folder, "*")]
    paths = [run.folder / name for run, name in zip(runs, names, strict=False)]
    paths += _files(subject.folder, "*") + _files(subject.folder, "figures/*")
    harm.truncate(paths, chance)
    subject.finish()
    # A cut branch must be gone: making it again would replace the run's intact weights.
    gone = {path.relative_to(subject.folder).as_posix() for path in paths if path.stem == BRANCH}
    expected = {name: content for name, content in base.outcome.items() if name not in gone}
    _require_same(subject.differences(expected), f"{len(paths)} files cut in a finished study")


def disk(home: Path, base: Undisturbed, chance: random.Random) -> None:
    """The volume grows in steps, and fills up in the corpus, in the runs and in the report."""
    whole = base.subject
    corpus, runs, study = map(_used, (whole.cache, whole.folder / "runs", whole.folder))
    with harm.volume(home / "volume") as resize:
        subject = Subject(home / "volume", STUDY, home / "output.log")
        for size in (
            corpus * chance.uniform(0.2, 0.8),
            corpus + runs * chance.uniform(0.4, 0.8),
            None,
        ):
            if size is None:  # all runs, and only a part of the report
                resize(2**28)
                harm.kill_at(subject, harm.EVERYTHING, lambda: subject.ended() == RUNS, 0)
                size = shutil.disk_usage(home / "volume").used + (study - runs) * 0.4
            resize(round(size))
            print(f"  {size / 1e6:.2f} MB: {harm.run_out_of_space(subject)}")
        resize(2**28)
        subject.finish()
        _require_same(subject.differences(base.outcome), "three full disks")


def _reached(subject: Subject, stage: str, run: int) -> Callable[[], object]:
    return {
        "start": lambda: True,
        "runs": lambda: subject.ended() >= run and subject.workers(),
        "report": lambda: subject.ended() == RUNS and subject.phase() == "writing the report",
    }[stage]


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file())


def _used(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in _files(folder, "**/*"))


def _require_same(differences: list[str], fault: str) -> None:
    if differences:
        raise Broken(f"After {fault}, these differ or are left over: {', '.join(differences)}")
    print(f"After {fault}: the undisturbed results.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=("kills", "truncation", "disk"))
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # A background job ignores Ctrl-C, and the study would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    home, began = Path(tempfile.mkdtemp(prefix="drill-")), time.monotonic()

    def new() -> Subject:
        return Subject(Path(tempfile.mkdtemp(dir=home)), STUDY, home / "output.log")

    try:
        base = undisturbed(new())
        parts: dict[str, Callable[[random.Random], None]] = {
            "kills": lambda chance: kills(new, arguments.kills, base, chance),
            "truncation": lambda chance: truncation(new, base, chance),
            "disk": lambda chance: disk(home, base, chance),
        }
        for name in arguments.only or parts:
            parts[name](random.Random(f"{name} {arguments.seed}"))
    except Broken as error:
        print(f"FAILED. {error}\nIts files are in {home}.")
        return 1
    except harm.NoVolume as error:
        print(f"The full disk was NOT tried, as it needs to mount a tmpfs: {error}")
        print("Try: unshare -rm python -m benchmarks.faults --only disk")
        return 1
    shutil.rmtree(home)
    print(f"Passed in {time.monotonic() - began:.0f} s.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
