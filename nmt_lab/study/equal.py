"""What the runs of a study have in common: their budget, and weights where only scoring differs."""

from collections import defaultdict
from collections.abc import Sequence

from multirun_designs.console import count, listing
from multirun_designs.study.identity import digest
from multirun_designs.study.run import Record
from nmt_lab import budget
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.identity import EXTEND, SEARCH, score_identity, without

EPOCH_STEPS = "train.epoch_steps"
EPOCH = "updates in an epoch"
"""Among a run's recorded values, so that later runs can match it."""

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


def held_equal(configs: Sequence[RunConfig], steps: Sequence[int] | None = None) -> str:
    """A noun phrase. Before the corpus is prepared, the `steps` of each run are not known."""
    train, optim = configs[0].train, configs[0].optim

    def same(*keys: str) -> bool:
        return len({digest([score_identity(c).get(key) for key in keys]) for c in configs}) == 1

    parts = [_budget(configs, steps, same("train.steps", "train.epochs", "train.flops"))]
    if same("train.batch_tokens"):
        parts.append(f"batches of {train.batch_tokens:,} tokens")
    if same(
        *(f"optim.{key}" for key in ("schedule", "warmup_steps", "warmup_share", "decay_share"))
    ):
        parts.append(f"the {optim.schedule} schedule")
    if train.params and same("train.params"):
        parts.append(f"about {train.params:,} parameters, by model.{train.params_by}")
    if len({(c.pair, repr(c.data)) for c in configs}) == len({c.pair for c in configs}):
        parts.append("the evaluation sentences")
    return listing([part for part in parts if part])


def _budget(configs: Sequence[RunConfig], steps: Sequence[int] | None, typed_alike: bool) -> str:
    train, lengths = configs[0].train, sorted({config.train.extend for config in configs})
    times = f" times {listing(list(map(str, lengths)), 'or')} ({EXTEND})" if lengths != [1] else ""
    if not typed_alike:
        return ""
    if train.flops:
        return f"{train.flops:.3g} training FLOPs{times}"
    if train.patience:
        return ""
    if steps is None and not train.steps:
        sizes = {config.train.batch_tokens for config in configs}
        equal = _counts_epochs(configs[0]) and len(sizes) == 1
        return (
            f"the updates of {count(train.epochs, 'epoch')} of the whole corpus{times}"
            if equal
            else ""
        )
    by_pair = defaultdict(set)
    for index, config in enumerate(configs):
        by_pair[config.pair].add(steps[index] // config.train.extend if steps else train.steps)
    if any(len(found) > 1 for found in by_pair.values()):
        return ""
    amounts = {pair: f"{found.pop():,}" for pair, found in by_pair.items()}
    if len(set(amounts.values())) == 1:
        return f"{amounts.popitem()[1]} updates{times}"
    return f"the updates ({', '.join(f'{n} in {pair}' for pair, n in amounts.items())}){times}"


def _counts_epochs(config: RunConfig) -> bool:
    train = config.train
    return train.epochs_of == "corpus" and not (train.steps or train.flops or train.epoch_steps)
