"""Which pairs make up each update. Without torch, so that a plan can count updates and tokens.

There is one list of batches for all ranks, a function of the seed and the epoch alone. Any
update can so be found from its number, which is all that resuming needs, and ranks and
accumulation only decide into how many pieces its rows are dealt.
"""

import numpy as np

from nmt_lab.data.corpus import Split
from nmt_lab.padding import bucket, cuts


class BatchPlan:
    def __init__(self, split: Split, *, seq_len: int, batch_tokens: int, seed: int) -> None:
        lengths = split.lengths
        self.pairs = np.flatnonzero(lengths <= seq_len)
        self._seed = seed
        self._batch_tokens = batch_tokens

        # Within one length, pairs whose sides differ alike stand together: that saves padding.
        lengths = lengths[self.pairs]
        lead = split.target.lengths[self.pairs] - split.source.lengths[self.pairs]
        self._keys = lengths * (2 * lengths.max(initial=0) + 2) + lead
        self._widths = bucket(np.sort(lengths) + 1)
        self._bounds = cuts(self._widths, batch_tokens)
        self.steps_per_epoch = len(self._bounds) - 1
        self._epoch = -1

    def update(self, step: int) -> tuple[np.ndarray, tuple[int, int]]:
        """The pairs of update number `step`, and the rows and width that its bucket can hold."""
        epoch, position = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            random = np.random.default_rng((self._seed, epoch))
            shuffled = random.permutation(len(self.pairs))
            self._sorted = self.pairs[shuffled[np.argsort(self._keys[shuffled], kind="stable")]]
            self._order = random.permutation(self.steps_per_epoch)
            self._epoch = epoch
        start, end = self._bounds[self._order[position] :][:2]
        width = int(self._widths[end - 1])
        return self._sorted[start:end], (max(1, self._batch_tokens // width), width)

    def times_seen(self, steps: int) -> np.ndarray:
        """How often each of `pairs` is trained on in the first `steps` updates."""
        epochs, rest = divmod(steps, self.steps_per_epoch)
        last = [self.update(step)[0] for step in range(steps - rest, steps)]
        return epochs + np.isin(self.pairs, np.concatenate([self.pairs[:0], *last]))
