"""The constrained search, the guide, and a trained parser under every command."""

import json
import signal
from dataclasses import replace
from itertools import islice

import nltk
import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from multirun_designs import UserError
from nmt_lab import HeadAnalysis, Translator, checkpoints
from nmt_lab.compose import compose
from nmt_lab.decoding.translate import translate, translate_n_best
from nmt_lab.decoding.trees import allowed
from nmt_lab.loading.text import own_text
from nmt_lab.model import size
from nmt_lab.model.transformer import Transformer
from nmt_lab.runs import StoredRun
from nmt_lab.symbols import BOS, DEEPEST, EOS, WORD
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.run import train
from nmt_lab.trees.generated import generate
from tests.inference.conftest import command  # noqa: F401
from tests.training.conftest import TIMED, at_step  # noqa: F401

TREES = ("data=demo_trees", "scale=smoke", "logger=csv", "trainer.accelerator=cpu", "eval.times=1")
TREES += ("data.valid_size=20", "data.test_size=20")
LEARNS = ("train.steps=120", "model.dropout=0.0", "optim=muon", "optim.lr=0.02", "model.heads=4")
OPEN_A, CLOSE_A, OPEN_B, CLOSE_B = range(WORD + 1, WORD + 5)
VOCABULARY = CLOSE_B + 1


def is_tree(tokens, words):
    """With one root, unless there is no bracket at all."""
    stack = []
    for before, token in zip([BOS, *tokens], tokens, strict=False):
        if before != BOS and not stack and set(tokens) != {WORD}:
            return False
        if token in (OPEN_A, OPEN_B):
            stack.append(token)
        elif token != WORD and (before == token - 1 or not stack or stack.pop() != token - 1):
            return False
    return not stack and tokens.count(WORD) == words


def untrained(*overrides):
    torch.manual_seed(0)
    config = compose([*TREES, *overrides])
    return Transformer(config.model, 20, VOCABULARY).eval(), config.decoding


def test_the_rules_allow_every_tree_and_nothing_else():
    words, limit, reached = 2, 6, set()
    prefixes = torch.tensor([[BOS]])
    while len(prefixes):
        same = torch.ones(len(prefixes), dtype=torch.long)
        mask = allowed(prefixes, words * same, limit * same, VOCABULARY)
        assert mask.any(1).all()
        rows, tokens = mask.nonzero().T
        reached |= set(map(tuple, prefixes[rows[tokens == EOS], 1:].tolist()))
        prefixes = torch.cat((prefixes[rows], tokens[:, None]), 1)[tokens != EOS]
    symbols = torch.arange(WORD, VOCABULARY)
    every = (s for n in (4, 6) for s in torch.cartesian_prod(*[symbols] * n).tolist())
    assert reached == {tuple(each) for each in every if is_tree(each, words)}


def test_no_parse_is_nested_deeper_than_can_be_read():
    prefix, one = torch.tensor([[BOS, *[OPEN_A] * DEEPEST]]), torch.tensor([1])
    assert allowed(prefix, one, 9999 * one, VOCABULARY).nonzero()[:, 1].tolist() == [WORD]


@pytest.mark.parametrize(("beam", "ratio"), [(1, 4.0), (21, 2.0), (3, 0.0)])
def test_an_untrained_model_gives_trees_whatever_the_batch(beam, ratio):
    model, decoding = untrained()
    decoding = replace(decoding, beam=beam, max_ratio=ratio, max_extra=3)
    sentences = [list(range(3, 3 + length)) for length in (1, 2, 9, 5)]
    together = translate_n_best(model, sentences, decoding, beam)
    for sentence, found in zip(sentences, together, strict=True):
        assert found and all(is_tree(each.tokens, len(sentence)) for each in found)
        assert translate(model, [sentence], decoding)[0].tokens == found[0].tokens


@pytest.mark.parametrize("guide", [False, True])
@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
def test_the_search_scores_a_tree_as_training_does(guide, positions):
    model, decoding = untrained(
        f"model.guide={guide}", f"model.positions={positions}", "src_embed=low"
    )
    sentences = [[5, 6, 7, 8], [9, 4]]
    found = translate(model, sentences, replace(decoding, beam=3, length_penalty=2.0))
    for sentence, (tokens, score) in zip(sentences, found, strict=True):
        target = torch.tensor([[BOS, *tokens, EOS]])
        logits = model.logits(model(torch.tensor([[*sentence, EOS]]), target[:, :-1]))
        log_p = logits.log_softmax(2).gather(2, target[:, 1:, None]).sum().item()
        assert OPEN_A in tokens or OPEN_B in tokens
        assert score == pytest.approx(log_p / ((6 + len(tokens)) / 6) ** 2, rel=1e-4)
    assert size.parameters(model.config, 20, VOCABULARY) == sum(
        map(torch.numel, model.parameters())
    )


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    folder, path = tmp_path_factory.mktemp("parser"), tmp_path_factory.mktemp("trees") / "a.mrg"
    short = (tree for tree in generate(0) if len(tree.words) <= 8)
    path.write_text("\n".join(map(str, islice(short, 500))))
    train(compose(["data=treebank", f"data.train={path}", *TREES[1:], *LEARNS]), folder)
    return folder


@pytest.fixture(scope="module")
def gold(parser, tmp_path_factory):
    path = tmp_path_factory.mktemp("gold") / "held.mrg"
    path.write_text("\n".join(own_text(StoredRun.open(parser)).references))
    return path


def test_a_parser_learns_and_every_command_gives_its_score(parser, gold, command):  # noqa: F811
    f1 = StoredRun.open(parser).metrics["results"]["test_f1"]
    baseline = json.loads(command("evalb", gold, "--right-branching", "--json").out)["f1"]
    assert f1 > 55 and f1 > baseline + 20
    for words in (("evalb", gold, parser / "test.hyp.txt"), ("score", parser, gold)):
        assert json.loads(command(*words, "--json").out)["f1"] == pytest.approx(f1)
    sentences = "\n".join(own_text(StoredRun.open(parser)).sources).encode()
    assert command("parse", parser, stdin=sentences).out == (parser / "test.hyp.txt").read_text()
    assert HeadAnalysis(parser).test.score() == pytest.approx(f1)


def test_nltk_reads_each_parse_and_finds_the_words(parser, command):  # noqa: F811
    lines = ["the fox (a) slept \\", "", "猫\u00a0XX  <s>", "it saw " * 9]
    done = command("parse", parser, "--max-tokens", 7, stdin="\n".join(lines).encode())
    leaves = [line and nltk.Tree.fromstring(line).leaves() for line in done.out.splitlines()]
    assert leaves[0] == ["the", "fox", "-LRB-a-RRB-", "slept", "\\"]
    assert leaves[1:] == ["", ["猫", "XX", "<s>"], lines[3].split()]
    assert "Line 4: more than 7 words, so parsed in pieces" in done.err


def test_plain_text_is_tokenized_on_request(parser, command):  # noqa: F811
    assert "Add --tokenize" in command("parse", parser, stdin=b"It slept.").err
    done = command("parse", parser, "--tokenize", stdin=b"It slept (again).")
    assert done.out == Translator(parser).translate("It slept ( again ) .") + "\n"
    assert "Use the command parse" in command("translate", parser).err


def test_a_model_without_numbers_still_gives_a_tree(parser):
    translator = Translator(parser)
    translator._lines.run.model.output_weight.data.fill_(torch.nan)
    assert nltk.Tree.fromstring(translator.translate("it slept .")).leaves() == ["it", "slept", "."]


def test_compare_and_prune_judge_by_f1(parser, command):  # noqa: F811
    pruned = command(
        "prune", parser, "--heads", "cross.1.1,cross.1.2,cross.1.3", "--out", "small", "--draws", 1
    )
    assert "Test F1" in pruned.out and "BLEU" not in pruned.out
    result = json.loads(command("compare", parser, "small", "--samples", 50, "--json").out)
    assert result["f1"]["difference"] < 0 and len(result["better"]["A"][0]["f1"]) == 2


def test_a_stopped_parser_goes_on_exactly(tmp_path, at_step):  # noqa: F811
    config = compose([*TREES, "train.steps=4", "decoding.max_ratio=1.0"])
    stop = at_step(2, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Interrupted):
        train(config, tmp_path / "cut", callbacks=[stop])
    assert train(config, tmp_path / "cut") | TIMED == train(config, tmp_path / "whole") | TIMED
    cut, whole = (checkpoints.load(tmp_path / n / "last.pt")["weights"] for n in ("cut", "whole"))
    assert_close(cut, whole, atol=0, rtol=0)


def test_a_study_of_trees_answers_in_f1(command, tmp_path):  # noqa: F811
    small = ("train.steps=2", "decoding.max_ratio=1.0", "hydra/launcher=basic")
    done = command("-m", *TREES, *small, "key_dim=low,high", "study.dir=study")
    assert done.status == 0 and "F1" in done.out
    assert command("score", "study", "--name", "held").status == 0
    table = pd.read_csv(tmp_path / "study" / "results.csv")
    assert table["held_f1"].tolist() == pytest.approx(table["test_f1"].tolist())
    assert not {"bleu", "chrf"} & set(table)
    page = (tmp_path / "study" / "report.html").read_text()
    assert "Effects on F1" in page and "BLEU" not in page and "chrF" not in page
    assert command("paper", "study", "--out", "paper").status == 0
    methods = " ".join((tmp_path / "paper" / "methods.tex").read_text("utf-8").split())
    assert "constrained to well-formed trees" in methods and "The decoder was told" in methods


@pytest.mark.parametrize(
    ("overrides", "told"),
    [
        ("data=demo_trees decoding.trees=false", "needs decoding.trees=true"),
        ("data=demo_trees data.clean.nfkc=source", "needs data.clean.nfkc=none"),
        ("data=demo_trees eval.metrics=[ter]", "choose from f1, recall, precision"),
        ("data=demo_trees eval.best_by=bleu", "no score of parsing"),
        ("model.guide=true", "needs model.guide=false"),
        ("eval.metrics=[f1]", "choose from chrf"),
    ],
)
def test_settings_of_the_other_task_are_refused(overrides, told):
    with pytest.raises(UserError, match=told):
        compose(overrides.split())


def test_a_translation_study_may_call_its_own_metric_f1():
    assert compose(["eval.metrics=[{_target_:mine.f1}]"]).eval.metrics == ({"_target_": "mine.f1"},)


def test_the_preset_is_that_of_the_paper():
    config = compose(["experiment=wsj"])
    model, decoding = config.model, config.decoding
    assert (model.encoder_layers, model.decoder_layers, model.guide) == (4, 4, False)
    assert (model.src_embed, model.tgt_embed) == (1024, 1024)
    assert (decoding.beam, decoding.length_penalty) == (21, 0.3)
    assert (decoding.max_ratio, decoding.max_extra) == (1, 300)
