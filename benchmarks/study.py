"""A whole study on two cores against one, and its share of time outside training and scoring.

Each study is the real command in a new folder with an empty corpus cache. The share counts the
idle time of a core too: it is 1 − the runs' training and scoring seconds / (cores × wall time).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from nmt_lab.model.kernels import processor


class Timing(NamedTuple):
    wall: float
    working: float
    """The seconds in which runs trained or scored."""
    outside: dict[str, float]
    """The other core-seconds, by where they went, as the times of the runs' files show it."""


def run_study(cores: list[int], overrides: list[str]) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        command = [sys.executable, "-m", "nmt_lab", "-m", "design=frac16", f"study.dir={folder}"]
        began, start = time.time(), time.perf_counter()
        subprocess.run(
            [*command, *overrides],
            env=os.environ | {"NMT_LAB_CACHE": str(Path(scratch, "cache"))},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
            stdout=sys.stderr,
            check=True,
        )
        wall = time.perf_counter() - start
        runs = [json.loads(path.read_bytes()) for path in folder.glob("runs/*/metrics.json")]
        starts, ends = (
            sorted(path.stat().st_mtime - began for path in folder.glob(f"runs/*/{name}.json"))
            for name in ("config", "result")
        )
    working = sum(run["results"]["seconds"] + run["scoring_seconds"] for run in runs)
    outside = {
        "before the first run": len(cores) * starts[0],
        "waiting for the last": sum(ends[-1] - end for end in ends[-len(cores) :]),
        "after it": len(cores) * (wall - ends[-1]),
    }
    outside["around the runs"] = len(cores) * wall - working - sum(outside.values())
    return Timing(wall, working, outside)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.study", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as scale=smoke")
    parser.add_argument("--cores", type=int, choices=(1, 2), help="only with so many")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    counts = [options.cores] if options.cores else [2, 1]
    if len(cores) < counts[0]:
        parser.error("this needs two cores")
    found = {count: run_study(cores[:count], options.overrides) for count in counts}
    print(processor.NAME)
    print("cores  wall, s  training and scoring, s  outside  in core-seconds")
    for count, (wall, working, outside) in found.items():
        share = 1 - working / (count * wall)
        parts = ", ".join(f"{seconds:.1f} {where}" for where, seconds in outside.items())
        print(f"{count:5}  {wall:7.1f}  {working:23.1f}  {share:7.1%}  {parts}")
    if len(found) == 2:
        print(f"Two cores are {found[1].wall / found[2].wall:.2f}× as fast as one.")


if __name__ == "__main__":
    main()
