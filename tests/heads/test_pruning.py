import json
import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from multirun_designs.errors import UserError
from nmt_lab import HeadAnalysis, Translator, checkpoints
from nmt_lab.cli.main import main
from nmt_lab.decoding.translate import translate
from nmt_lab.heads.names import named
from nmt_lab.heads.pruning import limit
from nmt_lab.heads.surgery import masked, without
from nmt_lab.runs import RunFolder
from nmt_lab.training.run import train


@pytest.mark.parametrize(
    "names",
    ["decoder.1.2", "encoder.1.1 decoder.1.1 decoder.1.3", "encoder.1.1 encoder.1.2", "cross.1.1"],
)
def test_a_smaller_model_translates_as_the_masked_one(heads, names):
    model, sources = heads.run.model, heads.test.sample.source_ids
    removed = named(heads.heads, names.split())
    with masked(model, removed):
        expected = translate(model, sources, heads.decoding)
    found = translate(without(model, removed), sources, heads.decoding)
    assert [each.tokens for each in found] == [each.tokens for each in expected]
    scores = [each.score for each in found]
    assert scores == pytest.approx([each.score for each in expected], abs=1e-4)
    assert scores != pytest.approx([e.score for e in translate(model, sources, heads.decoding)])


@pytest.mark.parametrize(
    ("scores", "removed", "share"),
    [
        ([20, 20.2, 19.5, 18.5, 19.9], 2, 2.5 / 4),  # A later recovery does not count.
        ([20, 16, 10, 5, 0], 0, 0.25 / 4),
        ([20, 19, 19, 19, 19], 0, 1 / 4),
        ([20, 20, 20, 20, 19.5], 4, 1),
        ([0.9, 0, 0, 0, 0], 0, math.nan),
    ],
)
def test_pruning_stops_before_the_first_fall_by_the_tolerance(scores, removed, share):
    evaluation = SimpleNamespace(score=lambda gone=(): scores[len(gone)])
    found = limit(evaluation, "abcd", 4, 1.0)
    assert (len(found.removed), found.share) == (removed, pytest.approx(share, nan_ok=True))


def test_the_test_set_scores_the_choice_and_has_no_say_in_it(trained, tmp_path):
    (tmp_path / "other.tsv").write_text("ant bee.\tHEN HEN HEN.\ncat dog.\tFOX.\n")
    own, other = (
        HeadAnalysis(trained, draws=2, tolerance=30, test=test)
        for test in ((), tmp_path / "other.tsv")
    )
    chosen = ["type", "order", "removed", "prunable_share", "valid_bleu_change"]
    assert own.prunable[chosen].equals(other.prunable[chosen])
    assert own.found_pruning.orders.equals(other.found_pruning.orders)
    assert own.pruning["test_bleu"].max() > 40 > other.pruning["test_bleu"].max()
    ends = own.pruning.query("removed == of").groupby("type")["test_bleu"]
    assert ends.size().to_dict() == dict.fromkeys(["all", "encoder", "decoder", "cross"], 3)
    assert set(ends.nunique()) == {1}


def test_without_a_test_set_validation_is_halved(trained, tmp_path):
    (tmp_path / "v.tsv").write_text("".join(f"{'ant ' * n}owl.\tOWL.\n" for n in range(5)))
    heads = HeadAnalysis(trained, valid=tmp_path / "v.tsv")
    valid, test = (set(evaluation.sample.text.sources) for evaluation in heads.held_out)
    assert (len(valid), len(test), valid & test) == (3, 2, set())
    assert "no test set" in heads.notes[0]


def test_what_the_run_trained_on_is_left_out_of_the_users_text(trained, tmp_path):
    known = (trained.parent / "animals.tsv").read_text().splitlines()
    (tmp_path / "t.tsv").write_text("\n".join([*known, "owl.\tOWL.", "ant owl.\t"]))
    heads = HeadAnalysis(trained, test=tmp_path / "t.tsv", limit=None)
    left, own = (set(each.sample.text.sources) for each in (heads.test, HeadAnalysis(trained).test))
    assert left == {"owl.", "ant owl."} | own | set(heads.valid.sample.text.sources)
    assert "Those are left out" in heads.notes[-1] and str(tmp_path) not in " ".join(heads.notes)


def printed(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_pruned_run_is_a_smaller_run_that_every_command_takes(run, tmp_path, capsys):
    names = ["encoder.1.1", "decoder.1.1", "decoder.1.2"]
    report = printed(capsys, "prune", run, "--heads", *names)
    small = (run / "pruned-3").rename(tmp_path / "moved")
    assert report["whole"]["params"] - report["pruned"]["params"] == 3 * 2 * 32 * (8 + 12)
    assert report["whole"]["bytes"] - report["pruned"]["bytes"] > 3 * 2 * 32 * (8 + 12) * 3.5
    assert report["same_as_masked"] == report["test_sentences"] == 30

    whole = HeadAnalysis(run, beam=None)
    with masked(whole.run.model, named(whole.heads, names)):
        found = translate(whole.run.model, whole.test.sample.source_ids, whole.decoding)
    expected = whole.run.target_tokenizer.decode(each.tokens for each in found)
    for weights in ("last", "best"):
        assert (
            Translator(small, weights=weights).translate(whole.test.sample.text.sources) == expected
        )
    assert (small / "test.hyp.txt").read_text().splitlines() == expected
    stored = json.loads((small / "metrics.json").read_text())["results"]
    scored = printed(capsys, "score", small)["bleu"]
    assert [stored["test_bleu"], report["pruned"]["test_bleu"]] == pytest.approx([scored] * 2)
    assert main(["compare", str(run), str(small)]) == 0
    assert list(HeadAnalysis(small).causes["head"]) == ["encoder.1.2", "decoder.1.3", "cross.1.1"]

    capsys.readouterr()
    again = printed(capsys, "prune", small, "--type", "decoder", "--share", "1")
    assert again["removed"] == ["decoder.1.3"]
    assert list(HeadAnalysis(again["run"]).roles["head"]) == ["encoder.1.2", "cross.1.1"]

    # The first release reads format 1, and would take these weights for a whole model's.
    formats = [
        json.loads((small / n).read_text())["format"] for n in ("config.json", "metrics.json")
    ]
    assert [*formats, checkpoints.load(small / "last.pt")["format"]] == [2, 2, 2]
    with pytest.raises(UserError, match="holds another run"):
        train(RunFolder(small).config(), small)


def test_the_original_recipes_model_is_pruned_too(trained, tmp_path, capsys):
    config = RunFolder(trained).config()
    model = replace(config.model, tie="all", norm="post", positions="learned")
    data, budget = replace(config.data, joint_vocab=True), replace(config.train, steps=2)
    train(replace(config, model=model, data=data, train=budget), tmp_path)
    report = printed(capsys, "prune", tmp_path, "--share", "0.5", "--draws", "1", "--limit", "9")
    assert report["same_as_masked"] == 9
    small = HeadAnalysis(report["run"])
    assert sum(each.numel() for each in small.run.model.parameters()) == report["pruned"]["params"]
    assert len(small.heads) == 3 and "bleu" not in small.run.metrics["results"]


def test_prune_removes_what_the_page_says_can_go(run, capsys):
    report = printed(capsys, "prune", run, "--tolerance", "30", "--beam", "1")
    row = HeadAnalysis(run, tolerance=30, draws=1).prunable.iloc[0]
    assert len(report["removed"]) == row["removed"] > 0
    assert report["pruned"]["test_bleu"] == row["test_bleu"]
    assert report["whole"]["valid_bleu"] - report["pruned"]["valid_bleu"] < 30


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--heads cross.1.2", "no head cross.1.2"),
        ("--heads ,", "names no head"),
        ("--share 25", "as in 0.25"),
        ("--share 0.01", "rounds to none"),
        ("--share 0.5 --tolerance 2", "Give one of them"),
        ("--tolerance nan", "above 0"),
        ("--tolerance 101", "cannot tell where to stop"),
        ("--type cross", "nothing was written"),
        ("--share 0.5 --out .", "is there already"),
    ],
)
def test_a_bad_request_is_told_and_writes_nothing(run, capsys, monkeypatch, words, message):
    monkeypatch.chdir(run)
    before = sorted(run.iterdir())
    assert main(["prune", ".", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert sorted(run.iterdir()) == before


def test_an_empty_folder_takes_the_run_unless_it_is_the_current_one(
    trained, tmp_path, capsys, monkeypatch
):
    words = ["prune", str(trained), "--heads", "decoder.1.1", "--limit", "2", "--draws", "1"]
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    assert main([*words, "--out", "."]) == 2
    assert "current folder" in capsys.readouterr().err
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to(empty)
    assert main([*words, "--out", "link"]) == 0
    assert "(one draw)" in " ".join(capsys.readouterr().out.split())
    assert len(HeadAnalysis(empty).heads) == 5
