"""What a run can take from the others of its study, so that nothing is trained twice.

Either way the run ends with the weights that it would have reached by itself.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from multirun_designs.app import changes
from nmt_lab import checkpoints
from nmt_lab.config import RunConfig
from nmt_lab.identity import EXTEND, SEARCH, Identity, without
from nmt_lab.runs import BRANCH, WEIGHTS, RunFolder

Content = dict[str, Any]


def same_weights(
    config: RunConfig, identity: Identity, folders: Sequence[Path]
) -> tuple[RunFolder, dict[str, Content]] | None:
    """A run that differs in its search alone, and its last and best weights."""
    free = () if config.train.patience else SEARCH
    for files in _relatives(config, folders):
        if (
            "results" not in files.metrics()
            or not files.curves()
            or "curves.csv" in files.damaged()
        ):
            continue
        found = {name: checkpoints.load_if_whole(files.weights_file(name)) for name in WEIGHTS}
        weights = {
            name: each for name, each in found.items() if each and _alike(each, identity, *free)
        }
        if len(weights) == len(WEIGHTS):
            return files, weights
    return None


def branch(
    config: RunConfig, identity: Identity, folders: Sequence[Path], latest: int
) -> Content | None:
    """The furthest state of a shorter run, up to update `latest`, that this one would reach."""
    if config.train.extend == 1 or config.train.patience:
        return None
    found = (checkpoints.load_if_whole(f.weights_file(BRANCH)) for f in _relatives(config, folders))
    usable = (each for each in found if each and each["step"] <= latest)
    alike = (each for each in usable if _alike(each, identity, EXTEND))
    return max(alike, key=lambda each: each["step"], default=None)


def _relatives(config: RunConfig, folders: Sequence[Path]) -> Iterator[RunFolder]:
    """Those with the same pair, seed and model, which shows without opening any weights."""
    for files in map(RunFolder, folders):
        stored = files.settings()
        same = (stored.get("pair"), stored.get("seed")) == (config.pair, config.seed)
        if same and files.config().model == config.model:
            yield files


def _alike(content: Content, identity: Identity, *free: str) -> bool:
    return not changes(without(content["identity"], *free), without(identity, *free))
