import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from multirun_designs.errors import UserError
from multirun_designs.spec import Response
from multirun_designs.study.run import Added, Record, Result, Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.status import status


def contents():
    return {path: path.read_bytes() for path in Path("s").rglob("*") if path.is_file()}


def test_a_study_grows_by_what_is_missing_into_the_study_run_at_once(quick):
    quick("seed=1")
    assert quick("seed=1,2").calls == ["seed2"]
    grown = quick("shape=round,square seed=1,2")
    assert sorted(grown.calls) == ["shapesquare-seed1", "shapesquare-seed2"]
    rows = grown.rows
    shutil.rmtree("s")
    whole = quick("shape=round,square seed=1,2").rows
    assert [row | {"run": ""} for row in rows] == [row | {"run": ""} for row in whole]
    smaller = quick("seed=1")
    assert (smaller.calls, smaller.rows) == ([], whole)


def test_one_factor_gains_a_level(quick):
    quick("a=0,1")
    assert quick("a=1,5").calls == ["a5-seed1"]
    assert Study.open("s").spec.factors[0].levels == (0, 1, 5)


def test_changed_settings_are_named_and_never_mixed(quick):
    quick("a=0,1 b=0,1")
    before = contents()
    for line, message in {
        "a=0,1 b=0,1 rate=0.7 seed=2": "rate: 0.5 there, 0.7 now",
        "a=0,1 b=0,1 shape=square": 'shape.sides: not set there, "equal" now',
        "a=0,2 b=0,1": "a: a two-level factor would get the levels 0, 1, 2",
        "a=0,1 b=0,1 c=1,2": "c: a two-level factor would get the levels 0, 1, 2",
    }.items():
        swept = quick(line)
        assert (swept.status, swept.calls) == (2, [])
        assert message in swept.err
    assert contents() == before


def test_an_edited_option_file_is_a_change(sweep, tmp_path):
    option = tmp_path / "own" / "shape" / "mine.yaml"
    option.parent.mkdir(parents=True)
    option.write_text("corners: 3\n")
    sweep("shape=round,mine --config-dir own")
    assert Study.open("s").spec.program[-1] == "--config-dir=own"
    option.write_text("corners: 5\n")
    swept = sweep("shape=round,mine seed=2 --config-dir own")
    assert "shape.corners: 3 there, 5 now" in swept.err


def test_ignored_keys_may_change_and_the_environment_stays_secret(sweep, monkeypatch):
    line = "a=0,1 study.ignore=[rate] 'site=${oc.env:TOY_KEY}'"
    monkeypatch.setenv("TOY_KEY", "hunter2")
    sweep(line)
    moved = sweep(f"{line} rate=0.9")
    assert (moved.status, moved.calls) == (0, [])
    assert not any(b"hunter2" in content for content in contents().values())
    monkeypatch.setenv("TOY_KEY", "other")
    assert "site: " in sweep(line).err


def test_bad_runs_are_marked_with_their_cause_and_retried(sweep):
    causes = {
        "raise": "ValueError: two lines",
        "memory": "Out of memory",
        "diverge": "The run gave y = nan.",
        "exit": "The app called exit(0).",
        "none": "The app returned None, not a number or a dict of numbers.",
    }
    line = f"'design.points=[{{a:0}},{','.join(f'{{trouble:{how}}}' for how in causes)}]' a=1"
    Path("trouble").touch()
    swept = sweep(line)
    assert swept.status == 1
    assert swept.column("status") == ["done"] + ["failed"] * 5
    assert swept.column("cause") == ["", *causes.values()]
    assert "5 of 6 runs have no result" in swept.err
    Path("trouble").unlink()
    again = sweep(line)
    assert (again.status, len(again.calls)) == (0, 5)
    assert again.column("y") == ["10.001"] + ["12.001"] * 5


def test_settings_may_change_while_every_run_has_failed(sweep):
    Path("trouble").touch()
    sweep("a=1 b=0,1 trouble=memory")
    sweep("a=1 b=0,1 trouble=raise")
    swept = sweep("a=0 b=0,1")
    assert (swept.status, swept.column("y")) == (0, ["10.001", "9.001"])
    for name, cause in (("abandoned", "ValueError: two lines"), ("abandoned-1", "Out of memory")):
        assert [Run(path).result().cause for path in Path("s", name).iterdir()] == [cause] * 2


@pytest.mark.parametrize("word", ["study.replicate=sede", "study.groups=[sede]"])
def test_a_mistyped_key_in_the_study_node_is_refused(quick, word):
    assert "names sede, which the config" in quick(f"a=0,1 design.replicates=2 {word}").err


def test_an_interrupted_study_says_what_is_left_and_how_to_finish(sweep):
    Path("trouble").touch()
    assert sweep("a=0,1 trouble=interrupt design.seed=5").status == 130
    halfway = App()
    halfway.progress = lambda run: 0.5
    lines = status(Study.open("s"), halfway).splitlines()
    assert lines[:2] == ["a0-seed1  done  y 10", "a1-seed1  left  stopped at 50%"]
    assert "s: 2 runs: 1 done, 1 left." in lines
    assert lines[-1].endswith("-m study.dir=s a=0,1 trouble=interrupt design.seed=5")


def test_the_same_command_mends_any_truncated_file(quick):
    quick("a=0,1")
    whole = contents()
    for name in (
        "study.json",
        "results.csv",
        "runs/a1-seed1/run.json",
        "runs/a1-seed1/result.json",
    ):
        path = Path("s", name)
        path.write_bytes(whole[path][:30])
        swept = quick("a=0,1")
        assert (swept.status, swept.calls) == (0, ["a1-seed1"] * name.startswith("runs"))
        assert contents() == whole


@pytest.mark.parametrize(
    "name", ["study.json", "runs/a0-seed1/run.json", "runs/a0-seed1/result.json"]
)
def test_a_newer_format_is_refused(quick, name):
    quick("a=0,1")
    Path("s", name).write_text(json.dumps({"format": 2}))
    assert "has format 2, and this release reads up to format 1" in quick("a=0,1").err
    with pytest.raises(UserError, match="Install a newer release"):
        Study.open("s").rows()


def test_changed_code_gets_a_warning_and_a_note(quick):
    quick("a=0,1")
    run = Study.open("s").runs()[0]
    run.register(replace(run.record(), code="older"))
    swept = quick("a=0,1")
    assert (swept.status, swept.calls) == (0, [])
    assert "Warning: The code has changed since this study began: older then" in swept.err
    assert "more than one version of the code" in Study.open("s").spec.notes[0]


def test_a_folder_of_other_results_is_left_alone(quick):
    Path("s").mkdir()
    Path("s/results.csv").write_text("mine")
    assert "is not a study, but has its own results.csv" in quick("a=0,1").err
    assert contents() == {Path("s/results.csv"): b"mine"}
    assert "s is not a run, but has files" in quick("a=1 hydra.run.dir=s", folder=None).err
    assert contents() == {Path("s/results.csv"): b"mine"}


def test_a_run_on_its_own_is_named_by_its_settings(sweep):
    first = sweep("a=1", folder=None)
    assert "12" in first.out
    assert sweep("a=1", folder=None).calls == []
    assert sweep("a=2", folder=None).calls not in ([], first.calls)
    assert (len(list(Path("runs").iterdir())), Path("studies").exists()) == (2, False)


def test_a_single_run_sets_the_design_and_its_study_aside(sweep):
    swept = sweep("+design.factors.a=[0,1] design.kind=single a=1")
    assert (swept.status, len(swept.calls), Path("s").exists()) == (0, 1, False)
    assert "y           12" in swept.out


@pytest.mark.parametrize(("response", "margin"), [("y", 0.5), ("more.width", None)])
def test_a_margin_belongs_to_its_response(quick, response, margin):
    quick(f"study.response={response} study.margin={{y:0.5}}")
    spec = Study.open("s").spec
    assert (spec.responses[0].name, spec.margin) == (response, margin)


def test_jobs_on_unlike_machines_cannot_settle_a_setting_differently(tmp_path):
    (tmp_path / "study.json").touch()
    first, second = Run(tmp_path / "runs" / "one"), Run(tmp_path / "runs" / "two")
    for run in (first, second):
        run.register(Record(labels={}, settings={"bits": "auto", "n": 1}, unsettled=("bits",)))
    first.confirm({"bits": 16, "n": 1})
    with pytest.raises(UserError, match="bits: 16 there, 32 now"):
        second.confirm({"bits": 32, "n": 1})
    with pytest.raises(UserError, match="n: 1 there, 2 now"):
        second.confirm({"bits": 16, "n": 2})
    second.confirm({"bits": 16, "n": 1})
    assert second.record() == first.record()


def test_added_responses_stay_until_their_run_is_trained_anew(quick):
    quick("a=0,1")
    extra = Response(name="extra", goal="min", label="an extra")
    for number, run in enumerate(Study.open("s").runs()):
        run.add("more", Added(responses=(extra,), values={"extra": number + 0.5}))
    assert quick("a=0,1 seed=1,2").column("extra") == ["0.5", "1.5", "", ""]
    responses = Study.open("s").spec.responses
    assert (responses[0].name, responses[-1], responses.count(extra)) == ("y", extra, 1)
    Run(Path("s/runs/a0-seed1")).finish(Result(status="done", values={"y": 3}))
    assert quick("a=0,1 seed=1,2").column("extra") == ["", "1.5", "", ""]


def test_no_folder_of_a_path_reaches_a_runs_name(quick):
    names = quick("site=/home/me/a.tsv,/home/me/old/a.tsv,/home/me/b.tsv").column("run")
    assert (names[0], names[2]) == ("sitea.tsv-seed1", "siteb.tsv-seed1")
    assert re.fullmatch(r"sitea.tsv-seed1-\w{8}", names[1])


def test_a_study_records_each_command_that_added_runs(quick):
    for line in ("a=0,1 seed=1", "a=0,1 seed=2", "a=0,1 seed=1,2 study.alpha=0.1"):
        quick(line)
    commands = Study.open("s").manifest.commands
    assert [words[-1] for words in commands] == ["seed=1", "seed=2"]
