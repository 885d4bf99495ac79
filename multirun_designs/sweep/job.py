"""The app's task function, wrapped so that it records its own end under any launcher."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from hydra.types import TaskFunction
from omegaconf import DictConfig, flag_override

from multirun_designs.errors import UserError
from multirun_designs.launch.ranks import current_ranks
from multirun_designs.launch.workers import WorkerLost, Workers, cause_of
from multirun_designs.overrides import flatten
from multirun_designs.spec import Level
from multirun_designs.study import lock
from multirun_designs.study.run import SCRATCH, Result, Run
from multirun_designs.sweep.application import FROM_ENVIRONMENT, App, task_values
from multirun_designs.sweep.settings import NODES

VALUE = "value"


def current_run() -> Run:
    return Run(Path(HydraConfig.get().runtime.output_dir))


@dataclass(frozen=True)
class Job:
    """KeyboardInterrupt passes through unrecorded, and leaves the run to be resumed."""

    function: TaskFunction
    app: App
    primary: str | None

    def __call__(self, config: DictConfig) -> Any:
        run, ranks = current_run(), current_ranks()
        with flag_override(config, ["struct", "readonly"], False):
            text = str(task_values(config, resolve=False))
            for node in NODES:
                if f"${{{node}" not in text:  # the app never asked for it
                    config.pop(node, None)
        if ranks and ranks.rank > 0:
            return self._recording_failure(run, partial(self._follow, config))
        with lock.holding(run.folder, wait=True):
            run.reopen()
            if result := run.result():
                return result.values
            return self._recording_failure(run, partial(self._lead, run, config))

    def _follow(self, config: DictConfig) -> Any:
        return self.app.perform(self.function, config, self.app.describe(config))

    def _lead(self, run: Run, config: DictConfig) -> dict[str, Level | None]:
        for scratch in run.folder.rglob(SCRATCH):
            scratch.unlink(missing_ok=True)
        description, record = self.app.describe(config), run.record()
        known = (record.settings if record else {}).keys() - description.unsettled
        found = {key: description.settings.get(key) for key in known}
        run.confirm({key: found[key] for key in found if FROM_ENVIRONMENT not in str(found[key])})
        perform = partial(self.app.perform, self.function, config, description)
        if current_ranks() is None and description.needs.ranks > 1:
            call = partial(_as_rank, perform, HydraConfig.instance().cfg)
            returned = Workers(call, ranks=description.needs.ranks, threads=1).result()
        else:
            returned = perform()
        values = _responses(returned, self.primary)
        run.finish(Result(status="done", values=values))
        return values

    def _recording_failure(self, run: Run, call: Any) -> Any:
        try:
            try:
                return call()
            except SystemExit as error:
                raise UserError(f"The app called exit({error.code!r}).") from error
        except Exception as error:
            with suppress(OSError):  # a full disk
                if run.result() is None:  # the first rank to fail knows the cause
                    cause = cause_of(error)
                    machine = isinstance(error, OSError | WorkerLost) or "memory" in cause.lower()
                    run.finish(Result(status="failed", cause=cause, raised=not machine))
            raise


def _as_rank(perform: Callable[[], Any], hydra_config: Any) -> Any:
    setup_globals()
    HydraConfig.instance().cfg = hydra_config
    return perform()


def _responses(returned: Any, primary: str | None) -> dict[str, Level | None]:
    flat = flatten(returned) if isinstance(returned, Mapping) else {VALUE: returned}
    values = {name: _scalar(value) for name, value in flat.items()}
    numbers = [name for name, value in values.items() if isinstance(value, int | float)]
    if not numbers:
        raise UserError(f"The app returned {returned!r:.80}, not a number or a dict of numbers.")
    deciding = primary if primary in values else numbers[0]
    for name in numbers:
        if not math.isfinite(values[name]):
            if name == deciding:
                raise UserError(f"The run gave {name} = {values[name]}.")
            values[name] = None
    return {name: value for name, value in values.items() if isinstance(value, Level | None)}


def _scalar(value: Any) -> Any:
    """NumPy's and torch's scalars as Python's."""
    shape = getattr(value, "shape", None)
    return value.item() if shape is not None and math.prod(shape) == 1 else value
