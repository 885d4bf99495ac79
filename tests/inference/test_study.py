import csv
import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from multirun_designs.cli import main as designs
from multirun_designs.study.study import Study
from nmt_lab.inference.lines import LineTranslator


def rows(path):
    with path.open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("nmt_lab.report.report", lambda folder: None)


@pytest.fixture
def two_pairs(study):
    """Each finished run has a twin that claims to translate French."""
    opened = Study.open(study)
    for run in opened.runs()[:2]:
        twin = shutil.copytree(run.folder, study / "runs" / run.name.replace("en-", "fr-"))
        for name in ("run.json", "config.json"):
            (twin / name).write_text((twin / name).read_text().replace('"en-tr"', '"fr-tr"'))
    manifest = opened.manifest
    spec = replace(manifest.spec, groups=("pair",))
    Study(study, replace(manifest, spec=spec, keys={"pair": "pair"} | manifest.keys)).save()
    return study


def test_scores_become_responses_of_a_released_study(command, study, runs, news):
    done = command("score", study, news)
    assert done.status == 0
    assert "not scored: 1 of 3 runs" in done.err
    alone = [json.loads(command("score", run, news, "--json").out) for run in runs[:2]]
    for metric in ("bleu", "chrf"):
        column = [row[f"news_{metric}"] for row in rows(study / "results.csv")]
        assert column == [*(str(each[metric]) for each in alone), ""]
    effects = [row for row in rows(study / "effects.csv") if row["response"] == "news_chrf"]
    assert float(effects[0]["effect"]) == pytest.approx(alone[1]["chrf"] - alone[0]["chrf"])
    assert "chrF on news" in (study / "report.html").read_text(encoding="utf-8")
    assert Study.open(study).spec.responses[0].name == "chrf"
    suggested = shlex.split(done.out.splitlines()[-1])
    assert designs(suggested[3:]) == 0 and Path(suggested[-1], "report.html").exists()


@pytest.mark.usefixtures("no_report")
def test_all_runs_are_scored_on_what_none_trained_on(command, study, runs, news, train_on):
    sides = [
        Path(f"{news}.{code}").read_text(encoding="utf-8").splitlines() for code in ("en", "tr")
    ]
    for code, lines in zip(("en", "tr"), sides, strict=True):
        Path(f"rest.{code}").write_text("\n".join(lines[6:]), encoding="utf-8")
    first, second, _ = Study.open(study).runs()
    train_on(second.folder, sides[0][:6])
    late = second.folder.rename("late")
    command("score", study, news, "--metrics", "ter", "--json")
    assert first.added()["score-news"].values["news_ter"] > 0

    late.rename(second.folder)  # The study grows by a run that trained on some of the text.
    done = command("score", study, news)
    assert "trained on 6 of the 30 sentences. Those are left out for every run" in done.out
    expected = [json.loads(command("score", run, "rest", "--json").out)["chrf"] for run in runs[:2]]
    found = Study.open(study).rows()[:2]
    assert [row["news_chrf"] for row in found] == expected
    assert [row["news_ter"] for row in found] == [None, None]  # It counted the six.
    assert [set(run.resamples()) for run in (first, second)] == [{"news_bleu", "news_chrf"}] * 2


@pytest.mark.usefixtures("no_report")
def test_effects_are_split_by_length(command, study, runs, news):
    assert "other bounds with --lengths" in command("score", study, news, "--by-length").err
    lengths = ["--lengths", "9"]
    done = command("score", study, news, *lengths, "--metrics", "ter", "--by-length", "ter")
    alone = [
        json.loads(command("score", run, news, *lengths, "--metrics=ter", "--json").out)[
            "by_length"
        ]
        for run in runs[:2]
    ]
    short, long = ([each[label]["ter"] for each in alone] for label in ("0-9", "10+"))
    found = Study.open(study).rows()[:2]
    assert [row["news_ter_0-9"] for row in found] == short
    gaps = [b - a for a, b in zip(short, long, strict=True)]
    assert [row["news_ter_10+_minus_0-9"] for row in found] == pytest.approx(gaps)
    assert f"{gaps[1] - gaps[0]:+.2f}" in done.out.partition("Effect on TER")[2]
    goals = {each.name: each.goal for each in Study.open(study).spec.responses}
    assert (goals["news_ter"], goals["news_ter_10+_minus_0-9"]) == ("min", "none")

    command("score", study, news, "--json")  # It leaves the other columns as they are.
    assert Study.open(study).rows()[:2] == found
    drawn = Study.open(study).runs()[0].resamples()["news_ter_0-9"]
    assert min(drawn) < short[0] < max(drawn)


@pytest.mark.usefixtures("no_report")
def test_only_what_is_missing_is_translated(command, study, news, monkeypatch):
    first = command("score", study, news, "--json").out
    calls, best = [], LineTranslator.best
    monkeypatch.setattr(LineTranslator, "best", lambda *a: calls.append(a) or best(*a))
    assert (command("score", study, news, "--json").out, calls) == (first, [])
    next(study.glob("runs/*/responses/*.hyp.txt")).write_text("edited\n" * 30)
    assert (command("score", study, news, "--json").out, len(calls)) == (first, 1)


@pytest.mark.usefixtures("no_report")
def test_a_column_never_mixes_texts_or_options(command, study, news):
    Path("news.tsv").write_text("The cat sleeps.\tKedi uyuyor.\n")
    command("score", study, news, "--json")
    before = Study.open(study).rows()
    for words, message in [
        ([news, "--beam", 2], "beam was as the run has it"),
        ([news, "--lowercase"], "case:mixed"),
        (["news.tsv"], "the text was another"),
        ([news, "--name", "test"], "its own test_bleu"),
        ([news, "--name", "../x"], "cannot name a column"),
    ]:
        done = command("score", study, *words)
        assert (done.status, Study.open(study).rows()) == (2, before)
        assert message in done.err

    (Study.open(study).runs()[0].folder / "last.pt").unlink()
    done = command("score", study, "news.tsv", "--replace", "--json")
    lost, new, _ = (row["news_chrf"] for row in Study.open(study).rows())
    assert (done.status, lost) == (1, None)
    assert "has no last.pt" in done.err
    assert new not in (None, before[1]["news_chrf"])


@pytest.mark.usefixtures("no_report")
def test_each_pair_is_scored_on_its_own_language(command, two_pairs, news):
    def scored(column):
        return {row["pair"] for row in Study.open(two_pairs).rows() if row[column] is not None}

    for code in ("en", "tr"):
        shutil.copy(f"{news}.{code}", f"multi.{code}")
    Path("multi.fr").write_text("Le chat dort.\n" * 30)
    Path("x.tsv").write_text("The cat sleeps.\tKedi uyuyor.\n")

    done = command("score", two_pairs, "multi.en", "multi.tr", "--json")
    assert "hold no fr-tr text" in done.err
    assert scored("multi_chrf") == {"en-tr"}
    done = command("score", two_pairs, "multi", "--json", "--save", "o")
    assert scored("multi_chrf") == {"en-tr", "fr-tr"}
    for name in json.loads(done.out)["runs"]:
        assert Path("o", name, "source.txt").read_bytes() == Path(f"multi.{name[:2]}").read_bytes()

    assert "both as en-tr and as fr-tr" in command("score", two_pairs, "x.tsv").err
    command("score", two_pairs, "x.tsv", "--pair", "eng-tur", "--json")
    assert scored("x_chrf") == {"en-tr"}
