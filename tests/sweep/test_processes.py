import gc
import multiprocessing.forkserver
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import hydra
import psutil
import pytest

from multirun_designs.errors import UserError
from multirun_designs.launch import slots, system, workers
from multirun_designs.launch.progress import Progress
from multirun_designs.launch.settings import PoolSettings
from multirun_designs.launch.slots import Needs, Slots
from multirun_designs.study import lock
from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import Study
from tests.sweep import toy

POOL = "hydra/launcher=pool hydra.launcher.workers=2"
ROOT = str(Path(__file__).parents[2])


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hanging():
    return [int(pid) for path in Path("s").rglob("pids-*") for pid in path.name.split("-")[1:]]


def test_a_killed_rank_fails_its_run_alone_and_takes_its_siblings_along(sweep):
    Path("trouble").touch()
    swept = sweep(f"a=0,1 ranks=2 trouble=kill {POOL}")
    assert (swept.status, swept.column("status")) == (1, ["done", "failed"])
    assert "killed by SIGKILL" in swept.rows[1]["cause"]
    until(lambda: all(map(gone, hanging())))
    done, failed = (run.folder for run in Study.open("s").runs())
    assert (done / "rank0").read_text() == (done / "rank1").read_text()
    assert (done / "rank0").read_text() != (failed / "rank0").read_text()
    log = (done / "output.log").read_text()
    assert sorted(log.splitlines()) == ["rank 0 of a0-seed1", "rank 1 of a0-seed1"]
    assert "rank 0" not in swept.out


def test_the_app_is_told_why_a_later_rank_failed(sweep):
    Path("trouble").touch()
    assert sweep(f"a=1 ranks=2 trouble=memory {POOL}").column("cause") == ["Out of memory"]
    assert Path("s/runs/seed1/told").read_text() == "Out of memory"


def test_workers_keep_the_variables_that_a_preloaded_module_sets(sweep, monkeypatch):
    Path("setter.py").write_text("import os\nos.environ['CUDA_VISIBLE_DEVICES'] = 'x'\n")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PYTHONPATH", f"{Path.cwd()}:{ROOT}")
    assert sweep(f"a=1 {POOL} hydra.launcher.preload=[setter]").column("gpu") == ["x"]


def test_runs_get_their_own_gpus(sweep, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    swept = sweep(f"a=0,1 {POOL} hydra.launcher.gpus=2")
    assert sorted(swept.column("gpu")) == ["4", "6"]


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_no_process_outlives_the_sweep_and_the_same_command_finishes(sweep, number, status):
    line = "a=0,1 trouble=hang hydra/launcher=pool hydra.launcher.workers=1 design.seed=5"
    Path("trouble").touch()
    parent = subprocess.Popen(
        [sys.executable, "-m", "tests.sweep.toy", "-m", "study.dir=s", *line.split()],
        env=os.environ | {"PYTHONPATH": ROOT},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        until(hanging)
        family = [child.pid for child in psutil.Process(parent.pid).children(recursive=True)]
        assert [row["status"] for row in Study.open("s").rows()] == ["done", "running"]
        if number == signal.SIGINT:
            assert f"s is in use by process {parent.pid}" in sweep("a=0,1 trouble=hang").err
        parent.send_signal(number)
        assert "Traceback" not in parent.communicate(timeout=60)[1]
    finally:
        parent.kill()
    assert parent.returncode == status
    until(lambda: all(map(gone, family)))
    Path("trouble").unlink()
    swept = sweep("a=0,1 trouble=hang")
    assert (swept.status, swept.calls) == (0, ["a1-seed1"])


def test_under_submitit_each_job_records_its_own_result(sweep, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ROOT)
    Path("trouble").touch()
    swept = sweep("a=0,1 trouble=raise hydra/launcher=submitit_local")
    assert swept.status == 1
    assert [(row["run"], row["y"], row["cause"]) for row in swept.rows] == [
        ("a0-seed1", "10.001", ""),
        ("a1-seed1", "", "ValueError: two lines"),
    ]


def test_a_launcher_that_knows_no_ranks_still_gets_them(sweep):
    swept = sweep("a=1 ranks=2")
    assert (swept.column("y"), swept.calls) == (["12.001"], ["seed1", "seed1"])


def test_the_pool_serves_hydras_own_sweeper(sweep):
    app = hydra.main(str(Path.cwd()), version_base="1.3")(toy.echo)
    assert sweep(f"+a=5,6 {POOL} hydra.sweep.dir=out", app, folder=None).status == 0
    assert [Path(f"out/{job}/output.log").read_text() for job in (0, 1)] == ["5\n", "6\n"]


def test_another_nodes_lock_holds_while_it_beats(tmp_path, monkeypatch):
    claim = tmp_path / lock.CLAIMS / "node7@1@42@abc"
    claim.parent.mkdir()
    claim.touch()
    assert lock.holder(tmp_path) == "process 42 on node7"
    beats = iter(range(1, 10))
    monkeypatch.setattr(time, "sleep", lambda _: os.utime(claim, (0, time.time() + next(beats))))
    with pytest.raises(UserError, match="in use by process 42 on node7"), lock.holding(tmp_path):
        pass
    os.utime(claim, (0, time.time() - lock.EXPIRY_SECONDS - 1))
    assert lock.holder(tmp_path) is None
    with lock.holding(tmp_path):
        assert lock.holder(tmp_path).startswith(f"process {os.getpid()} ")
    assert list(claim.parent.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "cores", "gpus", "needs", "runs", "threads", "given"),
    [
        ({}, 2, 0, Needs(), 16, 1, [""] * 2),
        ({}, 2, 0, Needs(), 1, 2, [""]),
        ({}, 64, 0, Needs(), 16, 4, [""] * 16),
        ({}, 5, 0, Needs(ranks=2), 16, 1, [""] * 2),
        ({}, 1, 0, Needs(ranks=2), 16, 1, [""]),
        ({"workers": 2}, 8, 0, Needs(), 16, 4, [""] * 2),
        ({}, 16, 4, Needs(ranks=2, gpu=True), 16, 4, ["01", "23"]),
        ({"runs_per_gpu": 2}, 2, 2, Needs(gpu=True), 16, 1, ["0", "1", "0", "1"]),
    ],
)
def test_slots_fill_the_machine(settings, cores, gpus, needs, runs, threads, given):
    ids = [str(index) for index in range(gpus)]
    machine = Slots(PoolSettings(**settings), cores=cores, gpus=ids, planned=[needs] * runs)
    taken = list(iter(lambda: machine.take(needs), None))
    assert (machine.threads, ["".join(each) for each in taken]) == (threads, given)
    machine.give_back(needs, taken[0])
    assert machine.take(needs) == taken[0]


def test_a_worker_collects_garbage_though_its_server_does_not():
    workers.start_server([], threads=1)
    try:
        assert workers.Workers(gc.isenabled).result() and gc.isenabled()
    finally:
        workers.stop_server()


def test_a_sweep_needs_no_fork_as_on_macos(sweep, monkeypatch):
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(multiprocessing.forkserver, "ensure_running", None)
    assert sweep(f"a=1 ranks=2 {POOL}").column("y") == ["12.001"]


@pytest.mark.parametrize("launcher", ["pool", "slurm"])
def test_windows_is_told_to_use_wsl_before_anything_is_written(sweep, monkeypatch, launcher):
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    refused = sweep(f"a=0,1 hydra/launcher={launcher}")
    assert refused.status == 2 and "WSL" in refused.err and len(refused.err.splitlines()) == 1
    assert not Path("s").exists()


def test_cores_follow_affinity_and_quota(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 3, 5}, raising=False)
    monkeypatch.setattr(slots, "QUOTA", tmp_path / "cpu.max")
    assert slots.usable_cores() == 3
    slots.QUOTA.write_text("200000 100000\n")
    assert slots.usable_cores() == 2


def test_the_time_left_weighs_runs_by_their_cost(tmp_path, monkeypatch, capsys):
    short, long = Run(tmp_path / "short"), Run(tmp_path / "long")
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    progress = Progress({short: 1, long: 3}, lambda run: 0, primary="y", redraw=True)
    monkeypatch.setattr(time, "monotonic", lambda: 30)
    short.finish(Result(status="done", values={"x": 1, "y": 2.5}))
    assert progress.update()
    assert capsys.readouterr().out == "[1/2] short  y 2.5  (30 s so far, about 1 min 30 s left)\n"
