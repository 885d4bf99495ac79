"""The cleaning steps that judge one pair at a time."""

import re
from collections import Counter

import regex

from nmt_lab.data.config import CleanConfig
from nmt_lab.data.normalise import Normaliser

# Added to both lengths, so that "No." against "Kesinlikle hayır." is no outlier.
RATIO_SLACK = 15
# Scripts that write a word or a syllable as one character, and about how many letters that stands
# for. Thai, Khmer, Burmese and the scripts of India spend as many characters as an alphabet does.
LETTERS_A_CHARACTER = {
    regex.compile(r"[\p{Han}\p{Yi}]+"): 3.0,
    regex.compile("[\uac00-\ud7a3]+"): 2.2,  # Hangul syllables
    regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Cherokee}\p{Cans}]+"): 1.5,
}
MAYBE_SYLLABIC = re.compile("[\u1200-\u18ff\u2d80-\U0003ffff]")


def letters(text: str) -> float:
    """The length of a text if it were written in an alphabet, so that scripts can be compared."""
    if text.isascii() or not MAYBE_SYLLABIC.search(text):
        return len(text)
    return len(text) + sum(
        (weight - 1) * len("".join(script.findall(text)))
        for script, weight in LETTERS_A_CHARACTER.items()
    )


class Cleaner:
    """Normalises a pair, and names the first step that removes it."""

    def __init__(self, config: CleanConfig, source: Normaliser, target: Normaliser) -> None:
        self.config, self.source, self.target = config, source, target
        self.changed = [Counter(dict.fromkeys(side.steps, 0)) for side in (source, target)]
        self._foreign = re.compile(f"[^ {config.characters}]") if config.characters else None
        self._length = letters if config.any_script else len

    def __call__(self, raw_source: str, raw_target: str) -> tuple[str, str, str | None]:
        source = self.source(raw_source, self.changed[0])
        target = self.target(raw_target, self.changed[1])
        config, step = self.config, None
        if config.empty and not (source and target):
            step = "empty"
        elif config.identical and (source == target or raw_source == raw_target):
            step = "identical"
        elif self._foreign and self._foreign.search(source + target):
            step = "characters"
        elif config.ratio:
            first, second = self._length(source) + RATIO_SLACK, self._length(target) + RATIO_SLACK
            if first > config.ratio * second or second > config.ratio * first:
                step = "ratio"
        return source, target, step
