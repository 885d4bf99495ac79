"""Old drivers and old cards, simulated beneath torch's own Python code."""

import os

import pytest
import torch

from multirun_designs.errors import UserError
from nmt_lab import gpus
from nmt_lab.model.kernels import processor
from nmt_lab.training.device import resolve
from nmt_lab.training.run import train

TOO_OLD = "The NVIDIA driver on your system is too old (found version 12040). Please update it."
PYPI_BUILD = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def cuda_build(monkeypatch):
    """PyPI's torch beside one GPU, which NVML counts whatever else is wrong."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # as importing Lightning does
    monkeypatch.delenv("SLURM_JOB_GPUS", raising=False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    for name, value in {
        "_is_compiled": lambda: True,
        "_raw_device_count_nvml": lambda: 1,
        "_cached_device_count": None,
        "_initialized": False,
        "_cudart": object(),
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    for name in ("_problem", "_warn_once"):
        monkeypatch.setattr(gpus, name, gpus.cache(getattr(gpus, name).__wrapped__))


@pytest.fixture
def old_driver(cuda_build, monkeypatch):
    def refuse():
        raise RuntimeError(TOO_OLD)

    monkeypatch.setattr(torch._C, "_cuda_getDeviceCount", lambda: 0, raising=False)
    monkeypatch.setattr(torch._C, "_cuda_init", refuse, raising=False)


@pytest.fixture
def card(cuda_build, monkeypatch):
    def card(name, capability, build=PYPI_BUILD):
        monkeypatch.setattr(torch.cuda, "init", lambda: None)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: build)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: name)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)

    return card


def test_an_old_driver_does_not_stop_a_run_on_the_cpu(configure, tmp_path, old_driver, capsys):
    with pytest.raises(RuntimeError, match="too old"):
        torch.cuda.get_rng_state_all()  # as Lightning would before the first update
    assert train(configure("trainer.accelerator=cpu"), tmp_path)["steps"] == 6
    assert "driver" not in capsys.readouterr().err


def test_an_old_driver_is_named_with_the_build_to_install(old_driver, capsys):
    assert gpus.usable_gpus("auto") == gpus.usable_gpus("auto") == 0
    (warning,) = capsys.readouterr().err.splitlines()
    assert "driver 580 or later" in warning and "cu126" in warning and "on the CPU" in warning
    with pytest.raises(UserError, match="driver 580 or later"):
        gpus.usable_gpus("cuda:0")


def test_a_job_that_was_given_gpus_does_not_fall_back_on_the_cpu(card, monkeypatch):
    card("Tesla V100", (7, 0))
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(UserError, match=r"no kernels for the Tesla V100: .*cu126"):
        gpus.usable_gpus("auto")


@pytest.mark.parametrize(
    ("capability", "build", "expected"),
    [
        ((7, 0), PYPI_BUILD, ("cpu", "fp32")),
        ((7, 0), ["sm_50", "sm_70", "sm_90a"], ("cuda", "fp16")),
        ((7, 5), PYPI_BUILD, ("cuda", "fp16")),
        ((8, 9), PYPI_BUILD, ("cuda", "bf16")),
    ],
)
def test_the_automatic_device_and_precision(configure, card, capability, build, expected):
    card("card", capability, build)
    hardware = resolve(configure("trainer.accelerator=auto").trainer)
    assert (hardware.accelerator, hardware.precision) == expected
    assert resolve(configure().trainer).precision == "fp32"
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


@pytest.mark.parametrize(
    ("native", "job", "settings", "expected"),
    [
        (True, None, [], "bf16"),
        (False, None, [], "fp32"),
        (True, "17", [], "fp32"),
        (True, None, ["trainer.cpu_bf16=false"], "fp32"),
        (True, None, ["trainer.compile=true"], "fp32"),
    ],
)
def test_the_automatic_precision_of_a_cpu(configure, monkeypatch, native, job, settings, expected):
    monkeypatch.setattr(processor, "HAS_BF16", native)
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    if job:
        monkeypatch.setenv("SLURM_JOB_ID", job)
    config = configure("scale=laptop", "trainer.accelerator=cpu", *settings)
    assert resolve(config.trainer).precision == expected
