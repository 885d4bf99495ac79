import base64
import csv
import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from nmt_lab import HeadAnalysis
from nmt_lab.cli.main import main

MARKUP = "</script><img src=x onerror=alert(1)><b>cat</b> & {{ 7*7 }} <!--"
FORMULA = "=SUM(A1) dog."
CONTROL = "cat\x1b[2J \u202edog\x07."


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    out = tmp_path_factory.mktemp("page")
    words = [
        "--sentence",
        MARKUP,
        "--sentence",
        FORMULA,
        "--sentence",
        CONTROL,
        "--draws",
        "1",
        "--limit",
        "12",
    ]
    assert main(["heads", str(trained), "--out", str(out), *words]) == 0
    return out


def data_of(folder):
    page = (folder / "heads.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'id="maps">(.*?)</script>', page)[1])


def rows_of(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_has_every_part_and_fetches_nothing(folder):
    page = (folder / "heads.html").read_text(encoding="utf-8")
    titles = ["Findings", "Attention maps", "Roles", "Ablation", "Pruning", "Effective rank"]
    assert re.findall("<h2>(.*?)</h2>", page) == titles
    assert {link[:1] for link in re.findall('(?:src|href)="([^"]*)', page)} == {"d", "#"}
    for name in re.findall(r'"file">(.*?)<', page):
        assert (folder / name).stat().st_size > 0
    assert [len(rows_of(folder, name)) for name in ("roles", "causes", "ranks")] == [6, 6, 6]


def test_the_page_and_the_table_hold_the_models_weights(folder, trained):
    expected = HeadAnalysis(trained).attention("cross.1.1", FORMULA).to_numpy().ravel()
    packed = base64.b64decode(data_of(folder)["sentences"][1]["weights"]["cross.1.1"])
    assert np.frombuffer(packed, np.uint8) / 200 == pytest.approx(expected, abs=0.0026)
    rows = [
        r for r in rows_of(folder, "attention") if (r["sentence"], r["head"]) == ("2", "cross.1.1")
    ]
    assert [float(row["weight"]) for row in rows] == pytest.approx(expected, abs=1e-6)


def test_the_maps_are_saved_as_figures(folder):
    assert len(list(folder.glob("figures/attention-*"))) == 3 * 3 * 2
    drawn = (folder / "figures" / "attention-2-decoder.svg").read_text(encoding="utf-8")
    assert drawn.count("<image") == 3 and ">decoder.1.3<" in drawn and ">&lt;s&gt;<" in drawn


def test_no_file_holds_a_control_character_or_a_path(folder, trained):
    for path in folder.rglob("*.*"):
        if path.suffix != ".pdf":
            text = path.read_text(encoding="utf-8")
            assert not re.search(r"[\x1b\x07\u202e]|\\u001b", text), path
            assert str(trained.parent) not in text and str(folder) not in text


def test_a_sentence_stays_text(folder):
    page = (folder / "heads.html").read_text(encoding="utf-8")
    assert page.count("</script>") == 2 and "<b>" not in page and "<!--" not in page
    assert data_of(folder)["sentences"][0]["source"] == MARKUP
    cells = {cell for row in rows_of(folder, "attention") for cell in row.values()}
    assert {f"'{FORMULA}", "'="} <= cells
    assert not any(cell.lstrip().startswith("=") for cell in cells)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_a_browser_draws_the_maps_with_markup_as_text(folder, tmp_path):
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}"]
    command += ["--disable-background-networking", "--dump-dom", (folder / "heads.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert dom.count("<canvas") == 6 and 'scope="row"' in dom
    assert f">{html.escape(MARKUP, quote=False)}</span>" in dom


@pytest.mark.parametrize(
    "content", ["cat.\tDOG.\nhen.\n", "\ufeffcat. \tDOG.\t7\r\n\r\nhen.\t\r\n"]
)
def test_maps_alone_take_a_file_and_need_no_corpus(run, tmp_path, content):
    config = run / "config.json"
    config.write_text(config.read_text().replace("animals.tsv", "gone.tsv"))
    (tmp_path / "mine.txt").write_bytes(content.encode())
    assert main(["heads", str(run), "--only", "maps", "--sentences", f"{tmp_path}/mine.txt"]) == 0
    first, second = data_of(run / "heads-maps")["sentences"]
    assert (first["source"], first["target"], first["given"]) == ("cat.", "DOG.", True)
    assert (second["source"], second["given"]) == ("hen.", False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sentence", " "], "is empty"),
        (["--sentence", "k\udcf6pek"], "not UTF-8"),
        (["--sentence", "cat " * 200], "at most 128"),
        (["--sentences", "nowhere.txt"], "no file nowhere.txt"),
        (["--sentence", "cat.", "--only", "roles"], "Add maps"),
        (["--draws", "0"], "from 1"),
        (["--limit", "1", "--valid", "nowhere.tsv"], "nowhere.tsv"),
    ],
)
def test_a_bad_request_is_told_and_writes_nothing(run, capsys, words, message):
    assert main(["heads", str(run), *words]) == 2
    assert message in capsys.readouterr().err
    assert not list(run.glob("heads*"))


def test_a_reports_figures_are_not_written_over(trained, tmp_path, capsys):
    (tmp_path / "report.html").touch()
    assert main(["heads", str(trained), "--out", str(tmp_path)]) == 2
    assert "holds a report" in capsys.readouterr().err


def test_only_an_earlier_pages_files_are_replaced_or_removed(trained, tmp_path, capsys):
    (weights := tmp_path / "tables" / "attention.csv").parent.mkdir()
    weights.write_text("mine")
    words = ["heads", str(trained), "--out", str(tmp_path), "--limit", "2", "--only"]
    assert main([*words, "maps"]) == 2
    assert "--force" in capsys.readouterr().err and weights.read_text() == "mine"
    assert main([*words, "maps", "--force"]) == 0 and weights.read_text() != "mine"
    assert main([*words, "ranks"]) == 0 and not list(tmp_path.glob("*/attention*"))
    (tmp_path / "heads.html").write_text("edited")
    assert main([*words, "ranks"]) == 2 and (tmp_path / "heads.html").read_text() == "edited"
