"""Every command that a sweep, its report or `status` suggests is typed, and must do its job."""

import shutil
from pathlib import Path

import pytest

from multirun_designs.analysis import analyze
from multirun_designs.report import summary
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.status import status
from multirun_designs.tables.load import load_study
from tests.sweep import toy


def suggested(text):
    return [
        line.partition(" -m ")[2] for line in map(str.strip, text.splitlines()) if " -m " in line
    ]


@pytest.fixture(autouse=True)
def program(monkeypatch):
    monkeypatch.setattr(App, "program", lambda self: ("toy",))


@pytest.mark.parametrize(
    "design",
    [
        "design.points=[{b:8,d:56},{b:56,d:8}]",
        "b=0,2 c=0,2 d=0,2 design.runs=4 seed=1,2",
        "b=0,4 rate=0.1,1.6 design.kind=ccd",
        "b=0,2 seed=1,2 design.tune=rate",
        "b=0,4 study.until_sure=4",
    ],
)
def test_the_reports_commands_run(quick, design):
    assert quick(f"{design} study.goal=min", toy.tunable).status == 0
    commands = suggested(summary(analyze(*load_study(Path("s")))))
    assert commands
    assert "design.tune" not in design or "design.confirm" in commands[0]
    shutil.copytree("s", "before")
    for command in commands:
        swept = quick(command, toy.tunable, folder=None)
        assert (swept.status, swept.err, bool(swept.calls)) == (0, "", True), command
        assert "design.tune" not in design or all(swept.column("rate"))
        shutil.rmtree("s")
        shutil.copytree("before", "s")


def test_the_command_of_status_finishes_a_study_that_has_moved(quick):
    Path("trouble").touch()
    assert quick("a=0,1 \"site='it is, here'\" trouble=interrupt").status == 130
    Path("trouble").unlink()
    moved = Path("s").rename("my çalışma")
    (command,) = suggested(status(Study.open(moved), App()))
    assert quick(command, folder=None).status == 0
    assert {row["status"] for row in Study.open(moved).rows()} == {"done"}


@pytest.mark.parametrize(
    ("before", "line", "lead"),
    [
        ("a=0,1 \"site='x y'\" rate=0.25", "a=0,1 seed=2", "add:\n"),
        ("a=0,1", "a=0,1 b=0,1 c=0,1 design.runs=8 \"design.generators='c=ab'\"", "Add "),
    ],
)
def test_the_overrides_that_an_error_asks_for_mend_it(quick, before, line, lead):
    quick(before)
    refused = quick(line)
    assert refused.status == 2
    assert quick(f"{line} {refused.err.rpartition(lead)[2].strip().removesuffix('.')}").status == 0
