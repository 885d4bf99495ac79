"""A tuned study's trials, read back from `trials/`, and the values that were chosen by them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from multirun_designs.console import count
from multirun_designs.errors import UserError
from multirun_designs.spec import Setting
from multirun_designs.study.run import Record, Run
from multirun_designs.study.study import Study, Tuning, is_number

_OF_THE_TEST_SET = re.compile(r"(^|[\W_])test([\W_]|$)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Trial:
    run: Run
    rung: int
    value: float
    status: str
    score: float | None


def tuning_of(study: Study) -> Tuning:
    assert study.manifest.tuning is not None
    return study.manifest.tuning


def point_columns(study: Study) -> list[str]:
    """Runs that agree on these share their tuned value."""
    apart = (study.manifest.spec.replicate, *tuning_of(study).shared_by)
    return [name for name in study.manifest.keys if name not in apart]


def setting_of(study: Study, record: Record) -> Setting:
    """A point's level on each of `point_columns`."""
    return tuple(study.label(record, name) for name in point_columns(study))


def chosen_values(study: Study) -> dict[Setting, float]:
    key = tuning_of(study).key
    values = ((setting_of(study, each), each.tuned.get(key)) for each in study.records())
    return {setting: value for setting, value in values if value is not None}


def tuned_by(study: Study) -> str | None:
    """The response that chooses; None until a trial has shown what the app returns."""
    measured = (pair for run in study.trials() for pair in run.measured().items())
    return tuning_of(study).response or next((k for k, v in measured if is_number(v)), None)


def refuse_test_scores(response: str | None) -> None:
    if response and _OF_THE_TEST_SET.search(response):
        raise UserError(
            f"design.tune would choose by {response}, and a test set must choose nothing. Name a "
            "validation score as study.response; the test scores are reported beside it."
        )


def trials_by_point(study: Study) -> dict[Setting, list[Trial]]:
    """Each point's trials, from the lowest value up."""
    key, response = tuning_of(study).key, tuned_by(study)
    found = defaultdict(list)
    for run in study.trials():
        record = run.record()
        if record and record.rung is not None and (value := record.tuned.get(key)) is not None:
            status, score = run.status(), run.measured().get(response or "")
            number: Any = score if is_number(score) else None
            trial = Trial(run=run, rung=record.rung, value=value, status=status, score=number)
            found[setting_of(study, record)].append(trial)
    return {point: sorted(each, key=lambda trial: trial.rung) for point, each in found.items()}


def account(study: Study) -> list[str]:
    """Sentences on what was chosen, what that cost, and where the search found no peak."""
    key, chosen, found = tuning_of(study).key, chosen_values(study), trials_by_point(study)
    trials, runs = [trial for each in found.values() for trial in each], len(study.runs())
    if not chosen:
        return [f"No {key} has been chosen yet, after {count(len(trials), 'trial')}."]
    low, high = min(chosen.values()), max(chosen.values())
    values = f"{low:g} at every point" if low == high else f"between {low:g} and {high:g}"
    failed = sum(trial.status == "failed" for trial in trials)
    lines = [
        f"The best {key} by {tuned_by(study)} is {values}.",
        f"Tuning took {count(len(trials), 'trial')}{f' ({failed} failed)' if failed else ''}, "
        f"so the study cost {1 + len(trials) / runs:.1f} times its {count(runs, 'run')}.",
    ]
    if edges := sum(
        not found[point][0].value < value < found[point][-1].value
        for point, value in chosen.items()
        if point in found
    ):
        lines.append(
            f"At {count(edges, 'point')} the best value is the last one tried: the range ends "
            "there, the app takes no further value, or the score was still improving."
        )
    return lines


def trial_rows(study: Study) -> list[dict[str, Any]]:
    """The rows of `tuning.csv`. `chosen` is the value at which the trial's point is run."""
    key, response = tuning_of(study).key, tuned_by(study) or "score"
    columns, chosen = point_columns(study), chosen_values(study)
    return [
        {"trial": trial.run.name, "status": trial.status}
        | dict(zip(columns, setting, strict=True))
        | {key: trial.value, response: trial.score, "chosen": chosen.get(setting)}
        | {"cause": result.cause if (result := trial.run.result()) else ""}
        for setting, trials in trials_by_point(study).items()
        for trial in trials
    ]
