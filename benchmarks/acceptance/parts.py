"""The parts of the acceptance test, and what each is given. Only the standard library is needed."""

import json
import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Part:
    function: str
    stage: int
    """Parts of one stage run side by side, and stages one after another."""
    share: float
    """Its time limit, as a share of the whole."""
    ranks: int = 1


PARTS = {
    "device": Part(f"{__package__}.device:describe", 0, 0.2),
    "tests": Part(f"{__package__}.suite:eager", 1, 0.45),
    "graphs": Part(f"{__package__}.suite:graphs", 1, 0.45),
    "compile": Part(f"{__package__}.suite:compiled", 1, 0.45),
    "sweep": Part(f"{__package__}.sweep:killed_and_resumed", 1, 0.45),
    "fp16": Part(f"{__package__}.training:fp16", 1, 0.45),
    "ddp-one-gpu": Part(f"{__package__}.training:ddp_on_one_gpu", 1, 0.3, ranks=2),
    "ddp-two-gpus": Part(f"{__package__}.training:ddp_on_two_gpus", 1, 0.3, ranks=2),
    "speed": Part(f"{__package__}.device:speed", 2, 0.8),
}


class Skipped(Exception):
    """The machine lacks what a part needs."""


class Failed(Exception):
    """A part ran, and what came out is wrong."""


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Job:
    """One part, in a process of its own."""

    part: Part
    folder: Path
    rehearsal: bool

    def __call__(self) -> None:
        pkgutil.resolve_name(self.part.function)(self)

    @property
    def device(self) -> str:
        return "cpu" if self.rehearsal else "cuda"

    @property
    def settings(self) -> list[str]:
        """The default study's runs, or for a rehearsal the least that trains."""
        tiny = ["scale=smoke", "train.steps=4", "eval.times=1", "data.size=200"]
        return [f"trainer.accelerator={self.device}", *(tiny if self.rehearsal else [])]

    def note(self, name: str, value: Any) -> None:
        """For the result file, which then has it even if the part is killed."""
        with (self.folder / "notes").open("a", encoding="utf-8") as notes:
            notes.write(json.dumps({name: value}) + "\n")

    def notes(self) -> dict[str, Any]:
        path = self.folder / "notes"
        lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        return {name: value for line in lines for name, value in json.loads(line).items()}
