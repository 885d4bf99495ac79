"""The commands that make a study again, without what says where and by whom it was run."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd

from multirun_designs.console import listing
from multirun_designs.report.shareable import PLACEHOLDER, shareable
from multirun_designs.shell import command_line
from multirun_designs.spec import Spec
from multirun_designs.study.study import Study

LOCAL = (
    *("hydra/launcher", "hydra.launcher.", "hydra.sweep.", "hydra.run.", "hydra.job."),
    *("study.dir=", "study.title="),
)
FROM_TABLES = "A table does not record how it was trained, so reproduce.sh only analyses it again."
LAST_ONLY = (
    "This study is from a release that recorded only its last command. If earlier commands added "
    "runs, such as other seeds, reproduce.sh needs them too."
)
_UPWARDS = re.compile(r"(?<![\w./])(?:\.\./)+")


def commands_of(study: Study) -> list[tuple[str, ...]]:
    """Those that added runs, and the last one, which may have changed the analysis."""
    return [*study.manifest.commands, study.manifest.spec.arguments]


def script(
    table: pd.DataFrame,
    spec: Spec,
    study: Study | None,
    last: Sequence[str],
    local: tuple[str, ...],
) -> tuple[str, list[str]]:
    """A shell script that ends with the command `last`, and what it cannot do."""

    def line(words: Sequence[str]) -> str:
        rooted = tuple(_UPWARDS.sub("/", word) for word in words)
        shared = shareable(table, replace(spec, arguments=rooted), relative=False)[1]
        return command_line(shared.arguments)

    lines, remarks = [], []
    for words in commands_of(study) if study else ():
        kept = [word for word in words if not word.lstrip("+~").startswith((*LOCAL, *local))]
        lines.append(line([*spec.program, "-m", *kept, "study.dir=study"]))
    lines = [*(each for each, _ in groupby(lines)), line(last)]
    if study and (versions := study.code_versions()):
        remarks.append(f"The runs were made with version {listing(versions)} of the code.")
    if any(PLACEHOLDER in each for each in lines):
        remarks.append(f"Replace {PLACEHOLDER} with the folder of that file.")
    caveats = _caveats(study, spec) if study else [FROM_TABLES]
    comment = textwrap.wrap(" ".join([*remarks, *caveats]), 98)
    return "\n".join(["#!/bin/sh", *(f"# {each}" for each in comment), *lines, ""]), caveats


def _caveats(study: Study, spec: Spec) -> list[str]:
    caveats = [] if study.manifest.commands else [LAST_ONLY]
    returned = {name for run in study.runs() if (done := run.result()) for name in done.values}
    if spec.responses and (name := spec.responses[0].name) not in returned:
        caveats.append(
            f"{name} was measured after training. If a further command or table gave it, "
            "reproduce.sh needs that step before its last line."
        )
    return caveats
