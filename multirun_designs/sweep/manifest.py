"""From a plan to the `Spec` that analysis and report read."""

import sys
from collections.abc import Sequence
from pathlib import Path

from hydra._internal.utils import get_args_parser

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
    if not any(line.startswith("study.dir=") for line in arguments):
        arguments = [*arguments, f"study.dir={literal(str(folder))}"]
    assert not isinstance(settings.margin, dict)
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
        notes=prepared.notes,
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
        folds=plan.layout.folds,
        shown=tuple(app.columns.values()),
        implied={key: app.implied[key] for key in plan.keys.values() if key in app.implied},
    )


def _config_flags() -> list[str]:
    """Where the command found its configs, which those that repeat it must know too."""
    given = vars(get_args_parser().parse_known_args(sys.argv[1:])[0])
    names = ("config_path", "config_name", "config_dir")
    return [f"--{name.replace('_', '-')}={given[name]}" for name in names if given[name]]
