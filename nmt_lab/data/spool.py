"""The training text on disk between the passes of preparation, so that memory holds only keys."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nmt_lab.data.cleaning import Cleaner
from nmt_lab.data.inputs import Segment
from nmt_lab.data.keys import KeyOf, exact_key, keys_of

BATCH_CHARACTERS = 20_000_000
# The raw columns are null where normalisation changed nothing.
SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("source", "target", "raw_source", "raw_target")]
)


class Spool:
    """The pairs that pass a `Cleaner`, numbered from 0."""

    def __init__(self, path: Path, pairs: Iterator[Segment], cleaner: Cleaner, key: KeyOf) -> None:
        self.path, self._key = path, key
        self.removed: Counter[str] = Counter()
        keys = bytearray()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(str(path), SCHEMA, options=options) as writer:
            while batch := self._batch(pairs, cleaner, keys):
                writer.write_batch(batch)
        table = np.frombuffer(keys, dtype="<u8").reshape(-1, 3)
        self.sentence_keys: NDArray[np.uint64] = table[:, :2]
        self.pair_keys: NDArray[np.uint64] = table[:, 2]
        self.one_sided = (self.sentence_keys == keys_of([""], key)).any(axis=1)

    def __len__(self) -> int:
        return len(self.pair_keys)

    def _batch(
        self, pairs: Iterator[Segment], cleaner: Cleaner, keys: bytearray
    ) -> pa.RecordBatch | None:
        rows, size = [], 0
        for raw_source, raw_target in pairs:
            source, target, step = cleaner(raw_source, raw_target)
            if step:
                self.removed[step] += 1
                continue
            both = f"{source}\t{target}"
            keys += self._key(source) + self._key(target) + exact_key(both)
            rows.append(
                (
                    source,
                    target,
                    None if raw_source is source else raw_source,
                    None if raw_target is target else raw_target,
                )
            )
            size += len(both) + 100  # short pairs are not free
            if size > BATCH_CHARACTERS:
                break
        columns = [pa.array([row[i] for row in rows], pa.string()) for i in range(len(SCHEMA))]
        return pa.record_batch(columns, schema=SCHEMA) if rows else None

    def batches(self, rows: NDArray[np.intp]) -> Iterator[pa.RecordBatch]:
        """The given rows, in the order in which they were read."""
        wanted = np.zeros(len(self), dtype=bool)
        wanted[rows] = True
        start = 0
        options = pa.ipc.IpcReadOptions(use_threads=False)
        with pa.OSFile(str(self.path)) as file, pa.ipc.open_stream(file, options=options) as reader:
            for batch in reader:
                mask = wanted[start : start + len(batch)]
                start += len(batch)
                if mask.any():
                    yield batch.filter(mask)

    def sentences(self, rows: NDArray[np.intp], sides: tuple[str, ...]) -> Iterator[str]:
        for batch in self.batches(rows):
            for side in sides:
                yield from batch[side].to_pylist()

    def raw_pairs(self, rows: NDArray[np.intp]) -> list[Segment]:
        return [
            (row["raw_source"] or row["source"], row["raw_target"] or row["target"])
            for batch in self.batches(rows)
            for row in batch.to_pylist()
        ]
