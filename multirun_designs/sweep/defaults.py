"""The overrides by which a study goes on under the defaults that it began with.

They come from the values that its runs recorded, so no stored config is ever composed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from multirun_designs.overrides import spell
from multirun_designs.study.run import Record
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App


def stored_overrides(records: Sequence[Record], app: App, keys: Iterable[str]) -> list[str]:
    """For each of `keys` on which all these runs agree."""
    lines = []
    for key in keys:
        if all(key in each.values or key in app.implied for each in records):
            values = {spell(each.values.get(key, app.implied.get(key))) for each in records}
            lines += [f"{key}={values.pop()}"] if len(values) == 1 else []
    return lines


def under_its_defaults(study: Study, app: App) -> Study:
    """With a command that spells out each default which has changed since it was stored."""
    manifest, spec = study.manifest, study.manifest.spec
    given = {word.partition("=")[0].lstrip("+") for word in spec.arguments}
    keys = [key for key in app.changed_defaults if key not in {*given, *manifest.changed_defaults}]
    if not keys:
        return study
    records = [record for run in study.runs() if (record := run.record())]
    spec = replace(spec, arguments=(*spec.arguments, *stored_overrides(records, app, keys)))
    manifest = replace(manifest, spec=spec, changed_defaults=app.changed_defaults)
    return replace(study, manifest=manifest)
