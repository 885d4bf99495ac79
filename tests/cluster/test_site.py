"""What is asked of SLURM, as the dry run shows it. None of this needs SLURM."""

from pathlib import Path

import pytest

from multirun_designs.launch.slurm import rank, script
from multirun_designs.launch.slurm.settings import SlurmSettings
from nmt_lab.app import Translation
from nmt_lab.cli.main import main
from tests.sweep.conftest import sweep  # noqa: F401

SITE = """\
account: 0123
partition: gpu
qos: long
gpu_type: a100
timeout_min: 720
array_parallelism: 3
scratch: $SCRATCH/my work
setup: |
  module load cuda
  export TMPDIR=${SLURM_TMPDIR}
additional_parameters:
  mail-type: END
  time-min: 2:00:00
  exclusive: true
"""


@pytest.fixture
def dry(sweep, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PATH", "")
    return lambda line="": sweep(f"a=0,1 hydra/launcher=slurm dry_run=true {line}")


def test_the_site_file_and_the_preset_make_the_batch_script(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    Path("slurm.yaml").write_text(SITE, encoding="utf-8-sig", newline="\r\n")
    command = "key_dim=low,high seed=1,2 hydra/launcher=slurm_4xa100 dry_run=true"
    assert main([*command.split(), "trainer.nodes=2", "hydra.launcher.qos=debug"]) == 0
    out = capsys.readouterr().out
    options = (
        "account=0123 partition=gpu qos=debug array=0-3%3 time=720 requeue signal=USR2@120 nodes=2 "
        "ntasks-per-node=4 gres=gpu:a100:4 cpus-per-task=8 mail-type=END time-min=2:00:00 exclusive"
    )
    assert {f"#SBATCH --{option}" for option in options.split()} <= set(out.splitlines())
    assert "module load cuda\nexport TMPDIR=${SLURM_TMPDIR}\n" in out
    assert f"--output='{tmp_path}/my work/studies/" in out
    assert [path.name for path in tmp_path.iterdir()] == ["slurm.yaml"]

    assert main([*command.split(), "trainer.devices=1,2"]) == 0
    out = capsys.readouterr().out
    assert "gres=gpu:a100:1\n" in out and "gres=gpu:a100:2\n" in out


def test_a_login_node_needs_no_gpu_and_jobs_no_internet():
    settings = SlurmSettings(gpus_per_node=4, scratch="/scratch/me")
    assert Translation().cluster_overrides(settings) == [
        "logger.mode=offline",
        "trainer.accelerator=cuda",
        "trainer.devices=4",
        "data.cache=/scratch/me/cache",
    ]


def test_any_app_gets_the_resources_that_the_launcher_names(dry):
    out = dry("hydra.launcher.gpus_per_node=2 hydra.launcher.timeout_min=2").out
    assert "--gres=gpu:2\n" in out and "--ntasks-per-node=1\n" in out and "USR2@30\n" in out


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("partiton: gpu", "Unknown key partiton"),
        ("timeout_min: 12:00:00", "give it in minutes"),
        ("array_parallelism: 0", "array_parallelism must be 1 or more"),
        ("mem_gb: 64G", "mem_gb=64G"),
        ("scratch: $NOT_SET/x", "not set in this shell"),
        ("#SBATCH -p gpu\nmodule load cuda", "must hold lines such as"),
        ("setup:\n\t- module load cuda", "is not YAML"),
    ],
)
def test_a_bad_site_file_gets_one_message(dry, site, message):
    Path("slurm.yaml").write_text(site)
    refused = dry()
    assert refused.status == 2 and message in refused.err and len(refused.err.splitlines()) == 1


def test_a_missing_site_file_or_slurm_is_named_before_anything_is_written(dry):
    assert "other.yaml cannot be read" in dry("hydra.launcher.site=other.yaml").err
    assert "SLURM's commands are not on the PATH" in dry("dry_run=false").err
    assert not Path("s").exists()


def test_the_report_job_asks_for_a_gpu_only_as_a_last_resort():
    shape = script.Shape(nodes=1, tasks=4, gpus=4)
    lean, full = script.for_report(SlurmSettings(), [shape], "study", ["7", "9"])
    assert (lean.get("gres"), full["gres"]) == (None, "gpu:4")
    assert lean["dependency"] == full["dependency"] == "afterany:7:9"


@pytest.mark.parametrize(
    ("job", "requeued"),
    [
        ({"JobState": "RUNNING"}, True),
        ({"JobState": "SIGNALING"}, True),
        ({"JobState": "COMPLETING", "Reason": "TimeLimit"}, True),
        ({"JobState": "COMPLETING", "PreemptTime": "2026-01-01T00:00:00"}, True),
        ({"JobState": "COMPLETING", "PreemptTime": "None"}, False),
        ({"JobState": "COMPLETING", "PreemptTime": "2026-01-01T00:00:00", "Restarts": "1"}, False),
    ],
)
def test_only_a_job_that_slurm_stopped_and_will_not_restart_requeues_itself(job, requeued):
    assert rank.should_requeue(job) is requeued
