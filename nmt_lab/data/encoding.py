"""Token ids for millions of sentences.

Arrow cuts a batch into words, only words not seen before go through BPE, and NumPy joins the
results. That gives the ids of `Tokenizer.encode` without tokenising "the" a million times.
"""

from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nmt_lab.data.tokenizer import Tokenizer

SPACE = "Ġ"  # as byte-level BPE spells it
CHARACTERS_A_TEXT = 500
TEXTS_A_CALL = 1000  # the library's result objects are large
REMEMBERED_TOKENS = 12_000_000  # not words: in Chinese or Thai, a "word" is a whole sentence


class Encoder:
    """Sentence by sentence, which is quick enough for any treebank."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.dtype = "<u2" if tokenizer.size <= 1 << 16 else "<i4"

    def __call__(self, sentences: pa.Array) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
        """The ids of normalised sentences, end to end, and each sentence's number of them."""
        ids = self.tokenizer.encode(sentences.to_pylist())
        lengths = np.fromiter(map(len, ids), np.int64)
        return np.fromiter(chain.from_iterable(ids), self.dtype), lengths


class BulkEncoder(Encoder):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self._bpe = tokenizer.bpe
        self._starts_a_word = np.zeros(tokenizer.size, dtype=bool)
        for token, index in self._bpe.get_vocab().items():
            self._starts_a_word[index] = token.startswith(SPACE)
        self._forget()

    def _forget(self) -> None:
        self._words = pa.array([], pa.string())
        self._ids = np.zeros(0, dtype=self.dtype)  # of all the words, end to end

    def __call__(self, sentences: pa.Array) -> tuple[NDArray[np.integer], NDArray[np.int64]]:
        split = pc.split_pattern(sentences, " ")
        words = split.flatten().dictionary_encode()
        known = self._positions(words.dictionary)
        word_starts = np.flatnonzero(self._starts_a_word[self._ids])
        sizes = np.diff(word_starts, append=len(self._ids))
        index, bounds = words.indices.to_numpy(), split.offsets.to_numpy()
        counts = sizes[known][index]
        counts[bounds[:-1][pc.binary_length(sentences).to_numpy() == 0]] = 0
        starts = np.concatenate([[0], np.cumsum(counts)])
        positions = np.repeat(word_starts[known][index] - starts[:-1], counts)
        positions += np.arange(len(positions))
        return self._ids[positions], np.diff(starts[bounds])

    def _positions(self, distinct: pa.Array) -> NDArray[np.int64]:
        """Where each word stands among the remembered ones, to which the new ones are added."""
        if len(self._ids) > REMEMBERED_TOKENS:
            self._forget()
        # Looked up this way round, the hash table holds the batch's words, which are fewer.
        found = pc.index_in(self._words, value_set=distinct).fill_null(-1).to_numpy()
        positions = np.full(len(distinct), -1)
        positions[found[found >= 0]] = np.flatnonzero(found >= 0)
        is_new = positions < 0
        new = distinct.filter(is_new)
        positions[is_new] = len(self._words) + np.arange(len(new))
        self._words = pa.concat_arrays([self._words, new])
        self._ids = np.concatenate([self._ids, self._encode(new.to_pylist())])
        return positions

    def _encode(self, words: list[str]) -> NDArray[np.integer]:
        step = max(1, CHARACTERS_A_TEXT * len(words) // (1 + sum(map(len, words))))
        texts = [" " + " ".join(words[i : i + step]) for i in range(0, len(words), step)]
        results = (
            result.ids
            for start in range(0, len(texts), TEXTS_A_CALL)
            for result in self._bpe.encode_batch_fast(texts[start : start + TEXTS_A_CALL])
        )
        return np.fromiter(chain.from_iterable(results), dtype=self.dtype)
