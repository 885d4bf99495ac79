"""W&B with the real client, offline: the tests read back the log that it writes."""

import json
import signal
import socket
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import wandb
from lightning.pytorch import Callback

from multirun_designs import Factor, Spec
from multirun_designs.study.run import Record, Run
from multirun_designs.study.study import Manifest, Study
from nmt_lab.config import factor_values
from nmt_lab.runs import TRAINING, RunFolder
from nmt_lab.training import monitor, tracking, wandb_client
from nmt_lab.training.ranks import Interrupted, RunFailed
from nmt_lab.training.run import train
from tests import offline_wandb


def read(folder):
    (run_folder,) = folder.glob("wandb/offline-run-*")
    records = list(offline_wandb.records(run_folder))

    def of(kind):
        return [getattr(r, kind) for r in records if r.WhichOneof("record_type") == kind]

    def values(items):
        return {i.key or ".".join(i.nested_key): json.loads(i.value_json) for i in items}

    return SimpleNamespace(
        run=of("run")[0],
        config=values(of("run")[0].config.update),
        history=[values(row.item) for row in of("history")],
        summary=values(item for summary in of("summary") for item in summary.update),
        exit_code=of("exit")[-1].exit_code,
        tables=[json.loads(path.read_text()) for path in run_folder.rglob("*.table.json")],
    )


def test_a_resumed_run_is_one_whole_wandb_run(configure, tmp_path, at_step):
    config = configure("logger=wandb", "key_dim=low", "logger.upload_sentences=true")
    stop = at_step(4, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Interrupted):
        train(config, tmp_path, study="pilot", callbacks=[stop])
    first = read(tmp_path)
    assert first.summary["status"] == "interrupted"

    results = train(config, tmp_path, study="pilot")
    found = read(tmp_path)
    assert (found.run.run_id, found.run.run_group) == (first.run.run_id, "pilot")
    assert found.config.items() >= (factor_values(config) | {"pair": "en-tr", "seed": 1}).items()
    curves = [row for row in found.history if "bleu" in row]
    assert [row["step"] for row in curves] == [3, 6]
    for key in ("train_acc", "valid_acc", "valid_loss", "bleu", "chrf"):
        assert curves[-1][key] == results[key]
    assert found.summary["test_chrf"] == results["test_chrf"]
    assert (found.summary["status"], found.exit_code) == ("done", 0)
    samples = json.loads((tmp_path / "samples.json").read_text())
    assert found.tables[0]["data"] == [list(sample.values()) for sample in samples]


def test_the_training_log_has_each_updates_own_values(configure, tmp_path, at_step, monkeypatch):
    monkeypatch.setattr(monitor, "CHECK_EVERY", 2)
    config = configure("logger=wandb", "optim.clip=0.01", "trainer.accumulate=2")
    norms, rates, tokens = [], [], []

    class Watcher(Callback):
        def on_before_optimizer_step(self, trainer, module, optimizer):
            norms.append(torch.cat([p.grad.flatten() for p in module.parameters()]).norm().item())
            rates.append(optimizer.param_groups[0]["lr"] / optimizer.param_groups[0]["lr_scale"])

        def on_train_batch_end(self, trainer, module, outputs, batch, index):
            tokens.extend([batch.target_tokens] if batch.completes_update else [])

    stop = at_step(5, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Interrupted):
        train(config, tmp_path, callbacks=[Watcher(), stop])
    results = train(config, tmp_path, callbacks=[Watcher()])
    log, curves = RunFolder(tmp_path).curves(TRAINING), RunFolder(tmp_path).curves()
    assert log["step"] == [2, 3, 4, 6] and min(norms) > 0.01
    assert log["grad_norm"] == pytest.approx([norms[i] for i in (1, 2, 3, 5)], rel=1e-4)
    assert log["lr"] == pytest.approx([rates[i] for i in (1, 2, 3, 5)])
    sizes = np.add.reduceat(tokens, [0, 2, 3, 4])
    means = [np.average(log["loss"][i : i + 2], weights=sizes[i : i + 2]) for i in (0, 2)]
    assert means == pytest.approx(curves["objective"], abs=1e-5)
    seconds = sum(sizes / log["tokens_per_second"])
    assert seconds == pytest.approx(results["seconds"], abs=0.006, rel=0.01)
    sent = [row for row in read(tmp_path).history if "step" in row]
    assert [row["train/loss"] for row in sent] == log["loss"]
    assert [row["_step"] for row in sent if "valid_loss" in row] == [3, 6]


def test_levels_stay_apart_and_only_the_designs_runs_are_training_jobs(tmp_path):
    levels = {"data.train": ("/a/x.tsv", "/b/x.tsv"), "kv": ("null", 1), "heads": (2, 4)}
    factors = tuple(Factor(name=name, levels=both) for name, both in levels.items())
    spec = Spec(factors=factors, responses=())
    Study(tmp_path, Manifest(spec=spec, keys={name: name for name in levels})).save()
    labels = {name: both[1] for name, both in levels.items()}
    for job, fields in {"train": {}, "trial": {"rung": 0}, "confirm": {"confirm": True}}.items():
        run = Run(tmp_path / "runs" / job)
        run.register(Record(labels=labels, settings={}, **fields))
        details = tracking.copy_of(None, run.folder, "study", None).details
        assert details["job_type"] == job
        assert details["config"]["factors"] == {"data_train": "x.tsv (2)", "kv": "1", "heads": 4}


def test_a_users_sentences_stay_local_and_nothing_is_contacted(configure, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for name in ("WANDB_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY"):
            monkeypatch.setenv(name, address)
        train(configure("logger=wandb"), tmp_path)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert read(tmp_path).exit_code == 0
    sentence = json.loads((tmp_path / "samples.json").read_text())[0]["source"].encode()
    assert not any(sentence in p.read_bytes() for p in tmp_path.glob("wandb/**/*") if p.is_file())


def test_failures_carry_their_cause(configure, tmp_path, at_step):
    config = configure("logger=wandb")
    poison = at_step(4, lambda module: module.model.output_weight.data.fill_(torch.nan))
    with pytest.raises(RunFailed):
        train(config, tmp_path, callbacks=[poison])
    found = read(tmp_path)
    assert found.exit_code == 1 and "NaN" in found.summary["cause"]

    tracking.mark_failed(config, tmp_path, "pilot", "killed")
    found = read(tmp_path)
    assert (found.exit_code, found.summary["cause"]) == (1, "killed")
    assert [row["step"] for row in found.history if "valid_loss" in row] == [3]
    assert np.isnan(found.history[-1]["train/loss"])


def test_a_model_too_large_to_build_is_a_failed_run(configure, tmp_path):
    with pytest.raises(RuntimeError, match="allocate"):
        train(configure("logger=wandb", f"model.feed_forward={2**50}"), tmp_path)
    found = read(tmp_path)
    assert found.exit_code == 1 and found.summary["cause"] == "out of memory"


def test_an_outage_goes_on_offline(configure, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
        monkeypatch.setattr(wandb_client, "PATIENCE_SECONDS", 1)
        results = train(configure("logger=wandb"), tmp_path)
    assert read(tmp_path).summary["chrf"] == results["chrf"]


def test_a_broken_client_does_not_stop_training(configure, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(wandb, "init", lambda **_: 1 / 0)
    assert train(configure("logger=wandb"), tmp_path)["steps"] == 6
    assert "W&B failed" in caplog.text


def test_online_only_when_logged_in(configure, tmp_path, monkeypatch):
    config = configure("logger=wandb").logger
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    (tmp_path / "netrc").write_text("machine example.org login user password secret\n")
    assert wandb_client.mode(config) == "offline"
    (tmp_path / "netrc").write_text(f"machine api.wandb.ai login user password {'0' * 40}\n")
    assert wandb_client.mode(config) == "online"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert wandb_client.mode(config) == "offline"


def test_the_csv_logger_leaves_wandb_alone(configure, tmp_path):
    train(configure("logger=csv"), tmp_path)
    assert (tmp_path / "curves.csv").is_file() and not (tmp_path / "wandb").exists()
