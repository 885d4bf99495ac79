"""Cleaning and tokens are as right for other scripts as for Latin."""

import pytest

from nmt_lab.data import keys
from nmt_lab.data.keys import sentence_key
from nmt_lab.data.prepare import prepare

ENGLISH = (
    "The committee postponed its decision because several members were unable to attend "
    "the meeting."
)
TRANSLATIONS = {
    "zh": "因数名成员无法出席，委员会推迟了决定。",
    "ja": "委員数名が欠席したため、委員会は決定を延期した。",
    "ko": "위원 여럿이 불참해 위원회는 결정을 미뤘다.",
    "th": "คณะกรรมการเลื่อนการตัดสินใจเพราะสมาชิกหลายคนไม่สามารถเข้าร่วมประชุมได้",
    "hi": "कई सदस्य बैठक में नहीं आ सके, इसलिए समिति ने अपना निर्णय टाल दिया।",
}


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_the_ratio_keeps_translations_and_removes_fragments(language, settings, write):
    text = TRANSLATIONS[language]
    train = write("a.tsv", [(ENGLISH, text), (ENGLISH, text[:3]), ("Yes.", text)])
    config = settings(train=train, valid=write("v.tsv", [("No.", text[4:] + text)]))
    corpus = prepare(config, f"en-{language}")
    assert corpus.removed["ratio"] == 2
    assert corpus.target_tokenizer.decode([corpus.train.target[0]]) == [text]
    assert corpus.target_tokenizer.decode([corpus.valid.target[0]]) == corpus.valid.references


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("वह घर गया।", "वह घर गया"),
        ("كيف حالك؟", "كيف حـالك"),
        ("ሰላም፡ነው።", "ሰላም ነው"),
        ("ジョン・スミス〜！", "ジョン スミス"),
        ("သွားမယ်။", "သွား\u200bမယ်"),
    ],
)
def test_sentences_are_compared_without_their_punctuation(one, other):
    assert sentence_key(one) == sentence_key(other) != sentence_key(other[:-1])


def test_stored_keys_stay_valid():
    assert sentence_key("Işık, वह घर गया।").hex() == "885a3a792538f284"


def test_the_settings_of_7a82a95_give_its_corpus(settings, write):
    marks = ["।", "؟", "。", ""]
    pairs = [(f"{ENGLISH[: 30 + 2 * n]} {n}", f"委员会 {n // 4}{marks[n % 4]}") for n in range(40)]
    config = settings(train=write("a.tsv", pairs), clean={"any_script": False, "overlap": False})
    corpus = prepare(config, "en-zh")
    assert (corpus.digest, corpus.text_digest) == (
        "ba4a67f455226f38",
        "5db5e869861e0013aefcdc8d40897347",
    )


def test_the_letters_that_skip_the_search_for_marks_hold_none():
    latin = keys.BEYOND_LATIN.sub("", "".join(map(chr, range(0x3000))))
    assert "ğ" in latin and not keys.ALL_MARKS.search(latin)
