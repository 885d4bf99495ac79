"""Stages, named contrasts, and a study that runs until it is sure."""

from pathlib import Path

import pytest

from multirun_designs.study.study import Study
from nmt_lab.cli.overrides import as_typed
from tests.sweep import toy


def test_a_later_stage_waits_for_the_earlier(quick):
    swept = quick("a=0,1,2 b=0,1 hydra.sweeper.app._target_=tests.sweep.toy.Staged")
    assert [name[:2] for name in swept.calls] == ["a2", "a2", "a1", "a1", "a0", "a0"]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("study.contrasts.mine=at(a=0,b=1) - at(a=1,b=0)", ["mine"]),
        ("study.contrasts=a-b", ["a-b"]),
        ("study.contrasts={one: a - b, two: at(a=0,b=1) - at(a=1,b=0)}", ["one", "two"]),
        ("study.contrasts=[a - b, two=at(a=0,b=1) - at(a=1,b=0)]", ["a - b", "two"]),
    ],
)
def test_a_contrast_is_typed_without_hydras_quotes(quick, typed, names):
    assert as_typed(as_typed(typed)) == as_typed(typed)
    assert quick(f'a=0,1 b=0,1 "{as_typed(typed)}"').status == 0
    assert [each.name for each in Study.open("s").spec.contrasts] == names


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("study.contrasts=a-e", "e"),
        ("study.until_sure=3", "less than the 4 runs"),
        ("study.until_sure=true", "the most runs"),
        ("study.sections=[claims]", "no optional section claims"),
    ],
)
def test_a_bad_question_stops_before_any_run(quick, word, message):
    swept = quick(f"a=0,1 b=0,1 {word}")
    assert (swept.status, swept.calls, Path("s").exists()) == (2, [], False)
    assert message in swept.err


def test_a_study_grows_until_it_is_sure_also_after_a_stop(quick):
    line = "b=0,1 c=0,1 d=0,1 design.runs=4 study.margin=0.5 study.until_sure=40"
    swept = quick(line, toy.tunable)
    assert "Every main effect and named contrast that these runs estimate is settled" in swept.out
    assert 8 <= len(swept.calls) == len(swept.rows) <= 40
    assert len({(row["b"], row["c"], row["d"]) for row in swept.rows}) == 8
    last = Path("s/runs", swept.calls[-1])
    (last / "result.json").unlink()
    again = quick(line, toy.tunable)
    assert (again.calls, again.rows) == ([last.name], swept.rows)
    quick("b=0,1 c=0,1 d=0,1 design.runs=4", toy.tunable)
    assert Study.open("s").spec.run_budget == 40


def test_it_stops_at_its_budget(quick):
    swept = quick("b=0,1 c=0,1 seed=5 study.until_sure=9", toy.tunable)
    assert "The budget of 9 runs is spent. Still open: c." in swept.out
    assert swept.column("seed") == ["5"] * 4 + ["6"] * 4
