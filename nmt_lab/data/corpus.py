"""A prepared corpus. Token ids are memory-mapped, so ranks and parallel runs share one copy."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt_lab.data.tokenizer import Tokenizer

MANIFEST = "corpus.json"
TRAINED = "trained.npy"
SIDES = ("source", "target")


def ids_file(split: str, side: str) -> str:
    return f"{split}.{side}.ids"


def offsets_file(split: str, side: str) -> str:
    return f"{split}.{side}.offsets.npy"


def text_file(split: str) -> str:
    return f"{split}.text.json"


def tokenizer_file(side: str) -> str:
    return f"{side}.tokenizer.json"


@dataclass(frozen=True, eq=False)
class Sentences:
    """Sentence i is `ids[offsets[i]:offsets[i + 1]]`, without BOS or EOS."""

    ids: NDArray[np.integer]  # 16-bit unsigned where the vocabulary allows
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[np.int64]:
        index = range(len(self))[index]
        return self.ids[self.offsets[index] : self.offsets[index + 1]].astype(np.int64)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)


@dataclass(frozen=True, eq=False)
class Split:
    source: Sentences
    target: Sentences
    source_text: list[str] = field(default_factory=list)  # raw, and not kept for training
    references: list[str] = field(default_factory=list)
    more_references: list[list[str | None]] = field(default_factory=list)
    """Further streams like `references`, with None where a sentence has no such reference."""

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """Tokens on the longer side of each pair: what `seq_len` limits."""
        return np.maximum(self.source.lengths, self.target.lengths)


@dataclass(frozen=True, eq=False)
class Corpus:
    folder: Path
    pair: str
    description: str  # one line, with the credit
    synthetic: bool
    private: bool  # a user's own files
    digest: str  # of the tokenizers, the ids and the evaluation text; no path enters it
    text_digest: str  # of the training text before it is split, in any order
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    train: Split
    valid: Split
    test: Split | None
    files: list[dict[str, Any]]  # split, name, layout and pairs of each file
    examples: list[list[str]]  # the first training pairs, as read
    changed: dict[str, dict[str, int]]  # side -> step -> training sentences that it changed
    removed: dict[str, int]  # step -> training pairs that it removed
    overlap: dict[str, int]  # "valid in train" -> pairs of valid with a sentence in train
    warnings: list[str]

    @property
    def trained_file(self) -> Path:
        """The sorted keys of the training pairs' sentences, for `keys.trained_on`."""
        return self.folder / TRAINED

    @classmethod
    def open(cls, folder: Path, *, description: str, synthetic: bool, private: bool) -> "Corpus":
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        types = manifest["id_types"]
        return cls(
            folder=folder,
            description=description,
            synthetic=synthetic,
            private=private,
            source_tokenizer=Tokenizer.load(folder / tokenizer_file("source")),
            target_tokenizer=Tokenizer.load(folder / tokenizer_file("target")),
            train=_split(folder, "train", types),
            valid=_split(folder, "valid", types),
            test=_split(folder, "test", types) if "test" in manifest["splits"] else None,
            **manifest["facts"],
        )


def _split(folder: Path, name: str, types: dict[str, str]) -> Split:
    source, target = (
        Sentences(
            # Plain views of the mappings: np.memmap's own indexing is several times slower.
            np.asarray(np.memmap(folder / ids_file(name, side), dtype=types[side], mode="r")),
            np.asarray(np.load(folder / offsets_file(name, side), mmap_mode="r")),
        )
        for side in SIDES
    )
    if name == "train":
        return Split(source, target)
    text = json.loads((folder / text_file(name)).read_text(encoding="utf-8"))
    return Split(source, target, text["source"], text["target"], text.get("more", []))
