"""Preparation from start to finish: read, clean, split, cap, learn BPE, encode.

The text streams through a spool on disk. Every decision that needs the whole corpus (duplicates,
groups, the cap) is made on three 64-bit keys a pair.
"""

import hashlib
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from multirun_designs import UserError
from multirun_designs.app import write_json
from nmt_lab.data import corpus
from nmt_lab.data.cleaning import Cleaner
from nmt_lab.data.config import DataConfig, held_out_size
from nmt_lab.data.corpus import SIDES
from nmt_lab.data.encoding import BulkEncoder, Encoder
from nmt_lab.data.inputs import Pairs, Segment
from nmt_lab.data.keys import Keys, among, common_key, keys_of, sentence_key, sharing
from nmt_lab.data.normalise import Normaliser
from nmt_lab.data.origin import Origin
from nmt_lab.data.reading import streams
from nmt_lab.data.splitting import Rows, hold_out, scrambled
from nmt_lab.data.spool import Spool
from nmt_lab.data.tokenizer import BracketTokenizer, Tokenizer, WordTokenizer, train_bpe

EXAMPLES = 5
STEPS = ("empty", "identical", "characters", "ratio", "duplicates", "overlap", "max_tokens")
NOTABLE_LOSS = 0.2  # of the training pairs, to cleaning
NOTABLE_CHANGE = 0.01  # of the references, to normalisation

Text = list[Segment]
Encoders = list[Encoder]  # the source's and the target's


class Build:
    """Writes one corpus into an empty folder."""

    def __init__(self, origin: Origin, config: DataConfig, folder: Path) -> None:
        self.origin, self.config, self.folder = origin, config, folder
        languages = (origin.pair.source, origin.pair.target)
        self.normalisers = [
            Normaliser.of(side, language, config.clean)
            for side, language in zip(SIDES, languages, strict=True)
        ]
        self.key = sentence_key if config.clean.any_script else common_key
        self.files: list[dict[str, Any]] = []
        self.examples: Text = []
        self.removed = {step: 0 for step in STEPS if getattr(config.clean, step)}
        self.warnings: list[str] = []

    def run(self) -> None:
        config = self.config
        held = {name: self._given(name) for name in ("valid", "test") if self.origin.has(name)}
        cleaner = Cleaner(config.clean, *self.normalisers)
        pairs = _progress(_one_reference_each(self._read("train")), "Reading")
        spool = Spool(self.folder / "spool", pairs, cleaner, self.key)
        self.removed |= spool.removed
        rows = self._split(spool, self._distinct(spool), held)
        rows = rows[np.argsort(scrambled(spool.pair_keys[rows], config.seed), kind="stable")]
        encoders = self._learn(spool, rows[: config.max_train][: config.vocab_sample])
        rows = np.sort(self._capped(spool, rows, encoders))
        fits = self._write("train", spool.batches(rows), encoders, config.clean.max_tokens)
        if config.clean.max_tokens:
            self.removed["max_tokens"] += int((~fits).sum())
        rows = self._remaining(rows[fits])
        for name, text in held.items():
            self._write_held(name, text, encoders)
        trained = np.sort(spool.sentence_keys[rows], axis=None)
        overlap = self._overlap(trained, held)
        self._warn(len(rows), held["valid"])
        if self.key is not sentence_key:
            trained = np.sort(keys_of(spool.sentences(rows, SIDES)))
        spool.path.unlink()
        facts = {
            "pair": str(self.origin.pair),
            "digest": _digest(self.folder),
            "text_digest": spool.sentence_keys.sum(axis=0, dtype=np.uint64).tobytes().hex(),
            "files": sorted(self.files, key=lambda file: file["split"] != "train"),
            "examples": self.examples,
            "changed": dict(zip(SIDES, cleaner.changed, strict=True)),
            "removed": self.removed,
            "overlap": overlap,
            "warnings": self.warnings,
        }
        np.save(self.folder / corpus.TRAINED, trained)  # after the digest, which it is no part of
        manifest = {
            "splits": ["train", *held],
            "id_types": {side: e.dtype for side, e in zip(SIDES, encoders, strict=True)},
            "sizes": {path.name: path.stat().st_size for path in sorted(self.folder.iterdir())},
            "facts": facts,
        }
        write_json(self.folder / corpus.MANIFEST, manifest)

    def _read(self, split: str) -> Pairs:
        for name, notes, pairs in self.origin.read(split):
            count = 0
            for count, pair in enumerate(pairs, 1):
                if count <= EXAMPLES and split == "train" and len(self.examples) < EXAMPLES:
                    self.examples.append(pair[:2])
                yield pair
            file = {"split": split, "name": name, "layout": notes.layout, "pairs": count}
            self.files.append(file)
            self.warnings += notes.warnings

    def _given(self, split: str) -> Text:
        """A supplied evaluation set stays whole, but for pairs that cannot be scored."""
        read = list(self._read(split))
        text = [pair for pair in read if all(pair[:2])]
        if len(text) < len(read):
            self.warnings.append(
                f"{len(read) - len(text):,} {split} pairs have an empty side and are left out."
            )
        return text

    def _remaining(self, rows: Rows) -> Rows:
        if not len(rows):
            steps = ", ".join(f"data.clean.{step} {n:,}" for step, n in self.removed.items() if n)
            raise UserError(
                f"No training pair of {self.origin.description} is left. Removed by: "
                f"{steps or 'the held-out splits'}. Relax that setting, or check the columns."
            )
        return rows

    def _distinct(self, spool: Spool) -> Rows:
        rows = np.arange(len(spool))
        if self.config.clean.duplicates:
            rows = np.sort(np.unique(spool.pair_keys, return_index=True)[1])
            self.removed["duplicates"] = len(spool) - len(rows)
        return self._remaining(rows)

    def _split(self, spool: Spool, rows: Rows, held: dict[str, Text]) -> Rows:
        """Adds the splits that were not supplied to `held`, and returns the rows left to train."""
        config = self.config
        leaking = np.zeros(len(rows), dtype=bool)
        for text in held.values():
            leaking |= among(spool.sentence_keys[rows], self._known(text)).any(axis=1)
        if config.clean.overlap:
            self.removed["overlap"] = int(leaking.sum())
            rows, leaking = self._remaining(rows[~leaking]), leaking[~leaking]
        if "valid" in held:
            return rows
        wanted = {"valid": config.valid_size, "test": 0 if held else config.test_size}
        sizes = {name: held_out_size(size, len(rows)) for name, size in wanted.items() if size}
        keys = spool.sentence_keys[rows]
        barred = leaking | spool.one_sided[rows]
        left = np.ones(len(rows), dtype=bool)
        chosen = hold_out(keys, barred, list(sizes.values()), config.seed)
        for name, taken in zip(sizes, chosen, strict=True):
            if 0 < len(taken) < left.sum():
                held[name], left[taken] = spool.raw_pairs(rows[taken]), False
        if "valid" not in held:
            raise UserError(
                f"{self.origin.description} cannot be split: cleaning leaves {len(rows):,} of "
                f"{len(rows) + sum(self.removed.values()):,} pairs, which are too few or all share "
                "sentences. Give more text, or a validation file as data.valid=PATH."
            )
        if len(held["valid"]) < config.valid_size:
            self.warnings.append(
                f"The corpus is small: validation has {len(held['valid']):,} pairs, not "
                f"data.valid_size={config.valid_size}, so its scores are rough."
            )
        return rows[left]

    def _learn(self, spool: Spool, rows: Rows) -> Encoders:
        size, (source, target) = self.config.vocab_size, self.normalisers
        sides = [spool.sentences(rows, (side,)) for side in SIDES]
        if self.config.task.trees:
            words = WordTokenizer.learn(sides[0], size, source)
            encoders = [Encoder(words), Encoder(BracketTokenizer.learn(sides[1], target))]
        elif self.config.joint_vocab:
            bpe = train_bpe(spool.sentences(rows, SIDES), size)
            encoders = [BulkEncoder(Tokenizer(bpe, each)) for each in self.normalisers]
        else:
            models = (train_bpe(sentences, size) for sentences in sides)
            encoders = list(map(BulkEncoder, map(Tokenizer, models, self.normalisers)))
        for side, encoder in zip(SIDES, encoders, strict=True):
            encoder.tokenizer.save(self.folder / corpus.tokenizer_file(side))
        return encoders

    def _capped(self, spool: Spool, rows: Rows, encoders: Encoders) -> Rows:
        """The first `max_train` of the shuffled rows that `max_tokens` will keep."""
        cap, limit = self.config.max_train, self.config.clean.max_tokens
        if not cap:
            return rows
        kept, seen = rows[:0], 0
        while len(kept) < cap and seen < len(rows):
            pool = rows[seen : 2 * seen + cap]
            fits = np.ones(len(spool), dtype=bool)
            if limit:
                lengths = [_encode(batch, encoders)[1] for batch in spool.batches(pool)]
                fits[np.sort(pool)] = np.concatenate(lengths, axis=1).max(axis=0) <= limit
                self.removed["max_tokens"] += int((~fits).sum())
            kept, seen = np.concatenate([kept, pool[fits[pool]]]), seen + len(pool)
        self.removed["max_train"] = len(rows) - seen + max(0, len(kept) - cap)
        return kept[:cap]

    def _write(
        self,
        split: str,
        batches: Iterable[pa.RecordBatch],
        encoders: Encoders,
        limit: int | None,
    ) -> np.ndarray:
        """Writes the ids of the pairs within `limit` tokens, and returns which those are."""
        fits, kept = [np.zeros(0, dtype=bool)], [np.zeros((2, 1), dtype=np.int64)]
        with _progress(None, "Encoding") as bar:
            for batch in batches:
                ids, lengths = _encode(batch, encoders)
                fits.append(lengths.max(axis=0) <= (limit or np.inf))
                kept.append(lengths[:, fits[-1]])
                for side, side_ids, side_lengths in zip(SIDES, ids, lengths, strict=True):
                    with (self.folder / corpus.ids_file(split, side)).open("ab") as file:
                        file.write(side_ids[np.repeat(fits[-1], side_lengths)].tobytes())
                bar.update(len(batch))
        for side, lengths in zip(SIDES, np.concatenate(kept, axis=1), strict=True):
            np.save(self.folder / corpus.offsets_file(split, side), np.cumsum(lengths))
        return np.concatenate(fits)

    def _write_held(self, split: str, text: Text, encoders: Encoders) -> None:
        sources, references, more = streams(text)
        raw = {"source": sources, "target": references}
        write_json(self.folder / corpus.text_file(split), raw | {"more": more} if more else raw)
        normalised = {
            side: list(map(normaliser, raw[side]))
            for side, normaliser in zip(SIDES, self.normalisers, strict=True)
        }
        self._write(split, [pa.record_batch(normalised)], encoders, None)

    def _known(self, text: Text) -> Keys:
        return np.sort(keys_of(filter(None, chain.from_iterable(text)), self.key))

    def _overlap(self, trained: Keys, held: dict[str, Text]) -> dict[str, int]:
        known = {"train": trained, "valid": self._known(held["valid"])}
        overlap = {}
        for name, other in (("valid", "train"), ("test", "train"), ("test", "valid")):
            if name not in held:
                continue
            shared = sharing(known[other], *streams(held[name]), self.key)
            overlap[f"{name} in {other}"] = int(shared.sum())
            if shared.any():
                remedy = " data.clean.overlap=true drops those training pairs."
                self.warnings.append(
                    f"Overlap: {shared.sum():,} of {len(shared):,} {name} pairs share a source or "
                    f"target sentence with {other}, which flatters their scores."
                    + (remedy if other == "train" else "")
                )
        return overlap

    def _warn(self, size: int, valid: Text) -> None:
        cap = self.config.max_train
        if cap and size < cap:
            self.warnings.append(
                f"{self.origin.pair} has only {size:,} training pairs, fewer than "
                f"data.max_train={cap}. For equal sizes, lower the cap to that."
            )
        read = sum(file["pairs"] for file in self.files if file["split"] == "train")
        lost = {step: n for step, n in self.removed.items() if n and step in STEPS}
        if sum(lost.values()) > NOTABLE_LOSS * read:
            steps = ", ".join(f"{step} {n:,}" for step, n in lost.items())
            self.warnings.append(
                f"Cleaning removed {sum(lost.values()):,} of {read:,} training pairs: {steps}."
            )
        altered = sum(self.normalisers[1](pair[1]) != pair[1] for pair in valid)
        if altered > NOTABLE_CHANGE * len(valid):
            self.warnings.append(
                f"Normalising the target changes {altered:,} of {len(valid):,} validation "
                "references. Scores use the raw references, so this lowers BLEU and chrF."
            )


def _progress(pairs: Pairs | None, label: str) -> Any:
    bar = tqdm(pairs, label, unit=" pairs", unit_scale=True, delay=3, leave=False, disable=None)
    return bar if pairs is None else iter(bar)


def _one_reference_each(segments: Pairs) -> Pairs:
    """To train on, each further reference makes a further pair."""
    for segment in segments:
        yield segment[:2]
        for reference in segment[2:]:
            if reference:
                yield segment[0], reference


def _encode(batch: pa.RecordBatch, encoders: Encoders) -> tuple[list[np.ndarray], np.ndarray]:
    """Each side's ids, and the lengths as (2, pairs)."""
    sides = [encode(batch[side]) for side, encode in zip(SIDES, encoders, strict=True)]
    return [ids for ids, _ in sides], np.stack([lengths for _, lengths in sides])


def _digest(folder: Path) -> str:
    total = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            total.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]
