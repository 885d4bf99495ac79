import random

import pytest
from lightning.pytorch import Callback

from nmt_lab.compose import compose

TIMED = {"seconds": 0, "decode_speed": 0}
"""The results that no two runs share."""
WORDS = {
    "one": "bir", "two": "iki", "three": "üç", "four": "dört", "five": "beş",
    "six": "altı", "seven": "yedi", "eight": "sekiz", "nine": "dokuz", "ten": "on",
}  # fmt: skip


@pytest.fixture(scope="session")
def numbers(tmp_path_factory):
    """A task that can be learned: translate number words, and reverse their order."""
    rng = random.Random(0)
    lines = []
    for _ in range(1500):
        words = rng.sample(list(WORDS), rng.randint(3, 7))
        lines.append(f"{' '.join(words)}\t{' '.join(WORDS[word] for word in reversed(words))}\n")
    path = tmp_path_factory.mktemp("numbers") / "numbers.tsv"
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def configure(numbers):
    def configure(*overrides):
        data = ["data=files", f"data.train={numbers}", "data.valid_size=41", "data.test_size=30"]
        small = ["scale=smoke", "train.steps=6", "logger=csv", "trainer.accelerator=cpu"]
        return compose([*data, *small, *overrides])

    return configure


@pytest.fixture
def at_step():
    """A callback that calls `action(module)` once an update is complete."""

    class AtStep(Callback):
        def __init__(self, step, action):
            self.step, self.action = step, action

        def on_train_batch_end(self, trainer, module, outputs, batch, index):
            if batch.completes_update and module.step == self.step:
                self.action(module)

    return AtStep
