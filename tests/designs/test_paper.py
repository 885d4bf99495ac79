"""The folder for a paper: what its methods say, what it hides, and that it compiles."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from multirun_designs.cli import main
from multirun_designs.design import fraction
from multirun_designs.report.latex import escape, latex_table, with_macros
from multirun_designs.report.paper.folder import TEMPLATE
from multirun_designs.study.study import Study
from tests.designs.kinds import study_of

HOSTILE = [r"\input{x} 5% & $y_#1^~", "[*]--`\"a''<|>", "ğüşİı ą é ß β±", "键 ключ مفتاح 😀"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")


def paper(source, out, *options):
    assert main(["analyze", str(source), "--paper", str(out), *options]) == 0
    return out


def compiled(folder):
    """The log of paper.tex in two columns, with a reference to each label."""
    floats = "".join(path.read_text("utf-8") for path in folder.glob("*/*.tex"))
    labels = re.findall(r"\\label\{(.+)\}", floats)
    assert len(set(labels)) == len(labels) == len(list(folder.glob("*/*.tex")))
    text = (folder / "paper.tex").read_text("utf-8").replace("{article}", "[twocolumn]{article}")
    text = text.replace("textheight=9in", "textheight=9in,columnsep=0.25in")
    cited = " ".join(rf"\ref{{{label}}}" for label in labels)
    (folder / "own.tex").write_text(text.replace(r"\end{doc", cited + r"\end{doc"), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "own"]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stdout[-2000:].decode(errors="replace")
    return done.stdout.decode(errors="replace")


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("list", ["a list of 4 settings", "A (8, 16, 32, 56)", "once, with seed 1: 4 runs"]),
        ("levels", ["a factorial design of 6 settings", "twice, with seed 1 and 2: 12 runs"]),
        ("surface", ["a central composite design of 9 settings", "1 to 3 times", "a quadratic"]),
    ],
)
def test_the_methods_describe_each_kind_of_design(tmp_path, kind, told):
    study = study_of(kind, tmp_path / "study", arguments=("design.kind=ccd",))
    out = paper(study, tmp_path / "out")
    methods = (out / "methods.tex").read_text("utf-8")
    assert [text for text in told if text not in methods] == []
    assert "depth & 2" in (out / "tables" / "settings.tex").read_text("utf-8")
    for path in out.glob("figures/*.pdf"):
        (width,) = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+)", drawing := path.read_bytes())
        wide = r"\begin{figure*}" in path.with_suffix(".tex").read_text("utf-8")
        assert float(width) / 72 == pytest.approx(6.75 if wide else 3.25)
        assert b"/Type3" not in drawing and b"/Subtype /Image" not in drawing


def test_the_script_repeats_every_command_and_names_no_machine(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    local = ("hydra/launcher=slurm", "hydra.launcher.account=ada", f"study.dir={tmp_path}/ada")
    files = (f"train={tmp_path}/ada/a.tsv", "valid=../../ada/b.tsv")
    first, last = ((*local, *files, f"seed={seed}") for seed in (1, 2))
    study = Study.open(study_of("list", tmp_path / "ada", arguments=last))
    replace(study, manifest=replace(study.manifest, commands=(first, last))).save()
    run = study.runs()[2]
    run.finish(replace(run.result(), status="failed", cause="lost on node ada", values={}))
    out = paper("ada", "out", "--margin", "2")
    lines = (tmp_path / out / "reproduce.sh").read_text().splitlines()
    sweep = "python app.py -m train=PATH_TO/a.tsv valid=PATH_TO/b.tsv seed={} study.dir=study"
    again = "python -m multirun_designs analyze study --paper out --margin 2"
    commands = [shlex.split(line) for line in lines if not line.startswith("#")]
    assert commands == [line.split() for line in (sweep.format(1), sweep.format(2), again)]
    for path in (path for path in (tmp_path / out).rglob("*") if path.is_file()):
        assert not re.search(rb"\bada\b|" + bytes(tmp_path), path.read_bytes()), path
    methods = (edited := tmp_path / out / "methods.tex").read_text("utf-8")
    assert "3 runs in all" in methods and "The study itself states no margin." in methods

    edited.write_text("My own words.")
    assert main(["analyze", "ada", "--paper", "out"]) == 2
    assert "--force" in capsys.readouterr().err and edited.read_text() == "My own words."


@needs_tex
def test_hostile_names_compile_in_two_columns(tmp_path):
    table = pd.DataFrame(fraction(4, 8).points, columns=HOSTILE).merge(
        pd.DataFrame({"pair": ["中-%", "tr_#"]}), how="cross"
    )
    response = "lo$$ {%}"
    table[response] = 3 * table[HOSTILE[0]] + np.random.default_rng(0).normal(0, 0.1, len(table))
    table.to_csv(tmp_path / "table.csv", index=False)
    options = ["--response", response, "--groups", "pair", "--factors", *HOSTILE]
    out = paper(tmp_path / "table.csv", tmp_path / "out", *options)
    methods = (out / "methods.tex").read_text("utf-8")
    assert "a $2^{4-1}$ fractional factorial" in methods and "resolution IV" in methods
    assert "AB = CD; AC = BD; AD = BC." in methods
    assert not re.search("undefined|multiply|too large|Missing char", compiled(out))


@needs_tex
def test_every_character_compiles(tmp_path):
    codes = [*range(0x500), *range(0x1E00, 0x2300), 0x1F600]
    (tmp_path / "methods.tex").write_text(with_macros(escape(" ".join(map(chr, codes)))), "utf-8")
    shutil.copy(TEMPLATE, tmp_path)
    assert "Missing char" not in compiled(tmp_path)


def test_latex_prints_names_as_they_are():
    row = [r"\input{x} & $", "−1"]
    latex = latex_table(["a_b", "50%"], [row], [False, True], "#1 × 2", "name")
    assert r"a\_b & 50\% \\" in latex
    assert r"\textbackslash{}input\{x\} \& \$ & $-$1 \\" in latex
    assert "\\caption{\\#1 $\\times$ 2}\n\\label{tab:name}" in latex
    assert r"_\allowbreak{}\_" in escape("_" * 50)
    assert escape("a\x1b\x00\x7f\x9b\u202eb β2 --x") == r"a     b $\beta$2 -{}-x"


def test_a_large_latex_table_is_split_into_pages_and_loses_no_cell():
    rows = [[f"r{row}c{column}" for column in range(30)] for row in range(60)]
    latex = latex_table(rows[0], rows[1:], [False] * 30, "Runs", "runs")
    cells = [re.findall(r"r\d+c\d+", page) for page in latex.split(r"\clearpage")]
    assert len(cells) == 4 and latex.count(r"\label") == 1
    assert {cell for page in cells for cell in page} == {cell for row in rows for cell in row}
    assert all(page[0] == "r0c0" for page in cells)
