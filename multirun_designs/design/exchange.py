"""The rows of a candidate set that make a model's coefficients most precise (D-optimality).

Each chosen row in turn is swapped for the best candidate (Fedorov's exchange, as Cook and
Nachtsheim modified it), from several seeded starts. A prior precision lets terms that the runs
cannot all estimate count for something without being needed (DuMouchel and Jones, 1994).
"""

import numpy as np

WORK = 3e8
"""Arithmetic for one pass over all starts, so that a large search takes seconds."""
MOST_STARTS = 30


def d_optimal(candidates: np.ndarray, count: int, known: np.ndarray) -> np.ndarray:
    """`count` positions in `candidates` (rows, columns), given the information matrix `known`."""
    random = np.random.default_rng(0)
    starts = int(np.clip(WORK / (count * candidates.size * 8), 2, MOST_STARTS))
    best, highest = np.empty(0, dtype=int), -np.inf
    for _ in range(starts):
        chosen = _improved(candidates, random.integers(len(candidates), size=count), known)
        value = np.linalg.slogdet(known + candidates[chosen].T @ candidates[chosen])[1]
        if value > highest + 1e-6:
            best, highest = chosen, value
    return np.sort(best)


def _improved(candidates: np.ndarray, chosen: np.ndarray, known: np.ndarray) -> np.ndarray:
    for _ in range(50):
        before = chosen.copy()
        inverse = np.linalg.inv(known + candidates[chosen].T @ candidates[chosen])
        variance = np.einsum("ij,ij->i", candidates @ inverse, candidates)
        for position, old in enumerate(before):
            shared = candidates @ (inverse @ candidates[old])
            ratio = (1 + variance) * (1 - variance[old]) + shared**2
            # The first of the near-equal, so that rounding errors choose nothing.
            new = int(np.argmax(ratio >= ratio.max() * (1 - 1e-6)))
            if ratio[new] < 1 + 1e-5:
                continue
            chosen[position] = new
            for row, sign in ((new, 1), (old, -1)):  # Sherman-Morrison
                along = inverse @ candidates[row]
                scale = sign / (1 + sign * along @ candidates[row])
                inverse = inverse - scale * np.outer(along, along)
                variance = variance - scale * (candidates @ along) ** 2
        if (chosen == before).all():
            break
    return chosen
