import pytest
import torch

from nmt_lab.model.config import ModelConfig
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import EOS, PAD

UNEQUAL = {
    "src_embed": 14,
    "tgt_embed": 9,
    "key_dim": 5,
    "value_dim": 7,
    "heads": 3,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "feed_forward": 20,
    "norm": "pre",
    "dropout": 0.0,
    "embed_dropout": 0.0,
    "tie": "none",
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def build():
    def build(vocabulary=20, **changes):
        return Transformer(ModelConfig(**UNEQUAL | changes), vocabulary, vocabulary).eval()

    return build


@pytest.fixture
def sentences():
    def sentences(lengths, vocabulary=20):
        rows = torch.full((len(lengths), max(lengths) + 1), PAD)
        for row, length in zip(rows, lengths, strict=True):
            row[:length] = torch.randint(EOS + 1, vocabulary, (length,))
            row[length] = EOS
        return rows

    return sentences


EVEN = {"heads": 4, "key_dim": 6}
VARIANTS = {
    "plain": {},
    "post": {"norm": "post", "tie": "all", "src_embed": 9, "positions": "learned"},
    "sites": {"encoder_heads": 1, "decoder_key_dim": 2, "cross_value_dim": 3, "tie": "output"},
    "mqa": {"kv_heads": 1},
    "gqa": EVEN | {"kv_heads": 2},
    "mla": {"kv_latent": 8},
    "rotary": EVEN | {"positions": "rotary"},
    "part-rotary": {"positions": "rotary", "rotary_dim": 2},
    "qk-norm": {"qk_norm": True},
    "rms-gelu": {"norm_kind": "rms", "activation": "gelu", "positions": "none"},
    "swiglu": {"activation": "swiglu"},
    "mla-gqa-rotary": EVEN | {"kv_latent": 8, "kv_heads": 2, "positions": "rotary"},
    "all": EVEN
    | {"kv_latent": 8, "kv_heads": 2, "positions": "rotary", "rotary_dim": 4, "qk_norm": True}
    | {"norm_kind": "rms", "activation": "swiglu", "init": "quick"},
}


@pytest.fixture(params=VARIANTS)
def variant(request):
    """Settings for `build`, all with d_k ≠ d_v."""
    return VARIANTS[request.param]


@pytest.fixture
def noisy(build):
    """As `build`, but no gain is 1 and no bias 0, which would hide a mistake in using them."""

    def noisy(**changes):
        model = build(**changes).requires_grad_(False)
        for weight in model.parameters():
            weight.add_(torch.randn_like(weight), alpha=0.2)
        return model

    return noisy
