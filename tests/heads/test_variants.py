"""Every built-in attention, untrained: what `heads` reads is what the model computes."""

from dataclasses import replace

import pytest
import torch

from nmt_lab import HeadAnalysis, checkpoints
from nmt_lab.heads.names import KINDS, named
from nmt_lab.heads.pruned import write_pruned
from nmt_lab.heads.ranks import SIDES, cut, moments, ranks
from nmt_lab.heads.surgery import masked, sites
from nmt_lab.heads.tracing import trace
from nmt_lab.model.transformer import Transformer

VARIANTS = {
    "gqa with rotary and qk-norm": {"kv_heads": 2, "positions": "rotary", "qk_norm": True},
    "mqa, partly rotary": {
        "kv_heads": 1,
        "positions": "rotary",
        "rotary_dim": 4,
        "norm_kind": "rms",
    },
    "mla": {"kv_latent": 6, "activation": "swiglu"},
    "mla with rotary": {"kv_latent": 6, "positions": "rotary"},
}


@pytest.fixture(params=VARIANTS)
def variant(request, run):
    plain = HeadAnalysis(run).run
    shape = {"heads": 4, "cross_heads": None, "decoder_heads": None} | VARIANTS[request.param]
    config = replace(plain.config, model=replace(plain.config.model, **shape))
    torch.manual_seed(0)
    model = Transformer(config.model, plain.source_tokenizer.size, plain.target_tokenizer.size)
    plain.files.write_config(config, corpus="", digest=plain.digest)
    checkpoints.save(plain.files.weights_file("last"), {"weights": model.state_dict()})
    return HeadAnalysis(run, limit=4, draws=1, device="cpu")


def test_maps_cuts_and_pruning_hold_for_a_variant(variant, tmp_path):
    model, sample = variant.run.model, variant.valid.sample
    batch, read = sample.batches[0], []
    hooks = [
        site.attention.output.register_forward_pre_hook(lambda _, given: read.append(given[0]))
        for site in sites(model)
    ]
    for each, expected in zip(trace(model, batch), read, strict=True):
        torch.testing.assert_close(each.outputs.transpose(1, 2).flatten(2), expected)
    for hook in hooks:
        hook.remove()

    fitted = moments(model, sample)
    for side in SIDES:  # A head that is cut to two directions has no third, and loses the rest.
        lower = cut(model, fitted, side, 2, KINDS)
        assert ranks(lower, moments(lower, sample))[f"used_{side}_rank"].between(1, 2.01).all()
        assert not torch.allclose(lower(*batch), model(*batch), atol=1e-3)

    names = "encoder.1.2 decoder.1.1 decoder.1.2 decoder.1.4 cross.1.3"
    removed = named(variant.heads, names.split())
    write_pruned(variant, removed, "all", tmp_path / "small")
    small = HeadAnalysis(tmp_path / "small", limit=4, device="cpu")
    with masked(model, removed):
        torch.testing.assert_close(small.run.model(*batch), model(*batch))
    assert list(small.roles["head"]) == [str(h) for h in variant.heads if h not in removed]
    assert small.roles["entropy"].notna().all()
