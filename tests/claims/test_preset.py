"""The plans of the three stages of `experiment=turkish`."""

import re

import pytest

from nmt_lab.cli.main import main


@pytest.mark.parametrize(
    ("words", "runs", "first"),
    [
        ("", 96, "src48-tgt48-k8-v8-h2-len12"),
        ("design.fold=key_dim design.only_block=2 pair=fr-tr", 32, "src48-tgt48-k32-v8-h2-len12"),
        ("design=kv_budget design.replicates=4", 60, "src96-tgt96-k8-v56-h4-len32"),
    ],
)
def test_each_stage_plans_its_own_runs(words, runs, first, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["experiment=turkish", *words.split(), "dry_run=true"]) == 0
    names = re.findall(r"(\S+) +pending", capsys.readouterr().out)
    assert len(names) == runs
    assert f"fr-tr-{first}-seed2" in names
