"""What a sweep says before it starts, and about a study's state."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

from multirun_designs.console import text_table
from multirun_designs.sweep.settings import SweepSettings

if TYPE_CHECKING:
    from multirun_designs.sweep.plan import Plan


def outline(plan: "Plan", settings: SweepSettings) -> str:
    """The design with its aliases and power, and what crosses it."""
    from multirun_designs.analysis.power import describe_power
    from multirun_designs.design import describe

    design, groups = plan.layout.design, prod(map(len, plan.groups.values()))
    parts = ["\n".join(plan.layout.remarks)] if plan.layout.remarks else []
    if design is not None:
        parts.append(describe(design).rstrip())
        noise = settings.design.noise
        parts.append(describe_power(design, noise=noise, seeds=plan.seeds, groups=groups).rstrip())
    levels = {factor.name: factor.levels for factor in plan.factors} | plan.groups
    rows = [[name, ", ".join(map(str, values))] for name, values in levels.items()]
    rows += [["replicates", str(plan.seeds)]] if plan.seeds > 1 else []
    rows += [["only block", str(block)]] if (block := settings.design.only_block) else []
    return "\n\n".join([*parts, "Levels\n" + text_table(rows, indent="  ")] if rows else parts)


def tally(statuses: Sequence[str]) -> str:
    counts = Counter(statuses)
    words = {each: each for each in ("done", "damaged", "running", "failed")} | {"pending": "left"}
    parts = [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]
    return f"{len(statuses)} run{'s' * (len(statuses) != 1)}: {', '.join(parts) or 'none'}"
