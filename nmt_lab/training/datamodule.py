"""The LightningDataModule: one stream of batches from a given update to the end of the budget.

Lightning sees no epochs, since it can neither deal out token-sized batches nor resume within one.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from lightning.pytorch import LightningDataModule

from multirun_designs.app import Ranks
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Split
from nmt_lab.training.batches import Batch, make_batch


class TranslationData(LightningDataModule):
    def __init__(
        self, split: Split, config: RunConfig, *, steps: int, seed: int, ranks: Ranks
    ) -> None:
        super().__init__()
        self.plan = BatchPlan(
            split, seq_len=config.train.seq_len, batch_tokens=config.train.batch_tokens, seed=seed
        )
        self.steps = steps
        self.first_step = 0
        self._split, self._seed, self._ranks = split, seed, ranks
        self._accumulate = config.trainer.accumulate

    def train_dataloader(self) -> Iterator[Batch]:
        assert self.trainer is not None
        device = self.trainer.strategy.root_device
        if device.type == "cuda":
            return _prefetched(self.batches(fixed_shapes=True), device)
        return self.batches(fixed_shapes=False)

    def batches(self, *, fixed_shapes: bool) -> Iterator[Batch]:
        pieces = self._ranks.size * self._accumulate
        for step in range(self.first_step, self.steps):
            pairs, (rows, width) = self.plan.update(step)
            shape = (-(-rows // pieces), width) if fixed_shapes else None
            tokens = int(self._split.target.lengths[pairs].sum()) + len(pairs)
            for piece in range(self._ranks.rank, pieces, self._ranks.size):
                batch = make_batch(self._split, pairs[piece::pieces], shape)
                batch.target_tokens = tokens
                batch.seed = self._seed + 1 + step * pieces + piece
                batch.completes_update = piece + self._ranks.size >= pieces
                yield batch


def _prefetched(batches: Iterator[Batch], device: torch.device) -> Iterator[Batch]:
    """Build and pin the next batch while this one trains."""

    def fetch() -> Batch | None:
        batch = next(batches, None)
        return batch and batch.pin_memory()

    with ThreadPoolExecutor(1, initializer=torch.cuda.set_device, initargs=(device,)) as pool:
        coming = pool.submit(fetch)
        while batch := coming.result():
            coming = pool.submit(fetch)
            yield batch
