"""The cleaning steps that judge one pair at a time."""

import re
from collections import Counter

from nmt_lab.data.config import CleanConfig
from nmt_lab.data.normalise import Normaliser

# Added to both lengths, so that "No." against "Kesinlikle hayır." is no outlier.
RATIO_SLACK = 15


class Cleaner:
    """Normalises a pair, and names the first step that removes it."""

    def __init__(self, config: CleanConfig, source: Normaliser, target: Normaliser) -> None:
        self.config, self.source, self.target = config, source, target
        self.changed = [Counter(dict.fromkeys(side.steps, 0)) for side in (source, target)]
        self._foreign = re.compile(f"[^ {config.characters}]") if config.characters else None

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
            first, second = len(source) + RATIO_SLACK, len(target) + RATIO_SLACK
            if first > config.ratio * second or second > config.ratio * first:
                step = "ratio"
        return source, target, step
