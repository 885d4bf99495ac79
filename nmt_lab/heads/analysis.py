"""One run's heads: each table is computed when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from multirun_designs.errors import UserError
from nmt_lab.data.normalise import one_line
from nmt_lab.data.tokenizer import Tokenizer
from nmt_lab.heads.ablation import agreement, causes
from nmt_lab.heads.evaluation import Judge
from nmt_lab.heads.maps import Maps, maps
from nmt_lab.heads.names import Head, named
from nmt_lab.heads.options import Files, Options
from nmt_lab.heads.pruning import Pruning, pruning
from nmt_lab.heads.ranks import TOKENS_A_DIMENSION, Spread, cuts, ranks, spreads
from nmt_lab.heads.roles import Roles, roles
from nmt_lab.heads.sample import Sample
from nmt_lab.heads.surgery import heads_of
from nmt_lab.loading.model import load_run
from nmt_lab.loading.text import own_corpus, text_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class HeadAnalysis:
    """What a finished run's heads do. The keyword arguments are the options of `nmt-lab heads`."""

    def __init__(self, run: str | Path, **options: Any) -> None:
        self.options = Options(**options)
        self.run = load_run(run, weights=self.options.weights, device=str(self.options.device))
        self.run.model.requires_grad_(False)
        self.heads: list[Head] = heads_of(self.run.model)
        if not self.heads:
            raise UserError(f"{run} has no heads left.")
        own = self.run.config.decoding
        self.decoding = replace(own, beam=self.options.beam or own.beam)
        self.notes: list[str] = []
        """What a reader must know of the text, once it has been read."""

    @property
    def roles(self) -> pd.DataFrame:
        return self.found_roles.heads

    @property
    def similarity(self) -> pd.DataFrame:
        return self.found_roles.similarity

    @cached_property
    def causes(self) -> pd.DataFrame:
        return causes(self.valid)

    @property
    def agreement(self) -> pd.DataFrame:
        return agreement(self.causes)

    @property
    def prunable(self) -> pd.DataFrame:
        return self.found_pruning.limits

    @property
    def pruning(self) -> pd.DataFrame:
        return self.found_pruning.curves

    @cached_property
    def ranks(self) -> pd.DataFrame:
        table, sample = ranks(self.run.model, self._spreads), self._all_valid
        tokens = len(sample) + min(sum(map(len, s)) for s in (sample.source_ids, sample.target_ids))
        if tokens < TOKENS_A_DIMENSION * (size := table[["key_dim", "value_dim"]].max(axis=None)):
            self.notes.append(
                f"{tokens:,} validation tokens are few for heads of {size} dimensions, so the "
                "ranks come out too low. Give more text with --valid."
            )
        return table

    @cached_property
    def cuts(self) -> pd.DataFrame:
        chooser, scorer = self.apart
        if chooser is self.valid:
            return cuts(scorer, self._spreads)
        return cuts(scorer, spreads(self.run.model, chooser.sample))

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

    def maps(self, sentence: str, translation: str | None = None) -> Maps:
        target = translation and one_line(translation)
        return maps(self.run.model, self._tokenizers, self.decoding, one_line(sentence), target)

    @cached_property
    def found_roles(self) -> Roles:
        return roles(self.run.model, self._all_valid)

    @cached_property
    def found_pruning(self) -> Pruning:
        return pruning(*self.apart, self.options)

    @cached_property
    def valid(self) -> Judge:
        return self._judge(self._all_valid)

    @cached_property
    def test(self) -> Judge | None:
        """The run's own test set goes with its own validation set alone."""
        if self.options.test:
            return self._judge(self._from_files(self.options.test))
        split = None if self.options.valid else own_corpus(self.run).test
        if split is None:
            return None
        return self._judge(self._sample(split.source_text, split.references))

    @cached_property
    def apart(self) -> tuple[Judge, Judge]:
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
            model, decoding = self.run.model, self.decoding
            return Judge(model, first, decoding), Judge(model, second, decoding)
        seen = set(zip(whole.sources, whole.references, strict=True))
        test = self.test.sample
        if shared := sum(p in seen for p in zip(test.sources, test.references, strict=True)):
            self.notes.append(
                f"{shared:,} of the {len(test):,} test pairs are validation pairs too, which "
                "flatters what was chosen on those."
            )
        return self.valid, self.test

    @cached_property
    def _spreads(self) -> Mapping[str, Spread]:
        return spreads(self.run.model, self._all_valid)

    @property
    def _tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        return self.run.source_tokenizer, self.run.target_tokenizer

    @cached_property
    def _all_valid(self) -> Sample:
        if self.options.valid:
            return self._from_files(self.options.valid)
        corpus = own_corpus(self.run)
        if corpus.synthetic:
            self.notes.append("The corpus is synthetic, so this says nothing about real text.")
        return self._sample(corpus.valid.source_text, corpus.valid.references)

    def _from_files(self, files: Files) -> Sample:
        words = [files] if isinstance(files, str | Path) else files
        text = text_for(self.run, [str(word) for word in words])
        self.notes += text.warnings
        return self._sample(text.sources, text.references)

    def _sample(self, sources: Sequence[str], references: Sequence[str]) -> Sample:
        return Sample(sources, references, self._tokenizers, self.run.model.output_weight.device)

    def _judge(self, whole: Sample) -> Judge:
        return Judge(self.run.model, whole.at_most(self.options.limit), self.decoding)
