import ctranslate2
import pytest
import torch

from multirun_designs import UserError
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.translate import translate
from nmt_lab.export import ct2
from nmt_lab.model.pruning import keeping
from nmt_lab.symbols import BOS, EOS

TOKENS = ["<pad>", "<s>", "</s>", *map(str, range(3, 20))]
SOURCES = [[3, 4, 5, 6, 7, 8, 9], [9, 8], [11, 12, 13], [19]]
GREEDY = DecodingConfig(beam=1, length_penalty=0.0, max_ratio=0.0, max_extra=9, batch_tokens=99)
FOUR = {"heads": 4, "key_dim": 6}
CARRIED = {
    "plain": {},
    "long keys": {"key_dim": 9},
    "post": {"norm": "post", "tie": "all", "src_embed": 9},
    "learned": {"positions": "learned", "max_positions": 4},
    "sites": {"encoder_heads": 1, "decoder_heads": 5, "decoder_key_dim": 2, "cross_value_dim": 3},
    "mqa": {"kv_heads": 1, "activation": "swiglu"},
    "mqa-rotary": FOUR | {"kv_heads": 1, "positions": "rotary"},
    "gqa-part-rotary": FOUR | {"kv_heads": 2, "positions": "rotary", "rotary_dim": 2},
    "rms-gelu": {"norm_kind": "rms", "activation": "gelu", "positions": "none"},
    "qk-norm": {"qk_norm": True},
    "qk-norm-mqa": {"qk_norm": True, "kv_heads": 1},
    "qk-norm-post": {"qk_norm": True, "norm": "post", "cross_heads": 1},
    "modern": FOUR
    | {"key_dim": 8, "kv_heads": 2, "positions": "rotary", "qk_norm": True}
    | {"norm_kind": "rms", "activation": "swiglu"},
}
LEFT = ["encoder.2.1", "encoder.2.3", "decoder.2.1", "decoder.2.2", "decoder.2.3"]
LEFT += ["cross.1.1", "cross.1.3"]


def exported(model, folder, quantization="float32"):
    ct2.write_model(model, (TOKENS, TOKENS), (12, 12), quantization, folder)
    return ctranslate2.Translator(str(folder), intra_threads=1)


def words(sentences):
    return [[TOKENS[index] for index in sentence] for sentence in sentences]


def log_p(model, source, target):
    logits = model.logits(model(torch.tensor([[*source, EOS]]), torch.tensor([[BOS, *target]])))[0]
    logits[:, :EOS] = -torch.inf
    return logits.log_softmax(1)[range(len(target) + 1), [*target, EOS]].tolist()


@pytest.mark.parametrize("pruned", [False, True], ids=["whole", "pruned"])
@pytest.mark.parametrize("name", CARRIED)
def test_it_computes_what_we_do(noisy, tmp_path, name, pruned):
    model = keeping(noisy(**CARRIED[name]), LEFT) if pruned else noisy(**CARRIED[name])
    translator = exported(model, tmp_path)
    ours = [found.tokens for found in translate(model, SOURCES, GREEDY)]
    limits = {"min_decoding_length": 0, "max_decoding_length": 9}
    theirs = translator.translate_batch(words(SOURCES), beam_size=1, **limits)
    assert [result.hypotheses[0] for result in theirs] == words(ours)

    targets = SOURCES[::-1]
    scored = translator.score_batch(words(SOURCES), words(targets))
    for source, target, result in zip(SOURCES, targets, scored, strict=True):
        assert result.log_probs == pytest.approx(log_p(model, source, target), abs=5e-5)


@pytest.mark.parametrize("name", ["plain", "modern"])
def test_int8_is_near_and_leaves_our_weights_alone(noisy, tmp_path, name):
    model = noisy(**CARRIED[name])
    expected = log_p(model, *SOURCES[:2])
    translator = exported(model, tmp_path, "int8")
    (result,) = translator.score_batch(words(SOURCES[:1]), words(SOURCES[1:2]))
    assert translator.compute_type.startswith("int8")
    assert result.log_probs == pytest.approx(expected, abs=0.2)
    assert log_p(model, *SOURCES[:2]) == expected


def test_no_int8_weight_can_overflow_a_cpu_without_vnni(noisy, tmp_path, monkeypatch):
    saved, save = {}, ct2.TransformerSpec.save

    def watched(spec, folder):
        saved.update(spec.variables())
        save(spec, folder)

    monkeypatch.setattr(ct2.TransformerSpec, "save", watched)
    exported(noisy(), tmp_path, "int8")
    matrices = [v for k, v in saved.items() if k.endswith("/weight") and not isinstance(v, str)]
    assert {matrix.dtype for matrix in matrices} == {"int8"}
    largest = max(abs(matrix.numpy().astype(int)).max() for matrix in matrices)
    assert 2**14 < 2 * 255 * largest < 2**15


def test_an_export_that_computes_something_else_is_refused(noisy, tmp_path, monkeypatch):
    monkeypatch.setitem(ct2.ACTIVATIONS, "relu", ct2.ACTIVATIONS["gelu"])
    with pytest.raises(UserError, match="does not compute this model as nmt_lab does"):
        exported(noisy(), tmp_path)
