"""From a plan to the `Spec` that analysis and report read."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from multirun_designs.console import listing
from multirun_designs.errors import UserError
from multirun_designs.overrides import literal
from multirun_designs.spec import Spec
from multirun_designs.study.study import BLOCK, Manifest
from multirun_designs.sweep.application import App, Prepared
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.settings import StudySettings


def manifest_for(
    plan: Plan,
    settings: StudySettings,
    app: App,
    folder: Path,
    arguments: Sequence[str],
    prepared: Prepared,
) -> Manifest:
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
        costs=app.costs,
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


def _config_flags() -> list[str]:
    """Where the command found its configs, which those that repeat it must know too."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--cfg", "-c")  # or it would be taken for an abbreviation
    for name in ("path", "name", "dir"):
        parser.add_argument(f"--config-{name}", f"-c{name[0]}", dest=name)
    given = vars(parser.parse_known_args(sys.argv[1:])[0])
    return [f"--config-{name}={value}" for name, value in given.items() if value and name != "cfg"]
