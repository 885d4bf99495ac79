"""Languages by any of their spellings: tr, tur and Turkish are one language.

Only the two languages asked for are looked up by three-letter code without further proof, since
`dev`, `val`, `src` and `raw` are all ISO 639-3 codes.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from iso639 import Lang, is_language

from multirun_designs import UserError

CODE = r"[a-z]{2,3}(?:_[a-z0-9]{2,4})?"
# How the study's own languages are headed in Turkish, French and German spreadsheets.
LOCAL_NAMES = {
    "en": ("ingilizce", "anglais", "englisch"),
    "tr": ("türkçe", "turkce", "turc", "türkisch"),
    "fr": ("fransizca", "français", "francais", "französisch"),
    "de": ("almanca", "allemand", "deutsch"),
}
# A macrolanguage, and the standard variety under whose code Tatoeba and FLORES file its text. Its
# other varieties, such as Cantonese or Egyptian Arabic, are languages of their own.
STANDARD_VARIETIES = {
    "ar": "arb", "ay": "ayr", "az": "azj", "et": "ekk", "fa": "pes", "ku": "kmr", "lv": "lvs",
    "mg": "plt", "mn": "khk", "ms": "zsm", "ne": "npi", "no": "nob", "om": "gaz", "or": "ory",
    "ps": "pbt", "qu": "quy", "sq": "als", "sw": "swh", "uz": "uzn", "yi": "ydd", "zh": "cmn",
}  # fmt: skip


def words(label: str) -> list[str]:
    """The lower-case words and numbers of a file name, a column heading or a language tag."""
    composed = unicodedata.normalize("NFC", label)  # macOS stores accents apart
    return re.findall(r"[^\W_]+", composed.replace("İ", "i").lower().replace("ı", "i"))


@cache
def common_language(word: str) -> str | None:
    """The two-letter code of the language that `word` spells, if it has one."""
    for code, names in LOCAL_NAMES.items():
        if word in names:
            return code
    spelling = word if len(word) <= 3 else word.title()
    return (Lang(spelling).pt1 or None) if is_language(spelling) else None


@dataclass(frozen=True)
class Language:
    code: str  # two letters where the language has them
    variant: str  # BR in pt_BR
    spellings: frozenset[str]
    borrowed: frozenset[str] = frozenset()
    """The spellings of its macrolanguage or standard variety, which serve if its own are absent."""

    @classmethod
    def parse(cls, typed: str) -> "Language":
        base, _, variant = typed.partition("_")
        base = base.lower()
        if not is_language(base):
            return cls(base, variant, frozenset([base]))
        known = Lang(base)
        code = known.pt1 or base
        name = words(known.name.partition("(")[0])[-1]
        spellings = {base, code, known.pt2b, known.pt3, name, *LOCAL_NAMES.get(code, ())}
        return cls(code, variant, frozenset(spellings - {""}))

    def widened(self, other: "Language") -> "Language":
        """With cmn for zh, and zh for cmn, unless that is the `other` side of the pair."""
        for macro, variety in STANDARD_VARIETIES.items():
            if not self.spellings.isdisjoint((macro, variety)):
                borrowed = Language.parse(variety if macro == self.code else macro).spellings
                if other.code == self.code or borrowed.isdisjoint(other.spellings):
                    borrowed -= self.spellings
                    return replace(self, spellings=self.spellings | borrowed, borrowed=borrowed)
        return self

    def is_borrowed(self, label: str) -> bool:
        return not self.borrowed.isdisjoint(words(label))

    def named_in(self, label: list[str]) -> bool:
        """Whether these words name the language, and its variant if one was asked for."""
        return not self.spellings.isdisjoint(label) and (
            not self.variant or self.variant.lower() in label
        )

    def mentioned_in(self, text: str) -> bool:
        """Whether its name stands in the text, even inside a word: TurkishText, Türkçesi."""
        joined = "".join(words(text))
        return any(name in joined for name in self.spellings if len(name) > 3)

    def is_tag(self, tag: str) -> bool:
        """Whether a tag such as `en`, `EN-GB` or `eng_Latn` stands for the language."""
        parts = words(tag)
        return bool(parts) and parts[0] in self.spellings and self.named_in(parts)

    def __str__(self) -> str:
        return f"{self.code}_{self.variant}" if self.variant else self.code


@dataclass(frozen=True)
class Pair:
    source: Language
    target: Language

    @classmethod
    def parse(cls, typed: str) -> "Pair":
        found = re.fullmatch(f"({CODE})-({CODE})", typed, re.IGNORECASE)
        if not found:
            raise UserError(
                f"pair={typed} is not a language pair. Write two codes of two or three letters, "
                "source first: en-tr, eng-tur or en-pt_BR."
            )
        source, target = Language.parse(found[1]), Language.parse(found[2])
        if source == target:
            raise UserError(f"pair={typed} names one language twice. For such text use src-tgt.")
        return cls(source.widened(target), target.widened(source))

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def codes(self) -> tuple[str, str]:
        return self.source.code, self.target.code

    def code_of(self, tag: str) -> str | None:
        """The language of a word, or of a tag from `tags`."""
        word = tag.partition("_")[0]
        for language in (self.source, self.target):
            if word in language.spellings:
                return language.code
        return common_language(word)

    def side_of(self, tag: str) -> int | None:
        """0 for the source's tag and 1 for the target's. In pt-pt_BR, pt_BR is the target's."""
        sides = (self.source, self.target)
        found = [side for side in (0, 1) if sides[side].is_tag(tag)]
        return max(found, key=lambda side: len(sides[side].variant), default=None)

    def tags(self, name: str) -> list[str]:
        """The words of a file's name, with a script or region kept to its language: eng_latn."""
        asked = {self.source.variant.lower(), self.target.variant.lower()}
        tags: list[str] = []
        for word in words(re.sub(r"(?<=[a-z]{2})2(?=[a-z]{2})", "-", name, flags=re.IGNORECASE)):
            if tags and "_" not in tags[-1] and self.code_of(tags[-1]):
                usual = f"{tags[-1]}_{word.upper() if len(word) == 2 else word.title()}" in name
                if word in asked or (usual and len(word) in (2, 4) and self.side_of(word) is None):
                    tags[-1] += f"_{word}"
                    continue
            tags.append(word)
        return tags

    def stated_in(self, name: str) -> tuple[str, str] | None:
        """The two languages that a name such as `eng-tur.train`, `en2tr` or `enfi` states."""
        ours = set(self.codes)
        tags = [tag for tag in self.tags(name) if tag not in ("to", "and")]
        # Many short words are codes too, so two other languages count only as `xx-yy`.
        neighbours = [
            (self.code_of(a), self.code_of(b))
            for a, b in pairwise(tags)
            if ours & {self.code_of(a), self.code_of(b)}
            or (len(a) == len(b) and f"{a}-{b}" in name)
        ]
        halves = [
            (tag[: len(tag) // 2], tag[len(tag) // 2 :]) for tag in tags if len(tag) in (4, 6)
        ]
        joined = [(self.code_of(a), self.code_of(b)) for a, b in halves]
        candidates = neighbours + [codes for codes in joined if set(codes) == ours]
        found = [(a, b) for a, b in candidates if a and b and a != b]
        return max(found, key=lambda stated: len(ours.intersection(stated)), default=None)
