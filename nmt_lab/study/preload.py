"""Imported once by the fork server, so that no run pays for these imports and tables.

Nothing here may run a tensor operation or touch CUDA: neither survives a fork.
"""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any
from unittest.mock import patch

from lightning_utilities.core import imports

from nmt_lab.data.languages import Pair
from nmt_lab.metrics import RESAMPLES, resampling
from nmt_lab.runs import package_versions

UNUSED = ("scipy", "matplotlib")
"""torchmetrics imports these for audio and plots if it finds them: a quarter of all the imports."""
USUAL_SIZES = (500, 1000)
"""Of the validation and test sets and the training sample."""


def _without_unused(found: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **named: set(args).isdisjoint(UNUSED) and found(*args, **named)


# As Lightning does, but before any import can ask for a GPU: otherwise asking starts CUDA.
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"

# torchmetrics has no switch for this. If it looks another way, workers only start later, and
# `test_the_fork_server_imports_nothing_for_plots_or_audio` fails.
with (
    patch.object(imports, "package_available", _without_unused(imports.package_available)),
    patch.object(imports, "RequirementCache", _without_unused(imports.RequirementCache)),
):
    import_module("torchmetrics")

for module in (
    "nmt_lab.app",
    "nmt_lab.training.run",
    "pandas",  # a W&B table imports it
    "sacrebleu",
    "torch._dynamo",  # every optimiser imports it
    "wandb",
):
    import_module(module)

Pair.parse("en-tr")  # reads the tables of ISO 639
package_versions()
for size in USUAL_SIZES:
    resampling(size, RESAMPLES)
