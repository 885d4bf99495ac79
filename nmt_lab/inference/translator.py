"""The Python face of `nmt_lab translate`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, overload

from nmt_lab.inference.lines import LineTranslator, Remarks, Translation
from nmt_lab.loading.options import MAX_TOKENS, Search

log = logging.getLogger(__name__)


class Translator:
    """A finished run's model. The arguments are the command's options; None is the run's own.

    A string is one line. Each method takes one, or any number and then gives a list.
    """

    def __init__(
        self,
        run: str | Path,
        *,
        weights: str = "last",
        beam: int | None = None,
        length_penalty: float | None = None,
        max_ratio: float | None = None,
        max_tokens: int = MAX_TOKENS,
        batch_tokens: int | None = None,
        device: str = "auto",
    ) -> None:
        search = Search(
            weights=weights,
            beam=beam,
            length_penalty=length_penalty,
            max_ratio=max_ratio,
            max_tokens=max_tokens,
            batch_tokens=batch_tokens,
        )
        self._lines = LineTranslator(run, search, str(device))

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
        remarks = Remarks()
        found = self._lines.n_best(text, n, remarks)
        for remark in remarks:
            log.warning("%s", remark)
        return found
