"""The manual's own attention from a user's folder, and broken ones that the check must name."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from multirun_designs.errors import UserError
from nmt_lab.cli.check_attention import main
from nmt_lab.compose import compose
from nmt_lab.model import checks, size
from nmt_lab.model.kernels import Linear

MANUAL = Path(__file__).parents[2] / "docs" / "model.md"
BROKEN = """
from nmt_lab.model.attention import Attention

class Unmasked(SharedValues):
    def forward(self, x, kv, mask):
        return super().forward(x, kv, None)

class HiddenAtFirst(SharedValues):
    def __init__(self, **sizes):
        super().__init__(**sizes)
        self.leak = nn.Parameter(torch.zeros(()))
    def forward(self, x, kv, mask):
        return super().forward(x, kv, mask) + self.leak * x.mean(1, keepdim=True)

class IgnoresStart(Attention):
    def __init__(self, **sizes):
        super().__init__(**sizes, rotary_dim=2)
    def project_kv(self, context, start):
        return super().project_kv(context, 0)

class AcrossTheBatch(SharedValues):
    def forward(self, x, kv, mask):
        return super().forward(x - x.mean(0), kv, mask)

class AlwaysDrops(SharedValues):
    def forward(self, x, kv, mask):
        return super().forward(nn.functional.dropout(x), kv, mask)

class PositionsFirst(SharedValues):
    def project_kv(self, context, start):
        return self.key(context), self.value(context)

class Idle(SharedValues):
    def __init__(self, spare=1, **sizes):
        super().__init__(**sizes)
        self.spare = nn.Parameter(torch.ones(spare))

class OneWidth(SharedValues):
    def __init__(self, **sizes):
        super().__init__(**sizes | {"context_width": sizes["width"]})
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (tmp_path / "mine.py").write_text(example + BROKEN, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(checks, "LONG", 9)
    yield
    sys.modules.pop("mine", None)


def test_the_manuals_example_passes(capsys):
    assert main(["mine.SharedValues", "scale=smoke"]) == 0
    out = capsys.readouterr().out
    assert out.count(" ok") == 3 * len(checks.CHECKS)
    assert f"takes {4 * (2 * 8 + 8)} bytes a token" in out


def test_the_command_names_what_fails(capsys):
    assert main(["model.decoder_attention._target_=mine.Unmasked", "scale=smoke"]) == 1
    assert "causality, in decoder attention: A target position sees" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "site", "failed"),
    [
        ("Unmasked", "encoder", ["padding"]),
        ("Unmasked", "cross", ["padding"]),
        ("Unmasked", "decoder", ["causality", "cached = uncached"]),
        ("HiddenAtFirst", "cross", ["causality", "cached = uncached"]),
        ("IgnoresStart", "decoder", ["cached = uncached"]),
        ("AcrossTheBatch", "encoder", ["batched = single"]),
        ("AlwaysDrops", "encoder", ["evaluation mode"]),
        ("PositionsFirst", "decoder", ["interface"]),
        ("Idle", "cross", ["gradients"]),
        ("OneWidth", "cross", ["d_k ≠ d_v, unequal widths"]),
    ],
)
def test_each_fault_fails_its_own_check(build, name, site, failed):
    config = replace(
        build(src_embed=9).config, **{f"{site}_attention": {"_target_": f"mine.{name}"}}
    )
    assert [each.check for each in checks.check_attention(config) if each.fault] == failed


def test_a_sites_own_class_wins_and_gets_its_options(build):
    words = "model.attention._target_=mine.SharedValues model.cross_attention._target_=mine.Idle"
    config = compose([*words.split(), "+model.cross_attention.spare=3"]).model
    assert config.classes == ("mine.SharedValues", "mine.Idle")
    assert "mine" not in sys.modules
    layer = build(attention=config.attention, cross_attention=config.cross_attention).decoder[0]
    assert type(layer.self_attention).__name__ == "SharedValues"
    assert len(layer.cross_attention.spare) == 3


@pytest.mark.parametrize("name", ["mine.SharedValues", "nmt_lab.model.attention.Attention"])
def test_its_size_is_measured(build, sentences, name):
    model = build(attention={"_target_": name}).double()
    with FlopCounterMode(display=False) as counter:
        model.logits(model(sentences([6]), sentences([4])))
    assert size.forward_flops(model.config, 20, 7, 5) == counter.get_total_flops()
    assert size.parameters(model.config, 20, 20) == sum(p.numel() for p in model.parameters())
    assert size.kv_bytes(model.config) == 4 * 2 * (3 * 5 + (7 if "mine" in name else 3 * 7))


@pytest.mark.parametrize(
    ("node", "changes", "message"),
    [
        ({"_target_": "absent.Attention"}, {}, "cannot be imported: No module named 'absent'"),
        ({"_target_": "mine.Absent"}, {}, "cannot be imported"),
        ({"_target_": "builtins.print"}, {}, "must be a subclass of torch.nn.Module"),
        ({"_target_": "mine.SharedValues"}, {"kv_heads": 1}, "unexpected keyword .*kv_heads"),
        ({"_target_": "mine.SharedValues", "heads": 2}, {}, "gets heads from the model's"),
    ],
)
def test_a_class_that_cannot_serve_is_refused_when_it_is_sized(build, node, changes, message):
    with pytest.raises(UserError, match=message):
        size.kv_bytes(replace(build().config, attention=node, **changes))


def test_its_linear_layers_get_the_kernels_of_the_built_in_ones(build):
    model = build(attention={"_target_": "mine.SharedValues"})
    assert {type(each) for each in model.modules() if isinstance(each, torch.nn.Linear)} == {Linear}


def test_measuring_leaves_the_random_numbers_alone(build):
    config = replace(build().config, attention={"_target_": "mine.Idle", "spare": 2})
    before = torch.get_rng_state()
    size.kv_bytes(config)
    assert torch.equal(torch.get_rng_state(), before)
