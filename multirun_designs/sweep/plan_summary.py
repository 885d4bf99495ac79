"""What a sweep says about its plan before it starts."""

from math import prod
from typing import Any

from multirun_designs.analysis.power import describe_power
from multirun_designs.analysis.surface_power import describe_surface_power
from multirun_designs.console import count, text_table
from multirun_designs.design import SurfaceDesign, describe
from multirun_designs.design.tuning import MOST_TRIALS, PILOTS
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.settings import SweepSettings
from multirun_designs.sweep.tuning import ladder_of


def plan_summary(plan: Plan, settings: SweepSettings) -> str:
    """The design with its aliases and power, and what crosses it."""
    design, groups = plan.points.design, prod(map(len, plan.groups.values()))
    parts = ["\n".join(plan.points.remarks)]
    if design is not None:
        parts.append(describe(design).rstrip())
        power: Any = describe_surface_power if isinstance(design, SurfaceDesign) else describe_power
        parts.append(
            power(design, noise=settings.design.noise, seeds=plan.seeds, groups=groups).rstrip()
        )
    levels = {factor.name: factor.levels for factor in plan.factors} | plan.groups
    rows = [[name, ", ".join(map(str, values))] for name, values in levels.items()]
    rows += [["replicates", str(plan.seeds)]] if plan.seeds > 1 else []
    rows += [["only block", str(block)]] if (block := settings.design.only_block) else []
    if confirming := sum(run.record.confirm for run in plan.runs):
        rows.append(["confirming runs", str(confirming)])
    parts.append("Levels\n" + text_table(rows, indent="  ") if rows else "")
    return "\n\n".join(filter(None, [*parts, _tuning(plan, settings), _until_sure(settings)]))


def _until_sure(settings: SweepSettings) -> str:
    if (budget := settings.study.until_sure) is None:
        return ""
    margin = (
        "" if settings.study.margin else " Set study.margin, or a null effect is never settled."
    )
    return (
        f"Seeds or a fold-over are added, up to {count(budget, 'run')} in all, until each main "
        f"effect and named contrast\nis shown or lies inside the margin.{margin}"
    )


def _tuning(plan: Plan, settings: SweepSettings) -> str:
    if (tuning := plan.tuning) is None:
        return ""
    ladders = [ladder_of(run, tuning.key, settings.design.tune_range) for run in plan.runs]
    ladder, starts = ladders[0], dict.fromkeys(f"{each.start:g}" for each in ladders)
    steps = f"{'factors' if ladder.log else 'steps'} of {ladder.step:.3g}"
    apart = (plan.replicate, *tuning.shared_by)
    labels = (run.record.labels.items() for run in plan.runs)
    points = len({tuple(level for name, level in each if name not in apart) for each in labels})
    least = 2 * points + min(points, PILOTS)
    return (
        f"Tuning {tuning.key} for the {'highest' if tuning.goal == 'max' else 'lowest'} "
        f"{tuning.response or 'result'} at {count(points, 'point')}, from {' or '.join(starts)} "
        f"by {steps}{', in whole numbers' if ladder.whole else ''}.\n"
        f"  It takes at least {least} trials, which makes "
        f"{1 + least / len(plan.runs):.1f} times the untuned study in all.\n"
        f"  A point whose best is far off takes up to about {MOST_TRIALS}."
    )
