"""The tests marked `gpu`, in three processes: a CUDA error fails all that come after it."""

import os
import re
from typing import Any

import pytest

from benchmarks.acceptance.parts import ROOT, Job, Skipped, require

ON_A_GPU = re.compile(r"mark\.gpu|def test\w+\([^)]*\bdevice\b")
"""Only such files are collected, so that the packages of the other tests are not needed."""


def eager(job: Job) -> None:
    _run(job, "not graphs and not compile", "")


def graphs(job: Job) -> None:
    _run(job, "graphs and not compile", "cuda_graphs")


def compiled(job: Job) -> None:
    _run(job, "compile", "cuda_graphs")


class _Outcomes:
    """A plugin of pytest. A test that has begun counts as unfinished until it ends."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.tests: dict[str, str] = {}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._set(nodeid, "unfinished")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:  # now, since pytest's own account comes only at its end
            print(f"\n{report.nodeid}\n{report.longreprtext[-2000:]}")
            self._set(report.nodeid, f"failed: {_last_error(report.longreprtext)}")
        elif report.skipped or report.when == "call":
            self._set(report.nodeid, report.outcome)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def _set(self, name: str, outcome: str) -> None:
        self.tests[name] = outcome
        self._job.note("tests", self.tests)


def _last_error(text: str) -> str:
    return " ".join(" ".join(re.findall(r"^E (.*)", text, re.MULTILINE)).split())[:400]


def _run(job: Job, keywords: str, word: str) -> None:
    os.chdir(ROOT)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    texts = {path: path.read_text("utf-8") for path in sorted(ROOT.glob("tests/**/test_*.py"))}
    files = [str(path) for path, text in texts.items() if ON_A_GPU.search(text) and word in text]
    options = ["-q", "--tb=short", "--no-summary", "--continue-on-collection-errors"]
    options += ["-p", "no:cacheprovider", f"--basetemp={job.folder / 'tests'}"]
    outcomes = _Outcomes(job)
    status = pytest.main([*options, "-m", "gpu", "-k", keywords, *files], plugins=[outcomes])
    kinds = [outcome.partition(":")[0] for outcome in outcomes.tests.values()]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds)))
    require(status == pytest.ExitCode.OK, counts or f"pytest ran no test: {status!r}.")
    if "passed" not in kinds:
        raise Skipped(f"{counts}, and none passed.")
    job.note("summary", counts)
