"""A run's tokenizer as a plain file of the `tokenizers` library, its normalisation included.

The steps are those of `data/normalise.py`, and a test holds the two equal. Where the library's
own step differs from Python's, a replacement before it makes up the difference.
"""

import sys
import unicodedata
from functools import cache

import tokenizers
from tokenizers import Regex, decoders, normalizers
from tokenizers.normalizers import Normalizer, Replace

from nmt_lab.data.normalise import DOTLESS_I_LANGUAGES, Normaliser
from nmt_lab.data.tokenizer import Tokenizer

LINE_BREAKS = r"\r\n|[\n-\r\x{1c}-\x{1e}\x{85}\x{2028}\x{2029}]"
SPACES = r"\s\x{1c}-\x{1f}"  # as Python counts them
FRENCH_SPACING = rf"(?<![^{SPACES}(])[«‹]\K[{SPACES}]|[{SPACES}](?=[»›](?![\p{{L}}\p{{N}}_]))"
FINAL_SIGMA = (
    r"[\p{Cased}&&\P{Case_Ignorable}]\p{Case_Ignorable}*\KΣ(?!\p{Case_Ignorable}*+\p{Cased})"
)


def standalone(ours: Tokenizer) -> tokenizers.Tokenizer:
    """It takes and gives a line of text as `translate` does."""
    plain = tokenizers.Tokenizer.from_str(ours.bpe.to_str())
    plain.normalizer = normalizers.Sequence([*_steps(ours.normaliser), normalizers.Prepend(" ")])
    plain.decoder = decoders.Sequence(
        [
            decoders.ByteLevel(),
            decoders.Replace(Regex(r"\A "), ""),
            decoders.Replace(Regex(LINE_BREAKS), " "),
        ]
    )
    return plain


def _steps(ours: Normaliser) -> list[Normalizer]:
    strip = Replace(Regex(rf"\A[{SPACES}]+|(?<![{SPACES}])[{SPACES}]++\z"), "")
    steps: list[Normalizer] = [
        Replace(Regex(rf"{LINE_BREAKS}|\t"), " "),
        Replace(Regex(r"\A\x{feff}+"), ""),
        strip,
    ]
    if ours.nfkc:
        steps += [*(Replace(*pair) for pair in _newer_forms()), normalizers.NFKC(), strip]
    if ours.quotes:
        steps.append(Replace(Regex(FRENCH_SPACING), ""))
        steps += [Replace(Regex("[«»“”„‟]"), '"'), Replace(Regex("[‹›‘’‚‛]"), "'")]
    if ours.lowercase:
        steps.append(Replace(Regex("İ|I\u0307"), "i"))
        steps += [Replace("I", "ı")] if ours.language in DOTLESS_I_LANGUAGES else []
        steps += [Replace(Regex(FINAL_SIGMA), "ς"), normalizers.Lowercase()]
    return steps


@cache
def _newer_forms() -> list[tuple[str, str]]:
    """The characters that NFKC changes here, but not in the library's older Unicode tables."""
    theirs = normalizers.NFKC().normalize_str
    characters = filter(unicodedata.decomposition, map(chr, range(sys.maxunicode + 1)))
    forms = ((each, unicodedata.normalize("NFKC", each)) for each in characters)
    return [(each, form) for each, form in forms if theirs(each) != form]
