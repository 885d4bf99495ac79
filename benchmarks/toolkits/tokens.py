"""Multi30k in nmt_lab's tokens, which the peers read as words: "17 402 9".

So no side has a better tokenizer, and none pays for tokenising. The test set is never read.
"""

from pathlib import Path

import numpy as np

from benchmarks.toolkits.job import Sentences
from multirun_designs.errors import UserError
from multirun_designs.files import write_text
from nmt_lab.compose import compose
from nmt_lab.data import corpus
from nmt_lab.data.cache import cache_root
from nmt_lab.data.prepare import prepare
from nmt_lab.metrics import Scorer
from nmt_lab.symbols import EOS


def cache_folder() -> Path:
    return cache_root(None) / "benchmarks"


def quoted(path: Path) -> str:
    """For Hydra's override grammar."""
    return "'" + str(path.absolute()).replace("'", "\\'") + "'"


def peer_vocabulary(size: int, used: np.ndarray) -> list[int]:
    """Our ids without our three marks. Peers add four, so one id that never occurs makes room."""
    ids = np.arange(EOS + 1, size)
    return np.setdiff1d(ids, np.setdiff1d(ids, used)[:1]).tolist()


def as_words(sentences: corpus.Sentences) -> str:
    rows = np.split(sentences.ids, sentences.offsets[1:-1])
    return "".join(" ".join(map(str, row.tolist())) + "\n" for row in rows)


class Tokens:
    def __init__(self, folder: Path, vocabulary: int) -> None:
        self.overrides = [
            "data=files",
            "pair=en-de",
            f"data.train={quoted(folder / 'train')}",
            f"data.valid={quoted(folder / 'val')}",
            f"data.vocab_size={vocabulary}",
        ]
        config = compose(self.overrides)
        self.corpus = prepare(config.data, config.pair)
        train, valid = self.corpus.train, self.corpus.valid
        if {self.corpus.source_tokenizer.size, self.corpus.target_tokenizer.size} != {vocabulary}:
            raise UserError(f"{folder} has too little text for {vocabulary} tokens a side.")
        self.lengths = train.source.lengths + 1, train.target.lengths + 1
        """Of the training pairs, end marks included."""
        self._scorer = Scorer(valid.references, "de")

        self.folder = cache_folder() / self.corpus.digest[:16]
        sides = {"src": (train.source, valid.source), "tgt": (train.target, valid.target)}
        for side, (train_side, valid_side) in sides.items():
            ids = peer_vocabulary(vocabulary, np.union1d(train_side.ids, valid_side.ids))
            write_text(self.folder / f"vocabulary.{side}", "".join(f"{id_}\n" for id_ in ids))
            write_text(self.folder / f"train.{side}", as_words(train_side))
            write_text(self.folder / f"valid.{side}", as_words(valid_side))

    def bleu(self, translations: Sentences) -> float:
        """sacreBLEU of the detokenised text against the raw validation references."""
        return self._scorer.score(self.corpus.target_tokenizer.decode(translations))["bleu"]
