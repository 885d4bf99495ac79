"""What a study holds equal, and what it never trains twice."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sacrebleu.metrics import TER

from multirun_designs import UserError
from multirun_designs.study.study import Study
from nmt_lab import budget
from nmt_lab.app import Translation
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.cli.main import main
from nmt_lab.compose import compose
from nmt_lab.data.prepare import prepare
from nmt_lab.model.size import parameters
from nmt_lab.runs import RunFolder
from nmt_lab.training import fitting
from nmt_lab.training import run as training

SMALL = "scale=smoke logger=csv hydra/launcher=basic eval.times=1 data.size=200 study.dir=s"


def prepared(*overrides):
    config = compose(["scale=smoke", *overrides])
    return config, prepare(config.data, config.pair)


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Sweep in this process, without the report. Gives the rows, and the updates really made."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Translation, "report", lambda self, study: "")
    build, made = fitting.build_trainer, []
    monkeypatch.setattr(fitting, "build_trainer", lambda *a: made.append(a[3]) or build(*a))

    def run(line):
        made.clear()
        assert main([*SMALL.split(), *line.split()]) == 0
        with Path("s/results.csv").open(encoding="utf-8-sig") as table:
            return list(csv.DictReader(table)), sorted(made)

    return run


def test_length_and_vocabulary_leave_the_updates_equal(sweep, capsys):
    rows, made = sweep("train.seq_len=20,64 data.vocab_size=300,500 eval.short_len=20")
    assert len({row["train_pairs"] for row in rows}) == 4
    assert {row["steps"] for row in rows} == {str(made[0])}
    assert "Held equal: the updates of 1 epoch of the whole corpus" in capsys.readouterr().out
    assert Study.open("s").spec.held_equal.startswith(f"{made[0]} updates, batches of 512 tokens")
    assert (
        sweep("train.seq_len=20,64 data.vocab_size=500 eval.short_len=20 seed=1,2")[1] == made[:2]
    )


def test_a_new_beam_metric_or_length_trains_only_what_is_new(sweep, capsys):
    design = "train.steps=10 design.factors.key_dim=[low,high]"
    rows, made = sweep(f"{design} decoding.length_penalty=0.6,1.0")
    assert (len(rows), made) == (4, [10, 10])
    assert Study.open("s").spec.scoring == ("decoding.length_penalty",)

    rows, made = sweep(f"{design} decoding.beam=2 eval.metrics=[ter] study.response=ter")
    assert (len(rows), made) == (6, [])
    assert len({(row["key_dim"], row["valid_loss"]) for row in rows}) == 2
    files, study = RunFolder(Path("s/runs", rows[0]["run"])), Study.open("s")
    references = prepare(files.config().data, "en-tr").valid.references
    expected = TER().corpus_score(files.translations("valid"), [references]).score
    assert float(rows[0]["ter"]) == pytest.approx(expected)
    assert (study.spec.responses[0].name, study.spec.responses[0].goal) == ("ter", "min")
    for name in ("ter", "chrf", "test_bleu", "valid_loss"):
        drawn = study.resamples()[name][rows[0]["run"]]
        assert np.mean(drawn) == pytest.approx(float(rows[0][name]), abs=np.std(drawn) + 1e-9)

    rows, made = sweep(f"{design} train.extend=2")
    assert made == [16, 16]
    assert [row["steps"] for row in rows if row["train.extend"] == "2"] == ["20", "20"]


def test_a_damaged_run_is_named_and_mended_wherever_the_study_is(sweep, capsys):
    before, _ = sweep("train.steps=2 seed=1,2")
    weights = Path("s/runs", before[0]["run"], "last.pt")
    weights.write_bytes(weights.read_bytes()[:500])
    Path("s").rename("moved")
    capsys.readouterr()
    assert main(["status", "moved"]) == 0
    printed = capsys.readouterr().out
    assert "last.pt is cut short" in printed and "1 done, 1 damaged" in printed
    assert "study.dir=moved" in printed.splitlines()[-1]
    Path("moved").rename("s")
    after, made = sweep("train.steps=2 seed=1,2")
    assert made == [2] and RunFolder(weights.parent).finished()
    assert [row["valid_loss"] for row in after] == [row["valid_loss"] for row in before]


def test_chinese_is_scored_as_sacrebleu_scores_it_also_in_a_stored_run(sweep):
    words = dict(zip(["cat", "dog", "fish", "bird", "cow"], "猫狗鱼鸟牛", strict=True))
    lines = {
        f"{a} {b} {c} {d}\t{words[a]}{words[b]}{words[c]}{words[d]}在这里睡觉\n"
        for a in words
        for b in words
        for c in words
        for d in words
    }
    Path("zh.tsv").write_text("".join(sorted(lines)), encoding="utf-8")
    line = "data=files data.train=zh.tsv pair=en-zh data.size=null train.steps=40"
    line += " data.vocab_size=280 decoding.max_extra=20"
    (row,), _ = sweep(line)
    path = Path("s/runs", row["run"], "metrics.json")
    assert (
        float(row["bleu"]) > 0 and "|tok:zh|" in json.loads(path.read_bytes())["signatures"]["bleu"]
    )
    path.write_text(path.read_text().replace("|tok:zh|", "|tok:13a|"))
    (again,), made = sweep(line)
    assert (again["bleu"], made) == (row["bleu"], []) and "|tok:zh|" in path.read_text()


def test_a_budget_of_flops_is_spent_by_small_and_large_models_alike():
    made = set()
    for overrides in (["tgt_embed=low", "seq_len=low"], []):
        config, corpus = prepared("train.flops=2e10", *overrides)
        plan = BatchPlan(corpus.train, seq_len=config.train.seq_len, batch_tokens=512, seed=3)
        made.add(steps := budget.steps(config, corpus))
        spent = budget.spent(config, corpus, plan, steps)
        assert spent["train_flops"] == pytest.approx(2e10, rel=0.02)
        pairs = np.concatenate([plan.update(step)[0] for step in range(steps)])
        sides = corpus.train.source, corpus.train.target
        assert spent["train_tokens"] == sum((side.lengths[pairs] + 1).sum() for side in sides)
    assert len(made) == 2


@pytest.mark.parametrize("level", ["low", "high"])
def test_the_feed_forward_size_takes_up_a_difference_in_parameters(level):
    config, corpus = prepared("train.params=60000", f"src_embed={level}", f"value_dim={level}")
    sizes = corpus.source_tokenizer.size, corpus.target_tokenizer.size
    assert parameters(budget.sized(config, corpus).model, *sizes) == pytest.approx(60000, abs=70)
    with pytest.raises(UserError, match="out of reach"):
        budget.sized(*prepared("train.params=1000"))


def length_ratio(sources, translations, references):
    return [len(a) / len(b) for a, b in zip(translations, references, strict=True)]


def test_a_users_function_scores_a_finished_study(sweep, capsys):
    sweep("train.steps=2 seed=1,2")
    entry = f"{{_target_:{__name__}.length_ratio,name:ratio,goal:min}}"
    rows, made = sweep(f"train.steps=2 seed=1,2 eval.metrics=[{entry}] study.response=ratio")
    files = RunFolder(Path("s/runs", rows[0]["run"]))
    references = prepare(files.config().data, "en-tr").test.references
    expected = np.mean(length_ratio(None, files.translations("test"), references))
    assert (float(rows[0]["test_ratio"]), made) == (pytest.approx(expected), [])
    assert Study.open("s").spec.responses[0].goal == "min"
    assert main([*SMALL.split(), "eval.metrics=[{_target_:nowhere.score}]"]) == 2
    assert "nowhere.score, which cannot be imported" in capsys.readouterr().err


def test_what_is_held_equal_holds_for_the_whole_study(sweep, capsys):
    sweep("train.steps=1,2")
    sweep("train.steps=2 seed=2")
    assert Study.open("s").spec.held_equal.startswith("batches of 512 tokens")
    words = [*SMALL.split(), "study.dir=other", "design=frac16", "dry_run=true"]
    capsys.readouterr()
    assert main([*words, "design.tune=train.batch_tokens"]) == 0
    assert "Held equal: the linear schedule" in capsys.readouterr().out
    assert main([*words, "train.params=60000", "train.params_by=tgt_embed"]) == 2
    assert "would undo the levels" in capsys.readouterr().err


def test_a_study_that_starts_afresh_forgets_its_epoch(sweep, monkeypatch):
    def write(pairs):
        Path("t.tsv").write_text("".join(f"cat {n}\tkedi {n}\n" for n in range(pairs)))

    line = "data=files data.size=null data.train=t.tsv seed=1,2 train.batch_tokens=128"
    write(40)
    with monkeypatch.context() as patch:
        patch.setattr(training, "train", lambda *_, **__: 1 / 0)
        assert main([*SMALL.split(), *line.split()]) == 1
    write(200)
    config, corpus = prepared(*line.replace("seed=1,2", "").split())
    assert sweep(line)[1] == [budget.steps(config, corpus)] * 2
