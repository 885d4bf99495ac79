"""One run's heads: each table is computed when it is first asked for."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from multirun_designs import UserError
from multirun_designs.app import listing, printable_line
from nmt_lab.data.normalise import one_line
from nmt_lab.heads.ablation import ablation, agreement
from nmt_lab.heads.evaluation import Evaluation
from nmt_lab.heads.maps import LONGEST, Maps, maps
from nmt_lab.heads.names import Head, named
from nmt_lab.heads.options import Files, Options
from nmt_lab.heads.pruning import Pruning, pruning
from nmt_lab.heads.ranks import TOKENS_A_DIMENSION, Moments, cuts, moments, ranks
from nmt_lab.heads.reach import open_for_heads
from nmt_lab.heads.roles import Roles, roles
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import heads_of
from nmt_lab.loading.model import load_run
from nmt_lab.loading.overlap import told, trained_rows, unseen_rows
from nmt_lab.loading.text import own_corpus, own_text, text_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLES = 6


class HeadAnalysis:
    """What a finished run's heads do. The keyword arguments are the options of `nmt-lab heads`."""

    def __init__(self, run: str | Path, **options: Any) -> None:
        self.options = Options(**options)
        open_for_heads(run, self.options)
        self.run = load_run(run, self.options)
        self.run.model.requires_grad_(False)
        self.heads: list[Head] = heads_of(self.run.model)
        if not self.heads:
            raise UserError(f"{run} has no heads left.")
        own = self.run.config.decoding
        self.decoding = replace(own, beam=self.options.beam or own.beam)
        self.notes: list[str] = []
        """What a reader must know of the text, once it has been read."""
        if classes := self.run.config.model.classes:
            names = printable_line(listing(classes))
            self.notes.append(f"The heads of {names} cannot be read, and are left out.")

    @property
    def roles(self) -> pd.DataFrame:
        return self.found_roles.heads

    @property
    def similarity(self) -> pd.DataFrame:
        return self.found_roles.similarity

    @cached_property
    def causes(self) -> pd.DataFrame:
        """The ablation of each head, and its importance."""
        return ablation(self.valid)

    @property
    def agreement(self) -> pd.DataFrame:
        return agreement(self.causes, self.valid.metric.name)

    @property
    def prunable(self) -> pd.DataFrame:
        return self.found_pruning.limits

    @property
    def pruning(self) -> pd.DataFrame:
        return self.found_pruning.curves

    @cached_property
    def ranks(self) -> pd.DataFrame:
        table, sample = ranks(self.run.model, self._moments), self._all_valid
        tokens = len(sample) + min(sum(map(len, s)) for s in (sample.source_ids, sample.target_ids))
        if tokens < TOKENS_A_DIMENSION * (size := table[["key_dim", "value_dim"]].max(axis=None)):
            self.notes.append(
                f"{tokens:,} validation tokens are few for heads of {size} dimensions, so the "
                "effective ranks come out too low. Give more text with --valid."
            )
        return table

    @cached_property
    def cuts(self) -> pd.DataFrame:
        valid, test = self.held_out
        if valid is self.valid:
            return cuts(test, self._moments)
        return cuts(test, moments(self.run.model, valid.sample))

    def attention(self, head: str, sentence: str, translation: str | None = None) -> pd.DataFrame:
        """One head's map. Without a `translation`, the decoder reads its own."""
        found, (chosen,) = self.maps(sentence, translation), named(self.heads, [head])
        rows, columns = found.labels(chosen.kind)
        return pd.DataFrame(found.weights[chosen], index=rows, columns=columns)

    def plot(self, name: str, sentence: str | None = None) -> "Figure":
        """One of the page's figures, or with a `sentence` the map of the head of that name."""
        from nmt_lab.heads.page.gallery import plot

        return plot(self, name, sentence)

    # What follows serves the page, `prune` and the sweep.

    def sample_maps(self) -> list[Maps]:
        """Of validation sentences from long to short, the longest and the shortest left aside."""
        sample = self.valid.sample
        sized = sorted(zip(map(len, sample.source_ids), sample.text.sources, strict=True))
        texts = [text for size, text in sized if 0 < size <= LONGEST]
        chosen = (texts[len(texts) * n // (SAMPLES + 1)] for n in range(SAMPLES, 0, -1) if texts)
        return [self.maps(text) for text in dict.fromkeys(chosen)]

    def maps(self, sentence: str, translation: str | None = None) -> Maps:
        target = translation and one_line(translation)
        return maps(self.run, self.decoding, one_line(sentence), target)

    @cached_property
    def found_roles(self) -> Roles:
        return roles(self.run.model, self._all_valid)

    @cached_property
    def found_pruning(self) -> Pruning:
        return pruning(*self.held_out, self.options)

    @cached_property
    def valid(self) -> Evaluation:
        return self._evaluation(self._all_valid)

    @cached_property
    def test(self) -> Evaluation | None:
        """The run's own test set goes with its own validation set alone."""
        if self.options.test:
            return self._evaluation(self._from_files(self.options.test))
        if self.options.valid or own_corpus(self.run).test is None:
            return None
        return self._evaluation(self._own("test"))

    @cached_property
    def held_out(self) -> tuple[Evaluation, Evaluation]:
        """One sample to choose on, and another to score the choice."""
        whole = self.valid.sample
        if self.test is None:
            if len(whole) < 2:
                raise UserError("One sentence cannot both choose heads and score them. Add more.")
            self.notes.append(
                "There is no test set, so for pruning and cuts every other validation sentence "
                "stands in for it, and the rest choose."
            )
            first, second = (whole.part(range(start, len(whole), 2)) for start in (0, 1))
            return Evaluation(first, self.decoding), Evaluation(second, self.decoding)
        seen = set(zip(whole.text.sources, whole.text.references, strict=True))
        test = self.test.sample.text
        if shared := sum(p in seen for p in zip(test.sources, test.references, strict=True)):
            self.notes.append(
                f"{shared:,} of the {len(test):,} test pairs are validation pairs too, which "
                "flatters what was chosen on those."
            )
        return self.valid, self.test

    @cached_property
    def _moments(self) -> Mapping[str, Moments]:
        return moments(self.run.model, self._all_valid)

    @cached_property
    def _all_valid(self) -> Sample:
        if self.options.valid:
            return self._from_files(self.options.valid)
        if own_corpus(self.run).synthetic:
            self.notes.append("The corpus is synthetic, so this says nothing about real text.")
        return self._own("valid")

    def _own(self, split: str) -> Sample:
        """Whole, so that its scores are those of the run."""
        text = own_text(self.run, split)
        if trained := trained_rows(self.run, text):
            self.notes.append(
                f"{told('the run', trained, text)} They are in its own {split} set, and count "
                f"here unless you give that text with --{split}."
            )
        return Sample(self.run, text)

    def _from_files(self, files: Files) -> Sample:
        words = [files] if isinstance(files, str | Path) else files
        text = text_for(self.run, [str(word) for word in words])
        trained = trained_rows(self.run, text)
        self.notes += map(printable_line, text.warnings)
        if trained != []:
            check = f"{printable_line(text.description)}: {told('the run', trained, text)}"
            self.notes.append(f"{check} Those are left out." if trained else check)
        return Sample(self.run, text.part(unseen_rows(text, [trained])))

    def _evaluation(self, whole: Sample) -> Evaluation:
        return Evaluation(whole.at_most(self.options.limit), self.decoding)
