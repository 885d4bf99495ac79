import gc
import logging
import os
from pathlib import Path

import pytest

SAMPLES = Path(os.environ.get("NMT_LAB_TEST_DATA", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and worked designs, which is not part of the repository."""
    if not SAMPLES.is_dir():
        pytest.skip("no sample data: set NMT_LAB_TEST_DATA")
    return SAMPLES


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keep tests away from the user's corpus cache and W&B account."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NMT_LAB_CACHE", str(home / "cache"))
        patch.setenv("NETRC", str(home / "netrc"))
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(home / "wandb"))
        yield


@pytest.fixture(autouse=True)
def fresh_logging():
    """Hydra, run in this process by an earlier test, leaves a handler on that test's output."""
    root = logging.getLogger()
    for handler in [each for each in root.handlers if type(each) is logging.StreamHandler]:
        root.removeHandler(handler)
    root.setLevel(logging.WARNING)


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left alone with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the garbage collector its walks through all that torch and the rest import."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")
