"""The command line, up to the point where training would start."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from nmt_lab.cli.main import COMMANDS, main
from nmt_lab.cli.overrides import as_typed


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_lists_real_commands_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nmt_lab", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported.isdisjoint({"hydra", "numpy", "torch"})
    for name in COMMANDS:
        assert f"\n  {name} " in done.stdout
        assert find_spec(f"nmt_lab.cli.{name.replace('-', '_')}")


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("data.train=veri/çeviri (1), son.tsv", "data.train", "veri/çeviri (1), son.tsv"),
        ("data.train=[1] it's [x]", "data.train", "[1] it's [x]"),
        ("data.valid=[ş.tsv, 'a,b.tsv']", "data.valid", ["ş.tsv", "a,b.tsv"]),
        ("data.train='a b.tsv'", "data.train", "a b.tsv"),
        ("data.test=null", "data.test", None),
        ("study.dir=2024", "study.dir", "2024"),
        ("data.pairs.en-tr.train=a=b.tsv", "++data.pairs.en-tr.train", "a=b.tsv"),
        ("data.read.columns=[İngilizce,2]", "data.read.columns", ["İngilizce", 2]),
        ("design.generators=E=ABC,F=-BCD", "design.generators", "E=ABC,F=-BCD"),
        ("design.separate=key_dim×heads", "design.separate", "key_dim×heads"),
        ("design.factors.optim.lr=[0.1,0.2]", "++design.factors.optim.lr", [0.1, 0.2]),
        ("key_dim=24", "model.key_dim", 24),
    ],
)
def test_overrides_work_as_typed(typed, key, value):
    Path("[1] it's [x]").touch()
    override = OverridesParser.create().parse_override(as_typed(typed))
    assert (override.get_key_element(), override.value()) == (key, value)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("design=frac16 key_dim=high", "key_dim=high would hold key_dim at one level"),
        ("design=frac16 model.key_dim=24", "model.key_dim=24 would hold key_dim at one level"),
        ("heads=low,high levels.heads.low=4 levels.heads.high=4", "heads would test nothing"),
        ("design=frac16,none", "a sweep takes one design"),
        ("design=frac61", "There is no design=frac61. Choose from frac16, full64, half32"),
        ("epochs=3", "There is no setting epochs. Did you mean train.epochs?"),
        ("model.dropout=0,2", "model.dropout=2 is not possible"),
        ("design=frac16 data=files data.train=gone.tsv", "gone.tsv: no such file"),
        ("seq_len=8,16", "Add eval.short_len=8"),
        ("optim.name=sgd", "optim.name=sgd is not possible: it should be 'adam' or 'muon'"),
        ("model=base src_embed=low", "model.tie=all needs one width"),
        ("design=frac16 scale=original", "add optim.lr_width=null"),
        ("experiment=wmt14_base train.epochs=3", "train.epochs would change nothing"),
        ("experiment=kv_budget levels.kv_sum=20", "Use a multiple of 8 in place of 20"),
        ("stauts", "stauts is neither a command"),
        ("status nowhere", "nowhere is not a study"),
    ],
)
def test_bad_input_gets_one_message_and_nothing_is_written(words, message, capsys):
    no_preload = ["hydra/launcher=basic"] * ("=" in words)
    assert main([*words.split(), *no_preload]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("words", "plan"),
    [
        ("design=frac16 pair=en-tr,fr-tr", "studies/demo-laptop: 32 runs"),
        ("design.points=[{},{heads:1}]", "studies/demo-laptop-heads: 2 runs"),
        ("key_dim=low seed=1,2", "studies/demo-laptop-no-factors: 2 runs"),
        ("design=half32 scale=paper data=tatoeba", "studies/tatoeba-paper: 32 runs"),
        ("design=full64 design.runs=8 scale=smoke study.margin=2", "studies/demo-smoke: 8 runs"),
        ("experiment=table3 heads=1 design.kind=single", "One run."),
        ("-m key_dim=8,16,32 pair=en-tr,fr-tr", "studies/demo-laptop-key_dim: 6 runs"),
    ],
)
def test_each_kind_of_study_has_its_own_folder(words, plan, capsys):
    assert main([*words.split(), "dry_run=true"]) == 0
    assert plan in capsys.readouterr().out


@pytest.mark.parametrize("word", ["+experiment=mine", "experiment=mine", "data=mine"])
def test_a_users_own_config_sets_the_model_and_keeps_its_folder(word, capsys):
    for group, base in (("experiment", ""), ("data", "demo@data, ")):
        (folder := Path("myconf", group)).mkdir(parents=True)
        text = f"# @package _global_\ndefaults: [{base}_self_]\nmodel: {{norm: post}}\n"
        (folder / "mine.yaml").write_text(text)
    assert main([word, "--config-dir=myconf", "--cfg=job"]) == 0
    assert "norm: post" in capsys.readouterr().out
    assert main([word, "design=frac16", "dry_run=true", "--config-dir=myconf"]) == 0
    data = "mine" if word == "data=mine" else "demo"
    assert f"studies/{data}-laptop: 16 runs" in capsys.readouterr().out


def test_a_setting_that_every_listed_run_replaces_gets_a_warning(capsys):
    assert main(["design=kv_budget", "key_dim=16", "heads=2", "seed=1,2", "dry_run=true"]) == 0
    printed = capsys.readouterr()
    assert "studies/kv_budget-demo-laptop: 10 runs" in printed.out
    (line,) = printed.err.splitlines()
    assert "model.key_dim=16 gives way to design.points" in line
