import json
import re
import shutil
from pathlib import Path

import pytest
from sacrebleu import sentence_chrf


def test_it_equals_sacrebleus_paired_bootstrap(command, runs, news, sacrebleu):
    done = command("compare", *runs[:2], news, "--samples", 300, "--save", "o", "--json")
    ours, files = json.loads(done.out), ["o/a.hyp.txt", "o/b.hyp.txt"]
    options = ["--paired-bs", "--paired-bs-n", 300, "-f", "text", "-w", 4]
    theirs = sacrebleu(f"{news}.tr", "-i", *files, *options)
    tests = [ours["bleu"], ours["chrf"]]
    figures = re.findall(r"([\d.]+) \(([\d.]+) ± ([\d.]+)\)", theirs)
    expected = [t[k][n] for n in (0, 1) for t in tests for k in ("scores", "means", "margins")]
    # sacrebleu resamples in single precision, and prints four decimals.
    assert [float(x) for row in figures for x in row] == pytest.approx(expected, abs=1e-4)
    assert re.findall(r"\(p = ([\d.]+)\)", theirs) == [f"{test['p']:.4f}" for test in tests]
    assert any(0.01 < test["p"] < 1 for test in tests)
    assert all(f" {test['signature']}\n" in theirs for test in tests)

    texts = (Path(path).read_text(encoding="utf-8").splitlines() for path in [f"{news}.tr", *files])
    gains = {
        number: sentence_chrf(b, [reference]).score - sentence_chrf(a, [reference]).score
        for number, (reference, a, b) in enumerate(zip(*texts, strict=True), 1)
    }
    for letter, sign in (("A", 1), ("B", -1)):
        most = sorted(gains, key=lambda number: sign * gains[number])[:3]
        assert [sentence["number"] for sentence in ours["better"][letter]] == most


def test_what_either_trained_on_is_left_out(command, runs, news, train_on):
    sides = [
        Path(f"{news}.{code}").read_text(encoding="utf-8").splitlines() for code in ("en", "tr")
    ]
    a = train_on(shutil.copytree(runs[0], "a"), sides[0][:4])
    b = train_on(shutil.copytree(runs[1], "b"), sides[0][2:7])
    for code, lines in zip(("en", "tr"), sides, strict=True):
        Path(f"rest.{code}").write_text("\n".join(lines[7:]), encoding="utf-8")
    words = ["--samples", 50, "--metrics", "ter"]
    found, rest = (
        json.loads(command("compare", a, b, t, *words, "--json").out) for t in (news, "rest")
    )
    assert (found["trained_on"], found["left_out"], found["sentences"]) == ([4, 5], 7, 23)
    assert [found[m] for m in ("bleu", "chrf", "ter")] == [rest[m] for m in ("bleu", "chrf", "ter")]
    assert found["better"]["A"][0]["number"] == rest["better"]["A"][0]["number"] + 7
    assert "B trained on 5 of the 30" in command("compare", a, b, news, *words).out
    train_on(b, sides[0])
    assert "none is left" in command("compare", a, b, news).err


def test_a_lower_ter_is_the_better_one(command, runs, news):
    shutil.copy(f"{news}.en", "t.en")
    Path("t.tr").write_text(command("translate", runs[1], "t.en").out, encoding="utf-8")
    printed = command("compare", *runs[:2], "t", "--metrics", "ter", "--samples", 50).out
    assert "by chrF, B is better; by TER, B is better" in " ".join(printed.split())


def test_equal_runs_do_not_differ_significantly(command, run, news):
    found = json.loads(command("compare", run, run, news, "--samples", 20, "--json").out)
    assert (found["bleu"]["p"], found["chrf"]["p"], found["differing"]) == (1, 1, 0)


def test_it_says_what_it_does_not_cover(command, runs):
    printed = command("compare", *runs[:2], "--samples", 50).out
    assert "not the variation from seed to seed" in " ".join(printed.split())
    assert "Most in favour of" in printed


def test_runs_of_two_language_pairs_are_refused(command, run):
    shutil.copytree(run, "french")
    config = json.loads((run / "config.json").read_bytes())
    Path("french/config.json").write_text(json.dumps(config | {"pair": "fr-tr"}))
    done = command("compare", run, "french")
    assert done.status == 2
    assert "needs the same sentences" in done.err
