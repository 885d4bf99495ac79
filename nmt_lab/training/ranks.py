"""What the starter of a run's processes tells each of them, and what it may hear back."""

from multirun_designs.launch.ranks import Ranks as Ranks


class Interrupted(Exception):
    """A signal asked the run to stop, and it saved a checkpoint first."""


class RunFailed(Exception):
    """Training cannot go on, as after a loss that is not a number."""
