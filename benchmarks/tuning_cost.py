"""What `design.tune` costs and how near it comes, on simulated studies of 16 points.

A point's score is a parabola in the logarithm of the rate, half as steep again above its peak,
and a rate more than 8 times the best diverges. Being off by a factor of 2 costs between 0.3 and
3.3, by three of the factors, and trials have a noise of 0.5.
"""

import argparse

import numpy as np

from multirun_designs.console import text_table
from multirun_designs.design import fraction
from multirun_designs.design.tuning import FAILED, Search, next_moves

POINTS = fraction(list("abcdef"), 16).points
CURVATURE = np.exp(0.4 * POINTS[:, :3].sum(axis=1))
NOISE = 0.5
PEAKS: dict[str, np.ndarray] = {
    "near the default": np.zeros(len(POINTS)),
    "twice the default": np.ones(len(POINTS)),
    "moves 8-fold with two factors": POINTS[:, 0] + POINTS[:, 1] / 2,
    "1/16 to 1/64 of the default": POINTS[:, 0] - 5.0,
}
"""In doublings from the default rate. Each point also has a deviation of its own, of 0.25."""


def loss(point: int, off: float) -> float:
    return float(CURVATURE[point] * off**2 * (1.5 if off > 0 else 1))


def study(peaks: np.ndarray, random: np.random.Generator) -> list[float]:
    """Its trials and rounds, the share of points within a factor of 2, and their mean loss."""
    scores: list[dict[int, float]] = [{} for _ in POINTS]
    searches = [
        Search(setting=tuple(point), scores=own, rungs=range(-40, 41))
        for point, own in zip(POINTS.tolist(), scores, strict=True)
    ]
    rounds = 0
    moves = next_moves(searches)
    while any(move.tries for move in moves):
        rounds += 1
        for point, move in enumerate(moves):
            for rung in move.tries:
                off = rung - peaks[point]
                scores[point][rung] = FAILED if off > 3 else random.normal(-loss(point, off), NOISE)
        moves = next_moves(searches)
    offs = np.array([move.best for move in moves]) - peaks
    lost = np.mean([loss(point, off) for point, off in enumerate(offs)])
    return [sum(map(len, scores)), rounds, float(np.mean(abs(offs) <= 1)), float(lost)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    studies, random = parser.parse_args().studies, np.random.default_rng(0)
    rows = [["Best rate", "Trials", "Rounds", "Cost, 1 seed", "2 seeds", "Within 2-fold", "Loss"]]
    for name, peaks in PEAKS.items():
        each = [study(random.normal(peaks, 0.25), random) for _ in range(studies)]
        trials, rounds, near, lost = np.mean(each, axis=0)
        costs = [f"{1 + trials / len(POINTS) / seeds:.1f}" for seeds in (1, 2)]
        rows.append([name, f"{trials:.0f}", f"{rounds:.0f}", *costs, f"{near:.1%}", f"{lost:.2f}"])
    print(text_table(rows, right=range(1, len(rows[0]))))


if __name__ == "__main__":
    main()
