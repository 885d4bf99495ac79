"""W&B with the real client, offline: the tests read back the log that it writes."""

import json
import signal
import socket
from types import SimpleNamespace

import pytest
import torch
import wandb

from nmt_lab.config import factor_values
from nmt_lab.training import tracking, wandb_client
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
    assert [row["step"] for row in found.history] == [3]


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
