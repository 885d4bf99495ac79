import json
import shutil
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu, corpus_chrf

from nmt_lab.data.config import ReadConfig
from nmt_lab.data.languages import Pair
from nmt_lab.loading.text import OtherLanguages, read_text, write_lines

OPTIONS = ReadConfig(encoding="utf-8", columns=None, max_line=100_000)


def read(path):
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


@pytest.mark.parametrize("options", [[], ["--lowercase", "--chrf-lowercase", "--tokenize", "none"]])
def test_it_equals_the_sacrebleu_command(command, run, news, sacrebleu, options):
    """Also on pairs that training would clean away."""
    sources, references = read(f"{news}.en"), read(f"{news}.tr")
    sources += ["", "Alone.", "", "Same", sources[0], "a\u2028b"]
    references += ["Yalnız.", "", "", "Same", references[0], " “ﬁ”\tx &amp; y "]
    write_lines(Path("odd.en"), sources)
    write_lines(Path("odd.tr"), references)
    Path("hyp").write_text(command("translate", run, "odd.en").out, encoding="utf-8")
    done = command("score", run, "odd.en", "odd.tr", "--json", *options)
    ours = json.loads(done.out)
    theirs = json.loads(sacrebleu("odd.tr", "-i", "hyp", "-w", 10, *options))
    for name, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert 5 < ours[name] == pytest.approx(expected["score"], abs=1e-9)
        assert ours["signatures"][name] == expected["signature"]
    assert "Pairs with an empty side: 2, the first being pair 31" in done.err


def test_the_breakdown_scores_each_length_on_its_own(command, run, news):
    scored = json.loads(command("score", run, news, "--lengths", "5,9", "--save=o", "--json").out)
    rows = list(
        zip(*(read(f"o/{name}.txt") for name in ("source", "reference", "hyp")), strict=True)
    )
    assert [row[1] for row in rows] == read(f"{news}.tr")
    lengths = {"0-5": range(6), "6-9": range(6, 10), "10+": range(10, 999)}
    assert list(scored["by_length"]) == list(lengths)
    for label, words in lengths.items():
        _, references, some = zip(*(r for r in rows if len(r[0].split()) in words), strict=True)
        bleu = corpus_bleu(some, [references])
        assert scored["by_length"][label] == {
            "sentences": len(some),
            "bleu": bleu.score,
            "chrf": corpus_chrf(some, [references]).score,
            "length_ratio": bleu.ratio,
        }
    printed = command("score", run, news).out
    assert f"BLEU {scored['bleu']:6.2f}  {scored['signatures']['bleu']}" in printed


def test_without_files_it_gives_the_runs_own_scores(command, run):
    results = json.loads((run / "metrics.json").read_bytes())["results"]
    for words, prefix in (([], "test_"), (["--split", "valid"], "")):
        scored = json.loads(command("score", run, "--json", *words).out)
        assert [scored["bleu"], scored["chrf"]] == [results[prefix + m] for m in ("bleu", "chrf")]


def test_any_layout_gives_the_same_score(command, run, news):
    pairs = list(zip(read(f"{news}.en"), read(f"{news}.tr"), strict=True))
    Path("t.txt").write_bytes("".join(f"{b}\t{a}\r\n" for a, b in pairs).encode("utf-16"))
    write_lines(Path("j.jsonl"), [json.dumps({"tur": b, "eng": a}) for a, b in pairs])
    shutil.copy(f"{news}.en", "input.txt")
    shutil.copy(f"{news}.tr", "gold.txt")
    table = ["t.txt", "data.read.encoding=utf-16", "data.read.columns=[2,1]"]
    layouts = [[news], [f"{news}.tr", f"{news}.en"], table, ["j.jsonl"], ["input.txt", "gold.txt"]]
    assert len({json.loads(command("score", run, *f, "--json").out)["chrf"] for f in layouts}) == 1


def test_files_of_other_languages_are_passed_over(tmp_path):
    for name in ("a.en", "a.fr", "a.tr", "b.en", "b.fr", "b.tr"):
        write_lines(tmp_path / name, [f"This is {name}"])

    def sources(pair, *names):
        return read_text([tmp_path / name for name in names], Pair.parse(pair), OPTIONS).sources

    assert sources("fr-tr", "a.*") == ["This is a.fr"]
    assert sources("en-tr", "a.en", "a.tr", "b.fr", "b.tr") == ["This is a.en"]
    for names in (["a.fr", "a.tr"], ["a.en", "a.fr", "b.fr", "b.tr"]):
        with pytest.raises(OtherLanguages):
            sources("en-tr", *names)


@pytest.mark.parametrize(
    ("path", "name", "count"),
    [
        ("flores200", "flores200_devtest", 1012),
        ("ntrex128/*.txt", "newstest2019", 1997),
        ("pud/*", "pud", 1000),
        ("tatoeba-splits/*.test.tsv", "tatoeba_splits_test", 1000),
    ],
)
def test_real_test_sets_are_read_whole_for_each_pair(shared, path, name, count):
    paths = [shared / "data" / "corpora" / path]
    texts = [read_text(paths, Pair.parse(f"{s}-tr"), OPTIONS) for s in ("en", "fr", "de")]
    assert {(text.name, len(text.sources)) for text in texts} == {(name, count)}
    assert len({text.sources[0] for text in texts}) == 3


def test_mistakes_are_named(command, run, news):
    write_lines(Path("short.en"), ["a", "b"])
    write_lines(Path("short.tr"), ["a"])
    write_lines(Path("mine/source.txt"), ["precious"])
    changed = shutil.copytree(run, "changed")
    config = json.loads((run / "config.json").read_bytes())
    Path("changed/config.json").write_text(json.dumps(config | {"digest": "other"}))
    for words, message in [
        ([run, "short"], "has 2 lines and"),
        ([run, news, "--tokenize", "moses"], "no tokeniser moses"),
        ([run, news, "--lengths", "9,5"], "rise"),
        ([run, news, "--split", "test"], "either that or files"),
        ([run, news, "beam=3"], "neither a file nor"),
        ([run, news, "data.read.encoding=x"], "not a text encoding"),
        ([run, news, "--name", "x"], "are for a study"),
        ([run, news, "--pair", "fr-tr"], "translates en-tr"),
        ([run, news, "--save", "mine"], "holds other text"),
        ([run, news, "--save", run / "last.pt"], "is a file. Choose a folder"),
        ([changed], "no longer the corpus"),
    ]:
        done = command("score", *words)
        assert (done.status, done.out) == (2, "")
        assert message in done.err
    assert read("mine/source.txt") == ["precious"]


def test_multi30k_is_tokenised_as_its_release_was(shared):
    pytest.importorskip("sacremoses")
    from benchmarks.multi30k import PAIR, tokenised

    stem = shared / "data" / "corpora" / "multi30k" / "test_2016_flickr"
    references = tokenised(read_text([stem], PAIR, OPTIONS).references)
    assert references == read(f"{stem}.lc.norm.tok.de")
    assert sum(len(line.split()) for line in references) == 12_103
