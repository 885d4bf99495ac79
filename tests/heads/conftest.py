import random
import shutil

import pytest
import torch

from nmt_lab import HeadAnalysis
from nmt_lab.compose import compose
from nmt_lab.training.run import train

SETTINGS = [
    *("scale=smoke", "logger=csv", "trainer.accelerator=cpu", "optim=muon", "model.dropout=0"),
    *("train.steps=120", "train.batch_tokens=256", "eval.times=1", "model.value_dim=12"),
    *("model.cross_heads=1", "model.decoder_heads=3", "decoding.beam=2", "decoding.max_extra=4"),
    # What the tests plant in this model depends on its weights, so they follow no new default.
    *("model.init=plain", "model.mup_base=null", "optim.iterations=5", "train.seeding=settings"),
    *("data=files", "data.valid_size=40", "data.test_size=30"),
]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A run that has learned to put words in capitals. It has 2 + 3 + 1 heads. Do not change it."""
    home, rng = tmp_path_factory.mktemp("heads"), random.Random(0)
    words = ["ant", "bee", "cat", "dog", "elk", "fox", "gnu", "hen"]
    lines = [" ".join(rng.choices(words, k=rng.randint(3, 6))) + "." for _ in range(700)]
    (home / "animals.tsv").write_text("".join(f"{line}\t{line.upper()}\n" for line in lines))
    train(compose([*SETTINGS, f"data.train={home / 'animals.tsv'}"]), home / "run")
    return home / "run"


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def heads(trained, request):
    torch.manual_seed(0)
    return HeadAnalysis(trained, draws=2, beam=None, device=request.param)
