import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from nmt_lab.metrics import Scorer, resampling

TEXTS = {
    "tr": (
        ["Kedi uyuyor, köpek değil.", "Yarın gel."],
        ["Kedi uyuyor, kuş değil.", "Gel."],
    ),
    "zh": (["猫在花园里睡觉。", "明天来。"], ["猫在花园里玩。", "明天来。"]),
    "ja": (
        ["猫は庭で寝ています。", "明日来て。"],
        ["猫は庭で遊んでいます。", "明日来て。"],
    ),
    "ko": (
        ["정원에서 자고 있습니다.", "와요."],
        ["정원에서 놀고 있습니다.", "와요."],
    ),
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("named", [True, False])
def test_bleu_is_sacrebleus_for_the_language_even_under_another_code(language, named):
    references, translations = TEXTS[language]
    metric, scorer = BLEU(trg_lang=language), Scorer(references, language if named else "xx")
    expected = metric.corpus_score(translations, [references]).score
    assert scorer.score(translations)["bleu"] == expected > 20
    assert scorer.signatures()["bleu"] == str(metric.get_signature())


def test_other_scripts_without_spaces_are_scored_by_character():
    assert Scorer(["แมวนอนในสวน"], "th").score(["แมวนอนในบ้าน"])["bleu"] > 40


def test_every_metric_uses_every_reference_and_resamples_as_sacrebleu_would_score():
    references, translations = TEXTS["tr"]
    more = [None, "Gel."]
    metrics = {"bleu": BLEU(), "chrf": CHRF(), "chrf++": CHRF(word_order=2), "ter": TER()}
    scorer = Scorer(references, "tr", more_references=[more], names=list(metrics))
    for name, rows in scorer.statistics(translations).items():
        expected = metrics[name].corpus_score(translations, [references, more]).score
        assert scorer.score(translations)[name] == expected
        for counts, score in zip(resampling(2, 5), scorer.resampled(name, rows, 5), strict=True):
            picked = np.repeat([0, 1], counts.astype(int))
            some, *streams = (
                [each[i] for i in picked] for each in (translations, references, more)
            )
            assert score == pytest.approx(metrics[name].corpus_score(some, streams).score)


@pytest.mark.parametrize(
    ("language", "text"),
    [("th", "แมวนอนในสวนทุกวัน"), ("ja", "ねこがにわでねています"), ("zh", "猫在花园里睡觉")],
)
def test_ter_counts_one_small_edit_in_any_script(language, text):
    assert 0 < Scorer([text], language, names=["ter"]).score([text[:-2]])["ter"] < 35
