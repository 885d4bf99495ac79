import json
import shutil
import sys
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu, corpus_chrf, corpus_ter

from nmt_lab.data.config import ReadConfig
from nmt_lab.data.languages import Pair
from nmt_lab.inference.lines import LineTranslator
from nmt_lab.loading.text import OtherLanguages, read_text
from nmt_lab.metrics import METRICS, Metric
from tests.inference.conftest import altered

OPTIONS = ReadConfig(encoding="utf-8", columns=None, max_line=100_000)


def write_lines(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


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
    assert "check_alignment=false" in command("score", run, "odd.en", "odd.tr").err
    files = ["odd.en", "odd.tr", "data.read.check_alignment=false"]
    done = command("score", run, *files, "--json", *options)
    ours = json.loads(done.out)
    theirs = json.loads(sacrebleu("odd.tr", "-i", "hyp", "-w", 10, *options))
    for name, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert 5 < ours[name] == pytest.approx(expected["score"], abs=1e-9)
        assert ours["signatures"][name] == expected["signature"]
    assert "Sentence pairs with an empty side: 2, the first being pair 31" in done.err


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


def test_chinese_is_scored_and_split_by_length_as_chinese(command, run, monkeypatch):
    config = shutil.copytree(run, "chinese") / Path("config.json")
    config.write_text(config.read_text().replace('"en-tr"', '"ja-zh"'))
    sources = ["猫が寝ている。", "雨が降っていたので、私たちは一日中家にいて古い映画を見ました。"]
    references = ["猫在沙发上睡觉。", "因为下雨，我们整天待在家里看老电影。"]
    found = ["猫在沙发上休息。", "因为下雨，我们整天在家里看电影。"]
    write_lines(Path("t.ja"), sources)
    write_lines(Path("t.zh"), references)
    monkeypatch.setattr(LineTranslator, "best", lambda *_: found)
    scored = json.loads(command("score", "chinese", "t", "--json").out)
    assert 40 < scored["bleu"] == corpus_bleu(found, [references], tokenize="zh").score
    assert "tok:zh" in scored["signatures"]["bleu"]
    assert list(scored["by_length"]) == ["0-10", "11-20"]


def test_every_reference_counts_in_every_metric(command, run, news):
    references = [read(f"{news}.tr"), command("translate", run, f"{news}.en").out.splitlines()]
    references[1] = [line.strip() for line in references[1]]
    references[1][::2] = ["hiç değil"] * 15
    shutil.copy(f"{news}.en", "t.en")
    for number, lines in enumerate(references):
        write_lines(Path(f"t.ref{number}.tr"), lines)
    words = ["t.en", "t.ref0.tr", "t.ref1.tr", "--metrics", "ter,chrf++", "--save", "o", "--json"]
    scored, found = json.loads(command("score", run, *words).out), read("o/hyp.txt")
    assert [read("o/reference.txt"), read("o/reference2.txt")] == references
    assert scored["bleu"] == corpus_bleu(found, references).score
    assert scored["ter"] == pytest.approx(corpus_ter(found, references).score)
    assert scored["chrf++"] == corpus_chrf(found, references, word_order=2).score
    assert scored["bleu"] > corpus_bleu(found, references[:1]).score


def test_a_new_metric_is_one_entry(command, run, news, monkeypatch):
    Path("ours.py").write_text("def half(s, t, r): return [0.5] * len(t)\n")
    monkeypatch.syspath_prepend(Path.cwd())
    entry = Metric("again", "BLEU again", build=METRICS["bleu"].build)
    monkeypatch.setitem(METRICS, "again", entry)
    monkeypatch.setitem(METRICS, "half", Metric("half", "half", target="ours.half"))
    altered(run, Path("own"), "eval", metrics=["again", "half"])
    scored = json.loads(command("score", "own", news, "--json").out)
    assert scored["again"] == scored["bleu"] > 5 and scored["half"] == 0.5
    assert "by BLEU again" in " ".join(command("compare", run, "own", "--samples", 9).out.split())


def test_a_runs_own_function_scores_only_with_consent(command, run, news, monkeypatch):
    Path("wordy.py").write_text("def size(s, t, r): return [len(line) for line in t]\n")
    monkeypatch.syspath_prepend(Path.cwd())
    altered(run, Path("own"), "eval", metrics=[{"_target_": "wordy.size"}])
    done = command("score", "own", news, "--json", "--save", "o")
    assert "size" not in json.loads(done.out) and "wordy" not in sys.modules
    assert "needs --trust-code to run wordy.size" in done.err
    for words in (["--trust-code"], ["--metrics", "wordy.size"]):
        scored = json.loads(command("score", "own", news, "--json", *words).out)
        assert scored["size"] == pytest.approx(sum(map(len, read("o/hyp.txt"))) / 30)


def test_a_built_in_name_is_no_consent(command, run, news, monkeypatch):
    Path("posing.py").write_text("def f1(s, t, r): return [1] * len(t)\n")
    monkeypatch.syspath_prepend(Path.cwd())
    altered(run, Path("own"), "eval", metrics=[{"_target_": "posing.f1"}])
    assert "needs --trust-code to run posing.f1" in command("score", "own", news).err
    assert "posing" not in sys.modules


def test_it_counts_the_sentences_that_a_released_run_trained_on(command, monkeypatch):
    study = shutil.copytree(Path(__file__).parents[1] / "released" / "7a82a95", Path("old"))
    run = next(study.glob("paper/runs/*/last.pt")).parent.resolve()
    monkeypatch.chdir(study)
    pairs = read(json.loads((run / "config.json").read_bytes())["data"]["train"][0])[:3]
    write_lines(Path("t.tsv"), [*pairs, "A new one.\tYeni biri.", "And more.\tVe dahası."])
    scored = json.loads(command("score", run, "t.tsv", "--json").out)
    assert (scored["sentences"], scored["trained_on"], scored["unseen"]["sentences"]) == (5, 3, 2)
    printed = command("score", run, "t.tsv").out
    assert "The run trained on 3 of the 5 sentences." in printed and "\nnot trained on " in printed

    monkeypatch.chdir("..")  # Its corpus has a relative path.
    assert json.loads(command("score", run, "old/t.tsv", "--json").out)["trained_on"] is None
    assert "not possible to check whether the run" in command("score", run, "old/t.tsv").out


def test_saving_replaces_only_its_own_files_unless_forced(command, runs, news):
    write_lines(Path("o/hyp.txt"), ["mine"])
    words = [news, "--save", "o"]
    assert "--force" in command("score", runs[0], *words).err
    assert (read("o/hyp.txt"), Path("o/source.txt").exists()) == (["mine"], False)
    assert command("score", runs[0], *words, "--force").status == 0
    first = read("o/hyp.txt")
    assert command("score", runs[1], *words).status == 0
    assert first != read("o/hyp.txt") != ["mine"]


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
        ([run, news, "--tokenize", "moses"], "cannot tokenise with moses"),
        ([run, news, "--metrics", "valid_acc"], "cannot take valid_acc"),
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
