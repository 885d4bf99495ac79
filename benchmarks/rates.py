"""Does one learning rate serve every size? Train four corners of a scale at several rates.

Each run is a plain loop over the lab's own batches, loss and optimiser, and is scored once, on
the validation set. The rate is halved and doubled until the best lies inside.
Words after the options are settings, as for `python -m nmt_lab`.
"""

import argparse
import statistics
import sys
from dataclasses import replace

import pandas as pd
import torch

from multirun_designs.errors import UserError
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.compose import compose
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.prepare import prepare
from nmt_lab.decoding.translate import translate
from nmt_lab.metrics import Scorer
from nmt_lab.model.kernels import smoothed_loss
from nmt_lab.model.transformer import Transformer
from nmt_lab.training.batches import make_batch
from nmt_lab.training.device import resolve, set_up
from nmt_lab.training.optim import Optimizer
from nmt_lab.training.schedule import learning_rate

FACTORS = ("src_embed", "tgt_embed", "key_dim", "value_dim", "heads")
HIGH = {
    "smallest": (),
    "largest": FACTORS,
    "wide source, large keys": ("src_embed", "key_dim", "heads"),
    "wide target, large values": ("tgt_embed", "value_dim"),
}
"""The factors that each point has at their high level."""
MOST_RATIO, MOST_CHRF = 2, 0.5
FARTHEST = 8


def trained(config: RunConfig, corpus: Corpus) -> Transformer:
    train, optim = config.train, config.optim
    if train.steps is None:
        raise UserError("Give train.steps, so that every run makes the same updates.")
    torch.manual_seed(config.seed)
    model = Transformer(config.model, corpus.source_tokenizer.size, corpus.target_tokenizer.size)
    optimizer = Optimizer(model, optim)
    plan = BatchPlan(
        corpus.train, seq_len=train.seq_len, batch_tokens=train.batch_tokens, seed=config.seed
    )
    for step in range(train.steps):
        pairs = plan.update(step)[0]
        batch = make_batch(corpus.train, pairs)
        states, labels = model(batch.source, batch.target[:, :-1]), batch.target[:, 1:]
        loss = smoothed_loss(states, model.output_weight, labels, train.label_smoothing)
        (loss / (corpus.train.target.lengths[pairs] + 1).sum()).backward()
        if optim.clip:
            torch.nn.utils.clip_grad_norm_(model.parameters(), optim.clip)
        optimizer.set_learning_rate(learning_rate(config, step, train.steps))
        optimizer.step()
        optimizer.zero_grad()
    return model


def chrf(model: Transformer, config: RunConfig, corpus: Corpus) -> float:
    valid = corpus.valid
    found = translate(model, [valid.source[i] for i in range(len(valid))], config.decoding)
    translations = corpus.target_tokenizer.decode([each.tokens for each in found])
    return Scorer(valid.references, config.target_language).score(translations)["chrf"]


def curve(point: str, settings: list[str], seeds: list[int]) -> dict[float, float]:
    """The mean chrF at each multiple of the rate."""
    levels = [f"{name}={'high' if name in HIGH[point] else 'low'}" for name in FACTORS]
    config = compose([*levels, "trainer.accelerator=cpu", *settings])
    set_up(resolve(config.trainer))
    corpus = prepare(config.data, config.pair)
    means: dict[float, float] = {}
    best = 1.0
    while left := [m for m in (best, best / 2, best * 2) if m not in means]:
        optim = replace(config.optim, lr=config.optim.lr * left[0])
        runs = [replace(config, optim=optim, seed=seed) for seed in seeds]
        scores = [chrf(trained(run, corpus), run, corpus) for run in runs]
        print(f"{point}, rate {optim.lr:g}:", *(f"{s:.2f}" for s in scores), file=sys.stderr)
        means[left[0]] = statistics.mean(scores)
        if len(left) == 1 and 1 / FARTHEST < left[0] < FARTHEST:
            best = max(means, key=means.__getitem__)
    return means


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.rates", description=__doc__)
    parser.add_argument("settings", nargs="*", help="such as data=files data.train=PATH")
    parser.add_argument("--seeds", type=int, default=3, help="runs of each point at each rate")
    parser.add_argument("--first-seed", type=int, default=1)
    options = parser.parse_args()
    seeds = list(range(options.first_seed, options.first_seed + options.seeds))
    try:
        curves = {point: curve(point, options.settings, seeds) for point in HIGH}
    except UserError as error:
        sys.exit(str(error))
    means = pd.DataFrame(curves).sort_index().T
    best, cost = means.idxmax(axis=1), means.max(axis=1) - means[1]
    print(means.assign(best=best, cost=cost).round(2).to_string(na_rep=""))
    if not (best.between(1 / MOST_RATIO, MOST_RATIO).all() and (cost <= MOST_CHRF).all()):
        sys.exit(f"The rate is not within {MOST_RATIO}× and {MOST_CHRF} chrF of each best.")


if __name__ == "__main__":
    main()
