import csv
import json
import math
import signal

import pytest
import sacrebleu
import torch
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from multirun_designs.errors import UserError
from multirun_designs.launch.settings import PoolSettings
from multirun_designs.launch.slots import Slots
from nmt_lab import checkpoints
from nmt_lab.data.prepare import prepare
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.decoding.decoders import PlainDecoder
from nmt_lab.decoding.translate import translate
from nmt_lab.model.attention import Attention
from nmt_lab.model.kernels import bf16
from nmt_lab.model.transformer import Transformer
from nmt_lab.study.needs import needs
from nmt_lab.symbols import BOS, EOS
from nmt_lab.training.evaluation import train_sample
from nmt_lab.training.ranks import Interrupted, RunFailed
from nmt_lab.training.run import train

ORIGINAL = ("model.norm=post", "model.tie=all", "data.joint_vocab=true", "model.positions=learned")
LEARN = ("train.steps=250", "model.heads=4", "model.dropout=0.0", "optim=muon", "decoding.beam=3")


def weights(folder):
    return checkpoints.load(folder / "last.pt")["weights"]


@pytest.fixture(scope="module")
def partly_trained(configure, tmp_path_factory):
    config = configure("train.steps=40", "eval.times=4", "eval.short_len=4", "train.seq_len=5")
    folder = tmp_path_factory.mktemp("run")
    results = train(config, folder)
    corpus = prepare(config.data, config.pair)
    model = Transformer(config.model, corpus.source_tokenizer.size, corpus.target_tokenizer.size)
    model.load_state_dict(weights(folder))
    return config, folder, results, corpus, model.eval()


@pytest.mark.parametrize("changes", [(), ORIGINAL], ids=["default", "original"])
def test_a_small_model_learns_the_task(configure, tmp_path, changes):
    results = train(configure(*LEARN, *changes), tmp_path)
    assert results["test_bleu"] > 90 and results["valid_acc"] > 0.95


def test_loss_and_accuracy_equal_a_count_by_sentence(partly_trained):
    config, _, results, corpus, model = partly_trained

    def measure(split, pairs):
        losses, hits = [], []
        for pair in pairs:
            source, target = [*split.source[pair], EOS], [BOS, *split.target[pair], EOS]
            states = model(torch.tensor([source]), torch.tensor([target[:-1]]))[0]
            for log_p, label in zip(model.logits(states).log_softmax(1), target[1:], strict=True):
                losses.append(-log_p[label].item())
                hits.append(log_p.argmax().item() == label)
        return sum(losses) / len(losses), sum(hits) / len(hits)

    valid = corpus.valid
    assert valid.lengths.max() > config.train.seq_len
    loss, accuracy = measure(valid, range(len(valid)))
    train_acc = measure(corpus.train, train_sample(corpus, config))[1]
    short_acc = measure(valid, [i for i in range(len(valid)) if valid.lengths[i] <= 4])[1]
    expected = {"valid_loss": loss, "valid_ppl": math.exp(loss), "valid_acc": accuracy}
    expected |= {"train_acc": train_acc, "acc_gap": train_acc - short_acc}
    assert {key: results[key] for key in expected} == pytest.approx(expected, rel=1e-5, abs=1e-6)
    assert results["train_pairs"] == (corpus.train.lengths <= 5).sum()


def test_the_folder_reproduces_its_scores(partly_trained):
    config, folder, results, corpus, model = partly_trained
    source, target = (Tokenizer.load(folder / f"{s}.tokenizer.json") for s in ("source", "target"))
    for split, name, prefix in ((corpus.valid, "valid", ""), (corpus.test, "test", "test_")):
        found = translate(model, source.encode(split.source_text), config.decoding)
        lines = target.decode([hypothesis.tokens for hypothesis in found])
        assert (folder / f"{name}.hyp.txt").read_text().split("\n") == [*lines, ""]
        assert results[f"{prefix}bleu"] == sacrebleu.corpus_bleu(lines, [split.references]).score
        assert results[f"{prefix}chrf"] == sacrebleu.corpus_chrf(lines, [split.references]).score
    assert "tok:13a" in json.loads((folder / "metrics.json").read_text())["signatures"]["bleu"]
    assert json.loads((folder / "versions.json").read_text())["hardware"]["precision"] == "fp32"


def test_results_are_the_final_weights_and_best_is_kept_apart(configure, tmp_path, at_step):
    spoil = at_step(30, lambda module: module.model.output_weight.data.normal_())
    config = configure("train.steps=30", "eval.times=3", "eval.best_by=valid_loss")
    results = train(config, tmp_path, callbacks=[spoil])
    curves = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    assert [row["step"] for row in curves] == ["10", "20", "30"]
    assert results["valid_loss"] == float(curves[2]["valid_loss"])
    assert (results["best_step"], results["best_valid_loss"]) == (
        20,
        float(curves[1]["valid_loss"]),
    )
    best = checkpoints.load(tmp_path / "best.pt")
    assert best["step"] == 20
    assert best["weights"]["output_weight"].std() < 0.5 < weights(tmp_path)["output_weight"].std()


def test_every_run_of_a_design_has_the_same_training_sample(configure):
    low, high = configure("seq_len=low", "seed=2"), configure("seq_len=high", "heads=low")
    corpus = prepare(low.data, low.pair)
    assert train_sample(corpus, low).tolist() == train_sample(corpus, high).tolist()


def test_a_seed_fixes_the_result(configure, tmp_path):
    losses = [
        train(configure(f"seed={seed}"), tmp_path / name)["valid_loss"]
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert losses[0] == losses[1] != losses[2]


def test_a_budget_in_epochs_counts_whole_passes(configure, tmp_path):
    one, two = (
        train(configure("train.steps=null", f"train.epochs={n}"), tmp_path / str(n)) for n in (1, 2)
    )
    assert two["steps"] == 2 * one["steps"] > 2


@pytest.mark.parametrize(("precision", "dtype"), [("bf16", torch.bfloat16), ("fp16", torch.half)])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_mixed_precision_trains(
    configure, tmp_path, monkeypatch, at_step, device, precision, dtype
):
    seen = set()
    monkeypatch.setattr(bf16, "LARGE", 1)

    def watch(module):
        layer = module.model.encoder[0].feed_forward
        layer.register_forward_hook(lambda layer, x, y: seen.add((layer.training, y.dtype)))
        assert bool(module.trainer.precision_plugin.state_dict()) == (precision == "fp16")

    hardware = f"trainer.precision={precision}", f"trainer.accelerator={device}"
    config = configure("train.steps=30", *hardware)
    results = train(config, tmp_path, callbacks=[at_step(1, watch)])
    assert seen == {(True, dtype), (False, torch.float32)}
    assert results["valid_loss"] < 3  # chance is 5.7


def test_bf16_on_the_cpu_resumes_exactly_and_survives_activation_checkpointing(
    configure, tmp_path, monkeypatch, at_step
):
    monkeypatch.setattr(bf16, "LARGE", 1)
    config = configure("trainer.precision=bf16", "trainer.accumulate=2", "eval.times=1")
    train(config, tmp_path / "whole")
    with pytest.raises(Interrupted):
        stop = at_step(2, lambda _: signal.raise_signal(signal.SIGTERM))
        train(config, tmp_path / "cut", callbacks=[stop])
    forward = Attention.forward
    monkeypatch.setattr(
        Attention, "forward", lambda *a: checkpoint(forward, *a, use_reentrant=False)
    )
    train(config, tmp_path / "cut")
    assert_close(weights(tmp_path / "cut"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_clipping_bounds_the_gradient(configure, tmp_path, at_step):
    norms = []

    def measure(module):
        norms.append(torch.cat([p.grad.flatten() for p in module.parameters()]).norm().item())

    train(configure("optim.clip=0.01"), tmp_path, callbacks=[at_step(2, measure)])
    assert norms == [pytest.approx(0.01, rel=1e-3)]


@pytest.mark.parametrize("step", [2, 6])
def test_a_nan_fails_the_run(configure, tmp_path, at_step, step):
    poison = at_step(step, lambda module: module.model.output_weight.data.fill_(torch.nan))
    with pytest.raises(RunFailed, match="NaN"):
        train(configure(), tmp_path, callbacks=[poison])
    assert not (tmp_path / "metrics.json").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+model.hedas=2", "no setting model.hedas"),
        ("+colour=2", "no setting colour"),
        ("model.heads=0", "model.heads=0 is not possible"),
        ("model.key_dim=2.5", "model.key_dim=2.5 is not possible"),
        ("model.dropout=1.0", "model.dropout=1.0 is not possible"),
        ("optim.lr=nan", "optim.lr=nan is not possible"),
        ("trainer.precision=fp8", "'bf16' or 'fp16'"),
        ("model.tie=all", "data.joint_vocab=true"),
        ("data.read.encoding=klingon", "data.read.encoding=klingon is not possible"),
        ("train.seq_len=1", "train.seq_len=1 leaves no training pair"),
    ],
)
def test_bad_settings_are_named(configure, tmp_path, override, message):
    with pytest.raises(UserError, match=message):
        train(configure(override), tmp_path)
    assert not list(tmp_path.iterdir())


def test_decode_speed_is_timed_on_one_path_for_every_attention(configure, tmp_path, monkeypatch):
    timed = []

    def plain_decoder(model, source):
        timed.append(len(source))
        return PlainDecoder(model, source)

    monkeypatch.setattr("nmt_lab.decoding.search.PlainDecoder", plain_decoder)
    assert train(configure(), tmp_path)["decode_speed"] > 0
    assert sum(timed) == 41  # the validation sentences, once


@pytest.mark.parametrize(
    ("response", "at_once"), [("chrf", 4), ("seconds", 1), ("decode_speed", 1)]
)
def test_runs_whose_time_is_the_response_have_no_neighbours(configure, response, at_once):
    planned = [needs(configure(), "smoke", response)] * 8
    slots = Slots(PoolSettings(), cores=4, gpus=[], planned=planned)
    assert sum(slots.take(each) is not None for each in planned) == slots.at_once == at_once
    assert slots.threads == 1
