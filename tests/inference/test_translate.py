import gzip
import io
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from multirun_designs.errors import UserError
from nmt_lab import HeadAnalysis, Translator
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.inference.pieces import SENTENCE_END, count_words, joined, pieces
from nmt_lab.loading.stream import CHUNK, LONGEST_LINE, line_groups
from nmt_lab.loading.text import own_text
from nmt_lab.runs import StoredRun

LIGHT = """
import sys
from nmt_lab.cli.main import main
heavy = sys.argv.pop(1).split()
try:
    sys.exit(main())
finally:
    assert not sys.modules.keys() & heavy, sys.modules.keys() & heavy
"""


def lines(text):
    assert text.endswith("\n")
    return text.split("\n")[:-1]


def test_a_released_run_gives_its_own_translations_again(command, run):
    text = "\n".join(own_text(StoredRun.open(run), "valid").sources).encode()
    expected = (run / "valid.hyp.txt").read_text(encoding="utf-8")
    Path("in.txt.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")))
    assert command("translate", run, stdin=text).out == expected
    assert command("translate", run, "in.txt.gz").out == expected
    assert Translator(run).translate(lines(f"{text.decode()}\n")) == lines(expected)


def test_one_line_out_for_each_line_in(command, run):
    odd = ["", " \t", "猫が好き🙂", "a\rb", "a\u2028b\x85c\x0cd", "a\0", "</s>", "x" * 3000]
    odd.append("The cat sleeps. " * 200)
    plain = "The dog runs."
    given = [line for each in odd for line in (each, plain)]
    done = command("translate", run, stdin="\n".join(given).encode())
    out, translator = lines(done.out), Translator(run)
    assert done.status == 0
    assert done.out.splitlines() == out
    assert out[1::2] == [translator.translate(plain)] * len(odd)
    assert out[0] == out[2] == ""
    assert out[-2] == " ".join([translator.translate("The cat sleeps.")] * 200)
    assert "Line 15 and 1 more of 18: more than 1,024 tokens" in done.err
    assert command("translate", run) == (0, "", "")
    assert command("translate", run, stdin=b"\n\n").out == "\n\n"


def test_a_missing_value_is_named(run):
    with pytest.raises(UserError, match="Line 2 is nan, not text"):
        Translator(run).translate(["The cat sleeps.", float("nan")])


def test_pieces_are_short_and_lose_no_character(run):
    tokenizer, rng = Tokenizer.load(run / "source.tokenizer.json"), random.Random(0)
    for _ in range(50):
        text = "".join(rng.choices('ab 猫🙂.。"', k=rng.randint(1, 200)))
        found = list(pieces(text, tokenizer, 8))
        assert max(map(len, found), default=0) <= 8
        assert "".join(tokenizer.decode(found)).replace(" ", "") == text.replace(" ", "")


def test_long_lines_are_cut_and_joined_as_their_script_is_written(run):
    for sentences, space in [
        (["他说：「走吧。」", "好！", "我们走。"], ""),
        (["वह सोया।", "هل نام؟", "ተኛ።", "“He slept.”", "It cost 3.50."], " "),
    ]:
        assert list(filter(None, SENTENCE_END.split(space.join(sentences)))) == sentences
        assert joined(sentences) == space.join(sentences)
    tokenizer = Tokenizer.load(run / "source.tokenizer.json")
    assert tokenizer.decode(pieces("因为下雨了、我们不去", tokenizer, 20)) == [
        "因为下雨了、",
        "我们不去",
    ]
    assert set(tokenizer.decode(pieces("น้" * 9, tokenizer, 10))) == {"น้"}
    texts = ["It's 3.50 , ok?", "我们不去学校。", "แมวนอนหลับอยู่", "고양이가 잔다.", "我用 Python 写"]
    assert list(map(count_words, texts)) == [4, 3, 3, 2, 3]


def test_an_endless_line_is_refused_before_it_is_read():
    chunks = iter([b"one\n", *[b"x" * CHUNK] * 800])
    groups = line_groups(lambda _: next(chunks), "Input")
    assert next(groups) == ["one"]
    with pytest.raises(UserError, match="Input, line 2: more than 1,000,000 characters"):
        next(groups)
    assert len(list(chunks)) >= 799 - LONGEST_LINE // CHUNK


def test_an_endless_line_is_refused_before_torch_loads(run, tmp_path):
    (path := tmp_path / "long.tsv").write_text("x" * 2 * LONGEST_LINE)
    commands = [["translate"], ["translate", path], ["score", path], ["heads", "--sentences", path]]
    calls = [[name, str(run), *map(str, words)] for name, *words in commands]
    script = f"from nmt_lab.cli.main import *; print(*map(main, {calls}), 'torch' in sys.modules)"
    with path.open("rb") as text:
        done = subprocess.run([sys.executable, "-c", script], stdin=text, capture_output=True)
    assert done.stdout.split() == [b"2"] * 4 + [b"False"]
    assert done.stderr.count(b"line 1: more than 1") == 4


def test_utf16_and_long_texts_without_line_feeds_are_read():
    for text, encoding in (("çağ\r\n猫\r\n", "utf-16"), (f"{'a' * 99}\r" * 30_000, "utf-8")):
        groups = line_groups(io.BytesIO(text.encode(encoding)).read, "")
        assert [line for group in groups for line in group] == text.splitlines()


@pytest.mark.parametrize("size", [1, 2, 5, 1000])
def test_lines_do_not_depend_on_how_the_bytes_arrive(size):
    def read(text):
        stream = io.BytesIO(text.encode())
        return [line for group in line_groups(lambda _: stream.read(size), "") for line in group]

    assert read("\ufeffçağ\r\n\r\na\rb\n猫") == ["çağ", "", "a\rb", "猫"]
    assert read("a\rb\r") == ["a", "b"]


def test_n_best_lists_and_scores(command, run):
    done = command("translate", run, "--n-best", 3, stdin=b"The cat sleeps.\n\n")
    first, empty = (line.split("\t") for line in lines(done.out))
    found = Translator(run).n_best("The cat sleeps.", 3)
    assert first == [cell for text, score in found for cell in (text, f"{score:.4f}")]
    assert 0 > found[0].score >= found[1].score >= found[2].score > -100
    assert found[0].text == Translator(run, beam=3).translate("The cat sleeps.")
    assert empty == ["", "0.0000"] * 3
    scored = command("translate", run, "--scores", "--beam", 3, stdin=b"The cat sleeps.")
    assert scored.out == "\t".join(first[:2]) + "\n"


def test_the_lines_before_a_bad_one_are_translated(command, run):
    done = command("translate", run, stdin="a\nb\nçağ\n".encode("cp1254"))
    assert (done.status, len(lines(done.out))) == (2, 2)
    assert "line 3: not UTF-8" in done.err


def test_a_pipe_is_answered_line_by_line_and_may_close(run):
    line = [sys.executable, "-c", LIGHT, "lightning hydra omegaconf torchmetrics", "translate", run]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, **pipes) as process:
        process.stdin.write(b"The cat sleeps.\n")
        process.stdin.flush()
        answer = process.stdout.readline().decode()
        process.stdout.close()
        process.stdin.write(b"The dog runs.\n")
        process.stdin.close()
        assert "Error" not in process.stderr.read().decode()
    assert process.returncode == 141
    assert answer == Translator(run).translate("The cat sleeps.") + "\n"


@pytest.mark.parametrize("name", ["translate", "score", "compare", "prune"])
def test_help_loads_nothing_heavy(name):
    line = [sys.executable, "-c", LIGHT, "torch numpy pydantic sacrebleu", name, "--help"]
    assert name in subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_a_run_that_names_a_class_is_loaded_only_with_consent(command, study, news, monkeypatch):
    Path("strangers.py").write_text(
        "from nmt_lab.model.attention import Attention\n"
        "open('imported', 'w').close()\nclass Theirs(Attention): pass\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    run = sorted(study.glob("runs/*"))[0]
    expected = Translator(run).translate("The cat sleeps.")
    settings = json.loads((run / "config.json").read_bytes())
    settings["model"]["cross_attention"] = {"_target_": "strangers.Theirs"}
    (run / "config.json").write_text(json.dumps(settings))
    commands = [[name, run] for name in ("translate", "score", "heads", "prune")]
    for words in (*commands, ["compare", run, run], ["score", study, news]):
        done = command(*words)
        assert done.status and "names strangers.Theirs" in done.err and "--trust-code" in done.err
    for opener in (Translator, HeadAnalysis):
        with pytest.raises(UserError, match="trust_code=True"):
            opener(run)
    assert "names strangers.Theirs" in command("heads", study).err
    assert not Path("imported").exists()
    assert Translator(run, trust_code=True).translate("The cat sleeps.") == expected
    assert (
        command("translate", run, "--trust-code", stdin=b"The cat sleeps.").out == f"{expected}\n"
    )

    heads = HeadAnalysis(run, trust_code=True, limit=4)
    assert set(heads.causes["type"]) == {"encoder", "decoder"} and "Theirs" in heads.notes[0]
    words = ["--heads", "encoder.1.1", "--limit", 4, "--draws", 1, "--trust-code", "--json"]
    assert json.loads(command("prune", run, *words).out)["same_as_masked"] == 4
    everywhere = {f"{kind}_attention": {"_target_": "a.B"} for kind in ("encoder", "decoder")}
    (run / "config.json").write_text(
        json.dumps(settings | {"model": settings["model"] | everywhere})
    )
    assert "only the built-in" in command("heads", run).err


def test_loading_leaves_the_callers_random_numbers(run):
    before = torch.get_rng_state()
    Translator(run, weights="best").translate("a")
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.gpu
def test_a_gpu_translates_as_the_cpu_does(run):
    sources = own_text(StoredRun.open(run)).sources
    on_cpu, on_gpu = (Translator(run, beam=3, device=d).translate(sources) for d in ("cpu", "cuda"))
    assert on_gpu == on_cpu


def test_mistakes_are_named(command, runs):
    run, other, stopped = runs

    def altered(name, content):
        copy = shutil.copytree(run, Path(f"copy{len(list(Path().iterdir()))}"))
        (copy / name).write_bytes(content) if content else (copy / name).unlink()
        return copy

    newer = json.loads((run / "config.json").read_bytes()) | {"format": 99}
    for words, message in [
        (["nowhere"], "no such folder"),
        ([run.parents[1]], f"is a study, not a run. Name a run, such as {run}"),
        ([stopped], "has not finished training"),
        ([run, "The cat"], "no file The cat"),
        ([run, "--n-best", 3, "--beam", 2], "A beam of 2 cannot give 3"),
        ([run, "--n-best", 0], "from 1, not 0"),
        ([run, "--length-penalty", "nan"], "from 0 to 10"),
        ([run, "--device", "tpu"], "no device tpu"),
        ([altered("last.pt", None)], "has no last.pt"),
        ([altered("last.pt", b"cut")], "is damaged"),
        ([altered("last.pt", (other / "last.pt").read_bytes())], "another run's"),
        ([altered("config.json", json.dumps(newer).encode())], "Install a newer"),
    ]:
        done = command("translate", *words, stdin=b"a\n")
        assert (done.status, done.out) == (2, "")
        assert message in done.err
