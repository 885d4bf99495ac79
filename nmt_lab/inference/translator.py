"""The Python face of `nmt_lab translate` and `parse`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, overload

from nmt_lab.inference.lines import Remarks, Translation, translator_for
from nmt_lab.loading.options import Search

log = logging.getLogger(__name__)


class Translator:
    """A finished run's model. Each method takes one line, or any number and then gives a list.

    The keywords are the command's options: `weights`, `beam`, `length_penalty`, `max_ratio`,
    `max_tokens`, `batch_tokens`, `device` and `trust_code`.
    """

    def __init__(self, run: str | Path, **options: Any) -> None:
        self._lines = translator_for(run, Search(**options))

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: str | Iterable[str]) -> Any:
        if isinstance(text, str):
            return self.translate([text])[0]
        return [found[0].text for found in self.n_best(text, 1)]

    @overload
    def n_best(self, text: str, n: int) -> list[Translation]: ...  # type: ignore[overload-overlap]
    @overload
    def n_best(self, text: Iterable[str], n: int) -> list[list[Translation]]: ...
    def n_best(self, text: str | Iterable[str], n: int) -> Any:
        """The `n` best translations as (text, score), best first."""
        if isinstance(text, str):
            return self.n_best([text], n)[0]
        self._lines.remarks = Remarks()
        found = self._lines.n_best(text, n)
        for remark in self._lines.remarks.told():
            log.warning("%s", remark)
        return found
