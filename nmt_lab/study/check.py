"""Try a sweep's smallest and largest configuration on this node, and say what it will cost.

The trials get the devices, threads and ranks that the launcher would give a run.
"""

import math
import shutil
from dataclasses import dataclass
from functools import partial

import psutil

from multirun_designs import UserError
from multirun_designs.app import Forecast, Workers, cause_of, count, duration, text_table, warn
from nmt_lab import budget
from nmt_lab.config import RunConfig, factor_values
from nmt_lab.data.prepare import prepare
from nmt_lab.model.size import parameters
from nmt_lab.study.cost import tokens, weights
from nmt_lab.study.projection import Cost, Measured, Size, elapsed, peak_bytes, project


@dataclass(frozen=True, kw_only=True)
class Trial:
    config: RunConfig
    size: Size
    measured: Measured


def check(study: Forecast) -> None:
    parsed: list[RunConfig] = [run.parsed for run in study.runs]
    configs = [budget.sized(config, prepare(config.data, config.pair)) for config in parsed]
    sizes = list(map(_size, configs))
    costs, trials, device_seconds = [], [], 0.0
    for trainer in dict.fromkeys(config.trainer for config in configs):
        alike = [pair for pair in zip(configs, sizes, strict=True) if pair[0].trainer == trainer]
        alike.sort(key=lambda pair: (_weights(pair[0]), pair[0].train.seq_len))
        small = _trial(*alike[0], study)
        large = _trial(*alike[-1], study) if len(alike) > 1 else small
        trials += [small, large] if len(alike) > 1 else [small]
        low, high = _weights(small.config), _weights(large.config)
        for config, size in alike:
            place = (_weights(config) - low) / (high - low) if high > low else 0.5
            costs.append(project(size, place, small.measured, large.measured))
            if large.measured.gpu_memory:
                device_seconds += costs[-1].seconds * trainer.devices * trainer.nodes
    print(f"\n{_table(trials)}\n\n{_projection(costs, trials, device_seconds, study)}", flush=True)
    for warning in _warnings(costs, trials, study):
        warn(warning)


def _weights(config: RunConfig) -> int:
    return weights(config, prepare(config.data, config.pair))


def _size(config: RunConfig) -> Size:
    corpus = prepare(config.data, config.pair)
    return Size(
        params=parameters(config.model, corpus.source_tokenizer.size, corpus.target_tokenizer.size),
        steps=budget.steps(config, corpus),
        tokens=tokens(corpus, config.train.seq_len) * budget.passes(config, corpus),
        sentences=len(corpus.valid) * config.eval.times + len(corpus.test or ()),
        keeps_branch=config.trainer.keep_branch,
    )


def _try_out(config: RunConfig) -> Measured:
    from nmt_lab.study.trial import try_out  # in the worker, which has imported torch already

    return try_out(config)


def _trial(config: RunConfig, size: Size, study: Forecast) -> Trial:
    label = " ".join(f"{name}={value}" for name, value in factor_values(config).items())
    print(f"Trying {label}", flush=True)
    try:
        call = partial(_try_out, config)
        measured = Workers(call, ranks=config.trainer.devices, threads=study.threads).result()
    except Exception as error:
        cause = cause_of(error).removeprefix("RunFailed: ")
        if "memory" in cause.lower():
            cause += f" trainer.accumulate={2 * config.trainer.accumulate} would need less."
        elif study.slurm and "GPU" in cause:
            devices = config.trainer.devices
            gpus = f"--gres=gpu:{devices} --cpus-per-task={study.threads * devices}"
            cause += f" Try a compute node: srun {gpus} python -m nmt_lab check ..."
        raise UserError(f"The trial failed. {cause}") from error
    return Trial(config=config, size=size, measured=measured)


def _table(trials: list[Trial]) -> str:
    rows = [["parameters", "updates", "an update", "memory a rank", "ranks", "on"]]
    for trial in trials:
        measured = trial.measured
        gpu = f", {_bytes(measured.gpu_memory)} on its GPU" if measured.gpu_memory else ""
        rows.append(
            [
                f"{trial.size.params:,}",
                f"{trial.size.steps:,}",
                f"{measured.update_seconds * 1000:,.1f} ms",
                _bytes(measured.memory) + gpu,
                str(trial.config.trainer.devices),
                measured.hardware,
            ]
        )
    return text_table(rows, indent="  ")


def _projection(
    costs: list[Cost], trials: list[Trial], device_seconds: float, study: Forecast
) -> str:
    seconds, at_once = [cost.seconds for cost in costs], study.at_once
    training = sum(cost.training_seconds for cost in costs)
    total, kept = elapsed(costs, at_once), sum(cost.kept_bytes for cost in costs)
    waiting = ", and the wait in the queue" if study.slurm else ""
    rows = [
        ["time", f"{total / 3600:,.2f} hours ({duration(total)}), {at_once} at a time{waiting}"],
        ["a run", " to ".join(dict.fromkeys(map(duration, (min(seconds), max(seconds)))))],
        [
            "all runs",
            f"{duration(training)} of training, {duration(sum(seconds) - training)} of scoring",
        ],
        *([["GPU hours", f"{device_seconds / 3600:,.1f}"]] if device_seconds else []),
        ["memory", f"{_bytes(_memory(trials, study))} {'a node' if study.slurm else 'in all'}"],
        [
            "disk",
            f"{_bytes(kept)} at the end, up to {_bytes(peak_bytes(costs, at_once))} meanwhile",
        ],
    ]
    if study.slurm and (limits := math.ceil(max(seconds) / 60 / study.slurm.timeout_min)) > 1:
        rows.append(["requeues", f"about {limits - 1} for the longest run"])
    notes = ["Scoring was timed on a barely trained model, whose sentences have other lengths."]
    if at_once > 1 and not study.slurm:
        notes.append("Each trial ran alone. Runs side by side can slow each other.")
    if any(trial.config.trainer.nodes > 1 for trial in trials):
        notes.append("One node did its share of each batch, so the network's time is left out.")
    title = f"Projected for {count(len(costs), 'run')}"
    return "\n".join([title, text_table(rows, indent="  "), "", *notes])


def _memory(trials: list[Trial], study: Forecast) -> int:
    """An upper bound, as ranks and runs share the pages of their libraries."""
    largest = max(trial.measured.memory * trial.config.trainer.devices for trial in trials)
    return largest * (1 if study.slurm else study.at_once)


def _warnings(costs: list[Cost], trials: list[Trial], study: Forecast) -> list[str]:
    said, slurm, folder = [], study.slurm, study.folder.absolute()
    free = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free
    if peak_bytes(costs, study.at_once) > free:
        said.append(f"The disk of {study.folder} has only {_bytes(free)} free.")
    memory = _memory(trials, study)
    if slurm and slurm.mem_gb and memory > slurm.mem_gb * 2**30:
        said.append(f"A job may need more than mem_gb, which is {slurm.mem_gb}.")
    if not slurm and memory > psutil.virtual_memory().total:
        said.append("That is more memory than this machine has. Lower hydra.launcher.workers.")
    longest = max(cost.seconds for cost in costs)
    if slurm and longest > 60 * slurm.timeout_min * (slurm.max_num_timeout + 1):
        said.append("The longest run needs more requeues than max_num_timeout allows.")
    return said


def _bytes(amount: float) -> str:
    return f"{amount / 1e9:,.1f} GB" if amount >= 1e9 else f"{amount / 1e6:,.0f} MB"
