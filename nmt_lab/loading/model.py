"""From a run's folder to its model and tokenizers. It needs nothing outside the folder."""

from dataclasses import dataclass
from pathlib import Path

import torch

from multirun_designs import UserError
from nmt_lab import checkpoints
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.gpus import usable_gpus
from nmt_lab.loading.consent import open_run
from nmt_lab.loading.options import Loading
from nmt_lab.model.pruning import keeping
from nmt_lab.model.transformer import Transformer
from nmt_lab.runs import SIDES, WEIGHTS, StoredRun


@dataclass(frozen=True)
class LoadedRun(StoredRun):
    model: Transformer
    """In evaluation mode."""
    device: torch.device
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer


def load_run(folder: str | Path, options: Loading) -> LoadedRun:
    """The last weights are those behind a run's scores and translations."""
    if options.weights not in WEIGHTS:
        raise UserError(f"There are no {options.weights} weights: choose {' or '.join(WEIGHTS)}.")
    run, device = open_run(folder, options), choose_device(str(options.device))
    files = run.files
    source, target = (Tokenizer.load(run.file(files.tokenizer_file(side).name)) for side in SIDES)
    path = run.file(files.weights_file(options.weights).name)
    content = checkpoints.load(path)
    with torch.random.fork_rng(devices=[]):  # The caller's random numbers stay as they were.
        model = Transformer(run.config.model, source.size, target.size)
    if "heads" in content:  # A pruned run names those that it has left.
        model = keeping(model, content["heads"])
    mixed = f"{path} does not fit the config.json and tokenizers beside it. Is it another run's?"
    if content.get("identity", {}).get("data", run.digest) != run.digest:
        raise UserError(mixed)
    try:
        model.load_state_dict(content["weights"])
    except (KeyError, RuntimeError):
        raise UserError(mixed) from None
    return LoadedRun(
        **vars(run),
        model=model.to(device).eval(),
        device=device,
        source_tokenizer=source,
        target_tokenizer=target,
    )


def choose_device(name: str) -> torch.device:
    """From auto, cpu, cuda or cuda:N."""
    gpus = usable_gpus(name)
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    possible = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{index}" for index in range(gpus))]
    if name not in possible:
        raise UserError(
            f"There is no device {name}: torch {torch.__version__} sees {', '.join(possible)}."
        )
    return torch.device(name)
