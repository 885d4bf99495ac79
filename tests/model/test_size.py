import subprocess
import sys

import numpy as np
import pytest
from torch.utils.flop_counter import FlopCounterMode

from nmt_lab.model import size


def test_parameters_are_exact(build, variant):
    model = build(**variant)
    assert size.parameters(model.config, 20, 20) == sum(p.numel() for p in model.parameters())


def test_flops_are_those_that_torch_counts(build, sentences, variant):
    model = build(**variant).double().train()  # fp32 products may go past the counter, to numpy
    with FlopCounterMode(display=False) as forward:
        logits = model.logits(model(sentences([6]), sentences([4])))
    with FlopCounterMode(display=False) as backward:
        logits.sum().backward()
    flops = size.forward_flops(model.config, 20, np.array([7, 1]), np.array([5, 1]))[0]
    assert forward.get_total_flops() == flops
    assert backward.get_total_flops() == pytest.approx(2 * flops, rel=0.05)


def test_the_cache_is_as_small_as_reported(build, sentences, variant):
    model = build(**variant)
    cache = model.encode(sentences([6, 2]))
    for tokens in sentences([2] * 6).split(1, 1):  # three hypotheses of two sentences
        model.decode(tokens, cache)
    held = sum(part.untyped_storage().nbytes() for layer in cache.layers for part in layer.target)
    assert held == size.kv_bytes(model.config) * 6 * 3


def test_swiglu_keeps_the_parameters(build):
    shape = {"src_embed": 48, "tgt_embed": 96, "feed_forward": 256}
    relu, swiglu = (build(**shape, activation=name).config for name in ("relu", "swiglu"))
    assert size.parameters(swiglu, 0, 0) == pytest.approx(size.parameters(relu, 0, 0), rel=0.005)


def test_sizes_need_no_torch():
    code = "import sys, nmt_lab.model.size; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
