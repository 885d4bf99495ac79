import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from multirun_designs.launch.slurm.queue import Ledger
from multirun_designs.study.run import Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.cluster import Cluster
from multirun_designs.sweep.status import status
from nmt_lab.cli.main import main
from tests.cluster.waiting import until
from tests.sweep import toy
from tests.sweep.conftest import sweep  # noqa: F401

SLURM = "hydra/launcher=slurm"
pytestmark = pytest.mark.slow


@pytest.fixture
def leave(monkeypatch):
    """The command ends once it has submitted, as when its shell is lost."""
    monkeypatch.setattr(Cluster, "follow", lambda *arguments, **options: None)


def test_two_ranks_a_run_survive_a_requeue_and_the_loss_of_the_shell(slurm, capsys):
    study = Path("my çalışma")
    Path("slurm.yaml").write_text("partition: main\nsetup:\n  - echo modules loaded\n")
    settings = "key_dim=low,high scale=smoke train.steps=150 train.batch_tokens=64 eval.times=1"
    command = [*settings.split(), "trainer.devices=2", SLURM, f"study.dir={study}"]
    shell = subprocess.Popen([sys.executable, "-m", "nmt_lab", *command], stdout=subprocess.PIPE)
    with shell:
        assert any(line.startswith(b"Watching") for line in shell.stdout)
        shell.kill()

    name, job = next(iter(Ledger.open(study).runs.items()))
    run = Run(study / name)
    until((run.folder / "progress.json").exists, "the first updates")
    slurm("scancel", "--signal=USR2", job)  # what SLURM sends ahead of the time limit
    slurm.restart(job)
    until(lambda: not slurm.jobs(), "the end of all jobs")

    with (study / "results.csv").open(encoding="utf-8-sig") as table:
        assert [(row["status"], row["steps"]) for row in csv.DictReader(table)] == [
            ("done", "150")
        ] * 2
    assert "</html>" in (study / "report.html").read_text(encoding="utf-8")
    assert "Going on from update" in run.log.read_text()
    assert (study / ".slurm" / f"{job}_0_log.out").read_text().count("modules loaded") == 2
    assert (study / ".slurm" / f"{job}_1_log.out").exists()
    assert json.loads((run.folder / "config.json").read_text())["logger"]["mode"] == "offline"

    assert main(["sync", str(study), "--dry-run"]) == 0
    assert "3 W&B runs to upload" in capsys.readouterr().out


def test_jobs_are_submitted_once_and_requeued_when_preempted_but_not_when_cancelled(
    slurm,
    sweep,  # noqa: F811
    leave,
):
    Path("trouble").touch()
    command = f"a=1 b=0,1 trouble=hang {SLURM} hydra.launcher.cpus_per_task=2"
    assert "Submitted as" in sweep(command).out
    ledger = Ledger.open(Path("s"))
    again = sweep(command)
    assert "Already in SLURM's queue: 2" in again.out and "Submitted" not in again.out
    assert Ledger.open(Path("s")) == ledger
    assert set(slurm.jobs()) == {*ledger.runs.values(), *ledger.reports}
    assert sweep(f"{command} rate=0.1").status == 2

    until(lambda: len(list(Path("s").glob("runs/*/pids-*"))) == 2, "both runs")
    assert "2 running. To stop: scancel" in status(Study.open("s"), App())
    (cancelled, first), (preempted, second) = ledger.runs.items()
    slurm("scancel", first)
    until(lambda: first not in slurm.jobs(), "the end of the cancelled job")
    Path("trouble").unlink()
    slurm("sbatch", "--partition=urgent", "--cpus-per-task=4", "--output=/dev/null", "--wrap=true")
    slurm.restart(second)
    until(lambda: not slurm.jobs(), "the end of all jobs")
    assert Run(Path("s", cancelled)).status() == "pending"
    assert Run(Path("s", preempted)).status() == "done"


def test_a_killed_rank_fails_its_run_alone_and_the_next_call_retries_it(slurm, sweep):  # noqa: F811
    Path("trouble").touch()
    command = f"a=0,1 ranks=2 trouble=kill {SLURM}"
    first = sweep(command)
    assert first.status == 1 and first.column("status") == ["done", "failed"]
    assert "killed by SIGKILL" in first.rows[1]["cause"]

    broken = sweep(f"{command} \"hydra.launcher.setup=['echo no such module','exit 3']\"")
    assert "ended as FAILED without a result" in broken.rows[1]["cause"]
    assert "no such module" in Path(broken.rows[1]["cause"].split("See ")[1]).read_text()

    Path("trouble").unlink()
    last = sweep(command)
    assert (last.status, last.calls) == (0, ["a1-seed1"] * 2)


def test_slurms_refusal_is_one_message(slurm, sweep, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SBATCH_PARTITION", "nowhere")
    refused = sweep(f"a=0,1 {SLURM}")
    assert refused.status == 2 and len(refused.err.splitlines()) == 1
    assert "invalid partition specified: nowhere" in refused.err


def test_a_login_node_without_a_gpu_gets_as_far_as_asking_for_them(slurm, capsys):
    assert main(["key_dim=low,high", "scale=smoke", "hydra/launcher=slurm_4xa100"]) == 2
    assert "SLURM refused the job: Invalid generic resource (gres)" in capsys.readouterr().err


def test_trials_run_as_jobs_and_the_study_after_them(slurm, sweep):  # noqa: F811
    swept = sweep("design.tune=rate study.goal=min hydra/launcher=slurm", toy.tunable)
    assert (swept.status, swept.column("rate")) == (0, ["0.5"])
    assert [run.status() for run in Study.open("s").trials()] == ["done"] * 3
    assert (swept.out.count("Submitted as"), swept.out.count("writes the report")) == (2, 1)
