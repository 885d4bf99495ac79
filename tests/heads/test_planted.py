"""Heads and ranks whose truth is known by construction."""

from dataclasses import replace

import pandas as pd
import pytest
import sacrebleu
import torch
from torch.nn.functional import cross_entropy

from nmt_lab import HeadAnalysis
from nmt_lab.heads.ablation import agreement, importance
from nmt_lab.heads.names import KINDS
from nmt_lab.heads.pruning import by_importance
from nmt_lab.heads.ranks import cut, effective_rank, moments, ranks
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import sites
from nmt_lab.heads.tracing import trace
from nmt_lab.model.pruning import set_weight, twin

HEAD_AXES = {"query": 0, "key": 0, "value": 0, "output": 1}


def by_head(site, projection):
    """(H, d, width) for query, key and value; (width, H, d_v) for output."""
    whole = site.attention.get_parameter(f"{projection}.weight").detach()
    return whole.unflatten(HEAD_AXES[projection], (len(site.heads), -1))


def test_the_whole_model_gets_the_scores_of_its_run(heads):
    results = heads.run.metrics["results"]
    assert results["bleu"] > 60
    assert heads.valid.loss(heads.run.model)["loss"] == pytest.approx(results["valid_loss"], 1e-4)
    assert heads.valid.score() == pytest.approx(results["bleu"])
    lines = (heads.run.folder / "test.hyp.txt").read_text().splitlines()
    expected = sacrebleu.corpus_bleu(lines, [heads.test.sample.text.references]).score
    assert heads.test.score() == pytest.approx(expected)


def test_ablation_and_importance_find_a_dead_and_a_vital_head(heads):
    """The one head that reads the source gets two neighbours: one dead, and one faint."""
    site = sites(heads.run.model)[2]
    for name, axis in HEAD_AXES.items():
        vital = by_head(site, name)
        dead, faint = (torch.randn_like(vital) * vital.std() for _ in range(2))
        if name == "output":
            dead, faint = dead * 0, faint * 0.05
        set_weight(
            site.attention, name, torch.cat([dead, vital, faint], axis).flatten(axis, axis + 1)
        )
    site.attention.heads = site.attention.kv_heads = 3
    site.attention.numbers = [1, 2, 3]

    table = heads.causes.set_index("head")
    harm = table.assign(loss=table["loss_change"].abs(), bleu=-table["bleu_change"])
    for column in ("importance", "raw_importance", "loss"):
        assert (harm[column].idxmin(), harm[column].idxmax()) == ("cross.1.1", "cross.1.2")
    dead = table.loc["cross.1.1", ["importance", "loss_low", "loss_high", "bleu_low", "bleu_high"]]
    assert list(dead) == pytest.approx([0] * 5, abs=1e-6)
    assert harm["bleu"].idxmax() == "cross.1.2" and table.loc["cross.1.2", "bleu_high"] < -30
    for normalised in (False, True):
        order = [str(head) for head in by_importance(heads.valid, "cross", normalised=normalised)]
        assert order == ["cross.1.1", "cross.1.3", "cross.1.2"]
    assert str(next(by_importance(heads.valid))) == "cross.1.1"


def test_importance_is_the_mean_absolute_slope_of_each_sentences_loss(heads):
    sample, model = heads.valid.sample.at_most(5), heads.run.model.double()
    found = importance(model, sample)

    def loss(row):
        (batch,) = sample.part([row]).batches
        logits = model.logits(model(batch.source, batch.target[:, :-1]))[0]
        return cross_entropy(logits, batch.target[0, 1:], reduction="sum").item()

    for site in sites(model):
        slopes = torch.zeros(len(site.heads), len(sample), dtype=torch.float64)
        for place in range(len(site.heads)):
            before = torch.tensor([loss(row) for row in range(len(sample))], dtype=torch.float64)
            by_head(site, "output")[:, place] *= 1 + 1e-7
            after = torch.tensor([loss(row) for row in range(len(sample))], dtype=torch.float64)
            slopes[place] = (after - before) / 1e-7
        raw = slopes.abs().mean(1)
        assert [found[head].raw for head in site.heads] == pytest.approx(raw.tolist(), rel=1e-3)
        normalised = (raw / raw.norm()).tolist()
        assert [found[head].normalised for head in site.heads] == pytest.approx(normalised, 1e-3)


def test_agreement_is_positive_when_important_heads_do_harm():
    scores = {"importance": [1, 2, 3, 4], "raw_importance": [1, 2, 4, 3]}
    harm = {"loss_change": [0, 1, 5, 9], "bleu_change": [0, -1, -2, -9]}
    table = agreement(pd.DataFrame({"type": "cross", **scores, **harm}), "bleu")
    assert list(table["with_loss_rise"][:2]) == pytest.approx([1, 0.8])
    assert list(table["with_bleu_fall"][:2]) == pytest.approx([1, 0.8])


def test_effective_rank():
    singular = torch.tensor([[2.0, 2, 2, 0], [0, 0, 0, 0], [2, 1, 1, 0]])
    assert effective_rank(singular).tolist() == pytest.approx([3, 0, 2**1.5])


@pytest.mark.parametrize(("side", "planted"), [("key", 2), ("key", 3), ("value", 1), ("value", 4)])
def test_a_planted_low_rank_head_gets_its_rank(heads, side, planted):
    model, sample = heads.run.model, heads.valid.sample
    site = sites(model)[0]
    for name in HEAD_AXES:  # Random weights use every direction about alike.
        weight = site.attention.get_parameter(f"{name}.weight")
        torch.nn.init.orthogonal_(weight)
    size = site.size(side)
    basis = torch.linalg.qr(torch.randn(size, planted)).Q.to(heads.run.device)
    by_head(site, side)[0] = basis @ basis.T @ by_head(site, side)[0]

    low, other = heads.ranks.iloc[0], heads.ranks.iloc[1]
    assert low[f"{side}_rank_99"] == planted < other[f"{side}_rank_99"]
    for column in (f"used_{side}_rank", f"raw_{side}_rank"):  # The directions weigh unequally.
        assert 0.7 * planted < low[column] < planted + 1e-3 < other[column]

    by_head(site, side)[1] = 0
    fitted = moments(model, sample)
    changes = [
        heads.valid.loss(cut(model, fitted, side, rank, ["encoder"]))["loss_change"]
        for rank in (planted, planted - 1)
    ]
    assert abs(changes[0]) < 1e-5 and abs(changes[1]) > 1e-4


def test_used_ranks_ignore_a_change_of_basis_that_the_model_ignores(heads):
    model, sample = heads.run.model, heads.valid.sample
    before, other = heads.ranks, twin(model)
    for site in sites(other):
        keys, values = (
            torch.logspace(0, -2, site.size(s)).to(heads.run.device) for s in ("key", "value")
        )
        scales = {"query": 1 / keys[:, None], "key": keys[:, None]}
        for name, scale in (scales | {"value": values[:, None], "output": 1 / values}).items():
            axis = HEAD_AXES[name]
            set_weight(site.attention, name, (by_head(site, name) * scale).flatten(axis, axis + 1))
    after = ranks(other, moments(other, sample))
    assert heads.valid.loss(other)["loss_change"] == pytest.approx(0, abs=1e-5)
    for side in ("key", "value"):
        used, raw = f"used_{side}_rank", f"raw_{side}_rank"
        assert list(after[used]) == pytest.approx(list(before[used]), rel=1e-3)
        assert after[raw].mean() < 0.8 * before[raw].mean()


def test_a_cut_leaves_that_rank_and_the_run_as_it_was(heads):
    model, sample = heads.run.model, heads.valid.sample
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    for side in ("key", "value"):
        lower = cut(model, moments(model, sample), side, 2, KINDS)
        for each in trace(lower, sample.batches[0]):
            output = by_head(each.site, "output").transpose(0, 1)
            seen = each.queries.transpose(0, 1).flatten(1, 2) if side == "key" else output
            assert (torch.linalg.matrix_rank(seen, rtol=1e-4) == 2).all()
    table = heads.cuts.query("type == 'all'")
    assert set(table.query("rank == of")["loss_change"]) == {0}
    assert table.query("rank == 1")["loss_low"].min() > 0
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_pairs_with_an_empty_side_are_measured(heads):
    sides = {"sources": ["", "cat.", "dog."], "references": ["CAT.", "", "DOG."]}
    heads._all_valid = Sample(heads.run, replace(heads.valid.sample.text, **sides))
    assert heads.roles[["entropy", "distance"]].notna().all(axis=None)
    assert heads.ranks.notna().all(axis=None)


def test_ranks_from_too_little_text_carry_a_note(trained, tmp_path):
    (tmp_path / "v.tsv").write_text("ant bee.\tANT BEE.\ncat.\tCAT.\n")
    whole, few = HeadAnalysis(trained), HeadAnalysis(trained, valid=tmp_path / "v.tsv")
    assert few.ranks["used_key_rank"].mean() < whole.ranks["used_key_rank"].mean()
    assert not whole.notes
    assert few.notes[0].startswith("7 validation tokens are few for heads of 12 dimensions")
