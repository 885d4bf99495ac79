"""Lines of text in, lines of text out: what every command and `Translator` translate with."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch

from multirun_designs import UserError
from nmt_lab.data.normalise import one_line
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.search import Hypothesis, length_limits
from nmt_lab.decoding.translate import translate_n_best
from nmt_lab.inference.pieces import ids_within, joined, pieces
from nmt_lab.loading.model import load_run
from nmt_lab.loading.options import Search, require_count
from nmt_lab.runs import StoredRun

GROUP = 10_000
"""Sentences that are sorted by length together."""
LONGER = (
    "longer than the {0} tokens that the model was trained on, so it may leave parts out. "
    "With --max-tokens {0}, longer input is translated in pieces."
)
STOPPED = (
    "the {0} was stopped at its length limit. Unless the model is repeating itself, "
    "raise --max-ratio."
)


class Translation(NamedTuple):
    text: str
    score: float
    """log P / ((5 + length) / 6)^α, summed over the pieces of a line that was cut."""


class Remarks:
    """The lines whose translations may lack something, counted over any number of calls."""

    def __init__(self, unit: str = "Line") -> None:
        self.unit, self.lines = unit, 0
        self.found: dict[str, tuple[int, int]] = {}  # remark -> its first line, and how many

    def add(self, remark: str, line: int) -> None:
        first, count = self.found.get(remark, (line, 0))
        self.found[remark] = first, count + 1

    def told(self) -> Iterator[str]:
        for remark, (first, count) in self.found.items():
            more = f" and {count - 1:,} more of {self.lines:,}" if count > 1 else ""
            yield f"{self.unit} {first}{more}: {remark}"


class LineTranslator:
    slack = 0
    """An output so many tokens under its limit could not have gone on."""

    def __init__(self, folder: str | Path, search: Search, unit: str = "Line") -> None:
        """`unit` is what the remarks call a line."""
        self.run, self.remarks = load_run(folder, search), Remarks(unit)
        self._search = search
        self._trained = self.run.config.train.seq_len

    @property
    def settings(self) -> dict[str, Any]:
        """Those in force that a reader of a score needs to know."""
        config = self.decoding()
        names = ("beam", "length_penalty", "max_ratio")
        return {"weights": self._search.weights} | {name: getattr(config, name) for name in names}

    def best(self, lines: Iterable[str]) -> list[str]:
        return [found[0].text for found in self.n_best(lines, 1)]

    def n_best(self, lines: Iterable[str], count: int) -> list[list[Translation]]:
        """`count` translations for each line, best first. An empty line's are empty."""
        config, rest, remarks = self.decoding(count), iter(lines), self.remarks
        found: list[list[Translation]] = []
        while group := list(islice(rest, GROUP)):
            numbers = range(remarks.lines + 1, remarks.lines + len(group) + 1)
            remarks.lines += len(group)
            texts = list(map(self._text, group, numbers))
            cut = list(map(self._cut, texts, numbers))
            searched = self._searched([ids for line in cut for ids in line], config, count)
            for number, text, line in zip(numbers, texts, cut, strict=True):
                parts = list(islice(searched, len(line)))
                if any(stopped for _, stopped in parts):
                    remarks.add(STOPPED.format(self.run.config.task.output), number)
                ranks = ([hypotheses[rank] for hypotheses, _ in parts] for rank in range(count))
                found.append([Translation(self._joined(r, text), _total(r)) for r in ranks])
        return found

    def decoding(self, count: int = 1) -> DecodingConfig:
        """The run's own beam is widened to hold `count` translations."""
        require_count("n", count)
        asked = self._search.named("beam", "length_penalty", "max_ratio", "batch_tokens")
        chosen = {name: value for name, value in asked.items() if value is not None}
        beam = chosen.get("beam", max(self.run.config.decoding.beam, count))
        if beam < count:
            raise UserError(f"A beam of {beam} cannot give {count} translations. Widen it.")
        return replace(self.run.config.decoding, **chosen | {"beam": beam})

    def _text(self, line: str, number: int) -> str:
        if not isinstance(line, str):
            raise UserError(f"{self.remarks.unit} {number} is {line!r:.40}, not text.")
        return one_line(line)

    def _cut(self, text: str, number: int) -> list[list[int]]:
        tokenizer, most = self.run.source_tokenizer, self._search.max_tokens
        ids = ids_within(text, tokenizer, most)
        if ids is None:
            self.remarks.add(f"more than {most:,} tokens, so translated in pieces.", number)
            return list(pieces(text, tokenizer, min(most, self._trained)))
        if len(ids) > self._trained:
            self.remarks.add(LONGER.format(self._trained), number)
        return [ids] if ids else []

    def _searched(
        self, sentences: list[list[int]], config: DecodingConfig, count: int
    ) -> Iterator[tuple[list[Hypothesis], bool]]:
        """Each sentence's hypotheses, and whether the best was stopped by the length limit."""
        for start in range(0, len(sentences), GROUP):
            group = sentences[start : start + GROUP]
            limits = length_limits(torch.tensor([len(ids) for ids in group]), config).tolist()
            found = translate_n_best(self.run.model, group, config, count)
            for hypotheses, limit in zip(found, limits, strict=True):
                missing = [Hypothesis([], -torch.inf)] * (count - len(hypotheses))
                yield hypotheses + missing, len(hypotheses[0].tokens) >= limit - self.slack

    def _joined(self, parts: list[Hypothesis], text: str) -> str:
        return joined(self.run.target_tokenizer.decode(part.tokens for part in parts))


class LineParser(LineTranslator):
    """The pieces of a line that is too long become the constituents of one tree."""

    slack = 1  # A constituent takes two tokens.

    def _cut(self, text: str, number: int) -> list[list[int]]:
        (ids,), most = self.run.source_tokenizer.encode([text]), self._search.max_tokens
        if len(ids) > most:
            self.remarks.add(f"more than {most:,} words, so parsed in pieces.", number)
            most = min(most, self._trained)
        return [ids[start : start + most] for start in range(0, len(ids), most)]

    def _joined(self, parts: list[Hypothesis], text: str) -> str:
        whole = all(part.tokens for part in parts)
        tokens = [token for part in parts for token in part.tokens] if whole else []
        return self.run.target_tokenizer.decode([tokens], [text])[0] if parts else ""


def _total(parts: list[Hypothesis]) -> float:
    return sum((part.score for part in parts), 0.0)


def translator_for(folder: str | Path, search: Search, unit: str = "Line") -> LineTranslator:
    trees = StoredRun.open(folder).config.task.trees
    return (LineParser if trees else LineTranslator)(folder, search, unit)
