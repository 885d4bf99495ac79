"""`design.tune`: rounds of trials that give each point its own best value of one key.

The trials have a seed of their own, so the runs that are reported played no part in the choice.
A choice stands in its runs' records, and stays when the study grows.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from omegaconf import OmegaConf

from multirun_designs.console import count, listing, warn
from multirun_designs.design.tuning import FAILED, Ladder, Search, next_moves
from multirun_designs.errors import UserError
from multirun_designs.spec import Setting
from multirun_designs.study.identity import NOT_SET, changes, folder_name
from multirun_designs.study.merge import wanted_name
from multirun_designs.study.run import Run
from multirun_designs.study.study import TRIALS, Study, Tuning, as_level, is_number
from multirun_designs.study.trials import (
    Trial,
    chosen_values,
    refuse_test_scores,
    setting_of,
    trials_by_point,
    tuned_by,
    tuning_of,
)
from multirun_designs.sweep.application import Ask
from multirun_designs.sweep.command import Command
from multirun_designs.sweep.levels import Planned
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.rounds import Round
from multirun_designs.sweep.seeds import TRIAL_SEED

Wanted = tuple[Setting, int]
"""A trial, by its point and its rung."""


def awaiting_tuning(plan: Plan, command: Command) -> Plan:
    """The plan at the config's own value, checked and marked as one that is to be tuned."""
    design, study, app = command.settings.design, command.settings.study, command.app
    if (key := design.tune) is None:
        return plan
    key = app.columns.get(key, key)
    if key in (*plan.keys.values(), study.replicate):
        raise UserError(f"design.tune={design.tune}: a factor, group or seed cannot be tuned.")
    for run in plan.runs:
        ladder_of(run, key, design.tune_range)
        if run.record.values.get(study.replicate) == TRIAL_SEED:
            raise UserError(f"{study.replicate}={TRIAL_SEED} is kept for the trials of tuning.")
    if key not in plan.runs[0].record.settings and key in plan.runs[0].description.settings:
        raise UserError(f"design.tune={design.tune}: study.ignore says that it affects nothing.")
    response = study.response or next((each.name for each in app.responses), None)
    goal: Any = study.goal or {each.name: each.goal for each in app.responses}.get(response or "")
    stored = command.stored()
    if stored and (earlier := stored.manifest.tuning) and chosen_values(stored):
        by = tuned_by(stored)
        if response in (None, by) and study.goal not in (None, earlier.goal):
            raise UserError(
                f"{stored.folder} was tuned with study.goal={earlier.goal}. "
                "Start a new study with study.dir=DIR."
            )
        response, goal = by, earlier.goal  # one measure chooses, whatever the report shows
    refuse_test_scores(response)
    if goal not in ("max", "min"):
        raise UserError(
            f"design.tune must know which way {response or 'the result'} is better. "
            "Add study.goal=max or study.goal=min."
        )
    paired = () if key in app.paired else app.paired
    shared_by = tuple(name for name, source in plan.keys.items() if source in paired)
    marks = {"design.tune": key, "design.tune_range": design.tune_range or NOT_SET}
    return replace(
        plan,
        runs=[run.recording(tuned={key: None}, untuned=marks) for run in plan.runs],
        tuning=Tuning(key=key, response=response, goal=goal, shared_by=shared_by),
    )


def ladder_of(run: Planned, key: str, limits: list[int | float] | None) -> Ladder:
    if key not in run.record.values:
        near = [name for name in run.record.values if name.endswith(f".{key}")]
        hint = f" Did you mean {listing(near, 'or')}?" if near else ""
        raise UserError(f"design.tune names {key}, which the config does not have.{hint}")
    start: Any = OmegaConf.select(run.config, key)
    if not is_number(start):
        raise UserError(f"design.tune needs a number to start from. Add {key}=NUMBER.")
    if limits and not limits[0] <= start <= limits[1]:
        raise UserError(f"{key} starts at {start}, outside design.tune_range. Add {key}=NUMBER.")
    return Ladder(start=start, low=limits[0], high=limits[1]) if limits else Ladder(start=start)


class Tuner:
    def __init__(self, command: Command, plan: Plan, probe: Ask | None) -> None:
        """Call with the study held, and with a `plan` that is prepared."""
        self._command, self._plan, self._probe = command, plan, probe
        merged = command.merge(plan)
        self._study, self._key = merged.study, tuning_of(merged.study).key
        self._points: dict[Setting, Planned] = {}
        for run in plan.runs:
            self._points.setdefault(setting_of(self._study, run.record), run)
        limits = command.settings.design.tune_range
        self._ladders = {at: ladder_of(run, self._key, limits) for at, run in self._points.items()}
        self._chosen = {} if merged.afresh else chosen_values(self._study)
        self._refused: set[Wanted] = set()
        """Rungs whose value the app does not accept."""
        self._lost: set[Wanted] = set()

    def tuned_plan(self) -> Plan:
        """With each run at its point's value, as far as those are chosen."""
        runs = list(self._plan.runs)
        values = [self._chosen.get(setting_of(self._study, run.record)) for run in runs]
        known = {i: self._at(runs[i], value) for i, value in enumerate(values) if value is not None}
        for index, run in zip(known, self._prepared(list(known.values()))[0], strict=True):
            before, now = runs[index].record.settings, run.record.settings
            moved = {key: before.get(key, NOT_SET) for key in changes(before, now)}
            runs[index] = run.recording(untuned=run.record.untuned | moved)
        return replace(self._plan, runs=runs)

    def rounds(self, study: Study) -> Iterator[Round]:
        self._study, numbers = study, itertools.count(1)
        if self._points.keys() <= self._chosen.keys():
            return
        for trials in self._open_trials().values():
            if all(trial.status == "failed" for trial in trials):  # it may have been mended
                for trial in trials:
                    trial.run.reopen()
        while wanted := self._unfinished() or self._next():
            if not (round_ := self._round(wanted)).runs:
                continue
            points = len({point for point, _ in wanted})
            size = f"{count(len(round_.runs), 'trial')} at {count(points, 'point')}"
            print(f"Tuning {self._key}, round {next(numbers)}: {size}.", flush=True)
            yield round_
            if not all(run.result() for run, _ in round_.runs):  # cancelled
                return

    def _open_trials(self) -> dict[Setting, list[Trial]]:
        found = trials_by_point(self._study)
        return {at: found[at] for at in self._points if at in found and at not in self._chosen}

    def _unfinished(self) -> list[Wanted]:
        """Trials that were stopped, and once more those that their machine may have failed."""
        wanted = []
        for point, trials in self._open_trials().items():
            for trial in trials:
                result, which = trial.run.result(), (point, trial.rung)
                if result is None:
                    wanted.append(which)
                elif result.status == "failed" and not result.raised and which not in self._lost:
                    wanted.append(which)
                    self._lost.add(which)
        return [which for which in wanted if which not in self._refused]

    def _next(self) -> list[Wanted]:
        """The search's next trials. When there are none, the choices have been made."""
        found, response = trials_by_point(self._study), tuned_by(self._study)
        refuse_test_scores(response)
        done = [trial for trials in found.values() for trial in trials if trial.status == "done"]
        if done and all(trial.score is None for trial in done):
            names = listing(list(done[0].run.measured()))
            raise UserError(f"study.response={response}: the runs give only {names}.")
        searches = {at: self._search(at, found.get(at, [])) for at in {**self._points, **found}}
        moves = dict(zip(searches, next_moves(list(searches.values())), strict=True))
        wanted = [(point, rung) for point, move in moves.items() for rung in move.tries]
        if found and not done and not any(searches[point].scores for point, _ in wanted):
            wanted = []  # The first points failed at every value, so the fault lies elsewhere.
        if not wanted:
            for point in self._points.keys() - self._chosen.keys():
                self._choose(point, moves[point].best, found.get(point, []))
        return wanted

    def _search(self, point: Setting, trials: list[Trial]) -> Search:
        sign = 1 if tuning_of(self._study).goal == "max" else -1
        scores = {each.rung: FAILED if each.score is None else sign * each.score for each in trials}
        scores |= {rung: FAILED for at, rung in self._refused if at == point}
        rungs = self._ladders[point].values() if point in self._points else scores
        return Search(
            setting=point,
            scores=scores,
            rungs=range(min(rungs), max(rungs) + 1),
            fixed=point in self._chosen or point not in self._points,
        )

    def _choose(self, point: Setting, best: float | None, trials: list[Trial]) -> None:
        if best is not None:
            ladder, run = self._ladders[point], self._points[point]
            values = [ladder.value(best), *(t.value for t in trials if abs(t.rung - best) <= 1)]
            self._chosen[point] = next(value for value in values if self._accepted(run, value))
        elif trials and (result := trials[0].run.result()):
            warn(
                f"Every trial of a point failed, so its runs have no {self._key} and are left. "
                f"{trials[0].run.folder}: {result.cause}"
            )

    def _round(self, wanted: list[Wanted]) -> Round:
        """With its trials registered, but for those whose value the app refuses."""
        app, replicate = self._command.app, self._plan.replicate
        seeded = replicate in self._plan.runs[0].record.values
        trials = {}
        for point, rung in wanted:
            run, value = self._points[point], self._ladders[point].value(rung)
            more = app.trial_values(run.description, tuning_of(self._study).response)
            more |= {replicate: TRIAL_SEED} if replicate and seeded else {}
            if trial := self._accepted(run, value, more):
                labels = run.record.labels | ({replicate: TRIAL_SEED} if replicate else {})
                trials[point, rung] = trial.recording(labels=labels, rung=rung, block=None)
            else:
                self._refused.add((point, rung))
        ready, gpus = self._prepared(list(trials.values()))
        folders = {
            (point, trial.rung): trial.run
            for point, found in trials_by_point(self._study).items()
            for trial in found
        }
        taken, runs = {run.name.casefold() for run in folders.values()}, []
        for which, trial in zip(trials, ready, strict=True):
            labels = trial.record.labels | {self._key: as_level(trial.record.tuned[self._key])}
            name = wanted_name(replace(trial.record, labels=labels), app.run_name, replicate)
            name = folder_name(name, labels, taken)
            taken.add(name.casefold())
            folder = folders.get(which, Run(self._study.folder / TRIALS / name))
            if not (folder.started() and folder.record()):
                folder.register(trial.record)
            runs.append((folder, trial))
        return Round(runs=runs, study=self._study, gpus=gpus)

    def _at(self, run: Planned, value: float, more: dict[str, Any] | None = None) -> Planned:
        varied = self._command.levels.varied(run, (more or {}) | {self._key: value})
        return varied.recording(tuned={self._key: value})

    def _accepted(
        self, run: Planned, value: float, more: dict[str, Any] | None = None
    ) -> Planned | None:
        try:
            return self._at(run, value, more)
        except UserError:
            return None

    def _prepared(self, runs: list[Planned]) -> tuple[list[Planned], int | None]:
        if not runs:
            return [], None
        earlier = [run.record for run in self._plan.runs]
        ready, prepared = self._command.prepare(runs, earlier, self._probe)
        return ready, prepared.gpus
