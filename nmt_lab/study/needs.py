"""What a run asks of its launcher."""

from multirun_designs.app import Needs
from nmt_lab.config import RunConfig

TIMED = ("seconds", "decode_speed")


def needs(config: RunConfig, scale: str | None, response: str | None) -> Needs:
    """A login node cannot see what `trainer.accelerator=auto` would find, so on a cluster it
    asks for GPUs, unless the scale is one that was sized for a CPU."""
    trainer = config.trainer
    for_a_cpu = scale == "smoke" or (scale == "laptop" and trainer.devices == 1)
    return Needs(
        ranks=trainer.devices,
        nodes=trainer.nodes,
        gpu=trainer.accelerator == "cuda",
        prefers_gpu=trainer.accelerator == "auto" and not for_a_cpu,
        alone=response in TIMED,
    )
