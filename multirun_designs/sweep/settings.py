"""The config nodes that `hydra/sweeper=design` adds to an app, with their defaults.

Hydra imports this for every app in the environment, so it imports nothing heavy.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

NODES = ("design", "study", "dry_run")


@dataclass(frozen=True, kw_only=True)
class DesignSettings:
    factors: dict[str, Any] = field(default_factory=dict)
    kind: Literal["factorial", "plackett-burman", "single"] = "factorial"
    runs: int | None = None
    generators: list[str] | str = field(default_factory=list)
    points: list[dict[str, Any]] = field(default_factory=list)
    centre: int = 0
    replicates: int = 1
    blocks: int = 1
    fold: list[str] | str | None = None
    separate: str | None = None
    only_block: int | None = None
    seed: int = 1
    noise: float | None = None
    tune: str | None = None
    tune_range: list[int | float] | None = None


@dataclass(frozen=True, kw_only=True)
class StudySettings:
    dir: str | None = None
    title: str | None = None
    response: str | None = None
    goal: Literal["max", "min"] | None = None
    margin: float | dict[str, float] | None = None
    alpha: float = 0.05
    replicate: str = "seed"
    groups: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    design: DesignSettings = field(default_factory=DesignSettings)
    study: StudySettings = field(default_factory=StudySettings)
    dry_run: bool = False
