"""Each variant against its plain equation, and against x-transformers with the same weights."""

import math
from dataclasses import replace

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from x_transformers import x_transformers as reference

from nmt_lab.model.checks import check_attention
from nmt_lab.model.layers import FeedForward, build_attention
from nmt_lab.model.norms import RMSNorm
from nmt_lab.model.positions import rotate
from nmt_lab.model.pruning import keeping


def shaken(module):
    """Gains that are all 1 would hide where they act."""
    for vector in (p for p in module.parameters() if p.ndim == 1):
        vector.detach().add_(torch.randn_like(vector) / 4)
    return module


def rms(x, gain):
    return x / (x.square().mean(-1, keepdim=True) + 1e-6).sqrt() * gain


def rotated(x, size):
    """Each position of (B, T, d) times its own block-diagonal rotation matrix."""
    matrices = torch.eye(x.size(2)).repeat(x.size(1), 1, 1)
    for position, matrix in enumerate(matrices):
        for i in range(0, size, 2):
            angle = position / 10000 ** (i / size)
            cos, sin = math.cos(angle), math.sin(angle)
            matrix[i : i + 2, i : i + 2] = torch.tensor([[cos, -sin], [sin, cos]])
    return (matrices.to(x.device) @ x[..., None])[..., 0]


def head_by_head(attention, sizes, x, context, mask):
    """The output, and the attention weights."""
    heads, rotary = sizes["heads"], sizes.get("rotary_dim", 0)
    groups = sizes.get("kv_heads", heads)
    source = context @ attention.latent.weight.T if "kv_latent" in sizes else context
    outputs, weights = [], []
    for head in range(heads):
        group = head // (heads // groups)
        q = x @ attention.query.weight.chunk(heads)[head].T
        k = source @ attention.key.weight.chunk(groups)[group].T
        v = source @ attention.value.weight.chunk(groups)[group].T
        if "kv_latent" in sizes and rotary:
            k = torch.cat((context @ attention.rotary_key.weight.T, k), 2)
        if "qk_norm" in sizes:
            q, k = rms(q, attention.query_norm.weight), rms(k, attention.key_norm.weight)
        scores = rotated(q, rotary) @ rotated(k, rotary).mT / math.sqrt(sizes["key_dim"])
        weights.append(scores.masked_fill(~mask[:, 0], -math.inf).softmax(2))
        outputs.append(weights[-1] @ v)
    return torch.cat(outputs, 2) @ attention.output.weight.T, torch.stack(weights, 1)


def inputs(sizes, site, length, device="cpu"):
    x = torch.randn(2, length, sizes["width"], device=device)
    if site == "decoder":
        return x, x, torch.ones(1, 1, length, length, dtype=torch.bool, device=device).tril()
    mask = torch.arange(8, device=device) < torch.tensor([8, 3], device=device)[:, None, None, None]
    return x, torch.randn(2, 8, sizes["context_width"], device=device), mask


@pytest.mark.parametrize(("site", "length"), [("decoder", 5), ("decoder", 41), ("cross", 3)])
def test_attention_follows_its_equation(build, variant, device, site, length):
    config = build(**variant).config
    attention = shaken(build_attention(config, site)).to(device).eval()
    x, context, mask = inputs(config.arguments(site), site, length, device)
    expected, weights = head_by_head(attention, config.arguments(site), x, context, mask)

    kv = attention.project_kv(context)
    found = attention(x, kv, mask)
    assert_close(found, expected)
    assert_close(attention.inspect(x, kv, mask).weights, weights)
    params = list(attention.parameters())
    gradients = [torch.autograd.grad(y.square().sum(), params) for y in (found, expected)]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


ROTARY = {"positions": "rotary"}


@pytest.mark.parametrize("site", ["decoder", "cross"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"kv_heads": 1},
        {"kv_heads": 2},
        {"kv_latent": 8},
        {"kv_latent": 8, "kv_heads": 2, "qk_norm": True},
        {"qk_norm": True},
        ROTARY,
        ROTARY | {"rotary_dim": 4, "kv_heads": 2, "qk_norm": True},
    ],
    ids=str,
)
@torch.no_grad()
def test_attention_equals_x_transformers(build, changes, site):
    # Their latent is projected from the queries' width, so there the two widths are equal.
    widths = {"src_embed": 9} if "kv_latent" in changes else {}
    config = build(heads=4, key_dim=6, **changes, **widths).config
    ours, sizes = shaken(build_attention(config, site)).eval(), config.arguments(site)
    theirs = reference.Attention(
        dim=sizes["width"],
        dim_context=sizes["context_width"],
        heads=4,
        dim_head=6,
        value_dim_head=7,
        causal=site == "decoder",
        kv_heads=config.kv_heads,
        use_latent_kv=bool(config.kv_latent),
        dim_latent_kv=config.kv_latent,
        qk_rmsnorm=config.qk_norm,
    )
    # Their head i takes key/value head i mod G, and ours takes i div (H / G).
    order = torch.arange(4).view(ours.kv_heads, -1).T.flatten()
    theirs.to_q.weight.copy_(ours.query.weight.unflatten(0, (4, -1))[order].flatten(0, 1))
    theirs.to_out.weight.copy_(ours.output.weight.unflatten(1, (4, -1))[:, order].flatten(1))
    theirs.to_k, theirs.to_v = ours.key, ours.value
    if config.kv_latent:
        theirs.to_latent_kv = ours.latent
    if config.qk_norm:
        theirs.q_rmsnorm.gamma[:] = ours.query_norm.weight - 1
        theirs.k_rmsnorm.gamma[:] = ours.key_norm.weight - 1

    x, context, mask = inputs(sizes, site, 5)
    given = {"context": context, "context_mask": mask[:, 0, 0]} if site == "cross" else {}
    if ours.rotary_dim:
        given["rotary_pos_emb"] = reference.RotaryEmbedding(ours.rotary_dim)(torch.arange(5))
    assert_close(ours(x, ours.project_kv(context), mask), theirs(x, **given), atol=1e-4, rtol=0)


@pytest.mark.parametrize("activation", ["gelu", "swiglu"])
def test_feed_forward_follows_its_equation_and_x_transformers(build, activation):
    ours, x = (
        FeedForward(9, build(activation=activation, feed_forward=27).config),
        torch.randn(2, 3, 9),
    )
    z, gated = ours.expand(x), activation == "swiglu"
    hidden = z * z.sigmoid() * ours.gated(x) if gated else z * (1 + (z / 2**0.5).erf()) / 2
    assert_close(ours(x), functional.linear(hidden, ours.contract.weight, ours.contract.bias))

    theirs = reference.FeedForward(9, mult=2 if gated else 3, glu=gated, swish=gated)
    first, last = (each for each in theirs.modules() if isinstance(each, torch.nn.Linear))
    parts = [ours.gated, ours.expand] if gated else [ours.expand]
    first.load_state_dict(
        {n: torch.cat([getattr(p, n) for p in parts]) for n in ("weight", "bias")}
    )
    last.load_state_dict(ours.contract.state_dict())
    assert_close(ours(x), theirs(x))


def test_rms_norm_follows_its_equation_and_x_transformers(build):
    ours, theirs, x = shaken(RMSNorm(9)), reference.RMSNorm(9), torch.randn(2, 3, 9) + 1
    theirs.g = ours.weight
    assert_close(ours(x), rms(x, ours.weight))
    assert_close(ours(x), theirs(x))
    norms = {type(m) for m in build(norm_kind="rms").modules() if "Norm" in type(m).__name__}
    assert norms == {RMSNorm}


def test_rotary_scores_depend_on_the_distance_alone():
    q, k = torch.randn(2, 1, 1, 1, 6)
    near, later, far = (
        (rotate(q, i, 4) * rotate(k, j, 4)).sum().item() for i, j in [(3, 1), (902, 900), (9, 1)]
    )
    assert near == pytest.approx(later, abs=1e-3)
    assert near != pytest.approx(far, abs=1e-2)


@pytest.mark.parametrize(("positions", "blind"), [("none", True), ("rotary", False)])
def test_rotary_positions_replace_the_added_ones(build, sentences, positions, blind):
    model, source, target = build(key_dim=6, positions=positions), sentences([5]), sentences([3])
    assert_close(model.source_embedding(source), model.source_embedding.weight[source] * 14**0.5)
    assert torch.allclose(model(source, target), model(source.flip(1), target), atol=1e-5) == blind
    assert model.decoder[0].cross_attention.rotary_dim == 0


def test_causality_padding_batches_and_the_cache(build, variant, monkeypatch):
    monkeypatch.setattr("nmt_lab.model.checks.ATTENTIONS", ["decoder"])  # One model has all three.
    monkeypatch.setattr("nmt_lab.model.checks.LONG", 9)
    verdicts = list(check_attention(build(**variant).config))
    assert [verdict.fault for verdict in verdicts] == [None] * 8


@pytest.mark.filterwarnings("error")
def test_mixed_precision_comes_near(build, sentences, variant, device):
    model, batch = build(**variant).to(device), [sentences([6, 2]).to(device) for _ in range(2)]
    with torch.autocast(device, torch.bfloat16):
        mixed = model(*batch)
    assert_close(mixed.float(), model(*batch), atol=0.1, rtol=0)


@torch.no_grad()
def test_removed_heads_equal_heads_at_zero(build, sentences, variant):
    model, source, target = shaken(build(**variant)), sentences([4, 7]), sentences([5, 5])
    every = {f"{p.kind}.{p.layer}.{n}" for p in model.attentions() for n in p.module.numbers}
    first = {"encoder.1.1", "decoder.1.2", "cross.1.1", "cross.1.2"}
    gone = first | {"decoder.1.3"} | {name for name in every if name.startswith("decoder.2")}
    smaller = keeping(keeping(model, every - first), every - gone)
    for kind, layer, _, attention in model.attentions():
        for number, part in enumerate(attention.output.weight.chunk(attention.heads, 1), 1):
            part.mul_(f"{kind}.{layer}.{number}" not in gone)
    cache = smaller.encode(source)
    stepwise = torch.cat([smaller.decode(tokens, cache) for tokens in target.split(1, 1)], 1)
    assert_close(smaller(source, target), model(source, target))
    assert_close(stepwise, model(source, target))
    keeping(build(**variant), every - gone).load_state_dict(smaller.state_dict())


def test_a_shared_head_goes_with_the_last_that_uses_it(build):
    smaller = keeping(build(heads=4, kv_heads=2), {"cross.1.3", "cross.1.4"})
    attention = smaller.decoder[0].cross_attention
    assert (attention.numbers, attention.key.weight.shape) == ([3, 4], (5, 14))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kv_heads": 2}, "model.kv_heads=2 must divide model.heads=3"),
        ({"kv_heads": 3, "cross_heads": 2}, "must divide model.cross_heads=2"),
        (ROTARY, "model.key_dim=5 is odd"),
        (ROTARY | {"key_dim": 6, "decoder_key_dim": 3}, "model.decoder_key_dim=3 is odd"),
        (ROTARY | {"rotary_dim": 3}, "model.rotary_dim=3 is odd"),
        (ROTARY | {"rotary_dim": 6}, "at most model.key_dim=5"),
        (ROTARY | {"kv_latent": 4, "key_dim": 4, "rotary_dim": 4}, "model.key_dim=4 must be above"),
        (ROTARY | {"kv_latent": 4, "key_dim": 2}, "model.key_dim=2 must be above"),
        ({"attention": {"target": "a.B"}}, "needs a _target_"),
        ({"attention": {"_target_": "mine"}}, "needs a _target_"),
    ],
)
def test_the_config_refuses_what_is_impossible(build, changes, message):
    with pytest.raises(ValueError, match=message):
        replace(build().config, **changes)
