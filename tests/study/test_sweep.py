"""Real sweeps, with torch."""

import csv
import json
import random
import shutil
import subprocess
import sys
from math import prod

import pytest

from multirun_designs.study.study import Study
from nmt_lab.cli.main import main
from tests.study.conftest import TINY

NO_PRELOAD = "hydra/launcher=basic"
FACTORS = ["src_embed", "tgt_embed", "key_dim", "value_dim", "heads", "seq_len"]
SCORES = "train_acc valid_acc acc_gap valid_loss valid_ppl bleu chrf test_bleu test_chrf"
COLUMNS = ["run", "status", "pair", "seed", *FACTORS, *SCORES.split()]
COLUMNS += ["params", "train_pairs", "steps", "seconds"]


def rows(study):
    with (study / "results.csv").open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def test_a_study_from_one_command(smoke_study, tmp_path, capsys):
    """One test, so that parallel test workers do not each train the study."""
    study, printed = smoke_study
    table = rows(study)
    assert list(table[0])[: len(COLUMNS)] == COLUMNS
    assert [row["status"] for row in table] == ["done"] * 16
    low = {name: min(int(row[name]) for row in table) for name in FACTORS}
    coded = {tuple(1 if int(row[n]) > low[n] else -1 for n in FACTORS) for row in table}
    assert len(coded) == 16
    assert all((e, f) == (prod([a, b, c]), prod([b, c, d])) for a, b, c, d, e, f in coded)
    for row in table:
        trained = json.loads((study / "runs" / row["run"] / "metrics.json").read_text())["results"]
        assert float(row["valid_loss"]) == trained["valid_loss"]
    for text in (printed, *((study / name).read_text() for name in ("report.html", "effects.csv"))):
        assert "synthetic" in text
    assert all("synthetic" in row["note"] for row in table)
    assert "Main effects on chrF" in printed
    assert "The five claims" not in printed
    assert not (study / "tables" / "claims.csv").exists()
    assert len({row["fingerprint"] for row in table}) == 1
    assert Study.open(study).spec.margin == 1.0

    moved = shutil.copytree(study, tmp_path / "taşındı (1), [2]")
    command = ["design=frac16", *TINY, f"study.dir={moved}", NO_PRELOAD]
    assert main([*command, "seed=1,2", "trainer.devices=2", "dry_run=true"]) == 0
    assert "32 runs: 16 done, 16 left" in capsys.readouterr().out
    assert main([*command, "trainer.precision=bf16"]) == 2
    refusal = capsys.readouterr().err
    assert 'trainer.precision: "fp32" there, "bf16" now' in refusal
    assert refusal.split()[-1] == "trainer.precision=fp32"
    assert main(["status", str(moved)]) == 0
    assert "16 runs: 16 done." in capsys.readouterr().out


def test_a_two_run_sweep_with_two_ranks_ends_with_two_runs(tmp_path, tiny_sweep, capsys):
    words = random.Random(0).choices(["red", "cat", "dog", "sees", "the", "big"], k=400)
    lines = [" ".join(words[start : start + 3]) for start in range(300)]
    text = tmp_path / "çeviri (1), [son].tsv"
    text.write_text("".join(f"{line} {n}\t{line[::-1]} {n}\n" for n, line in enumerate(lines)))
    study = tmp_path / "two"
    own = ["data=files", "data.size=null", f"data.pairs.en-tr.train={text}", f"study.dir={study}"]
    tiny_sweep(tmp_path, "-m", "seed=1,2", "trainer.devices=2", *own)
    first, second = rows(study)
    assert (first["status"], second["status"]) == ("done", "done")
    assert first["valid_loss"] != second["valid_loss"]
    assert sorted(run.name for run in (study / "runs").iterdir()) == [first["run"], second["run"]]

    moved = text.rename(tmp_path / "moved.tsv")
    again = [*TINY, "data=files", "data.size=null", f"data.train={moved}", f"study.dir={study}"]
    again.append(NO_PRELOAD)
    assert main([*again, "seed=1,2"]) == 0
    assert rows(study) == [first, second]
    assert main([*again, "pair=fr-tr"]) == 2
    assert "the text that this study used for pair=en-tr" in capsys.readouterr().err
    moved.write_text(moved.read_text().replace("cat", "cow"))
    assert main([*again, "seed=1,2"]) == 2
    assert "\n  data: " in capsys.readouterr().err


@pytest.mark.slow
def test_the_fork_server_imports_nothing_for_plots_or_audio():
    script = (
        "import sys, nmt_lab.study.preload\n"
        "assert not {'matplotlib', 'scipy.signal'} & set(sys.modules)\n"
        "from lightning_utilities.core.imports import RequirementCache\n"
        "assert RequirementCache('scipy')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
