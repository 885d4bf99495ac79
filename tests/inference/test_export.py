import json
import random
import re
import shutil

import pytest
import tokenizers
import torch
from safetensors.torch import load_file

from nmt_lab import Translator, checkpoints
from nmt_lab.data.normalise import Normaliser, one_line
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.export import limits
from nmt_lab.export.tokenizer import standalone
from nmt_lab.loading.model import load_run
from nmt_lab.loading.options import Loading
from nmt_lab.model.pruning import keeping
from tests.inference.conftest import altered

LINES = ["The cat sleeps.", "", "  “The ﬁsh”\tsees the dog. ", "We saw the old teacher. " * 3]
AWKWARD = [*"  aIİiıΣΣσA.'(_1«»‹›“”„‟‘’‚‛\t\r\n\x1c\x1f\x85\xa0\u2028\u3000\u202f\ufeff", "</s>"]
AWKWARD += "\u0307\u0301\u0345¨ﬁ㋿²ʰ😀漢é\u180e\u200b"


def follow_the_card(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (code,) = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    assert "nmt_lab" not in code
    exec(code, names := {})
    return names


def test_the_cards_code_translates_as_we_do(command, run, tmp_path, monkeypatch):
    assert command("export", run, "--to", "ctranslate2", "--out", "a/b").status == 0
    translate = follow_the_card(tmp_path / "a/b", monkeypatch)["translate"]
    assert translate(LINES, beam=1) == Translator(run, beam=1).translate(LINES)
    assert [bool(line) for line in translate(LINES)] == [True, False, True, True]
    assert translate([]) == []


def test_int8_is_smaller_and_translates(command, run, tmp_path, monkeypatch):
    for kind in ("float32", "int8"):
        command("export", run, "--to", "ctranslate2", "--quantization", kind, "--out", kind)
    sizes = [(tmp_path / kind / "model.bin").stat().st_size for kind in ("float32", "int8")]
    names = follow_the_card(tmp_path / "int8", monkeypatch)
    assert sizes[1] < sizes[0] and names["translator"].compute_type.startswith("int8")
    assert all(names["translate"](LINES[:1]))


def test_safetensors_hold_a_pruned_model_whole(command, run, tmp_path, monkeypatch):
    left, pruned = ["encoder.1.2", "cross.1.1"], shutil.copytree(run, tmp_path / "pruned")
    expected = keeping(load_run(run, Loading(device="cpu")).model, left).state_dict()
    content = checkpoints.load(pruned / "last.pt") | {"heads": left, "weights": expected}
    checkpoints.save(pruned / "last.pt", content)
    assert command("export", pruned, "--to", "safetensors").status == 0

    folder = pruned / "safetensors-float32"
    weights = follow_the_card(folder, monkeypatch)["weights"]
    config = json.loads((folder / "config.json").read_text())
    assert config["tied"] and weights.keys() == load_file("model.safetensors").keys()
    weights |= {name: weights[stored] for name, stored in config["tied"].items()}
    torch.testing.assert_close(weights, dict(expected), rtol=0, atol=0)
    assert [each["numbers"] for each in config["heads"].values()] == [[2], [], [1]]


def test_the_card_has_the_scores_of_its_weights_and_no_folder(command, run, tmp_path):
    path = shutil.copytree(run, tmp_path / "run") / "metrics.json"
    metrics = json.loads(path.read_text())
    metrics["results"] |= {"bleu": 11.11, "best_bleu": 22.22, "test_bleu": 33.33}
    path.write_text(json.dumps(metrics | {"corpus": "/home/ayse/`<b>\n# x.tsv"}))
    cards = {}
    for weights in ("last", "best"):
        command(
            "export", path.parent, "--to", "safetensors", "--weights", weights, "--out", weights
        )
        cards[weights] = (tmp_path / weights / "README.md").read_text()
    assert re.findall(r"BLEU \| ([\d.]+)", cards["last"]) == ["11.11", "33.33"]
    assert re.findall(r"BLEU \| ([\d.]+)", cards["best"]) == ["22.22"]
    assert re.search(r"^`'<b>.*# x.tsv`: ", cards["last"], re.MULTILINE)
    texts = "".join(path.read_text() for path in (tmp_path / "last").glob("*.[jm]*"))
    assert "ayse" not in texts and str(tmp_path) not in texts


@pytest.mark.parametrize(
    ("node", "values", "named"),
    [
        ("model", {"kv_latent": 8}, "model.kv_latent=8"),
        ("model", {"cross_attention": {"_target_": "mine.Mine"}}, "mine.Mine"),
        ("model", {"qk_norm": True, "norm": "post"}, "model.qk_norm, model.norm=post"),
        ("decoding", {"trees": True}, "trees"),
    ],
)
def test_what_cannot_carry_over_is_refused_by_name(command, run, tmp_path, node, values, named):
    other = altered(run, tmp_path / "run", node, **values)
    done = command("export", other, "--to", "ctranslate2", "--out", "out")
    assert done.status == 2 and named in done.err and not (tmp_path / "out").exists()


def test_other_refusals_leave_everything_as_it_was(command, run, tmp_path, monkeypatch):
    def refusal(run, *words):
        done = command("export", run, "--to", *words)
        assert done.status == 2
        return done.err

    own = altered(run, tmp_path / "own", "model", attention={"_target_": "mine.Mine"})
    diverged = shutil.copytree(run, tmp_path / "diverged")
    content = checkpoints.load(diverged / "last.pt")
    content["weights"]["output_weight"][5] = torch.nan
    checkpoints.save(diverged / "last.pt", content)
    (loop := tmp_path / "loop").symlink_to("loop")
    before = sorted(tmp_path.rglob("*"))

    assert "is there already" in refusal(run, "safetensors", "--out", own)
    assert "is there already" in refusal(run, "safetensors", "--out", loop)
    assert "is there already" in refusal(run, "safetensors", "--out", own / "last.pt")
    assert "--trust-code" in refusal(own, "safetensors")
    assert "NaN" in refusal(diverged, "ctranslate2")
    assert "needs --to ctranslate2" in refusal(diverged, "safetensors", "--quantization", "int8")
    monkeypatch.setattr(limits, "find_spec", lambda name: None)
    assert "pip install" in refusal(diverged, "ctranslate2")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "normaliser",
    [
        Normaliser("tr", nfkc=True, quotes=True, lowercase=True),
        Normaliser("el", nfkc=False, quotes=True, lowercase=True),
        Normaliser("en", nfkc=True, quotes=False, lowercase=False),
        Normaliser("en", nfkc=False, quotes=False, lowercase=False),
    ],
)
def test_the_plain_tokenizer_equals_ours(run, normaliser):
    ours = Tokenizer(Tokenizer.load(run / "source.tokenizer.json").bpe, normaliser)
    plain, rng = tokenizers.Tokenizer.from_str(standalone(ours).to_str()), random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(AWKWARD, k=rng.randrange(8)))
        assert plain.encode(text).ids == ours.encode([one_line(text)])[0], ascii(text)
        ids = ours.bpe.encode(text).ids
        assert plain.decode(ids) == ours.decode([ids])[0], ascii(text)
