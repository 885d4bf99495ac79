"""Runs that differ only in their scoring, or in their length, share their training."""

import math
import shutil

import pytest
from torch.testing import assert_close

from nmt_lab import checkpoints
from nmt_lab.runs import RunFolder
from nmt_lab.training.run import train
from tests.training.conftest import TIMED


def weights(folder):
    return checkpoints.load(folder / "last.pt")["weights"]


def lasting(results):
    return {key: value for key, value in results.items() if key not in TIMED}


@pytest.fixture(scope="module")
def first(configure, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing") / "first"
    return folder, train(configure(), folder)


@pytest.mark.parametrize("scoring", ["decoding.beam=3", "eval.times=3", "eval.metrics=[ter]"])
def test_scoring_draws_no_random_number(first, configure, tmp_path, scoring):
    train(configure(scoring), tmp_path)
    assert_close(weights(tmp_path), weights(first[0]), atol=0, rtol=0)


def test_another_search_scores_the_same_weights(first, configure, tmp_path, at_step):
    config = configure("decoding.beam=3", "decoding.max_extra=9")
    alone = train(config, tmp_path / "alone")
    never = [at_step(1, pytest.fail)]
    shared = train(config, tmp_path / "shared", siblings=[first[0]], callbacks=never)
    assert shared["chrf"] != first[1]["chrf"]
    assert {k: v for k, v in lasting(shared).items() if "best" not in k}.items() <= alone.items()
    files = RunFolder(tmp_path / "shared")
    assert files.metrics()["weights_of"] == "first"
    assert all(map(math.isnan, files.curves()["chrf"]))
    assert files.curves()["valid_loss"] == RunFolder(first[0]).curves()["valid_loss"]


@pytest.mark.parametrize("other", ["seed=2", "optim.lr=0.02", "data.seed=2"])
def test_other_weights_are_never_taken(first, configure, tmp_path, other):
    train(configure(other), tmp_path, siblings=[first[0]])
    assert RunFolder(tmp_path).metrics()["weights_of"] is None


@pytest.mark.parametrize(
    ("schedule", "shared"), [("linear", 4), ("inverse_sqrt", 10)], ids=["linear", "inverse_sqrt"]
)
def test_an_extension_equals_a_longer_run_from_the_start(
    configure, tmp_path, at_step, schedule, shared
):
    common = ("train.steps=10", f"optim.schedule={schedule}", "optim.warmup_share=0.25")
    train(configure(*common), tmp_path / "short")
    longer, made = configure(*common, "train.extend=2"), []
    counting = [at_step(step, lambda module: made.append(module.step)) for step in range(1, 21)]
    branched = train(longer, tmp_path / "long", siblings=[tmp_path / "short"], callbacks=counting)
    assert made == list(range(shared + 1, 21))
    assert lasting(branched) == lasting(train(longer, tmp_path / "whole"))
    assert_close(weights(tmp_path / "long"), weights(tmp_path / "whole"), atol=0, rtol=0)


@pytest.mark.parametrize(
    "name", ["last.pt", "best.pt", "curves.csv", "valid.hyp.txt", "target.tokenizer.json"]
)
def test_a_file_cut_short_is_made_again(first, configure, tmp_path, name):
    files = RunFolder(shutil.copytree(first[0], tmp_path / "run"))
    whole = (files.path / name).read_bytes()
    (files.path / name).write_bytes(whole[: len(whole) // 2])
    assert files.damaged() == [name] and not files.finished()
    assert lasting(train(configure(), files.path)) == lasting(first[1])
    assert files.finished()
    assert files.curves()["chrf"] == RunFolder(first[0]).curves()["chrf"]


def test_the_sentences_statistics_give_the_scores_again(first):
    stored = RunFolder(first[0]).statistics()
    loss, right, tokens = stored["valid"].sum(0)
    assert loss / tokens == pytest.approx(first[1]["valid_loss"])
    assert right / tokens == pytest.approx(first[1]["valid_acc"])
    assert (len(stored["chrf"]), len(stored["test_bleu"])) == (41, 30)


def test_intact_weights_outlive_a_cut_branch_and_resaved_curves(
    first, configure, tmp_path, at_step
):
    folder = shutil.copytree(first[0], tmp_path / "run")
    (folder / "branch.pt").write_bytes(b"PK")
    curves = (folder / "curves.csv").read_text()
    (folder / "curves.csv").write_text(curves, encoding="utf-8-sig", newline="\r\n")
    assert RunFolder(folder).damaged() == ["branch.pt"]
    assert train(configure(), folder, callbacks=[at_step(1, pytest.fail)]) == first[1]
    assert RunFolder(folder).damaged() == []
