import json
import re
import shutil
from pathlib import Path

from sacrebleu import sentence_chrf


def test_it_equals_sacrebleus_paired_bootstrap(command, runs, news, sacrebleu):
    done = command("compare", *runs[:2], news, "--samples", 300, "--save", "o", "--json")
    ours, files = json.loads(done.out), ["o/a.hyp.txt", "o/b.hyp.txt"]
    options = ["--paired-bs", "--paired-bs-n", 300, "-f", "text", "-w", 4]
    theirs = sacrebleu(f"{news}.tr", "-i", *files, *options)
    tests = [ours["bleu"], ours["chrf"]]
    assert re.findall(r"[\d.]+ \([\d.]+ ± [\d.]+\)", theirs) == [
        f"{test['scores'][n]:.4f} ({test['means'][n]:.4f} ± {test['margins'][n]:.4f})"
        for n in (0, 1)
        for test in tests
    ]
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
