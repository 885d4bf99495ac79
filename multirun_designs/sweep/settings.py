"""The config nodes that `hydra/sweeper=design` adds to an app, with their defaults.

Hydra imports this for every app in the environment, so it imports nothing heavy.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

NODES = ("design", "study", "dry_run")
SURFACES = {
    "ccd": ("curved", "centre", "blocks", "axial"),
    "box-behnken": ("curved", "centre"),
    "definitive": ("curved", "centre", "runs"),
    "optimal": ("curved", "runs", "constraints"),
}
"""The kinds of response-surface design, each with the keys that it reads."""


@dataclass(frozen=True, kw_only=True)
class DesignSettings:
    factors: dict[str, Any] = field(default_factory=dict)
    kind: Literal[
        "factorial", "plackett-burman", "ccd", "box-behnken", "definitive", "optimal", "single"
    ] = "factorial"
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
    scales: dict[str, Any] | None = None
    curved: list[str] | str | None = None
    axial: float | str = "face"
    constraints: list[str] | str | None = None
    confirm: dict[str, Any] | None = None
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
    contrasts: dict[str, str | None] | list[str] | str | None = None
    until_sure: int | None = None
    sections: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    design: DesignSettings = field(default_factory=DesignSettings)
    study: StudySettings = field(default_factory=StudySettings)
    dry_run: bool = False


def as_list(value: list[str] | str | None) -> list[str]:
    """For the keys that take one word or a list."""
    return [value] if isinstance(value, str) else value or []
