"""What the runs of a study have in common: their budget, and weights where only scoring differs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from multirun_designs import UserError
from multirun_designs.app import Record, count, digest, listing
from nmt_lab import budget
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.identity import EXTEND, SEARCH, score_identity, without

EPOCH_STEPS = "train.epoch_steps"
EPOCH = "updates in an epoch"
"""Among a run's recorded values, so that later runs can match it."""

Values = Mapping[str, Any]
"""A run's whole config, by dotted key."""
Runs = Sequence[tuple[RunConfig, Corpus]]


def common_epochs(runs: Runs, earlier: Sequence[Record]) -> list[int]:
    """For each run, the updates of an epoch. A factor such as the vocabulary's size changes the
    corpus, and so that number: then all take the study's, or else the largest."""
    own = [c.train.epoch_steps or budget.epoch_steps(c, corpus) for c, corpus in runs]
    largest: dict[tuple[object, object], int] = defaultdict(int)
    for (config, _), steps in zip(runs, own, strict=True):
        key = config.pair, config.train.batch_tokens
        largest[key] = max(largest[key], steps)
    for values in (record.values for record in earlier if EPOCH in record.values):
        largest[values["pair"], values["train.batch_tokens"]] = values[EPOCH]
    return [
        largest[config.pair, config.train.batch_tokens] if _counts_epochs(config) else steps
        for (config, _), steps in zip(runs, own, strict=True)
    ]


def stages(configs: Sequence[RunConfig]) -> list[int]:
    """Shorter runs come before their extensions, and one run of a model before its rescorings."""
    lengths = sorted({config.train.extend for config in configs})
    seen, found = set(), []
    for config in configs:
        model = digest([without(score_identity(config), *SEARCH), repr(config.data)])
        found.append(2 * lengths.index(config.train.extend) + (model in seen))
        seen.add(model)
    return found


def refuse_sized_factor(runs: Sequence[Values], tuned: str | None) -> None:
    for key in {f"model.{run['train.params_by']}" for run in runs if run["train.params"]}:
        if key == tuned or len({run[key] for run in runs}) > 1:
            raise UserError(
                f"train.params sets {key} by itself, which would undo the levels that this "
                "command gives it. Choose another train.params_by."
            )


def held_equal(runs: Sequence[Values], tuned: str | None) -> str:
    """A noun phrase on what all these runs share, whatever value the `tuned` key gets."""

    def same(*keys: str) -> bool:
        return tuned not in keys and len({digest([run.get(k) for k in keys]) for run in runs}) == 1

    first, parts = runs[0], []
    if same("train.steps", "train.flops") and (first["train.steps"] or same("train.epochs")):
        parts.append(_budget(runs, same("train.batch_tokens")))
    if same("train.batch_tokens"):
        parts.append(f"batches of {first['train.batch_tokens']:,} tokens")
    if same("optim.schedule", "optim.warmup_steps", "optim.warmup_share", "optim.decay_share"):
        parts.append(f"the {first['optim.schedule']} schedule")
    if first["train.params"] and same("train.params", "train.params_by"):
        parts.append(f"about {first['train.params']:,} parameters")
    if same("data.seed", "data.valid_size", "data.test_size") and _by_pair(runs, "data.valid"):
        parts.append("the evaluation sentences")
    return listing([part for part in parts if part])


def _budget(runs: Sequence[Values], equal_batches: bool) -> str:
    first, lengths = runs[0], sorted({run[EXTEND] for run in runs})
    times = f" times {listing(list(map(str, lengths)), 'or')} ({EXTEND})" if lengths != [1] else ""
    if any(run["train.patience"] for run in runs):
        return ""
    if first["train.flops"]:
        return f"{first['train.flops']:.3g} training FLOPs{times}"
    if first["train.steps"]:
        return f"{first['train.steps']:,} updates{times}"
    if not equal_batches or any(run["train.epochs_of"] != "corpus" for run in runs):
        return ""
    if not all(EPOCH in run for run in runs):  # The corpus is not prepared yet.
        return f"the updates of {count(first['train.epochs'], 'epoch')} of the whole corpus{times}"
    amounts = {pair: n * first["train.epochs"] for pair, n in _by_pair(runs, EPOCH).items()}
    if len(set(amounts.values())) == 1:
        return f"{amounts.popitem()[1]:,} updates{times}"
    each = ", ".join(f"{amount:,} in {pair}" for pair, amount in amounts.items())
    return f"the updates ({each}){times}" if each else ""


def _by_pair(runs: Sequence[Values], key: str) -> dict[str, Any]:
    """Empty unless each language pair has one value."""
    found = {run["pair"]: run.get(key) for run in runs}
    return found if all(run.get(key) == found[run["pair"]] for run in runs) else {}


def _counts_epochs(config: RunConfig) -> bool:
    train = config.train
    return train.epochs_of == "corpus" and not (train.steps or train.flops or train.epoch_steps)
