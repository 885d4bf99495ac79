"""Score weights that are trained already, the run's own or another's, under this run's search."""

import logging
import math
import time
from typing import Any

from nmt_lab.runs import WEIGHTS, RunFolder
from nmt_lab.training.monitor import History
from nmt_lab.training.state import RunState, Trained

log = logging.getLogger(__name__)


def rescore(run: RunState, donor: RunFolder, stored: dict[str, dict[str, Any]]) -> Trained:
    """Scores from another search or tokeniser are left out of the curves."""
    log.info("Scoring the weights of %s", donor.path.name)
    started, metrics, scores = time.perf_counter(), donor.metrics(), {}
    run.model.to(run.hardware.accelerator)
    for name in reversed(WEIGHTS):
        run.model.load_state_dict(stored[name]["weights"])
        scores[name] = run.evaluator.validate(run.model)
    columns = donor.curves()
    curves = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for row in curves:
        row["step"] = int(row["step"])
        if donor != run.files or run.scored_otherwise(donor):
            row |= dict.fromkeys(run.config.task.metrics, math.nan)
        run.tracker.log(row)
    history = History(
        curves=curves,
        best=scores["best"].values | {"step": stored["best"]["step"]},
        best_weights=stored["best"]["weights"],
        seconds=metrics["results"]["seconds"],
        scoring_seconds=time.perf_counter() - started,
    )
    # A run that only mends its own files keeps its results as they were.
    speed = metrics["results"].get("decode_speed") if donor == run.files else None
    origin = metrics.get("weights_of") or (None if donor == run.files else donor.path.name)
    averaged = metrics.get("averaged_steps", [])
    return Trained(history, scores["last"], stored["last"]["step"], averaged, origin, speed)
