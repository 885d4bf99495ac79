"""Text as byte-level BPE, so that any text comes back exactly; and words and brackets for trees.

No token reaches across a space, and every word, the first too, carries the space before it. A
sentence's ids are therefore those of its words, joined, which `encoding.py` relies on. An
apostrophe stays with the letters after it, as Turkish suffixes want (Tom|'dan). The special
tokens are plain vocabulary entries that no merge produces, so text cannot spell them.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

from multirun_designs import UserError
from multirun_designs.app import write_text
from nmt_lab.data.normalise import BREAKS, Normaliser
from nmt_lab.symbols import BOS, EOS, PAD
from nmt_lab.trees import vocabulary
from nmt_lab.trees.penn import Malformed, read_tree
from nmt_lab.trees.tree import Tree, words_of

FORMAT = 1
SPECIALS = {PAD: "<pad>", BOS: "<s>", EOS: "</s>"}
LETTERS = r"[\p{L}\p{M}]{1,64}"  # bounded, since merging is slow on an endless word
PIECES = rf" ?{LETTERS}|['’]{LETTERS}| ?\p{{N}}{{1,3}}| ?[^ \p{{L}}\p{{M}}\p{{N}}]{{1,16}}| "


def train_bpe(sentences: Iterable[str], size: int) -> tokenizers.Tokenizer:
    """At most `size` tokens from normalised sentences. The same sentences give the same tokens."""
    bpe = tokenizers.Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(tokenizers.Regex(PIECES), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=[SPECIALS[index] for index in sorted(SPECIALS)],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator((" " + sentence for sentence in sentences), trainer)
    return tokenizers.Tokenizer.from_str(
        json.dumps(json.loads(bpe.to_str()) | {"added_tokens": []})
    )


class Tokenizer:
    """One side's normalisation and vocabulary. Starts no threads, so it is safe around a fork."""

    kind: str | None = None
    """What a stored file calls a subclass."""

    def __init__(self, bpe: tokenizers.Tokenizer, normaliser: Normaliser) -> None:
        self.bpe = bpe
        self.normaliser = normaliser
        self.size: int = bpe.get_vocab_size()

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        """Ids without BOS or EOS."""
        normalised = map(self.normaliser, sentences)
        return [self.bpe.encode(" " + text).ids if text else [] for text in normalised]

    def decode(self, sentences: Iterable[Iterable[int]], sources: Iterable[str] = ()) -> list[str]:
        """Text without special tokens, each sentence on one line. Only trees need `sources`."""
        texts = (
            self.bpe.decode([int(i) for i in ids if int(i) not in SPECIALS]) for ids in sentences
        )
        return [BREAKS.sub(_space_unless_tab, text.removeprefix(" ")) for text in texts]

    def pieces(self, ids: Iterable[int]) -> list[str]:
        """Each token as text, for labels. A token that is part of a character shows as U+FFFD."""
        return [self.bpe.decode([int(index)]) for index in ids]

    def save(self, path: Path) -> None:
        stored = {
            "format": FORMAT,
            "normaliser": asdict(self.normaliser),
            "bpe": json.loads(self.bpe.to_str()),
        }
        stored |= {"kind": self.kind} if self.kind else {}
        write_text(path, json.dumps(stored, ensure_ascii=False))

    @staticmethod
    def load(path: Path) -> "Tokenizer":
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["format"] <= FORMAT:
                bpe = tokenizers.Tokenizer.from_str(json.dumps(stored["bpe"]))
                return KINDS[stored.get("kind")](bpe, Normaliser(**stored["normaliser"]))
        except Exception as error:  # tokenizers raises nothing narrower
            raise UserError(f"{path} is not a readable tokenizer: {error}") from None
        raise UserError(f"{path} was written by a newer nmt_lab. Upgrade to read it.")


class WordTokenizer(Tokenizer):
    """One token a word, so that a position in the source is a position in the tree."""

    kind = "words"

    @classmethod
    def learn(cls, sentences: Iterable[str], size: int, normaliser: Normaliser) -> Self:
        counts = Counter(word for sentence in sentences for word in words_of(sentence))
        return cls(_table(vocabulary.word_tokens(counts, size - len(SPECIALS))), normaliser)

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        return [list(map(self._id, words_of(self.normaliser(text)))) for text in sentences]

    def _id(self, word: str) -> int:
        return next(filter(None, map(self.bpe.token_to_id, vocabulary.spellings(word))))


class BracketTokenizer(Tokenizer):
    """From a tree on one line to its sequence, and with the sentence's words back."""

    kind = "brackets"

    @classmethod
    def learn(cls, trees: Iterable[str], normaliser: Normaliser) -> Self:
        symbols = {symbol for tree in trees for symbol in read_tree(tree).sequence}
        return cls(_table(vocabulary.bracket_tokens(symbols)), normaliser)

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        try:
            return [list(map(self._id, read_tree(text).sequence)) for text in sentences]
        except Malformed as error:
            raise UserError(f"A parser's target must be a tree, but {error}") from None

    def decode(self, sentences: Iterable[Iterable[int]], sources: Iterable[str] = ()) -> list[str]:
        both = zip(sentences, sources, strict=True)
        return [str(Tree.over(text, self.pieces(ids))) for ids, text in both]

    def _id(self, symbol: str) -> int:
        spellings = symbol, symbol[0] + vocabulary.UNKNOWN_LABEL
        return next(filter(None, map(self.bpe.token_to_id, spellings)))


KINDS = {each.kind: each for each in (Tokenizer, WordTokenizer, BracketTokenizer)}


def _table(tokens: list[str]) -> tokenizers.Tokenizer:
    every = [*map(SPECIALS.__getitem__, sorted(SPECIALS)), *tokens]
    return tokenizers.Tokenizer(models.WordLevel({token: n for n, token in enumerate(every)}))


def _space_unless_tab(found: re.Match[str]) -> str:
    return "\t" if found[0] == "\t" else " "
