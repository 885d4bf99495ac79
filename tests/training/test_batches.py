import numpy as np
import pytest

from multirun_designs.launch.ranks import Ranks
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.data.corpus import Sentences, Split
from nmt_lab.padding import bucket
from nmt_lab.symbols import BOS, EOS, PAD
from nmt_lab.training.batches import make_batch
from nmt_lab.training.datamodule import TranslationData


@pytest.fixture(scope="module")
def split():
    random = np.random.default_rng(0)

    def side():
        lengths = random.integers(1, 40, 500)
        return Sentences(random.integers(3, 999, lengths.sum()), np.r_[0, lengths.cumsum()])

    return Split(side(), side())


def epoch(plan, number):
    steps = range(number * plan.steps_per_epoch, (number + 1) * plan.steps_per_epoch)
    return [plan.update(step)[0].tolist() for step in steps]


@pytest.mark.parametrize("budget", [10, 200])
def test_an_epoch_has_each_short_pair_once_within_the_budget(split, budget):
    batches = epoch(BatchPlan(split, seq_len=30, batch_tokens=budget, seed=1), 1)
    expected = [i for i in range(500) if max(len(split.source[i]), len(split.target[i])) <= 30]
    assert sorted(i for batch in batches for i in batch) == expected
    assert all(len(b) == 1 or len(b) * (split.lengths[b].max() + 1) <= budget for b in batches)


def test_batches_depend_on_seed_and_epoch_alone(split):
    a, b, c = (BatchPlan(split, seq_len=99, batch_tokens=200, seed=seed) for seed in (1, 1, 2))
    assert epoch(a, 0) != epoch(a, 1) == epoch(b, 1) != epoch(c, 1)


def test_buckets_are_few_and_tight():
    lengths = np.arange(1, 257)
    widths = bucket(lengths)
    assert len(set(widths)) == 48
    assert (lengths <= widths).all() and (widths < lengths * 1.125).all()


def test_tensors_hold_the_sentences_between_their_marks(split):
    batch = make_batch(split, np.array([7, 3]), (3, 45))
    for row, pair in enumerate((7, 3)):
        assert batch.source[row].tolist() == [*split.source[pair], EOS, *[PAD] * 45][:45]
        assert batch.target[row].tolist() == [BOS, *split.target[pair], EOS, *[PAD] * 45][:46]
    assert batch.source[2].tolist() == [EOS] + [PAD] * 44
    assert batch.target[2].tolist() == [BOS] + [PAD] * 45


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_ranks_share_out_one_global_batch(split, configure, fixed_shapes):
    def stream(ranks, accumulate):
        config = configure("train.batch_tokens=100", f"trainer.accumulate={accumulate}")
        data = TranslationData(split, config, steps=config.train.steps, seed=1, ranks=ranks)
        return list(data.batches(fixed_shapes=fixed_shapes))

    def labels(batches):
        rows = (row[row != PAD].tolist() for batch in batches for row in batch.target[:, 1:])
        return sorted(filter(None, rows))

    shares = [stream(Ranks(rank, rank, 3), 2) for rank in range(3)]
    assert all([b.completes_update for b in share] == [False, True] * 6 for share in shares)
    assert len({batch.seed for share in shares for batch in share}) == 36
    for step, whole in enumerate(stream(Ranks(), 1)):
        pieces = [batch for share in shares for batch in share[2 * step : 2 * step + 2]]
        assert labels(pieces) == labels([whole])
        assert {batch.target_tokens for batch in pieces} == {sum(map(len, labels([whole])))}
