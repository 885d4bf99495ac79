"""Seeded splits in which no sentence stands on two sides.

Pairs that share a source or a target, directly or through other pairs, form a group, and a group
goes to one split whole. Chance comes from hashing the text with the seed, not from positions, so
the order of the lines does not matter.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nmt_lab.data.keys import Keys

Rows = NDArray[np.intp]

GROUP_SHARE = 20  # no group fills more than a twentieth of a split,
SMALL_GROUP = 5  # unless it is this small, or there is no smaller one


def scrambled(keys: Keys, seed: int) -> Keys:
    """A seeded random number for each key: SplitMix64's finaliser."""
    mixed = keys ^ np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def hold_out(keys: Keys, barred: NDArray[np.bool_], sizes: list[int], seed: int) -> list[Rows]:
    """Rows for splits of at most `sizes` pairs. A group with a `barred` row is never taken."""
    sentences, nodes = np.unique(keys.ravel(), return_inverse=True)
    links = coo_array(
        (np.ones(len(keys), dtype=bool), (nodes[0::2], nodes[1::2])), shape=(len(sentences),) * 2
    )
    count, group_of_sentence = connected_components(links, directed=False)
    group = group_of_sentence[nodes[0::2]]
    members = np.bincount(group, minlength=count)
    smallest = sentences[np.unique(group_of_sentence, return_index=True)[1]]
    free = members < len(keys)
    free[group[barred]] = False
    order = np.argsort(scrambled(smallest, seed), kind="stable")
    splits = []
    for size in sizes:
        limit = max(size // GROUP_SHARE, SMALL_GROUP, members[free].min(initial=len(keys)))
        chosen: list[int] = []
        room = size
        for candidate in order[free[order] & (members[order] <= limit)]:
            if room <= 0:
                break
            if members[candidate] <= room or not chosen:
                chosen.append(candidate)
                room -= members[candidate]
        free[chosen] = False
        splits.append(np.flatnonzero(np.isin(group, chosen)))
    return splits
