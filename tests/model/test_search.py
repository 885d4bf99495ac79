import itertools

import numpy as np
import pytest
import torch

from nmt_lab.decoding import words
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.decoders import FusedDecoder, PlainDecoder, decoder_for
from nmt_lab.decoding.search import search_n_best
from nmt_lab.decoding.translate import translate
from nmt_lab.decoding.words import pop_largest
from nmt_lab.metrics import Scorer
from nmt_lab.model.kernels import blas
from nmt_lab.model.pruning import keeping
from nmt_lab.symbols import BOS, EOS, WORD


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


def plain_search(model, source, config, count):
    """One sentence, without a cache, and on to the length limit with every hypothesis."""
    limit, open_, ended = int((source > EOS).sum()) + config.max_extra, [(0.0, [])], []
    while open_:
        prefixes = torch.tensor([[BOS, *tokens] for _, tokens in open_])
        rows = model.logits(model(source.expand(len(open_), -1), prefixes)[:, -1]).log_softmax(1)
        candidates = [
            (log_p + row[word], [*tokens, word])
            for (log_p, tokens), row in zip(open_, rows.tolist(), strict=True)
            for word in (range(EOS, len(row)) if len(tokens) < limit else [EOS])
        ]
        kept = sorted(candidates, reverse=True)[: config.beam]
        ended += [each for each in kept if each[1][-1] == EOS]
        open_ = [each for each in kept if each[1][-1] != EOS]
    scored = [(p / ((5 + len(t)) / 6) ** config.length_penalty, t[:-1]) for p, t in ended]
    return [(t, pytest.approx(p, abs=1e-4)) for p, t in sorted(scored, reverse=True)[:count]]


@pytest.mark.parametrize(("beam", "count"), [(1, 1), (3, 1), (4, 3), (10, 1)])
def test_it_equals_the_plain_search(noisy, sentences, monkeypatch, beam, count):
    monkeypatch.setattr(words, "LOGITS", 1)
    monkeypatch.setattr(words, "FEWEST_ROWS", 5)
    model, source = noisy(vocabulary=9), sentences([7, 0, 3, 9, 3, 1, 5, 2], 9)
    config = decoding(beam=beam, length_penalty=1.5)
    expected = [plain_search(model, row, config, count) for row in source]
    assert search_n_best(model, source, config, count) == expected
    assert len({len(found[0][0]) for found in expected}) > 2


LEFT = ["encoder.1.1", "decoder.2.1", "decoder.2.2", "decoder.2.3", "cross.1.1", "cross.1.3"]


@pytest.mark.parametrize(("pruned", "openblas"), [(False, True), (True, False)])
@torch.inference_mode()
def test_the_fused_decoder_equals_the_plain_one(
    noisy, variant, sentences, monkeypatch, pruned, openblas
):
    monkeypatch.setattr(blas, "suits", lambda a, b: openblas)
    model, source = noisy(**variant), sentences([4, 1, 3, 2])
    model = keeping(model, LEFT) if pruned else model
    fused, plain = decoder_for(model, source, 9, 10), PlainDecoder(model, source)
    assert isinstance(fused, FusedDecoder)
    prefix, n, beam, rng = np.full((4, 1), BOS), 4, 1, np.random.default_rng(0)
    for kept in (None, None, [0, 3, 2], None, None, None, [2, 1], None, [1], None):
        assert torch.allclose(fused.step(prefix), plain.step(prefix), atol=2e-5)
        order = np.array(kept or range(n))
        parents = order[:, None] * beam + rng.integers(beam, size=(len(order), 9))
        for decoder in (fused, plain):
            decoder.keep(order, parents)
        n, beam = parents.shape
        prefix = np.hstack((prefix[parents.ravel()], rng.integers(20, size=(n * beam, 1))))


@torch.inference_mode()
def test_the_fused_decoder_follows_a_parsers_guide(noisy, sentences):
    model, source = noisy(guide=True), sentences([4, 2])
    fused, plain = FusedDecoder(model, source, 1, 6), PlainDecoder(model, source)
    ids = np.array([[BOS, WORD + 1, WORD, WORD + 3, WORD, WORD + 4]] * 2)
    for length in range(1, 7):
        assert torch.allclose(fused.step(ids[:, :length]), plain.step(ids[:, :length]), atol=2e-5)


def test_a_diverged_model_gives_an_empty_line(build, sentences):
    model = build()
    model.output_weight.data[5] = torch.nan
    assert search(model, sentences([3, 1]), decoding()) == [([], -torch.inf)] * 2


@pytest.mark.parametrize("kind", ["register_forward_pre_hook", "register_forward_hook"])
def test_a_search_calls_hooks(build, sentences, kind):
    model, calls = build(), []
    getattr(model.decoder[1].cross_attention.output, kind)(lambda *_: calls.append(1))
    search(model, sentences([3]), decoding())
    assert calls


def test_pop_largest_equals_torch():
    x = torch.randn(50, 401)
    assert all(map(np.array_equal, pop_largest(x.clone(), 4), x.topk(4)))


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
