"""Three identities, nested: when are two runs' settings the same?

What decides the *weights* draws the random numbers. What decides the *scores* adds validation and
the search. Paths, the launcher, the logger and further metrics decide nothing. So a new beam or
metric scores finished runs again, and trains nothing.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from nmt_lab.config import RunConfig
from nmt_lab.settings import stated

Identity = dict[str, Any]
"""Settings by dotted key."""

DATA = "data"
"""Stands for the whole `data` node, with the digest of the prepared corpus."""
PRECISION = "trainer.precision"
EXTEND = "train.extend"
DECIDE_NOTHING = ("eval.samples", "eval.heads", "eval.metrics", "decoding.batch_tokens")
SEARCH = ("decoding.beam", "decoding.length_penalty", "decoding.max_ratio", "decoding.max_extra")
VALIDATION = ("eval.times", "eval.best_by", "eval.train_sample", "eval.short_len")


def score_identity(config: RunConfig) -> Identity:
    """Without `DATA`, and with the precision as typed: those are known where the run starts."""
    values: Identity = {"pair": config.pair, "seed": config.seed}
    for node in ("model", "train", "optim", "eval", "decoding"):
        for key, value in stated(getattr(config, node)).items():
            values[f"{node}.{key}"] = list(value) if isinstance(value, tuple) else value
    train = config.train
    unused = {
        "train.epochs": train.steps or train.flops,
        "train.epochs_of": train.steps or train.flops,
        "model.max_positions": config.model.positions != "learned",
        "model.rotary_dim": config.model.positions != "rotary",
        "train.average_every": train.average == 1,
    }
    for key in (*DECIDE_NOTHING, *filter(unused.get, unused)):
        values.pop(key, None)
    return values | {PRECISION: config.trainer.precision}


def weight_identity(scores: Mapping[str, Any]) -> Identity:
    """Validation counts only where it ends a run, or places the checkpoints that are averaged."""
    if "train.patience" in scores:
        return dict(scores)
    spaced = "train.average" in scores and "train.average_every" not in scores
    return without(scores, *SEARCH, *(VALIDATION[1:] if spaced else VALIDATION))


def random_seed(scores: Mapping[str, Any]) -> int:
    """No two models share their random numbers, so their errors are independent.

    A run that is extended shares those of the shorter one, of which it is the continuation.
    """
    deciding = weight_identity(scores) if scores.get("train.seeding") == "weights" else scores
    text = json.dumps(without(deciding, EXTEND), sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


def without(identity: Mapping[str, Any], *keys: str) -> Identity:
    return {key: value for key, value in identity.items() if key not in keys}
