"""What a sweep makes of its data before it trains."""

import csv
import random
from pathlib import Path

import pytest

from multirun_designs.sweep.rounds import Launcher
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.cli.main import main
from nmt_lab.compose import compose
from nmt_lab.study import corpora


def notes(*variants):
    configs = [compose(["scale=smoke", *variant.split()]) for variant in variants]
    return " ".join(corpora.notes(configs, corpora.prepare_all(configs, [])))


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("data.seed=2", ["different sentences"]),
        ("data.vocab_size=400", ["different target tokens"]),
        ("pair=en-de", []),
    ],
)
def test_another_yardstick_gets_a_note(other, said):
    found = notes("", other)
    assert [
        each for each in ("different sentences", "different target tokens") if each in found
    ] == said


def test_the_note_on_a_short_budget_ends_at_exactly_one_epoch():
    config = compose(["scale=smoke"])
    (corpus,) = corpora.prepare_all([config], []).values()
    size = {"seq_len": config.train.seq_len, "batch_tokens": config.train.batch_tokens}
    epoch = BatchPlan(corpus.train, seed=0, **size).steps_per_epoch
    assert "under one epoch" in notes(f"train.steps={epoch - 1}")
    assert "under one epoch" not in notes(f"train.steps={epoch}")


@pytest.mark.parametrize(("split", "named"), [("train", corpora.TEXT), ("valid", corpora.SCORED)])
def test_new_levels_of_a_data_factor_need_the_same_files(
    tmp_path, monkeypatch, capsys, split, named
):
    def write(name, seed):
        rng = random.Random(seed)
        lines = (f"cat {n}\tkedi {n}\n" for n in rng.sample(range(10**6), 60))
        Path(f"{name}.tsv").write_text("".join(lines))

    def begin(self, round_, *_, last):
        for run, _ in round_.runs:
            run.log.touch()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Launcher, "_launch", begin)
    write("train", 0), write("valid", 1)
    words = "scale=smoke hydra/launcher=basic data=files data.train=train.tsv data.valid=valid.tsv"
    command = [*words.split(), "study.dir=s"]
    main([*command, "data.max_train=10,20"])
    main([*command, "data.max_train=30,40"])
    write(split, 2)
    assert main([*command, "data.max_train=45,50"]) == 2
    assert f"\n  {named}: " in capsys.readouterr().err
    with Path("s/results.csv").open(encoding="utf-8-sig") as table:
        assert [row["data.max_train"] for row in csv.DictReader(table)] == ["10", "20", "30", "40"]
