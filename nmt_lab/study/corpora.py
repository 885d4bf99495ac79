"""Each corpus of a sweep, prepared once before the runs, and what must be said about it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from multirun_designs import UserError
from multirun_designs.app import Record, count, digest
from nmt_lab import budget
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.fairness import length_warning, refuse_same_data
from nmt_lab.data.prepare import prepare
from nmt_lab.identity import DATA

TEXT = "training text"
SCORED = "validation and test text"
"""Where a factor moves the corpus's digest, these two still tell that the files have changed."""
DIGESTS = (DATA, TEXT, SCORED)
"""Settings that are known once the corpus is prepared."""
SYNTHETIC = "The corpus is synthetic, so these results say nothing about real text."


def key(config: RunConfig) -> str:
    return repr((config.pair, config.data))


def prepare_all(configs: Sequence[RunConfig], earlier: Sequence[Record]) -> dict[str, Corpus]:
    _refuse_unequal_samples(configs, earlier)
    opened: dict[str, Corpus] = {}
    for config in configs:
        if key(config) not in opened:
            corpus = opened[key(config)] = prepare(config.data, config.pair)
            print(f"{config.pair}: {len(corpus.train):,} training pairs. {corpus.description}")
    by_pair = {config.pair: opened[key(config)] for config in configs}
    refuse_same_data(by_pair)
    trained = {record.values.get(TEXT): record.values.get("pair") for record in earlier}
    for pair, corpus in by_pair.items():
        if (other := trained.get(corpus.text_digest, pair)) != pair:
            raise UserError(
                f"pair={pair} would train on the text that this study used for pair={other}. "
                f"Give it its own files, as data.pairs.{pair}.train=PATH."
            )
    for config in {(key(each), each.short_len): each for each in configs}.values():
        budget.short_pairs(config, opened[key(config)])
    return opened


@lru_cache(maxsize=8)
def texts(corpus: Corpus) -> dict[str, str]:
    held = [
        (each.source_text, each.references, *each.more_references)
        for each in (corpus.valid, corpus.test)
        if each
    ]
    return {TEXT: digest(corpus.text_digest), SCORED: digest(held)}


def notes(configs: Sequence[RunConfig], opened: Mapping[str, Corpus]) -> tuple[str, ...]:
    said = [SYNTHETIC] if any(corpus.synthetic for corpus in opened.values()) else []
    train = configs[0].train
    by_epochs = train.epochs_of == "kept" and not (train.steps or train.flops)
    if by_epochs and len({config.train.seq_len for config in configs}) > 1:
        said.append("The budget is epochs, so a shorter seq_len also means fewer updates.")
    if any(budget.passes(config, opened[key(config)]) < 1 for config in configs):
        said.append("With a budget under one epoch, train_acc includes pairs not trained on.")
    said += dict.fromkeys(line for corpus in opened.values() for line in _overlap(corpus))
    return (*said, *_incomparable(configs, opened))


def warnings(configs: Sequence[RunConfig], opened: Mapping[str, Corpus]) -> tuple[str, ...]:
    said: list[str | None] = [*_incomparable(configs, opened)]
    for name, corpus in opened.items():
        lengths = {config.train.seq_len for config in configs if key(config) == name}
        said += corpus.warnings
        said += [length_warning(corpus, min(lengths), max(lengths))] if len(lengths) > 1 else []
    return tuple(dict.fromkeys(filter(None, said)))


def _incomparable(configs: Sequence[RunConfig], opened: Mapping[str, Corpus]) -> list[str]:
    """A factor under `data` can change the yardstick along with the model."""
    used = {(config.pair, opened[key(config)]) for config in configs}
    pairs = {pair for pair, _ in used}
    if len({(pair, texts(corpus)[SCORED]) for pair, corpus in used}) > len(pairs):
        return ["Runs of one pair are scored on different sentences, which can pose as an effect."]
    if len({(pair, corpus.valid.target.ids.tobytes()) for pair, corpus in used}) > len(pairs):
        return [
            "Runs of one pair have different target tokens, so compare them by BLEU or chrF, and "
            "not by accuracy, loss or perplexity."
        ]
    return []


def _refuse_unequal_samples(configs: Sequence[RunConfig], earlier: Sequence[Record]) -> None:
    limits = {(config.eval.short_len, config.train.seq_len) for config in configs}
    limits |= {
        (each.values["eval.short_len"], each.values["train.seq_len"])
        for each in earlier
        if {"eval.short_len", "train.seq_len"} <= each.values.keys()
    }
    lowest = min(seq_len for _, seq_len in limits)
    for short_len in {short_len for short_len, _ in limits}:
        if len({min(each) for each in limits if each[0] == short_len}) > 1:
            raise UserError(
                f"train.seq_len={lowest} is under eval.short_len={short_len}, so the runs would "
                f"measure train_acc on different pairs. Add eval.short_len={lowest}."
            )


def _overlap(corpus: Corpus) -> Iterator[str]:
    if removed := corpus.removed.get("overlap"):
        yield (
            f"{corpus.pair}: {count(removed, 'training pair')} shared a sentence with the "
            "validation or test set, and so no run trained on them."
        )
    for split, name in (("valid", "validation"), ("test", "test")):
        if shared := corpus.overlap.get(f"{split} in train"):
            yield (
                f"{corpus.pair}: runs trained on a sentence of {count(shared, f'{name} pair')}, "
                "which flatters their scores."
            )
