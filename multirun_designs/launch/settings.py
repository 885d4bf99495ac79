"""The keys of `hydra/launcher=pool`. Hydra imports this for every app, so it stays light."""

from dataclasses import dataclass, field


@dataclass(kw_only=True)
class PoolSettings:
    workers: int | None = None
    threads: int | None = None
    gpus: int | None = None
    runs_per_gpu: int = 1
    preload: list[str] = field(default_factory=list)
