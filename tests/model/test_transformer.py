import math

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from nmt_lab.model.attention import Attention
from nmt_lab.model.positions import sinusoids
from nmt_lab.symbols import PAD


def copy_attention(ours, theirs):
    theirs.in_proj_weight.copy_(torch.cat([ours.query.weight, ours.key.weight, ours.value.weight]))
    theirs.out_proj.weight.copy_(ours.output.weight)


def copy_layer(ours, theirs):
    copy_attention(ours.self_attention, theirs.self_attn)
    residuals = [ours.around_self, ours.around_feed_forward]
    if hasattr(ours, "cross_attention"):
        copy_attention(ours.cross_attention, theirs.multihead_attn)
        residuals.insert(1, ours.around_cross)
    theirs.linear1, theirs.linear2 = ours.feed_forward.expand, ours.feed_forward.contract
    for number, residual in enumerate(residuals, 1):
        setattr(theirs, f"norm{number}", residual.norm)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("norm", ["pre", "post"])
@torch.no_grad()
def test_equal_dimensions_match_torch(build, sentences, norm):
    ours = build(src_embed=16, tgt_embed=16, key_dim=4, value_dim=4, heads=4, norm=norm)
    for vector in (p for p in ours.parameters() if p.ndim == 1):
        vector.add_(torch.randn_like(vector) / 4)
    theirs = nn.Transformer(16, 4, 2, 2, 20, 0.0, batch_first=True, norm_first=norm == "pre")
    their_layers = [*theirs.encoder.layers, *theirs.decoder.layers]
    for layers in zip([*ours.encoder, *ours.decoder], their_layers, strict=True):
        copy_layer(*layers)
    theirs.encoder.norm, theirs.decoder.norm = ours.encoder_norm, ours.decoder_norm

    source, target = sentences([6, 2, 4]), sentences([3, 5, 1])
    expected = theirs(
        ours.source_embedding(source),
        ours.target_embedding(target),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(6),
        src_key_padding_mask=source == PAD,
        memory_key_padding_mask=source == PAD,
    )
    assert_close(ours(source, target), expected)


@pytest.mark.parametrize(("key_dim", "value_dim"), [(3, 11), (11, 3), (16, 64)])
@pytest.mark.parametrize("length", [1, 5, 50])
def test_unequal_dimensions_match_single_heads(device, key_dim, value_dim, length):
    attention = Attention(width=10, context_width=6, heads=3, key_dim=key_dim, value_dim=value_dim)
    attention.to(device)
    x, context = torch.randn(2, length, 10, device=device), torch.randn(2, 4, 6, device=device)
    mask = torch.tensor([[True] * 4, [True, True, False, False]], device=device)

    heads = []
    matrices = (part.weight.chunk(3) for part in (attention.query, attention.key, attention.value))
    for w_q, w_k, w_v in zip(*matrices, strict=True):
        scores = (x @ w_q.T) @ (context @ w_k.T).mT / math.sqrt(key_dim)
        weights = scores.masked_fill(~mask[:, None], -math.inf).softmax(-1)
        heads.append(weights @ (context @ w_v.T))
    expected = torch.cat(heads, -1) @ attention.output.weight.T

    found = attention(x, attention.project_kv(context), mask[:, None, None])
    assert_close(found, expected)
    params = list(attention.parameters())
    gradients = [torch.autograd.grad(y.square().sum(), params) for y in (found, expected)]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("length", [7, 45])
def test_no_position_sees_the_future(build, sentences, device, length):
    model = build().to(device)
    source, target, other = (sentences([length] * 2).to(device) for _ in range(3))
    changed = torch.cat((target[:, :4], other[:, 4:]), 1)
    before, after = model(source, target), model(source, changed)
    assert torch.equal(before[:, :4], after[:, :4])
    assert not torch.allclose(before[:, 4:], after[:, 4:])


def test_padding_changes_nothing(build, sentences, device):
    model = build().to(device)
    source, target = sentences([2, 50]).to(device), sentences([3, 50]).to(device)
    assert_close(model(source, target)[:1, :4], model(source[:1, :3], target[:1, :4]))


@pytest.mark.parametrize(
    "changes",
    [
        {"norm": "pre"},
        {"norm": "post"},
        {"positions": "learned", "max_positions": 3},
        {"encoder_heads": 1, "decoder_key_dim": 2, "cross_heads": 2, "cross_value_dim": 3},
    ],
)
def test_cached_decoding_equals_uncached(build, sentences, changes):
    model, source, target = build(**changes), sentences([4, 7]), sentences([5, 5])
    cache = model.encode(source)
    pieces = [model.decode(piece, cache) for piece in target.split([1, 1, 3, 1], 1)]
    assert_close(torch.cat(pieces, 1), model(source, target))


def test_positions_follow_the_formula():
    table = sinusoids(3, 2, 5, torch.device("cpu"))
    angles = [4 / 10000 ** (2 * (i // 2) / 5) for i in range(5)]
    expected = [(math.cos if i % 2 else math.sin)(angle) for i, angle in enumerate(angles)]
    assert table[1].tolist() == pytest.approx(expected, abs=1e-6)


def test_positions_past_the_learned_table_share_its_last_vector(build, device):
    embedding = build(positions="learned", max_positions=2).to(device).source_embedding
    x = embedding(torch.full((1, 6), 5, device=device))[0]
    assert_close(x, (embedding.weight[5] + embedding.positions[[0, 1, 2, 2, 2, 2]]) * 14**0.5)
    x.sum().backward()
    assert (embedding.positions.grad[:, 0] / 14**0.5).tolist() == pytest.approx([1, 1, 4])


@pytest.mark.parametrize("kind", ["encoder", "decoder", "cross"])
def test_one_attention_can_have_a_shape_of_its_own(build, kind):
    model = build(**{f"{kind}_heads": 2, f"{kind}_key_dim": 4, f"{kind}_value_dim": 6})
    attentions = {
        "encoder": model.encoder[1].self_attention,
        "decoder": model.decoder[1].self_attention,
        "cross": model.decoder[1].cross_attention,
    }
    for name, each in attentions.items():
        shape = each.heads, each.key.out_features, each.value.out_features
        assert shape == ((2, 2 * 4, 2 * 6) if name == kind else (3, 3 * 5, 3 * 7))


def count(model):
    return sum(p.numel() for p in model.parameters())


def test_the_five_dimensions_give_the_expected_size(build):
    s, t, per_head, hidden = 14, 9, 3 * (5 + 7), 20
    encoder = 2 * s * per_head + 2 * s * hidden + hidden + s + 2 * 2 * s
    decoder = 2 * t * per_head + (s + t) * per_head + 2 * t * hidden + hidden + t + 3 * 2 * t
    assert count(build()) == 2 * (encoder + decoder) + 2 * (s + t) + 20 * (s + 2 * t)


def test_tying_shares_the_embeddings(build):
    sizes = [count(build(src_embed=9, tie=tie)) for tie in ("none", "output", "all")]
    assert sizes == [sizes[0], sizes[0] - 20 * 9, sizes[0] - 2 * 20 * 9]
    with pytest.raises(ValueError, match="needs one width"):
        build(tie="all")


@pytest.mark.parametrize("key", ["dropout", "embed_dropout"])
def test_dropout_acts_in_training_alone(build, sentences, key):
    model, batch = build(**{key: 0.3}).train(), (sentences([4]), sentences([4]))
    assert not torch.equal(model(*batch), model(*batch))
    with model.evaluating():
        assert torch.equal(model(*batch), model(*batch))
    assert model.training


@pytest.mark.parametrize("norm", ["pre", "post"])
@pytest.mark.parametrize("tie", ["output", "all"])
@torch.no_grad()
def test_a_quick_start_does_not_predict_its_own_input(build, sentences, norm, tie):
    source, target = sentences([30] * 4, 500), sentences([30] * 4, 500)
    echoes, sizes = {}, {}
    for init in ("plain", "quick"):
        model = build(500, src_embed=64, tgt_embed=64, norm=norm, tie=tie, init=init)
        logits = model.logits(model(source, target))
        own = logits.gather(2, target[:, :, None]).mean()
        echoes[init], sizes[init] = own / logits.std(), model.source_embedding.weight.std()
    assert echoes["plain"] > 2 and abs(echoes["quick"]) < 0.5
    assert sizes["quick"] / sizes["plain"] == pytest.approx(0.3, rel=0.05)
