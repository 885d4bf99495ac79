"""64-bit keys that say whether two sentences are the same, so that memory need not hold the text.

Runs store the keys of what they trained on, so `sentence_key` must stay as it is.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from multirun_designs import UserError

Keys = NDArray[np.uint64]
KeyOf = Callable[[str], bytes]

ASCII_MARKS = (string.punctuation + string.whitespace).encode()
_COMMON = "\xa0-\xbf\u0307\u2000-\u206f\u3000-\u3003\u3008-\u3011\ufeff"
COMMON_MARKS = regex.compile(f"[{_COMMON}]")
# U+0640 only stretches an Arabic word. ASCII is left to `bytes.translate`, which is quicker.
ALL_MARKS = regex.compile(rf"(?V1)[[{_COMMON}\u0640\p{{P}}\p{{Z}}\p{{Cf}}]--\p{{ASCII}}]")
BEYOND_LATIN = re.compile("[^\0-\x7f\xc0-\u024f]")
"""Text without any has none of those marks, and looking for it takes half the time."""


def exact_key(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()


def sentence_key(text: str, marks: regex.Pattern[str] = ALL_MARKS) -> bytes:
    """Equal for sentences that differ only in case, spacing, punctuation or Unicode form."""
    if text.isascii():
        folded = text.lower()
    else:
        folded = unicodedata.normalize("NFKC", text).casefold().replace("ı", "i")
        folded = marks.sub("", folded) if BEYOND_LATIN.search(folded) else folded
    letters = folded.encode().translate(None, ASCII_MARKS)
    return blake2b(letters or text.encode(), digest_size=8).digest()


def common_key(text: str) -> bytes:
    """The key under `data.clean.any_script=false`: it keeps marks such as । and ؟."""
    return sentence_key(text, COMMON_MARKS)


def keys_of(sentences: Iterable[str], key: KeyOf = sentence_key) -> Keys:
    return np.frombuffer(b"".join(map(key, sentences)), dtype="<u8")


def among(keys: Keys, known: Keys) -> NDArray[np.bool_]:
    """For each of `keys`, whether it is one of the sorted keys `known`."""
    return np.asarray(known[np.minimum(np.searchsorted(known, keys), len(known) - 1)] == keys)


def sharing(
    known: Keys,
    sources: Sequence[str],
    references: Sequence[str],
    more_references: Sequence[Sequence[str | None]],
    key: KeyOf = sentence_key,
) -> NDArray[np.bool_]:
    """For each source, whether it or one of its references is among the sorted keys `known`."""
    shared = np.zeros(len(sources), dtype=bool)
    for stream in (sources, references, *more_references):
        written = np.array([bool(text) for text in stream], dtype=bool)
        shared |= written & among(keys_of((text or "" for text in stream), key), known)
    return shared


def trained_on(
    keys_file: Path,
    sources: Sequence[str],
    references: Sequence[str],
    more_references: Sequence[Sequence[str | None]] = (),
) -> NDArray[np.bool_]:
    """For each source, whether it or one of its references stands in a training pair.

    `keys_file` is `Corpus.trained_file`, or a copy of it.
    """
    try:
        known = np.load(keys_file, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        raise UserError(f"{keys_file} is missing or damaged. Copy the run again.") from None
    return sharing(known, sources, references, more_references)
