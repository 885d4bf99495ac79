"""How the ranks of a run can end early. No torch is needed to catch these."""


class Interrupted(Exception):
    """A signal asked the run to stop, and it saved a checkpoint first."""


class RunFailed(Exception):
    """Training cannot go on, as after a loss that is not a number."""
