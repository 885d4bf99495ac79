import json
import random

import numpy as np
import pyarrow as pa
import pytest

from multirun_designs.errors import UserError
from nmt_lab.data import encoding
from nmt_lab.data.normalise import Normaliser, lower
from nmt_lab.data.tokenizer import Tokenizer, train_bpe
from nmt_lab.symbols import BOS, EOS, PAD

TRAINING = ["Tom'dan İstanbul'a ışık geldi.", "<s> <pad> </s> evlerden evlere", "1234 ...  ok"] * 5
PARTS = ["Tom", "'dan", " ", "  ", "\t", "<s>", "</s>", "<pad>", "İ", "ı", "漢字", "🙂", "e\u0301"]
PARTS += ["\xa0", "Ġ", "…", "1234", "evler", "\0", "a" * 70, "”"]
AS_IS = Normaliser("tr", nfkc=False, quotes=False, lowercase=False)


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer(train_bpe(TRAINING, 320), AS_IS)


def texts(seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(PARTS, k=chance.randrange(9))) for _ in range(300)]


def test_any_text_comes_back_and_none_spells_a_special_token(tokenizer):
    ids = tokenizer.encode(texts(0))
    assert tokenizer.decode(ids) == texts(0)
    assert min(map(min, filter(None, ids))) > max(PAD, BOS, EOS)


def test_decoding_skips_specials_and_gives_one_line_for_any_ids(tokenizer):
    assert tokenizer.decode([[BOS, *tokenizer.encode(["Tom"])[0], EOS, PAD]]) == ["Tom"]
    every_token = np.arange(tokenizer.size)
    broken = tokenizer.encode(["a\u2028b\x85c\r\nd"])[0]
    assert [len(text.splitlines()) for text in tokenizer.decode([every_token, broken])] == [1, 1]


def test_a_turkish_suffix_keeps_its_apostrophe(tokenizer):
    assert tokenizer.pieces(tokenizer.encode(["Tom'dan"])[0]) == [" Tom", "'dan"]


def test_training_is_deterministic_in_any_order():
    assert train_bpe(texts(1), 300).to_str() == train_bpe(texts(1)[::-1], 300).to_str()


@pytest.mark.parametrize("remembered", [0, 10_000])
def test_bulk_encoding_equals_plain_encoding(remembered, tokenizer, monkeypatch):
    monkeypatch.setattr(encoding, "REMEMBERED_TOKENS", remembered)
    encode = encoding.BulkEncoder(tokenizer)
    for batch in (texts(2), texts(3), texts(2), [""]):
        ids, lengths = encode(pa.array(batch))
        parts = np.split(ids, np.cumsum(lengths)[:-1])
        assert [part.tolist() for part in parts] == tokenizer.encode(batch)


def test_normalisation_travels_with_the_saved_tokenizer(tokenizer, tmp_path):
    Tokenizer(tokenizer.bpe, Normaliser("tr", True, True, True)).save(tmp_path / "t.json")
    loaded = Tokenizer.load(tmp_path / "t.json")
    assert loaded.decode(loaded.encode(["“IŞIK” İzmir’de ﬁ…"])) == ['"ışık" izmir\'de fi...']


def test_a_newer_or_damaged_tokenizer_is_refused(tmp_path):
    path = tmp_path / "t.json"
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="newer"):
        Tokenizer.load(path)
    path.write_text("{")
    with pytest.raises(UserError, match="not a readable tokenizer"):
        Tokenizer.load(path)


def test_lower_case_follows_the_language():
    assert lower("ISPARTA İZMİR I\u0307zmir", "tr") == "ısparta izmir izmir"
    assert lower("I saw İzmir", "en") == "i saw izmir"


@pytest.mark.parametrize(
    ("text", "unified"),
    [
        ("Il dit «\xa0oui\xa0» et « non ».", 'Il dit "oui" et "non".'),
        ("Er sagt „ja“ und »nein« dazu.", 'Er sagt "ja" und "nein" dazu.'),
        ("‘It’s’", "'It's'"),
    ],
)
def test_quotation_marks(text, unified):
    assert Normaliser("fr", nfkc=True, quotes=True, lowercase=False)(text) == unified
