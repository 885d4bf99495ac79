"""Cleaning, splitting and capping, seen through the prepared corpus."""

import random

import numpy as np
import pytest

from multirun_designs.errors import UserError
from nmt_lab.compose import compose
from nmt_lab.data import spool
from nmt_lab.data.fairness import length_warning, pairs_kept, refuse_same_data
from nmt_lab.data.keys import trained_on
from nmt_lab.data.prepare import check, prepare


def training_text(corpus):
    train = corpus.train
    sources = corpus.source_tokenizer.decode(train.source[i] for i in range(len(train)))
    targets = corpus.target_tokenizer.decode(train.target[i] for i in range(len(train)))
    return list(zip(sources, targets, strict=True))


def held_text(split):
    return list(zip(split.source_text, split.references, strict=True))


@pytest.fixture
def valid(write):
    return write("valid.tsv", [("A held-out sentence.", "Ayrılmış bir cümle.")])


def test_each_step_counts_what_it_removed(settings, write, numbered, valid):
    dirty = [
        ("Alone.", ""),
        ("Tom", "Tom"),
        ("Snow ☃.", "Kar."),
        ("Yes.", "Evet " * 20),
        ("“It’s ﬁne.”", "“İyi…”"),
        ('"It\'s fine."', "“İyi…”"),
        ("a held out sentence", "Başka."),
        ("xq " * 60, "zj " * 60),
    ]
    clean = {"characters": "\\w.\"'“”…", "max_tokens": 50}
    train = write("a.tsv", numbered(20) + dirty)
    corpus = prepare(settings(train=train, valid=valid, clean=clean), "en-tr")
    steps = ["empty", "identical", "characters", "ratio", "duplicates", "overlap", "max_tokens"]
    assert corpus.removed == dict.fromkeys(steps, 1)
    assert corpus.changed == {"source": {"nfkc": 1, "quotes": 1}, "target": {}}
    assert training_text(corpus) == [*numbered(20), ('"It\'s fine."', "“İyi…”")]
    assert corpus.test is None and corpus.private and not corpus.synthetic


def test_brackets_are_ordinary_allowed_characters(settings, write, valid):
    train = write("a.tsv", [("a [b]", "c (d)"), ("a # b", "c d")])
    config = settings(train=train, valid=valid, clean={"characters": "a-z()[]"})
    assert training_text(prepare(config, "en-tr")) == [("a [b]", "c (d)")]


def test_each_step_can_be_turned_off(settings, write, numbered, valid):
    pairs = [*numbered(5), *numbered(2), ("Alone.", ""), ("Tom", "Tom"), ("ﬁ’", "uzun " * 99 + ".")]
    off = dict.fromkeys(["nfkc", "quotes", "empty", "identical", "duplicates", "overlap"], False)
    off |= {"ratio": None, "max_tokens": None}
    corpus = prepare(settings(train=write("a.tsv", pairs), valid=valid, clean=off), "en-tr")
    assert training_text(corpus) == pairs and corpus.removed == {}


def test_references_stay_raw_and_a_normalised_target_is_warned_of(settings, write, numbered):
    pairs = [(f"“{source}”", f"IŞIK {target}") for source, target in numbered(50)]
    corpus = prepare(settings(train=write("a.tsv", pairs), clean={"lowercase": True}), "en-tr")
    assert set(held_text(corpus.valid)) < set(pairs)
    assert training_text(corpus)[0][1].startswith("ışık bu")
    assert (
        corpus.valid.target[0].tolist()
        == corpus.target_tokenizer.encode(corpus.valid.references)[0]
    )
    assert any("lowers BLEU" in warning for warning in corpus.warnings)


def test_supplied_sets_are_never_filtered_and_never_teach_the_tokenizer(settings, write, numbered):
    odd = [("qqq " * 300 + ".", "Evet."), ("Tom", "Tom"), ("Tom", "Tom")]
    valid = write("v.tsv", [*odd, ("Alone.", "")])
    corpus = prepare(settings(train=write("a.tsv", numbered(30)), valid=valid), "en-tr")
    assert held_text(corpus.valid) == odd
    assert corpus.valid.source.lengths[0] > 1200
    assert corpus.warnings == ["1 valid pairs have an empty side and are left out."]


def test_no_sentence_stands_in_two_splits(settings, write):
    chance = random.Random(0)
    forms = ["{} {}.", "{}  {}!", "“{} {}”"]
    drawn = [(chance.randrange(900), chance.randrange(900)) for _ in range(700)]
    pairs = [
        (chance.choice(forms).format("Word", s), chance.choice(["IŞIK {}", "ışık {}?"]).format(t))
        for s, t in drawn
    ]
    corpus = prepare(settings(train=write("a.tsv", pairs), valid_size=40, test_size=50), "en-tr")
    splits = [training_text(corpus), held_text(corpus.valid), held_text(corpus.test)]
    assert [len(split) for split in splits[1:]] == [40, 50]
    assert sum(map(len, splits)) + corpus.removed["duplicates"] == len(pairs)
    for side in (0, 1):
        numbers = [{"".join(filter(str.isdigit, pair[side])) for pair in split} for split in splits]
        assert sum(map(len, numbers)) == len(set().union(*numbers))


def test_the_seed_alone_fixes_the_split(settings, write, numbered):
    pairs = numbered(200)
    straight, shuffled = write("a.tsv", pairs), write("b.tsv", random.Random(0).sample(pairs, 200))
    first, second, third = (
        set(prepare(settings(train=path, seed=seed), "en-tr").valid.references)
        for path, seed in [(straight, 1), (shuffled, 1), (straight, 2)]
    )
    assert first == second and len(first & third) < 10


def test_validation_is_cut_around_a_supplied_test_set(settings, write, numbered):
    train, test = write("a.tsv", numbered(100)), write("t.tsv", numbered(85))
    corpus = prepare(settings(train=train, test=test, clean={"overlap": False}), "en-tr")
    assert corpus.overlap == {"valid in train": 0, "test in train": 85, "test in valid": 0}


def test_pairs_that_share_a_sentence_with_supplied_sets_are_removed(settings, write, numbered):
    valid = [("THIS is sentence 0", "Başka."), ("Other.", numbered(3)[2][1]), ("New.", "Yeni.")]
    paths = {"train": numbered(20), "valid": valid, "test": [("New!", "Yepyeni."), ("No.", "Yok.")]}
    files = {split: write(f"{split}.tsv", pairs) for split, pairs in paths.items()}
    corpus = prepare(settings(**files), "en-tr")
    assert corpus.removed["overlap"] == 2 and len(corpus.train) == 18
    assert corpus.overlap == {"valid in train": 0, "test in train": 0, "test in valid": 1}
    kept = prepare(settings(**files, clean={"overlap": False}), "en-tr")
    assert kept.overlap == {"valid in train": 2, "test in train": 0, "test in valid": 1}
    assert "2 of 3 valid pairs" in kept.warnings[0] and len(kept.train) == 20


def test_the_corpus_knows_which_sentences_it_trains_on(settings, write, numbered):
    corpus = prepare(settings(train=write("a.tsv", numbered(100)), max_train=30), "en-tr")
    sources, references = zip(*numbered(100), strict=True)
    trained = set(training_text(corpus))
    expected = [pair in trained for pair in numbered(100)]
    assert trained_on(corpus.trained_file, sources, [""] * 100).tolist() == expected
    shouted = [text.upper() for text in references]
    seen = trained_on(corpus.trained_file, ["New."] * 100, ["Yeni."] * 100, [[None] * 100, shouted])
    assert seen.tolist() == expected


def test_further_references_count_in_every_split(settings, write, numbered):
    train = (
        write("a.jsonl", '{"en": "Yes.", "tr": ["Evet.", "Olur."]}'),
        write("b.tsv", numbered(3)),
    )
    rows = f"source\tref1\tref2\nOne.\tBir.\t{numbered(1)[0][1]}\nTwo.\t\tİki.\n"
    corpus = prepare(settings(train=train, valid=write("v.tsv", rows)), "en-tr")
    assert corpus.valid.references == ["Bir.", "İki."]
    assert corpus.valid.more_references == [[numbered(1)[0][1], None]]
    assert training_text(corpus) == [("Yes.", "Evet."), ("Yes.", "Olur."), *numbered(2, 1)]


def test_the_cap_is_exact_and_leaves_the_evaluation_sets_alone(settings, write, numbered):
    train, clean = write("a.tsv", numbered(400)), {"max_tokens": 10}
    whole, small, beyond = (
        prepare(settings(train=train, max_train=cap, clean=clean), "en-tr")
        for cap in (None, 50, 999)
    )
    assert len(small.train) == 50 and small.train.lengths.max() <= 10
    assert small.removed["max_tokens"] + small.removed["max_train"] == 320 - 50
    assert small.valid.references == whole.valid.references
    assert training_text(small) != training_text(whole)[:50]
    assert any("fewer than data.max_train=999" in warning for warning in beyond.warnings)


def test_batch_boundaries_change_nothing(settings, write, numbered, monkeypatch, tmp_path):
    options = {"train": write("a.tsv", numbered(200) * 2), "max_train": 90}
    whole = prepare(settings(**options), "en-tr")
    monkeypatch.setattr(spool, "BATCH_CHARACTERS", 2000)
    pieces = prepare(settings(**options, cache=str(tmp_path / "other")), "en-tr")
    assert pieces.folder != whole.folder and pieces.digest == whole.digest


def test_a_joint_vocabulary_is_one_vocabulary(settings, write, numbered):
    config = settings(train=write("a.tsv", numbered(99)), joint_vocab=True, vocab_size=290)
    corpus = prepare(config, "en-tr")
    source, target = corpus.source_tokenizer, corpus.target_tokenizer
    assert source.size == 290
    assert source.encode(["yine again"]) == target.encode(["yine again"])
    assert len(source.encode(["yine again"])[0]) == 2


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("Same.", "Same.")] * 3, "data.clean.identical 3"),
        ([("One.", "Bir."), ("One.", "Tek.")], "cannot be split.*data.valid"),
    ],
)
def test_nothing_left(pairs, message, settings, write):
    with pytest.raises(UserError, match=message):
        prepare(settings(train=write("a.tsv", pairs)), "en-tr")


def test_each_pair_has_its_own_files_and_the_same_text_is_refused(settings, write, numbered):
    one, two = write("a.tsv", numbered(30)), write("b.tsv", numbered(30, 100))
    copy = write("c.tsv", numbered(30)[::-1])
    config = settings(train=one, pairs={"fra-tur": {"train": two}, "de-tr": {"train": copy}})
    corpora = {pair: prepare(config, pair) for pair in ("en-tr", "fr-tr", "de-tr")}
    assert corpora["fr-tr"].examples[0] == list(numbered(1, 100)[0])
    with pytest.raises(UserError, match="pair=en-tr and pair=de-tr would use the same train text"):
        refuse_same_data(corpora)


def test_one_validation_file_for_two_pairs_is_refused(settings, write, numbered, valid):
    files = {"fr-tr": {"train": write("b.tsv", numbered(30, 100))}}
    config = settings(train=write("a.tsv", numbered(30)), valid=valid, pairs=files)
    with pytest.raises(UserError, match=r"data\.pairs\.fr-tr\.valid=PATH"):
        refuse_same_data({pair: prepare(config, pair) for pair in ("en-tr", "fr-tr")})


def test_both_directions_of_one_file_are_different_data(settings, write, numbered):
    config = settings(train=write("en-tr.tsv", numbered(30)))
    forward, backward = prepare(config, "en-tr"), prepare(config, "tr-en")
    refuse_same_data({"en-tr": forward, "tr-en": backward})
    assert forward.valid.references == backward.valid.source_text
    assert "read backwards" in backward.warnings[0]


def test_length_levels_that_test_nothing_are_warned_of(settings, write, numbered):
    corpus = prepare(settings(train=write("a.tsv", numbered(100))), "en-tr")
    train = corpus.train
    lengths = [max(len(train.source[i]), len(train.target[i])) for i in range(len(train))]
    assert pairs_kept(corpus, 8) == sum(length <= 8 for length in lengths) > 0
    assert length_warning(corpus, 8, 32) is None
    assert "tests nothing" in length_warning(corpus, 32, 128)
    assert "keeps none" in length_warning(corpus, 1, 32)


def test_the_demo_splits_every_pair_alike(settings):
    english, french = (prepare(settings("demo"), pair) for pair in ("en-tr", "fra-tur"))
    assert english.synthetic and "Synthetic" in english.description and not english.private
    assert english.valid.references == french.valid.references
    assert english.test.references == french.test.references
    assert np.array_equal(english.train.target.ids, french.train.target.ids)
    assert len(english.train) == settings("demo").size
    assert not any(english.overlap.values()) and not any(french.overlap.values())


@pytest.mark.parametrize(
    ("preset", "changes", "pair", "message"),
    [
        ("files", {}, "en-tr", "data.train=PATH"),
        ("files", {"train": "nowhere.tsv"}, "en-tr", "nowhere.tsv: no such file"),
        ("demo", {"pairs": {"en-tr": {"train": "a.tsv"}}}, "en-tr", "Add data=files"),
        ("files", {"size": 100}, "en-tr", "set data.max_train"),
        ("demo", {"corpus": "TED2020"}, "en-tr", "Add data=opus"),
        ("demo", {}, "en-fi", "has no en-fi"),
        ("multi30k", {}, "en-tr", "pair=en-de"),
        ("wmt14", {}, "en-tr", "pair=en-de"),
        ("opus", {}, "en-tr", "data.corpus=TED2020 data.version=v1"),
        ("opus", {"corpus": "../x", "version": "v1"}, "en-tr", "data.corpus="),
    ],
)
def test_quick_checks(preset, changes, pair, message, settings):
    with pytest.raises(UserError, match=message):
        check(settings(preset, **changes), pair)


@pytest.mark.parametrize(
    "override", ["read.encoding=klingon", "clean.characters=z-a", "vocab_size=100", "clean.ratio=1"]
)
def test_an_impossible_setting_is_named(override):
    with pytest.raises(UserError, match=f"data.{override.partition('=')[0]}"):
        compose([f"data.{override}"])
