"""W&B's real client against a stand-in for its server: what is sent, and whether it arrived."""

import csv
import getpass
import json
import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest

from multirun_designs.sharing import without_folders
from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import Study
from nmt_lab.cli.main import main
from nmt_lab.training import tracking, wandb_client
from nmt_lab.training.run import train
from tests.wandb_server import StandIn

RELEASED = Path(__file__).parents[1] / "released" / "7a82a95"


@pytest.fixture
def server(monkeypatch, tmp_path):
    with StandIn() as server:
        for name in ("WANDB_BASE_URL", "HTTPS_PROXY"):  # nothing can get past it
            monkeypatch.setenv(name, server.address)
        monkeypatch.setenv("WANDB_DIR", str(tmp_path))
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        monkeypatch.setenv("SLURM_JOB_ACCOUNT", "grant-4711")
        monkeypatch.setattr(sys, "argv", ["nmt-lab", "typed-argument"])
        monkeypatch.setattr(socket, "gethostname", lambda: "login-node-7")
        yield server
        server.shutdown()


def assert_anonymous(server, *folders):
    sent = "\n".join(server.received)
    machine = ["login-node-7", "grant-4711", "typed-argument", sys.prefix, Path.cwd(), *folders]
    assert [text for text in map(str, machine) if text in sent] == []
    sent = sent.replace(r"\"selections\":{\"root\":", "")  # a field of every view, and no user
    assert not re.search(rf"\b{getpass.getuser()}\b|wandb-metadata|^\S+:443 ", sent, re.MULTILINE)


def curves(run):
    return [(row["step"], row["chrf"]) for row in run["history"] if "chrf" in row]


@pytest.fixture(scope="module")
def offline_run(configure, tmp_path_factory):
    folder = tmp_path_factory.mktemp("offline") / "run"
    config = configure("logger=wandb", "logger.mode=offline", "logger.upload_sentences=true")
    Run(folder).finish(Result(status="done", values=train(config, folder)))
    (folder / "run.json").write_text("{}")
    return folder


@pytest.fixture
def folder(offline_run, tmp_path):
    return shutil.copytree(offline_run, tmp_path / "run", ignore_dangling_symlinks=True)


def marked(folder):
    return any(folder.glob("wandb/*/*.synced"))


def test_an_online_run_names_no_folder_host_user_or_job(configure, tmp_path, server):
    config = configure("logger=wandb", f"data.cache={os.environ['NMT_LAB_CACHE']}")
    results = train(config, tmp_path / "run")
    run = server.named("run")
    assert (run["state"], run["summary"]["chrf"]) == ("finished", results["chrf"])
    assert json.loads(run["config"])["data"]["value"]["train"] == ["numbers.tsv"]
    tracking.mark_failed(config, tmp_path / "run", None, f"No file {tmp_path}/a on login-node-7")
    assert (run["state"], run["summary"]["cause"]) == ("failed", "see the run's output.log")
    assert_anonymous(server, tmp_path.parent)


def test_sync_sends_a_run_once_and_again_after_its_deletion(folder, numbers, server, capsys):
    assert main(["sync", str(folder)]) == main(["sync", str(folder)]) == 0
    assert capsys.readouterr().out.endswith("0 runs uploaded, 1 there already.\n")
    first = server.named("run")
    assert marked(folder) and [step for step, _ in curves(first)] == [3, 6]
    logged = csv.DictReader((folder / "training.csv").read_text().splitlines())
    sent = [row["train/grad_norm"] for row in first["history"] if "step" in row]
    assert sent == [float(row["grad_norm"]) for row in logged]
    assert first["summary"].items() >= Run(folder).result().values.items()

    server.delete(first)
    assert main(["sync", str(folder)]) == 0
    second = server.named("run")
    assert curves(second) == curves(first)
    assert second["name"] == wandb_client.run_id(folder) != first["name"]
    assert_anonymous(server, folder, numbers.parent)


@pytest.mark.parametrize("refused", ["file_stream", "upload"])
def test_a_failed_upload_is_not_marked_and_the_next_sync_completes_it(
    folder, server, monkeypatch, capsys, refused
):
    server.refuses = refused
    with monkeypatch.context() as impatient:
        impatient.setattr("nmt_lab.report.upload.LOOKS", 1)
        assert main(["sync", str(folder)]) == 2
    assert "1 of 1 runs were not uploaded" in capsys.readouterr().err and not marked(folder)
    server.refuses = None
    assert main(["sync", str(folder)]) == 0
    assert marked(folder) and [step for step, _ in curves(server.named("run"))] == [3, 6]


def test_sync_says_to_log_in_and_asks_nothing(folder, server, monkeypatch, capsys):
    monkeypatch.delenv("WANDB_API_KEY")
    assert main(["sync", str(folder)]) == 2
    assert "wandb login" in capsys.readouterr().err and not server.received


def test_a_study_that_lost_its_connection_is_sent_from_its_folders(tmp_path, server, capsys):
    study = shutil.copytree(RELEASED / "laptop", tmp_path / "study")
    runs = sorted(study.glob("runs/*"))
    Run(runs[1]).finish(Result(status="failed", cause=f"SLURM job 7 ended. See {tmp_path}/7.out"))
    for each in (study, *runs):  # as a run that began online leaves it
        (each / "wandb" / "run-1").mkdir(parents=True)
    assert main(["sync", str(study), "--project", "other"]) == 0
    out = capsys.readouterr().out
    assert "1 of 4 runs have not ended" in out and "4 runs uploaded" in out
    assert {(run["project"], run["groupName"]) for run in server.runs.values()} == {
        ("other", "study")
    }
    assert server.named(runs[1].name)["state"] == "failed"
    assert server.named("study-summary")["summary"]["results"]["nrows"] == 4
    assert "SLURM" not in "".join(server.received)
    assert_anonymous(server, tmp_path)


def within(value, key):
    """Whatever stands under `key`, at any depth."""
    if isinstance(value, dict):
        yield from [value[key]] if key in value else []
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from within(each, key)


def test_a_dashboard_shows_what_the_runs_hold_and_spares_edits(tmp_path, server, capsys):
    name = """lr=1 <"it's"> #2"""
    study = shutil.copytree(RELEASED / "laptop", tmp_path / name)
    assert main(["report", str(study)]) == main(["dashboard", str(study)]) == 0
    workspace, report = server.views.values()
    assert f"Report: {server.address}/team/nmt-lab/reports/" in capsys.readouterr().out
    assert (workspace["type"], report["type"]) == ("project-view", "runs")
    runs = [run for run in server.runs.values() if run["jobType"] == "train"]
    rows = {row["run"]: row for row in Study.open(study).rows()}
    factors = [factor.name for factor in Study.open(study).spec.factors]
    for view in workspace, report:
        spec = json.loads(view["spec"])
        for runset in (each for some in within(spec, "runSets") for each in some):
            asked = {each["key"]["name"]: each["value"] for each in runset["filters"]["filters"]}
            assert asked["group"] == runs[0]["groupName"] == name
        assert set(within(spec, "groupBy")) == {f"factors.value.{each}" for each in factors}
        axes = [f"config:factors.value.{each}" for each in factors] + ["summary:chrf"]
        assert list(within(spec, "accessor")) == axes
        assert {"summary:params", "summary:seconds"} <= set(within(spec, "xAxis"))
        assert "Effects on chrF" in view["spec"]
    for run in runs:
        levels = json.loads(run["config"])["factors"]["value"]
        assert set(factors) <= set(levels) and levels.items() <= rows[run["displayName"]].items()
    figures = {key for keys in within(spec, "mediaKeys") for key in keys}
    assert "plots/effects" in figures <= set(server.named(f"{name}-summary")["summary"])

    runs[0]["config"] = "{}"  # as an earlier release sent it
    report["spec"] = edited = report["spec"].replace("Findings", "My own words")
    assert main(["dashboard", str(study)]) == 0
    out = capsys.readouterr().out
    assert "1 run uploaded" in out and "factors" in json.loads(runs[0]["config"])
    assert "The earlier report was edited" in out and server.views[report["id"]]["spec"] == edited
    assert [view["type"] for view in server.views.values()] == ["project-view", "runs", "runs"]
    assert_anonymous(server, tmp_path)


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/home/Ada Byron, PhD/a.tsv, /data/b.tsv (en-tr)", "a.tsv, b.tsv (en-tr)"),
        ("data.train=[~/x/a.tsv]", "data.train=[a.tsv]"),
        (r"C:\Users\ada\a.tsv", "a.tsv"),
        (r"\\server\ada\a.tsv", "a.tsv"),
        (r"$\beta$", None),
        ("From https://tatoeba.org/en/, d_k / d_v, tokens/s, my/own.tsv, 8/(2)/2", None),
    ],
)
def test_only_absolute_paths_lose_their_folders(text, shared):
    assert without_folders({"key": [text]}) == {"key": [shared or text]}
