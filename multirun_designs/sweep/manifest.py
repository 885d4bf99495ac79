"""From a plan to the `Spec` that analysis and report read."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from multirun_designs.console import listing
from multirun_designs.errors import UserError
from multirun_designs.overrides import literal
from multirun_designs.spec import Contrast, Spec
from multirun_designs.study.study import BLOCK, CONFIRM, Manifest
from multirun_designs.sweep.application import App, Prepared
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.settings import (
    SURFACES,
    DesignSettings,
    StudySettings,
    SweepSettings,
    as_list,
)


def manifest_for(
    plan: Plan,
    sweep: SweepSettings,
    app: App,
    folder: Path,
    arguments: Sequence[str],
    prepared: Prepared,
) -> Manifest:
    settings, design = sweep.study, sweep.design
    names = [response.name for response in app.responses]
    if names and settings.response not in (None, *names):
        raise UserError(f"study.response={settings.response}: choose one of {', '.join(names)}.")
    for name in set(settings.sections) - set(app.sections):
        known = f"Choose from {listing(app.sections)}." if app.sections else "This app has none."
        raise UserError(f"study.sections: there is no optional section {name}. {known}")
    if not any(line.startswith("study.dir=") for line in arguments):
        arguments = [*arguments, f"study.dir={literal(str(folder))}"]
    assert not isinstance(settings.margin, dict)
    tuned = [f"Each point has its own best {plan.tuning.key}."] if plan.tuning else []
    spec = Spec(
        factors=plan.factors,
        responses=app.responses,
        groups=tuple(plan.groups),
        replicate=plan.replicate,
        block=BLOCK if any(run.record.block for run in plan.runs) else None,
        confirm=CONFIRM if design.confirm else None,
        model=_model(design),
        contrasts=_contrasts(settings),
        run_budget=settings.until_sure,
        costs=app.costs,
        speeds=app.speeds,
        margin=settings.margin,
        alpha=settings.alpha,
        title=settings.title or folder.absolute().name,
        notes=(*prepared.notes, *tuned),
        held_equal=prepared.held_equal,
        scoring=tuple(name for name, key in plan.keys.items() if key in app.paired),
        program=(*app.program(), *_config_flags()),
        arguments=tuple(arguments),
    )
    return Manifest(
        spec=spec,
        primary=settings.response,
        goal=settings.goal,
        keys=plan.keys,
        changed_defaults=app.changed_defaults,
        folds=plan.points.folds,
        shown=tuple(app.columns.values()),
        implied={key: app.implied[key] for key in plan.keys.values() if key in app.implied},
        sections=tuple(settings.sections),
        tuning=plan.tuning,
    )


def _model(design: DesignSettings) -> Literal["auto", "list", "surface", "constrained"]:
    if design.kind in SURFACES:
        return "constrained" if design.constraints else "surface"
    return "list" if design.points else "auto"


def _contrasts(settings: StudySettings) -> tuple[Contrast, ...]:
    if isinstance(named := settings.contrasts, dict):
        return tuple(Contrast(name=name, expression=text) for name, text in named.items() if text)
    return tuple(map(Contrast.parse, as_list(named)))


def _config_flags() -> list[str]:
    """Where the command found its configs, which those that repeat it must know too."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--cfg", "-c")  # or it would be taken for an abbreviation
    for name in ("path", "name", "dir"):
        parser.add_argument(f"--config-{name}", f"-c{name[0]}", dest=name)
    given = vars(parser.parse_known_args(sys.argv[1:])[0])
    return [f"--config-{name}={value}" for name, value in given.items() if value and name != "cfg"]
