"""Checkpoint averaging and early stopping."""

import csv
import signal

import pytest
import torch
from torch.testing import assert_close

from multirun_designs.errors import UserError
from multirun_designs.launch.ranks import Ranks
from multirun_designs.stored import read_json
from nmt_lab import checkpoints
from nmt_lab.data.prepare import prepare
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.evaluation import Evaluator
from nmt_lab.training.monitor import weights_on_cpu
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.run import train
from tests.training.conftest import TIMED

SMALL = ("data.valid_size=8", "data.test_size=8", "eval.train_sample=8")
# With a rate that learns nothing, BLEU soon stops rising.
STOPS = ("train.steps=24", "eval.times=12", "train.patience=2", "eval.best_by=bleu")


def last(folder):
    return checkpoints.load(folder / "last.pt")


def curves(folder):
    with (folder / "curves.csv").open() as table:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(table)]


@pytest.mark.parametrize(
    ("overrides", "window"),
    [
        (("eval.times=3", "train.average=2"), [4, 6]),
        (("eval.times=1", "train.average=3", "train.average_every=1"), [4, 5, 6]),
        (("eval.times=1", "train.average=5", "train.average_every=4"), [2, 6]),
    ],
)
def test_results_come_from_the_mean_of_the_last_checkpoints(
    configure, tmp_path, at_step, overrides, window
):
    config, seen = configure(*SMALL, *overrides), []
    keep = [at_step(n, lambda module: seen.append(weights_on_cpu(module.model))) for n in window]
    results = train(config, tmp_path, callbacks=keep)
    mean = {name: torch.stack([each[name] for each in seen]).mean(0) for name in seen[0]}
    assert_close(last(tmp_path)["weights"], mean)
    assert read_json(tmp_path / "metrics.json")["averaged_steps"] == window

    corpus = prepare(config.data, config.pair)
    model = Transformer(config.model, corpus.source_tokenizer.size, corpus.target_tokenizer.size)
    model.load_state_dict(last(tmp_path)["weights"])
    scores = Evaluator(corpus, config, Ranks()).validate(model)
    assert (
        results["valid_loss"] == scores.values["valid_loss"] != curves(tmp_path)[-1]["valid_loss"]
    )
    assert (tmp_path / "valid.hyp.txt").read_text().split("\n")[:-1] == scores.translations


def test_early_stopping_with_averaging_resumes_exactly(configure, tmp_path, at_step):
    config = configure(*SMALL, *STOPS, "train.average=3", "train.average_every=1", "optim.lr=1e-4")
    results = train(config, tmp_path / "whole")
    scores = [row["bleu"] for row in curves(tmp_path / "whole")]
    end = 2 * (scores.index(max(scores)) + 1 + 2)
    assert results["steps"] == last(tmp_path / "whole")["step"] == 2 * len(scores) == end < 24
    metrics = read_json(tmp_path / "whole" / "metrics.json")
    assert (metrics["budget_steps"], metrics["averaged_steps"]) == (24, [end - 2, end - 1, end])

    def signalled(step):
        return [at_step(step, lambda _: signal.raise_signal(signal.SIGTERM))]

    for step in range(end - 3, end):
        with pytest.raises(Interrupted):
            train(config, tmp_path / "cut", callbacks=signalled(step))
    again = train(config, tmp_path / "cut", callbacks=signalled(end))
    assert again | TIMED == results | TIMED
    weights = [last(tmp_path / name)["weights"] for name in ("cut", "whole")]
    assert_close(*weights, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("override", "message"),
    [("train.average=3", "eval.times is 2"), ("train.patience=1", "add eval.times=3")],
)
def test_a_setting_that_could_not_act_is_refused(configure, override, message):
    with pytest.raises(UserError, match=message):
        configure(override)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [(1, 2, "not set there, 2 now"), (2, 1, "2 there, not set now")],
)
def test_an_added_setting_is_noticed_both_ways(configure, tmp_path, first, second, message):
    train(configure(*SMALL, f"train.average={first}"), tmp_path)
    with pytest.raises(UserError, match=f"train.average: {message}"):
        train(configure(*SMALL, f"train.average={second}"), tmp_path)
