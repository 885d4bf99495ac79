"""Ranks, accumulation, compilation and CUDA graphs change how an update is computed, not what."""

import multiprocessing
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest import mock

import cloudpickle
import pytest
import torch
from lightning.pytorch import Callback
from torch.testing import assert_close

from multirun_designs.launch.ranks import Ranks
from multirun_designs.stored import read_json
from nmt_lab import checkpoints
from nmt_lab.training import module
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.run import train
from nmt_lab.training.trainer import meeting_store
from tests.training.conftest import TIMED

# A large epsilon makes Adam's update follow the gradient's size, which it otherwise hides.
EXACT = ("model.dropout=0.0", "optim.clip=null", "optim.eps=1.0", "optim.lr=0.3")
GPU = "trainer.accelerator=cuda", "trainer.cuda_graphs=true"
# `make test-gpu` gives the tests with "graphs" or "compile" in their names a process of their own.
WAYS = {
    "eager": ["trainer.cuda_graphs=false"],
    "graphs": [],
    "graphs-accumulated": ["trainer.accumulate=3"],
    "compile": ["trainer.cuda_graphs=false", "trainer.compile=true"],
    "compile-graphs": ["trainer.compile=true"],
}
VARIANTS = [
    "kv_heads=1 positions=rotary norm_kind=rms activation=gelu",
    "kv_latent=8 positions=rotary qk_norm=true activation=swiglu",
]


def weights(folder):
    return checkpoints.load(folder / "last.pt")["weights"]


def assert_same_run(folder, results, reference):
    assert_close(weights(folder), reference[1], atol=2e-5, rtol=1e-4)
    assert results | TIMED == pytest.approx(reference[0] | TIMED, rel=1e-4)


@pytest.fixture(scope="module")
def reference(configure, tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    return train(configure(*EXACT), folder), weights(folder)


@pytest.fixture(scope="module")
def on_ranks(tmp_path_factory):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, context, torch.set_num_threads, (1,)) as pool:

        class Carried:  # Carries local classes and lambdas, which plain pickle cannot.
            def __init__(self, *values):
                self.content = cloudpickle.dumps(values)

            def __reduce__(self):
                return cloudpickle.loads, (self.content,)

        def on_ranks(config, folder, callbacks=((), ())):
            meeting = tmp_path_factory.mktemp("ranks") / "store"
            return [
                pool.submit(
                    train, config, folder, ranks=Ranks(n, n, 2, meeting), callbacks=Carried(*mine)
                )
                for n, mine in enumerate(callbacks)
            ]

        yield on_ranks


@pytest.mark.parametrize("accumulate", [1, 50])  # 50 leaves pieces without a sentence
def test_two_ranks_equal_one(configure, tmp_path, reference, on_ranks, accumulate):
    config = configure(*EXACT, "trainer.devices=2", f"trainer.accumulate={accumulate}")
    first, second = (future.result() for future in on_ranks(config, tmp_path))
    assert second is None
    assert_same_run(tmp_path, first, reference)


@pytest.mark.parametrize("variants", VARIANTS)
def test_two_ranks_equal_one_with_the_variants(configure, tmp_path, on_ranks, variants):
    settings = *EXACT, *(f"model.{word}" for word in variants.split())
    futures = on_ranks(configure(*settings, "trainer.devices=2"), tmp_path / "two")
    one = train(configure(*settings), tmp_path / "one"), weights(tmp_path / "one")
    results, _ = (future.result() for future in futures)
    assert_same_run(tmp_path / "two", results, one)


def test_a_signal_to_one_rank_stops_both_and_they_resume(configure, tmp_path, on_ranks, at_step):
    ending = "eval.times=6", "train.patience=2", "train.average=3", "eval.best_by=bleu"
    config = configure("trainer.devices=2", "optim.lr=1e-6", *ending)
    stop = at_step(2, lambda _: signal.raise_signal(signal.SIGTERM))
    for future in on_ranks(config, tmp_path / "cut", ((), (stop,))):
        assert isinstance(future.exception(), Interrupted)
    for name in ("cut", "whole"):
        assert [future.exception() for future in on_ranks(config, tmp_path / name)] == [None] * 2
    assert_close(weights(tmp_path / "cut"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert read_json(tmp_path / "cut" / "metrics.json")["averaged_steps"] == [1, 2, 3]


def test_ranks_of_several_nodes_meet_by_name_however_late_the_first_is(tmp_path):
    def meet(rank):
        store = meeting_store(Ranks(rank, 0, 2, tmp_path / "address", host="localhost"))
        store.set(f"from {rank}", "hello")
        return store, store.get(f"from {1 - rank}")

    with ThreadPoolExecutor(2) as pool:
        assert [heard for _, heard in list(pool.map(meet, (1, 0)))] == [b"hello"] * 2
    assert (tmp_path / "address").read_text().startswith("localhost ")


def test_ranks_exchange_no_flag_through_the_device(configure, tmp_path, on_ranks):
    class Forbid(Callback):
        def on_train_start(self, trainer, module):
            self.patch = mock.patch("torch.distributed.broadcast")
            self.broadcast = self.patch.start()

        def on_train_end(self, trainer, module):
            self.patch.stop()
            self.broadcast.assert_not_called()

    futures = on_ranks(configure("trainer.devices=2"), tmp_path, [(Forbid(),)] * 2)
    assert [future.exception() for future in futures] == [None] * 2


def test_accumulation_equals_one_batch(configure, tmp_path, reference):
    assert_same_run(tmp_path, train(configure(*EXACT, "trainer.accumulate=3"), tmp_path), reference)


@pytest.mark.slow
def test_traced_equals_eager(configure, tmp_path, reference, monkeypatch):
    """The graphs that `torch.compile` captures, without the minutes that their C++ takes."""
    monkeypatch.setattr(module, "COMPILE", {"dynamic": True, "backend": "aot_eager"})
    assert_compiled_equals_eager(configure, tmp_path, reference)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("c++"), reason="torch.compile needs a C++ compiler")
def test_compiled_equals_eager(configure, tmp_path, reference):
    assert_compiled_equals_eager(configure, tmp_path, reference)


def assert_compiled_equals_eager(configure, tmp_path, reference):
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    assert_same_run(tmp_path, train(configure(*EXACT, "trainer.compile=true"), tmp_path), reference)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] > 0


@pytest.mark.gpu
@pytest.mark.parametrize("way", WAYS)
def test_the_gpu_equals_the_cpu(configure, tmp_path, reference, way):
    config = configure(*EXACT, *GPU, "trainer.precision=fp32", *WAYS[way])
    assert_same_run(tmp_path, train(config, tmp_path), reference)


@pytest.mark.gpu
@pytest.mark.parametrize("way", ["eager", "graphs"])
@pytest.mark.parametrize("variants", VARIANTS)
def test_the_gpu_equals_the_cpu_with_the_variants(configure, tmp_path, way, variants):
    settings = *EXACT, "trainer.precision=fp32", *(f"model.{word}" for word in variants.split())
    cpu = train(configure(*settings), tmp_path / "cpu"), weights(tmp_path / "cpu")
    results = train(configure(*settings, *GPU, *WAYS[way]), tmp_path / "gpu")
    assert_same_run(tmp_path / "gpu", results, cpu)


@pytest.mark.gpu
def test_graphs_draw_the_dropout_of_eager_steps_and_resume(configure, tmp_path, at_step):
    settings = *EXACT, *GPU, "trainer.precision=fp32", "model.dropout=0.3", "train.steps=30"
    eager = train(configure(*settings, "trainer.cuda_graphs=false"), tmp_path / "eager")
    stop = at_step(11, lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(Interrupted):
        train(configure(*settings), tmp_path / "graphs", callbacks=[stop])
    graphed = train(configure(*settings), tmp_path / "graphs")
    assert_same_run(tmp_path / "graphs", graphed, (eager, weights(tmp_path / "eager")))


@pytest.mark.gpu
@pytest.mark.parametrize("way", ["graphs", "compile-graphs"])
def test_bf16_learns_as_in_eager_steps(configure, tmp_path, way):
    if not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip("this GPU has no bf16")
    settings = *EXACT, *GPU, "trainer.precision=bf16", "train.steps=30"
    eager = train(configure(*settings, *WAYS["eager"]), tmp_path / "eager")
    other = train(configure(*settings, *WAYS[way]), tmp_path / way)
    assert other["valid_loss"] == pytest.approx(eager["valid_loss"], rel=0.01)


@pytest.mark.gpu
@pytest.mark.parametrize("way", ["eager", "graphs"])
@pytest.mark.parametrize("optim", ["adam", "muon"])
def test_a_step_never_waits_for_the_gpu_and_the_task_is_learned(configure, tmp_path, way, optim):
    class Forbid(Callback):
        def on_train_batch_start(self, trainer, module, batch, index):
            torch.cuda.set_sync_debug_mode("error" if 60 <= index < 90 else "default")

    # Adam first sits on a plateau, where it ignores the source. After 250 updates it has left that
    # with some seeds and not with others, on a CPU too.
    budget = "train.steps=1000", "eval.times=1", "model.heads=4", "model.dropout=0.0"
    config = configure(*GPU, *WAYS[way], f"optim={optim}", *budget)
    try:
        assert train(config, tmp_path, callbacks=[Forbid()])["valid_acc"] > 0.95
    finally:
        torch.cuda.set_sync_debug_mode("default")  # or one failure would fail all later tests
