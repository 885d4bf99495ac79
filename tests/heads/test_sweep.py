import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import Study
from nmt_lab import HeadAnalysis
from nmt_lab.cli.main import main
from nmt_lab.heads.responses import NAME, measure, record_in_job, record_missing
from nmt_lab.identity import score_identity
from nmt_lab.runs import RunFolder

NAMES = ["mean_entropy", "used_key_rank", "used_value_rank", "prunable_share"]
TINY = ["scale=smoke", "train.steps=2", "data.size=200", "eval.times=1", "logger=csv"]


def test_the_setting_is_no_part_of_a_runs_identity(trained):
    config = RunFolder(trained).config()
    switched = replace(config, eval=replace(config.eval, heads=True))
    assert score_identity(switched) == score_identity(config)


def test_the_responses_are_the_pages_figures(trained):
    heads = HeadAnalysis(trained, draws=1, device="cpu")
    expected = [heads.roles["entropy"].mean()]
    expected += [heads.ranks[name].mean() for name in NAMES[1:3]]
    expected += [heads.prunable["prunable_share"][0]]
    assert measure(trained, "cpu").values == pytest.approx(dict(zip(NAMES, expected, strict=True)))


def test_a_run_without_weights_is_told_and_stays_done(run, capsys):
    whole, bare = Run(run), Run(shutil.copytree(run, run.with_name("bare")))
    (bare.folder / "last.pt").unlink()
    record_in_job(bare, "cpu", {"bleu": 1.0})
    for each in (bare, whole):
        each.finish(Result(status="done", values={"bleu": 1.0}))
    assert not record_missing([bare, whole], "cpu", lambda call: call())
    assert "has no last.pt" in capsys.readouterr().err
    assert (bare.status(), list(bare.added()), list(whole.added())) == ("done", [], [NAME])


@pytest.mark.slow
def test_one_setting_measures_finished_runs_and_new_ones(tmp_path, capsys):
    def sweep(*words):
        command = [sys.executable, "-m", "nmt_lab", *TINY, "key_dim=low,high", "study.dir=s"]
        done = subprocess.run([*command, *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def files():
        paths = [p for end in ("pt", "json") for p in study.glob(f"runs/*seed1/*.{end}")]
        return {path: path.read_bytes() for path in paths}

    study = tmp_path / "s"
    sweep()
    before = files()
    printed = sweep("seed=1,2", "eval.heads=true", "study.response=used_key_rank")
    assert files() == before
    assert "Measuring heads, 2 of 2" in printed  # The new runs measured their own.
    rows = Study.open(study).rows()
    assert len(rows) == 4 and all(row[name] > 0 for row in rows for name in NAMES[:3])
    with (study / "effects.csv").open(encoding="utf-8") as file:
        effects = {row["response"]: float(row["effect"]) for row in csv.DictReader(file)}
    assert effects["used_key_rank"] > 1 and "mean_entropy" in effects

    stored = next(study.glob("runs/*seed2/responses/heads.json"))
    values = json.loads(stored.read_text())["values"]
    stored.unlink()
    assert main(["heads", str(study)]) == 0
    assert "1 of 1" in capsys.readouterr().out
    again = json.loads(stored.read_text())["values"]
    assert again.pop("prunable_share") is values.pop("prunable_share") is None  # BLEU is under 1.
    assert again == pytest.approx(values, rel=1e-4)
