import copy

import pytest
import torch
from torch.testing import assert_close

from nmt_lab.model.transformer import Transformer
from nmt_lab.training import muon
from nmt_lab.training.optim import Optimizer, learning_rate
from nmt_lab.training.run import train


def test_linear_schedule(configure):
    shares = "optim.warmup_share=0.2", "optim.decay_share=0.4"
    config = configure("optim.lr=1.0", "optim.schedule=linear", *shares).optim
    rates = [learning_rate(config, step, 10) for step in range(10)]
    assert rates == [0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25]


def test_inverse_square_root_schedule_is_the_papers(configure):
    peak = f"optim.lr={(512 * 4000) ** -0.5}"
    config = configure(peak, "optim.schedule=inverse_sqrt", "optim.warmup_steps=4000").optim
    for n in (1, 100, 4000, 100_000):
        expected = 512**-0.5 * min(n**-0.5, n * 4000**-1.5)
        assert learning_rate(config, n - 1, 10**5) == pytest.approx(expected)


def test_the_original_recipe_trains_at_the_rate_for_its_width(configure, tmp_path, at_step):
    recipe = "experiment=wmt14_base", "model=mini", "scale=original", "pair=en-tr"
    few = "train.steps=2", "train.average_every=1", "eval.times=1", "decoding.max_extra=1"
    config = configure(*recipe, *few, "data.max_train=50", "model.positions=learned")
    groups = []
    look = at_step(2, lambda module: groups.extend(module.trainer.optimizers[0].param_groups))
    assert train(config, tmp_path, callbacks=[look])["steps"] == 2
    assert [group["lr"] for group in groups] == pytest.approx([64**-0.5 * 2 * 4000**-1.5] * 3)


@pytest.mark.parametrize("native_bf16", [False, True])
@pytest.mark.parametrize("name", ["adam", "muon"])
def test_updates_equal_torchs_optimisers(configure, monkeypatch, name, native_bf16):
    monkeypatch.setattr(muon, "CPU_HAS_BF16", native_bf16)
    settings = "optim.lr=0.01", "optim.weight_decay=0.5", "optim.embed_lr_scale=2.0"
    config = configure(f"optim={name}", "optim.betas=[0.9,0.98]", "optim.momentum=0.95", *settings)
    torch.manual_seed(0)
    ours = Transformer(config.model, 20, 20)
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)

    optimizers = [Optimizer(ours, config.optim)]
    optimizers[0].set_learning_rate(0.01)
    for key, p in theirs.named_parameters():
        rate, decay = 0.02 if p.shape[0] == 20 else 0.01, 0.5 * (p.ndim == 2)
        if name == "muon" and p.ndim == 2 and "coder" in key:
            optimizers.append(torch.optim.Muon([p], rate, decay, adjust_lr_fn="match_rms_adamw"))
        else:
            optimizers.append(torch.optim.AdamW([p], rate, (0.9, 0.98), 1e-9, decay))
    for _ in range(3):
        for a, b in zip(ours.parameters(), theirs.parameters(), strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()

    if name == "adam":
        assert_close(ours.state_dict(), theirs.state_dict())
    for a, b, c in zip(ours.parameters(), theirs.parameters(), start.parameters(), strict=True):
        assert (a - b).norm() < 0.05 * (b - c).norm()  # torch orthogonalises in bf16


@pytest.mark.parametrize("native_bf16", [False, True])
@pytest.mark.parametrize("shape", [(24, 24), (16, 64), (1, 8)])
def test_three_steps_come_near_the_exact_orthogonal_factor(monkeypatch, native_bf16, shape):
    monkeypatch.setattr(muon, "CPU_HAS_BF16", native_bf16)
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(4, *shape), full_matrices=False)
    sizes = torch.tensor([1e-4, 1, 1e4, 0])[:, None, None]
    found = muon.orthogonalise(sizes * (u * torch.logspace(0, -1.5, shape[0])) @ v, 3)
    errors = torch.linalg.matrix_norm(found - u @ v, 2)[:3]
    assert errors.max() < (0.3 if native_bf16 else 0.105)
    assert not found[3].any()


def test_the_number_of_steps_reaches_muon(configure):
    moved = []
    for iterations in (3, 5):
        config = configure("optim=muon", f"optim.iterations={iterations}")
        torch.manual_seed(0)
        model = Transformer(config.model, 20, 20)
        for p in model.parameters():
            p.grad = torch.randn_like(p)
        Optimizer(model, config.optim).step()
        moved.append(model.encoder[0].feed_forward.expand.weight)
    assert not torch.equal(*moved)
