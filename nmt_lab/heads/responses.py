"""Four numbers about a run's heads, as responses of its study. torch loads only to measure."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from multirun_designs import Response, UserError
from multirun_designs.app import Added, Run, cause_of, command_line, listing, warn
from nmt_lab.runs import StoredRun

NAME = "heads"
RESPONSES = (
    Response(name="mean_entropy", goal="none", label="mean attention entropy"),
    Response(name="used_key_rank", goal="none", label="effective key rank"),
    Response(name="used_value_rank", goal="none", label="effective value rank"),
    Response(name="prunable_share", goal="none", label="prunable share of heads"),
)

log = logging.getLogger(__name__)


def record_in_job(run: Run, device: str, results: dict[str, Any]) -> None:
    """A failure here must not cost the run its `results`. The sweep tries again, and tells."""
    try:
        run.add(NAME, measure(run.folder, device), results)
    except Exception:
        log.exception("The heads were not measured.")


def record_missing(
    runs: Sequence[Run], device: str, ask: Callable[[Callable[[], Added]], Any] | None
) -> bool:
    """False if a run could not be measured. `ask` calls a function; a login node has none."""
    missing = [run for run in runs if run.status() == "done" and NAME not in run.added()]
    if ask is None:
        if missing and (study := missing[0].study):
            command = command_line(["python", "-m", "nmt_lab", "heads", str(study)])
            print(f"For the heads of runs that finished earlier, run on a compute node: {command}")
        return True
    whole = True
    for number, run in enumerate(missing, 1):
        print(f"Measuring heads, {number} of {len(missing)}: {run.name}", flush=True)
        try:
            run.add(NAME, ask(partial(measure, run.folder, device)))
        except Exception as error:  # One run without its weights should not stop the others.
            whole = False
            warn(f"The heads of {run.name} were not measured. {cause_of(error)}")
    return whole


def measure(folder: Path, device: str) -> Added:
    """On the validation set alone, with the final weights and the page's default options."""
    from nmt_lab.heads.analysis import HeadAnalysis
    from nmt_lab.heads.pruning import by_importance, limit

    if classes := StoredRun.open(folder).config.model.classes:
        raise UserError(
            f"It names {listing(classes)} as its attention, whose heads cannot be read."
        )
    heads = HeadAnalysis(folder, device=device)
    evaluation, tolerance = heads.valid, heads.options.tolerance
    numbers = (
        heads.roles["entropy"].mean(),
        heads.ranks["used_key_rank"].mean(),
        heads.ranks["used_value_rank"].mean(),
        limit(evaluation, by_importance(evaluation), len(heads.heads), tolerance).share,
    )
    values = {
        response.name: float(number) if math.isfinite(number) else None
        for response, number in zip(RESPONSES, numbers, strict=True)
    }
    basis = {"tolerance": tolerance, "beam": heads.decoding.beam}
    return Added(responses=RESPONSES, values=values, basis=basis)
