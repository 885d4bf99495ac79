"""Imported once by the fork server, so that no run pays for these imports.

Nothing here may run a tensor operation or touch CUDA: neither survives a fork.
"""

from importlib import import_module

for module in (
    "nmt_lab.app",
    "nmt_lab.training.run",
    "pandas",  # a W&B table imports it
    "torch._dynamo",  # every optimiser imports it
    "wandb",
):
    import_module(module)
