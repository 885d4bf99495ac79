"""What is asked of SLURM, as the dry run shows it. None of this needs SLURM."""

import re
from pathlib import Path

import pytest

from multirun_designs.launch.slurm import rank, script
from multirun_designs.launch.slurm.settings import SlurmSettings
from multirun_designs.launch.slurm.variables import from_variables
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


@pytest.fixture
def asked(tmp_path, monkeypatch, capsys):
    """The options in the batch script of a translation run."""
    monkeypatch.chdir(tmp_path)

    def asked(line):
        assert main([*line.split(), "hydra/launcher=slurm", "dry_run=true"]) == 0
        return options_in(capsys.readouterr().out)

    return asked


def options_in(script):
    return dict(re.findall(r"#SBATCH --([\w-]+)=?(.*)", script))


@pytest.mark.parametrize(
    ("line", "gres"),
    [
        ("scale=paper trainer.devices=4", "gpu:4"),
        ("scale=paper", "gpu:1"),
        ("trainer.devices=2", "gpu:2"),
        ("scale=laptop", None),
        ("scale=paper trainer.devices=4 trainer.accelerator=cpu", None),
        ("scale=paper trainer.devices=4 hydra.launcher.gpus_per_node=0", None),
    ],
)
def test_a_run_that_is_sized_for_gpus_asks_for_them(asked, line, gres):
    assert asked(line).get("gres") == gres


def test_sbatchs_variables_count_unless_the_file_or_the_command_says_otherwise(dry, monkeypatch):
    variables = (
        "ACCOUNT=0123 PARTITION=long QOS=low CONSTRAINT=ib RESERVATION=class EXCLUSIVE=1 "
        "TIMELIMIT=1-02:03 GRES=gpu:a100:2 MEM_PER_CPU=4G OUTPUT=lost.log WAIT=1"
    )
    for pair in variables.split():
        monkeypatch.setenv(*f"SBATCH_{pair}".split("="))
    shown = dry()
    expected = {"account": "0123", "partition": "long", "qos": "low", "constraint": "ib"}
    expected |= {"reservation": "class", "exclusive": "", "time": "1563", "gres": "gpu:a100:2"}
    assert options_in(shown.out).items() >= (expected | {"mem-per-cpu": "4G"}).items()
    assert "does not use SBATCH_OUTPUT and SBATCH_WAIT" in shown.err and "lost" not in shown.out

    Path("slurm.yaml").write_text("partition: gpu\nqos: high\nmem_gb: 8\n")
    options = options_in(dry("hydra.launcher.qos=debug").out)
    assert options.items() >= (expected | {"partition": "gpu", "qos": "debug", "mem": "8G"}).items()
    assert "mem-per-cpu" not in options


@pytest.mark.parametrize(
    ("limit", "minutes"), [("90", 90), ("1:30", 2), ("2:00:00", 120), ("1-1", 1500)]
)
def test_a_time_limit_is_read_as_sbatch_reads_it(monkeypatch, limit, minutes):
    monkeypatch.setenv("SBATCH_TIMELIMIT", limit)
    assert from_variables()[0]["timeout_min"] == minutes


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
