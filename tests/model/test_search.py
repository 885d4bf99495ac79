import itertools

import pytest
import torch

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.search import search_n_best, top_k
from nmt_lab.decoding.translate import translate
from nmt_lab.metrics import Scorer
from nmt_lab.symbols import BOS, EOS


def decoding(**changes):
    values = {"beam": 4, "length_penalty": 0.6, "max_ratio": 1.0, "max_extra": 4}
    return DecodingConfig(**values | {"batch_tokens": 1000} | changes)


def search(model, source, config):
    return [found[0] for found in search_n_best(model, source, config, 1)]


def next_log_p(model, source, tokens):
    return model.logits(model(source[None], torch.tensor([[BOS, *tokens]])))[0].log_softmax(-1)


def score(model, source, tokens, alpha):
    log_p = next_log_p(model, source, tokens)[range(len(tokens) + 1), [*tokens, EOS]].sum()
    return log_p.item() / ((5 + len(tokens) + 1) / 6) ** alpha


def test_beam_one_is_greedy(build, sentences):
    model, source = build(vocabulary=7), sentences([1, 5, 3, 8, 2, 6], 7)
    for row, found in zip(source, search(model, source, decoding(beam=1)), strict=True):
        tokens = []
        while len(tokens) < (row > EOS).sum() + 4:
            word = next_log_p(model, row, tokens)[-1, EOS:].argmax().item() + EOS
            if word == EOS:
                break
            tokens.append(word)
        assert found.tokens == tokens


@pytest.mark.parametrize("alpha", [0.0, 0.6, 4.0])
def test_wide_beam_is_exhaustive(build, sentences, alpha):
    model, source = build(vocabulary=6), sentences([2, 4, 1], 6)
    every = [list(t) for n in range(4) for t in itertools.product(range(EOS + 1, 6), repeat=n)]
    config = decoding(beam=40, length_penalty=alpha, max_ratio=0.0, max_extra=3)
    for row, found in zip(source, search(model, source, config), strict=True):
        ranked = sorted((score(model, row, tokens, alpha), tokens) for tokens in every)[::-1]
        expected = [(tokens, pytest.approx(value, abs=1e-4)) for value, tokens in ranked]
        assert found == expected[0]
        assert search_n_best(model, row[None], config, 7) == [expected[:7]]


@pytest.mark.parametrize("beam", [1, 4])
def test_batched_equals_single_and_scores_are_the_models(build, sentences, device, beam):
    model, source = build(vocabulary=9), sentences([7, 0, 3, 12, 3, 1, 5], 9)
    model.output_weight.data[EOS] *= -0.5  # or it ends every sentence at once
    texts = [row[row > EOS].tolist() for row in source]
    together = translate(model.to(device), texts, decoding(beam=beam, length_penalty=2.0))
    alone = translate(model, texts, decoding(beam=beam, length_penalty=2.0, batch_tokens=1))
    assert [h.tokens for h in together] == [h.tokens for h in alone]
    assert len({len(h.tokens) for h in together}) > 2
    for row, found in zip(source, together, strict=True):
        assert found.score == pytest.approx(score(model.cpu(), row, found.tokens, 2.0), abs=1e-4)


def test_n_best_begins_with_the_best_and_repeats_none(build, sentences):
    model, source = build(vocabulary=9), sentences([7, 0, 3, 12, 3, 1, 5], 9)
    config = decoding(length_penalty=2.0)
    lists = search_n_best(model, source, config, 4)
    for found, best in zip(lists, search(model, source, config), strict=True):
        assert found[0] == (best.tokens, pytest.approx(best.score, abs=1e-5))
        assert len({tuple(h.tokens) for h in found}) == 4
        assert [h.score for h in found] == sorted((h.score for h in found), reverse=True)


def test_nothing_to_translate(build):
    assert translate(build(), [], decoding()) == []


@pytest.mark.parametrize("size", [100, 2048, 4001])
def test_top_k_equals_torch(size):
    x = torch.randn(50, 3, size)
    x[0, 0, -1] = x[1, 0, 5] = 10
    x[1, 0, 6] = 9
    assert all(map(torch.equal, top_k(x, 4), x.topk(4)))


def test_scores_equal_sacrebleu():
    import sacrebleu

    references = ["Tom bugün okula gitmedi, çünkü hastaydı.", "Kedi masanın altında uyuyor."]
    translations = ["Tom bugün okula gitmedi.", "Kedi masanın üstünde uyuyor."]
    scorer = Scorer(references, "tr")
    assert scorer.score(translations) == {
        "bleu": sacrebleu.corpus_bleu(translations, [references]).score,
        "chrf": sacrebleu.corpus_chrf(translations, [references]).score,
    }
    assert scorer.signatures()["bleu"].startswith("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp")
