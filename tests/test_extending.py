"""The changes that docs/extending.md shows, applied to a copy of the code."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def apply(diff, root):
    """Each part has a file's name, a line to find if the file exists, and the lines to add."""
    for name, body in re.findall(r"^--- (.+)\n((?:[ +].*\n)+)", diff, flags=re.MULTILINE):
        path, lines = root / name, body.splitlines(keepends=True)
        context = "".join(line[1:] for line in lines if line[0] == " ")
        text = path.read_text("utf-8") if context else ""
        assert text.count(context) == 1, name
        path.write_text(text.replace(context, "".join(line[1:] for line in lines)), "utf-8")


def test_a_metric_a_model_option_and_a_format_work_as_shown(tmp_path):
    for folder in ("conf", "nmt_lab"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    apply((ROOT / "docs" / "extending.md").read_text("utf-8"), tmp_path)
    (tmp_path / "text.arrows").write_text("".join(f"cat {n} => kedi {n}\n" for n in range(100)))

    words = "scale=smoke logger=csv hydra/launcher=basic train.steps=3 eval.times=1 study.dir=s"
    words += " data=files data.train=text.arrows model.residual_scale=0.0 eval.metrics=[chrf3]"
    code = """
import sys, torch, nmt_lab
from nmt_lab.cli.main import main
assert main(sys.argv[1:]) == 0
from nmt_lab.loading.model import load_run
from nmt_lab.loading.options import Loading
from pathlib import Path
model = load_run(next(Path("s/runs").iterdir()), Loading()).model
a, b = (model(torch.tensor([[word, 2]]), torch.tensor([[1]])) for word in (40, 50))
assert torch.equal(a, b), "at scale 0, no sub-layer brings the source in"
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))}
    command = [sys.executable, "-c", code, *words.split()]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with (tmp_path / "s" / "results.csv").open(encoding="utf-8-sig") as table:
        (row,) = csv.DictReader(table)
    assert row["train_pairs"] == "80"
    assert 0 <= float(row["chrf3"]) <= 100 and 0 <= float(row["test_chrf3"]) <= 100
