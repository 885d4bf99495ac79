import os
import signal

import pytest
import torch
from torch.testing import assert_close

from multirun_designs.errors import UserError
from nmt_lab import checkpoints
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.run import train
from tests.training.conftest import TIMED

SEVERAL_EPOCHS = ("data.max_train=150", "train.steps=9", "eval.times=3", "trainer.accumulate=2")


def outcome(config, folder):
    results = train(config, folder) | TIMED
    curves = [line.split(",") for line in (folder / "curves.csv").read_text().splitlines()]
    weights = [checkpoints.load(folder / f"{name}.pt")["weights"] for name in ("last", "best")]
    return results, [row[:2] + row[3:] for row in curves], weights


def assert_identical(found, expected):
    assert found[:2] == expected[:2]
    assert_close(found[2], expected[2], atol=0, rtol=0)


@pytest.fixture
def interrupt(at_step):
    def interrupt(config, folder, step, number=signal.SIGTERM):
        with pytest.raises(Interrupted):
            train(config, folder, callbacks=[at_step(step, lambda _: signal.raise_signal(number))])

    return interrupt


@pytest.mark.parametrize("variant", ["optim=adam", "optim=muon", "trainer.precision=fp16"])
def test_a_run_cut_at_every_update_equals_an_undisturbed_one(
    configure, tmp_path, interrupt, variant
):
    config = configure(*SEVERAL_EPOCHS, variant)
    handler = signal.getsignal(signal.SIGTERM)
    for step in range(1, 9):
        interrupt(config, tmp_path / "cut", step, signal.SIGTERM if step % 2 else signal.SIGUSR2)
    assert signal.getsignal(signal.SIGTERM) == handler
    assert len(list((tmp_path / "cut" / "checkpoints").iterdir())) == 2
    assert_identical(outcome(config, tmp_path / "cut"), outcome(config, tmp_path / "whole"))
    assert not (tmp_path / "cut" / "checkpoints").exists()


@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_checkpoint_falls_back(configure, tmp_path, interrupt, caplog, damage):
    config = configure(*SEVERAL_EPOCHS, "trainer.checkpoint_seconds=0")
    interrupt(config, tmp_path / "cut", 5)
    newest = max((tmp_path / "cut" / "checkpoints").iterdir())
    content = newest.read_bytes()
    at = content.index(checkpoints.load(newest)["weights"]["output_weight"].numpy().tobytes())
    rest = b"" if damage == "truncated" else bytes([content[at] ^ 1]) + content[at + 1 :]
    newest.write_bytes(content[:at] + rest)

    caplog.set_level("INFO", "nmt_lab")
    assert_identical(outcome(config, tmp_path / "cut"), outcome(config, tmp_path / "whole"))
    assert "Going on from update 4" in caplog.text


def test_a_finished_run_is_not_trained_again(configure, tmp_path, at_step):
    first = train(configure(), tmp_path)
    assert train(configure(), tmp_path, callbacks=[at_step(1, pytest.fail)]) == first


def test_a_folder_never_serves_other_settings(configure, tmp_path, interrupt):
    interrupt(configure("optim.lr=0.01"), tmp_path, 2)
    for _ in ("unfinished", "finished"):
        with pytest.raises(UserError, match=r"optim\.lr: 0\.01 there, 0\.02 now"):
            train(configure("optim.lr=0.02"), tmp_path)
        train(configure("optim.lr=0.01"), tmp_path)


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"format": 1, "weights": Trap()}, tmp_path / "last.pt")
    with pytest.raises(UserError, match="not a checkpoint"):
        checkpoints.load(tmp_path / "last.pt")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name", ["config.json", "metrics.json", "best.pt", "last.pt", "checkpoints/step-000000001.pt"]
)
def test_a_newer_format_is_refused_and_left_alone(configure, tmp_path, name):
    config, path = configure(), tmp_path / name
    if name.endswith(".pt"):
        checkpoints.save(path, {"format": 99})
    else:
        path.write_text('{"format": 99}')
    before = path.read_bytes()
    with pytest.raises(UserError, match=f"{name} has format 99.* Install a newer"):
        train(config, tmp_path)
    assert path.read_bytes() == before


def test_ctrl_c_is_not_a_failure(configure, tmp_path, at_step):
    def press(_):
        raise KeyboardInterrupt

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        train(configure(), tmp_path, callbacks=[at_step(1, press)])
    signal.signal(signal.SIGINT, handler)
