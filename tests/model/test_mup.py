"""Across the levels, activations keep their size and move equally far in the first updates."""

from dataclasses import asdict, replace

import pytest
import torch
import yaml
from torch.nn.functional import cross_entropy

from nmt_lab.compose import CONF, compose
from nmt_lab.model.config import MupBase
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.optim import Optimizer

BASE = MupBase(width=16, key_dim=8, value_dim=8, heads=2, feed_forward=32)
LOW = {"src_embed": 16, "tgt_embed": 16, "key_dim": 8, "value_dim": 8, "heads": 2}
CORNERS = [
    {"src_embed": 128, "key_dim": 64, "heads": 4},
    {"tgt_embed": 128, "value_dim": 64},
    {"src_embed": 128, "tgt_embed": 128, "key_dim": 64, "value_dim": 64, "feed_forward": 256},
]
VARIANTS = {
    "plain": {},
    "post": {"norm": "post", "tie": "none", "positions": "learned", "activation": "gelu"},
    "gqa": {"kv_heads": 1, "positions": "rotary", "qk_norm": True, "norm_kind": "rms"},
    "mla": {"kv_latent": 16, "positions": "rotary", "activation": "swiglu"},
}


@pytest.fixture(scope="module")
def default():
    return compose([])


def activations(model, source, target):
    """What each sub-layer adds, the embeddings, the attention scores and the logits."""
    found, hooks = {}, []
    for name, module in model.named_modules():
        if name.endswith(("_attention", ".feed_forward", "_embedding")):

            def note(module, given, output, name=name):
                found[name] = output
                if name.endswith("_attention"):
                    q, k, *_ = module.inspect(*given)
                    found[f"{name}.scores"] = q @ k.mT * module.key_dim**-0.5

            hooks.append(module.register_forward_hook(note))
    with torch.no_grad():
        found["logits"] = model.logits(model(source, target))
    for hook in hooks:
        hook.remove()
    return found


def sizes(default, name, **changes):
    """Of each activation after three updates: its root mean square, and that of its change."""
    torch.manual_seed(0)
    shape = LOW | {"feed_forward": 32, "mup_base": BASE} | changes
    model = Transformer(replace(default.model, **shape), 12, 12)
    optimizer = Optimizer(model, replace(default.optim, name=name, lr=0.004))
    source, target = torch.randint(3, 12, (2, 2, 4), generator=torch.Generator().manual_seed(0))
    before = activations(model, source, target)
    for _ in range(3):
        cross_entropy(model.logits(model(source, target)).mT, source).backward()
        optimizer.step()
        optimizer.zero_grad()
    after = activations(model, source, target)
    return {
        key: torch.stack((x, x - before[key])).flatten(1).square().mean(1).sqrt()
        for key, x in after.items()
    }


def ratios(default, name, **changes):
    low = sizes(default, name, **changes)
    high = [sizes(default, name, **changes | corner) for corner in CORNERS]
    return {key: torch.stack([each[key] / low[key] for each in high]) for key in low}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["adam", "muon"])
def test_activations_keep_their_size_across_the_levels(default, name, variant):
    for key, ratio in ratios(default, name, **VARIANTS[variant]).items():
        # µP's 1 / d_k and 1 / width let the random part of scores and logits fall, here by √8.
        least = 0.55 / 8**0.5 if key.endswith(("scores", "logits")) else 0.45
        assert least < ratio.min() and ratio.max() < 2.2, key


@pytest.mark.parametrize("name", ["adam", "muon"])
def test_without_the_rules_they_do_not(default, name):
    found = ratios(default, name, mup_base=None)
    for key in ("source_embedding", "encoder.0.self_attention", "decoder.0.feed_forward", "logits"):
        assert found[key].max() > 2.2, key


def test_weights_decay_alike_at_every_size(default):
    config = replace(default.model, mup_base=BASE)
    groups = Optimizer(Transformer(config, 12, 12), default.optim).param_groups
    decays = {round(g["lr"] * g["weight_decay"] / default.optim.lr, 9) for g in groups}
    decay = default.optim.weight_decay
    assert len(groups) > 3
    assert decays == {0, decay, decay * default.optim.embed_lr_scale}


@pytest.mark.parametrize("scale", ["smoke", "laptop", "paper"])
def test_each_scales_base_is_its_low_levels(scale):
    conf = yaml.safe_load((CONF / "scale" / f"{scale}.yaml").read_bytes())
    low = {name: levels["low"] for name, levels in conf["levels"].items()} | conf["scale"]
    assert low["src_embed"] == low["tgt_embed"]
    low["width"] = low["tgt_embed"]
    assert conf["scale"]["mup_base"] == {name: low[name] for name in asdict(BASE)}


def test_the_rules_are_on_and_another_level_leaves_them_alone(default):
    assert default.model.mup_base
    assert compose(["levels.key_dim.low=4", "levels.tgt_embed.low=8"]).model == default.model
