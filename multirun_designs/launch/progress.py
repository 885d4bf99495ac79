"""Progress with the time left: a line for each run that ends, and a status line.

A terminal gets the status line redrawn in place; a log file gets it once a minute. All of it is
read from the run folders, so it works whichever launcher fills them.
"""

import shutil
import sys
import time
from collections.abc import Callable, Mapping

from tqdm import tqdm

from multirun_designs.console import brief, duration, printable_line
from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import is_number

LOG_SECONDS = 60.0
LEAST_SHARE = 0.02
BAR = "|{bar:20}| {desc}"


class Progress:
    def __init__(
        self,
        costs: Mapping[Run, float],
        share_of: Callable[[Run], float],
        *,
        primary: str | None,
        redraw: bool,
    ) -> None:
        self._costs, self._share_of, self._primary = costs, share_of, primary
        self._redraw = redraw and sys.stdout.isatty()
        self._left = list(costs)
        self._running: list[Run] = []
        self._shares = {run: share_of(run) for run in costs}
        self._behind_at_start = self._behind()
        self._began = self._logged = time.monotonic()

    def update(self) -> bool:
        """Show what has changed, and say whether a run has ended."""
        self._running, ended = [], []
        for run in self._left:
            status = run.status()
            if status == "running":
                self._running.append(run)
                self._shares[run] = self._share_of(run)
            elif result := run.result():
                ended.append((run, result))
        for run, result in ended:
            self.ended(run, result)
        if self._redraw and self._left:
            columns = shutil.get_terminal_size().columns - 1
            line = tqdm.format_meter(self._behind(), 1, 0, columns, self._status(), bar_format=BAR)
            print(f"\r{line}\033[K", end="", flush=True)
        elif self._left and time.monotonic() - self._logged >= LOG_SECONDS:
            self._say(self._status())
        return bool(ended)

    def ended(self, run: Run, result: Result) -> None:
        if run not in self._left:
            return
        self._left.remove(run)
        self._shares[run] = 1.0
        total = len(self._costs)
        count = f"[{total - len(self._left):>{len(str(total))}}/{total}]"
        if result.status == "failed":
            self._say(f"{count} {run.name}  FAILED: {printable_line(result.cause)}")
            return
        numbers = [name for name, value in result.values.items() if is_number(value)]
        shown = [self._primary] if self._primary in numbers else numbers[:1]
        score = "".join(f"  {name} {brief(result.values[str(name)])}" for name in shown)
        timing = "" if self._redraw else f"  ({self._timing()})"
        self._say(f"{count} {run.name}{score}{timing}")

    def close(self) -> None:
        if self._redraw:
            print("\r\033[K", end="", flush=True)

    def _say(self, line: str) -> None:
        self.close()
        print(line, flush=True)
        self._logged = time.monotonic()

    def _behind(self) -> float:
        done = sum(self._costs[run] * share for run, share in self._shares.items())
        return done / sum(self._costs.values())

    def _timing(self) -> str:
        elapsed, behind = time.monotonic() - self._began, self._behind()
        gained = behind - self._behind_at_start
        if not self._left or gained < LEAST_SHARE * (1 - self._behind_at_start) or gained <= 0:
            return f"{duration(elapsed)} so far"
        return f"{duration(elapsed)} so far, about {duration(elapsed * (1 - behind) / gained)} left"

    def _status(self) -> str:
        return f"{self._behind():.0%}, {len(self._running)} running, {self._timing()}"
