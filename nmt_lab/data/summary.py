"""A prepared corpus in plain text, for the terminal."""

import numpy as np

from multirun_designs.app import printable_line
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.fairness import length_warning, pairs_kept

BINS = 12
BAR = 40
EXAMPLE_WIDTH = 140
REMOVALS = {
    "empty": "an empty side",
    "identical": "identical sides",
    "characters": "characters outside the allowed set",
    "ratio": "sides too unequal in length",
    "duplicates": "repeats of an earlier pair",
    "overlap": "a sentence of validation or test",
    "max_tokens": "too many tokens",
    "max_train": "beyond the cap",
}


def summary(corpus: Corpus, low: int, high: int) -> str:
    """`low` and `high` are the levels of `seq_len`."""
    warnings = filter(None, [*corpus.warnings, length_warning(corpus, low, high)])
    blocks = [
        [corpus.description],
        ["Read", *_files(corpus)],
        ["First pairs", *_examples(corpus)],
        ["Cleaning of the training text", *_cleaning(corpus)],
        ["Prepared", *_prepared(corpus)],
        ["Training pairs by tokens on the longer side", *_histogram(corpus.train.lengths)],
        [_level(corpus, "low", low), _level(corpus, "high", high)],
        [f"Warning: {warning}" for warning in warnings],
    ]
    return "\n\n".join("\n".join(map(printable_line, block)) for block in blocks if block)


def _files(corpus: Corpus) -> list[str]:
    return [
        f"  {file['split']:<5} {file['pairs']:>10,} pairs  {file['name']}: {file['layout']}"
        for file in corpus.files
    ]


def _examples(corpus: Corpus) -> list[str]:
    return [
        f"  {language}  {text[:EXAMPLE_WIDTH]}{'…' if len(text) > EXAMPLE_WIDTH else ''}"
        for example in corpus.examples
        for language, text in zip(corpus.pair.split("-"), example, strict=True)
    ]


def _cleaning(corpus: Corpus) -> list[str]:
    changed = [
        f"  {step:<10} {count:>10,} {side} sentences changed"
        for side, steps in corpus.changed.items()
        for step, count in steps.items()
    ]
    return changed + [
        f"  {step:<10} {count:>10,} pairs removed: {REMOVALS[step]}"
        for step, count in corpus.removed.items()
    ]


def _prepared(corpus: Corpus) -> list[str]:
    supplied = {file["split"] for file in corpus.files}
    lines = [
        f"  {name:<5} {len(split):>10,} pairs"
        + ("" if name in supplied else ", cut from the training text")
        + (f", up to {len(split.more_references) + 1} references" if split.more_references else "")
        for name, split in (("train", corpus.train), ("valid", corpus.valid), ("test", corpus.test))
        if split
    ]
    shared = ", ".join(f"{where} {count:,}" for where, count in corpus.overlap.items())
    return [
        *lines,
        f"  Pairs that share a sentence: {shared}",
        f"  Vocabulary: {corpus.source_tokenizer.size:,} source and "
        f"{corpus.target_tokenizer.size:,} target tokens",
        f"  Cached in {corpus.folder}",
    ]


def _histogram(lengths: np.ndarray) -> list[str]:
    """Equal bins up to the 99th percentile, and one for the tail."""
    width = max(1, -(-int(np.percentile(lengths, 99)) // BINS))
    counts = np.bincount(np.minimum(np.maximum(lengths - 1, 0) // width, BINS))
    lines = []
    for index, count in enumerate(counts):
        first = index * width + 1
        last = int(lengths.max()) if index == BINS else first + width - 1
        label = f"{first}-{last}" if last > first else str(first)
        bar = "#" * int(np.ceil(BAR * count / counts.max()))
        lines.append(f"  {label:>9} {count:>10,} {count / len(lengths):>6.1%}  {bar}".rstrip())
    return lines


def _level(corpus: Corpus, name: str, seq_len: int) -> str:
    kept = pairs_kept(corpus, seq_len)
    return f"seq_len={name} ({seq_len} tokens) keeps {kept:,} pairs, {kept / len(corpus.train):.1%}"
