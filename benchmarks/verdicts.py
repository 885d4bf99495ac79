"""How often each claim gets each verdict, on simulated studies in which the truth is planted.

    python -m benchmarks.verdicts [--studies 200] [--seeds 2]

A study is frac16 with its fold-over on key_dim, for three pairs.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.report import LEVELS
from multirun_designs.design import fold_over, fraction
from multirun_designs.spec import Factor, Response, Spec
from nmt_lab.papers.claims.rules import SURVIVAL
from nmt_lab.papers.claims.verdicts import Judged, Runs, verdicts

PAIRS = ("en-tr", "fr-tr", "de-tr")
NOISE = {"chrf": 0.5, "train_acc": 0.004, "valid_acc": 0.004, "valid_loss": 0.02}
CLAIMS = ("1", "2", "3", "4", "5", SURVIVAL)

Truth = Callable[[Any], dict[str, Any]]
"""From columns whose effect is 1, and `en`, `fr` and `de` (0 or 1), to what each response gains."""

WORLDS: dict[str, Truth] = {
    "true": lambda x: {
        "chrf": 2 * x.tgt
        + 4 * (x.en - x.fr) * x.heads
        + 2 * x.en * (x.key - x.value + x.key_heads),
        "train_acc": 0.03 * x.src,
        "valid_acc": -0.01 * x.src,
        "valid_loss": 0.08 * x.src,
    },
    "false": lambda x: {
        "chrf": 4 * (x.src - x.tgt + x.key + x.value + x.heads + x.length),
        "train_acc": 0.03 * x.src,
        "valid_acc": 0.02 * x.src,
        "valid_loss": -0.08 * x.src,
    },
    "absent": lambda x: {},
    "barely true": lambda x: {
        "chrf": x.tgt + x.en * (x.key - x.value + x.key_heads),
        "train_acc": 0.01 * x.src,
        "valid_acc": 0.005 * (x.tgt + x.en * x.key_heads),
        "valid_loss": 0.01 * x.src,
    },
    "barely false": lambda x: {
        "chrf": 2 * (x.en + x.fr) * x.tgt + 2 * (x.key + x.src_tgt),
        "train_acc": 0.03 * x.src,
        "valid_acc": -0.01 * (x.en + x.fr) * x.src,
        "valid_loss": 0.08 * (x.en + x.fr) * x.src,
    },
}
"""`barely true` has effects at the margin. In `barely false` one pair lacks each universal effect,
an unequal setting ties with the best, and key × heads is nil beside a large alias."""


@cache
def _design(pairs: Sequence[str], seeds: int, folded: bool) -> pd.DataFrame:
    design = fraction(list(LEVELS), 16)
    design = fold_over(design, on="key_dim").combined if folded else design
    points = zip(design.points.tolist(), design.blocks, strict=True)
    return pd.DataFrame(
        {"status": "done", "pair": pair, "seed": seed, "block": block}
        | {name: ends[x > 0] for (name, ends), x in zip(LEVELS.items(), point, strict=True)}
        for pair, seed, (point, block) in product(pairs, range(1, seeds + 1), points)
    )


def simulate(
    truth: Truth, seed: int, *, pairs: Sequence[str] = PAIRS, seeds: int = 2, folded: bool = True
) -> Runs:
    """The fold-over scores 1 higher throughout, which its block must absorb."""
    table, random = _design(pairs, seeds, folded), np.random.default_rng(seed)
    src, tgt, key, value, heads, length = (
        (table[name] == high).to_numpy() - 0.5 for name, (_, high) in LEVELS.items()
    )
    x = SimpleNamespace(src=src, tgt=tgt, key=key, value=value, heads=heads, length=length)
    x.key_heads, x.src_tgt, x.equal = 2 * key * heads, 2 * src * tgt, 2 * key * value
    x.en, x.fr, x.de = ((table["pair"] == pair).to_numpy(float) for pair in PAIRS)
    gains = truth(x)
    base = {"chrf": 25 + 3 * x.en + table["block"], "train_acc": 0.7, "valid_acc": 0.4}
    base["valid_loss"] = 4.0
    scores = {
        name: base[name] + gains.get(name, 0) + random.normal(0, noise, len(table))
        for name, noise in NOISE.items()
    }
    scores["acc_gap"] = scores["train_acc"] - scores["valid_acc"]
    return table.assign(**scores), Spec(
        factors=tuple(Factor(name=name, levels=levels) for name, levels in LEVELS.items()),
        responses=tuple(Response(name=name) for name in scores),
        groups=("pair",),
        replicate="seed",
        block="block",
        margin=1.0,
    )


def by_claim(runs: Runs, splits: Runs | None = None) -> dict[str, Judged]:
    (found,) = verdicts(*runs, splits)
    return {each.claim.number: each for each in found.judged}


def tally(world: str, studies: int, seeds: int = 2) -> pd.DataFrame:
    """A verdict for each study and claim."""
    every = (by_claim(simulate(WORLDS[world], seed, seeds=seeds)) for seed in range(studies))
    return pd.DataFrame({n: each[n].outcome.verdict for n in CLAIMS} for each in every)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    print("Per cent supported / contradicted / negligible\n")
    print(f"| Planted | {' | '.join(CLAIMS)} |\n|---|{'--:|' * len(CLAIMS)}")
    for world in WORLDS:
        found = tally(world, given.studies, given.seeds)
        shares = [100 * (found == w).mean() for w in ("supported", "contradicted", "negligible")]
        cells = [" / ".join(f"{share[claim]:g}" for share in shares) for claim in CLAIMS]
        print(f"| {world} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
