import time

import pytest

PATIENCE_SECONDS = 400  # against a hang; other tests may share the cores


def until(condition, what):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Waited in vain for {what}.")
        time.sleep(0.1)
    return value
