import math
from collections import defaultdict

import numpy as np
import pytest
import torch

from nmt_lab.heads.maps import token_labels
from nmt_lab.heads.roles import MEASURES
from nmt_lab.heads.surgery import sites
from nmt_lab.heads.tracing import trace
from nmt_lab.model.kernels.attend import fused


def test_the_weights_are_those_of_the_fused_kernel_and_of_the_model(heads):
    model, (batch,) = heads.run.model, heads.valid.sample.batches
    read = {}
    hooks = [
        site.attention.output.register_forward_pre_hook(
            lambda _, given, path=site.path: read.update({path: given[0]})
        )
        for site in sites(model)
    ]
    traces = trace(model, batch)
    for hook in hooks:
        hook.remove()
    assert [each.site.kind for each in traces] == ["encoder", "decoder", "cross"]
    for each in traces:
        identity = torch.eye(each.keys.size(2)).to(each.keys).repeat(*each.keys.shape[:2], 1, 1)
        by_kernel = fused(each.queries, each.keys, identity, each.mask)
        torch.testing.assert_close(each.weights, by_kernel)
        torch.testing.assert_close(each.outputs.transpose(1, 2).flatten(2), read[each.site.path])
    assert not any(module._forward_pre_hooks for module in model.modules())


def by_token(kind, row, weights, rows, columns):
    """One token's figures, where it has them."""

    def on(test):
        return sum(weight for at, weight in enumerate(weights) if test(at))

    yield "entropy", -sum(w * math.log(w) for w in weights if w)
    yield "punctuation", on(lambda at: columns[at] == ".")
    centre = row * (len(columns) - 1) / (len(rows) - 1) if kind == "cross" else row
    yield "distance", sum(w * abs(at - centre) for at, w in enumerate(weights))
    yield ("start_mark", weights[0]) if kind == "decoder" else ("end_mark", weights[-1])
    if kind != "cross":
        yield "same", weights[row]
        if row:
            yield "previous", weights[row - 1]
        if kind == "encoder" and row + 1 < len(rows):
            yield "next", weights[row + 1]
        seen = columns[: row + 1] if kind == "decoder" else columns
        if seen.count(rows[row]) > 1:
            yield "repeated", on(lambda at: at != row and columns[at] == rows[row])


def test_roles_equal_a_count_by_token_on_single_sentences(heads):
    found, overlaps, sample = defaultdict(list), [], heads.valid.sample
    for pair in zip(sample.text.sources, sample.text.references, strict=True):
        maps = heads.maps(*pair)
        for head, weights in maps.weights.items():
            for row in range(head.kind == "decoder", len(weights)):
                for name, value in by_token(head.kind, row, weights[row], *maps.labels(head.kind)):
                    found[str(head), name].append(value)
        overlaps += list(np.minimum(*(maps.weights[head] for head in heads.heads[:2])).sum(1))
    table = heads.roles.set_index("head")
    for head in table.index:
        expected = [np.mean(found.get((head, name), math.nan)) for name in MEASURES]
        assert list(table.loc[head, list(MEASURES)]) == pytest.approx(
            expected, abs=1e-4, nan_ok=True
        )
    assert table.loc["encoder.1.1", "most_like"] == "encoder.1.2"
    assert table.loc["encoder.1.1", "similarity"] == pytest.approx(np.mean(overlaps), abs=1e-4)


def test_a_head_without_queries_gets_the_even_figures(heads):
    attention = sites(heads.run.model)[0].attention
    attention.query.weight[: attention.key_dim] = 0
    even = heads.found_roles.even.iloc[0][list(MEASURES)]
    assert list(heads.roles.iloc[0][list(MEASURES)]) == pytest.approx(list(even), nan_ok=True)


def test_cross_attention_reads_as_an_alignment(heads):
    weights = heads.attention("cross.1.1", "cat dog hen.")
    assert list(weights.index) == [" CAT", " DOG", " HEN", ".", "</s>"]
    assert list(weights.idxmax(axis=1))[:3] == [" cat", " dog", " hen"]


def test_a_character_of_several_tokens_stays_readable(heads):
    tokenizer = heads.run.source_tokenizer
    (ids,) = tokenizer.encode(["catğ語"])
    assert token_labels(tokenizer, ids) == [" cat", "ğ¹", "ğ²", "語¹", "語²", "語³"]
