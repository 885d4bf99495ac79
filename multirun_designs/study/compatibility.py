"""Whether new runs may join old ones.

Two runs may differ in a setting only where a factor, group or seed accounts for it. Which
settings those move is read from the runs themselves, so no old config is ever composed again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from multirun_designs.spec import Level
from multirun_designs.study.identity import canonical, changes
from multirun_designs.study.run import Record


@dataclass(frozen=True)
class Placed:
    """A run, with its level on every column that the old and the new sweep vary."""

    labels: dict[str, Level]
    record: Record

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.record.compared

    def setting(self, key: str) -> str:
        return canonical(self.settings, key)

    def at(self, names: Sequence[str]) -> tuple[Level, ...]:
        return tuple(self.labels[name] for name in names)


def differences(old: list[Placed], new: list[Placed], follows: Mapping[str, str]) -> dict[str, str]:
    """How each setting changed, if it did. `follows` gives the column behind some settings."""
    lines: dict[str, str] = {}
    for key in dict.fromkeys(key for run in (*new, *old) for key in run.settings):
        before, now = (
            [run for run in runs if key not in run.record.unsettled] for runs in (old, new)
        )
        names = {*_moved_by(key, before), *_moved_by(key, now), *filter(None, [follows.get(key)])}
        causes = sorted(names.intersection(new[0].labels))
        earlier = {run.at(causes): run for run in before}
        for run in now:
            match = earlier.get(run.at(causes))
            if match and match.setting(key) != run.setting(key):
                lines[key] = changes(match.settings, run.settings)[key]
                lines |= _details(key, match.record, run.record)
                break
    return lines


def idle_columns(runs: list[Placed]) -> list[str]:
    """The varied columns that move no setting."""
    keys = dict.fromkeys(key for run in runs for key in run.settings)
    moving = {name for key in keys for name in _moved_by(key, runs)}
    return [name for name in _varied(runs) if name not in moving]


def _moved_by(key: str, runs: list[Placed]) -> set[str]:
    """The fewest columns whose levels decide `key` among `runs`."""
    values = [run.setting(key) for run in runs]
    if len(set(values)) < 2:
        return set()

    def decide(names: Sequence[str]) -> bool:
        places = [run.at(names) for run in runs]
        return len(set(zip(places, values, strict=True))) == len(set(places))

    varied = _varied(runs)
    for size in (1, 2):
        if found := {
            name for names in combinations(varied, size) if decide(names) for name in names
        }:
            return found
    return set(varied)


def _varied(runs: list[Placed]) -> list[str]:
    return [name for name in runs[0].labels if len({run.labels[name] for run in runs}) > 1]


def _details(key: str, before: Record, now: Record) -> dict[str, str]:
    """The config values under a setting that stands for a whole node, such as a digest."""
    found = changes(before.values, now.values).items()
    return {inner: change for inner, change in found if inner.startswith(f"{key}.")}
