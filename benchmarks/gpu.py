"""Training on a GPU: our Lightning path against the same model from `torch.nn.Transformer`.

Both sides get the same sentences in each update, bf16 autocast, fused Adam and clipping. The
baseline is a bare loop whose batches already lie on the GPU, with no filling rows, and with no
dropout that ours lacks. After a pass that meets every batch shape, whole epochs are timed.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback
from torch import Tensor, nn

from benchmarks.toolkits.arithmetic import flops_per_target_token
from benchmarks.toolkits.job import Shape
from benchmarks.toolkits.ours_training import shape_settings
from benchmarks.toolkits.plan import RECIPES, Plan, read
from benchmarks.toolkits.probe import Finished
from benchmarks.toolkits.tokens import Tokens
from nmt_lab.batch_plan import BatchPlan
from nmt_lab.compose import compose
from nmt_lab.config import RunConfig
from nmt_lab.data.corpus import Split
from nmt_lab.model.embedding import Embedding
from nmt_lab.symbols import PAD
from nmt_lab.training.batches import make_batch
from nmt_lab.training.run import train

BATCH_TOKENS = {"small": 2048, "base": 25000}
TIMED_EPOCHS = 3
PAIRS, WORDS = 29_000, 5_000
VARIANTS = {
    "eager": ["trainer.cuda_graphs=false"],
    "graphs": ["trainer.cuda_graphs=true"],
    "compiled": ["trainer.cuda_graphs=true", "trainer.compile=true"],
}


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def shapes() -> dict[str, Shape]:
    return {name: read(RECIPES, Plan).shapes[name] for name in BATCH_TOKENS}


def generated(folder: Path, pairs: int) -> Path:
    """Random words by Zipf's law, in sentences about as long as Multi30k's. Speed needs no more."""
    random = np.random.default_rng(0)
    words = np.array(["".join(row) for row in random.choice(list(ascii_lowercase), (WORDS, 4))])
    weights = np.cumsum(1 / np.arange(1, WORDS + 1))
    for split, size in (("train", pairs), ("val", 10)):
        lengths = 4 + random.gamma(4, 2, size).astype(int)
        for language in ("en", "de"):
            ends = np.cumsum(lengths + random.integers(-2, 3, size))
            drawn = words[np.searchsorted(weights, weights[-1] * random.random(ends[-1]))]
            lines = (" ".join(row) + ".\n" for row in np.split(drawn, ends[:-1]))
            (folder / f"{split}.{language}").write_text("".join(lines), encoding="utf-8")
    return folder


def bf16_peak(device: str, repeats: int = 20) -> float:
    size = 8192 if device == "cuda" else 64
    a, b = torch.randn(2, size, size, device=device, dtype=torch.bfloat16)

    def rate() -> float:
        start = now()
        for _ in range(repeats):
            a @ b
        return repeats * 2 * size**3 / (now() - start)

    return max(rate() for _ in range(3))


class Baseline(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.smoothing = shape.smoothing
        self.source = Embedding(shape.vocabulary, shape.width, shape.dropout)
        self.target = Embedding(shape.vocabulary, shape.width, shape.dropout)
        sizes = shape.width, shape.heads, shape.layers, shape.layers, shape.feed_forward
        self.layers = nn.Transformer(*sizes, shape.dropout, batch_first=True, norm_first=True)
        for module in self.layers.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
            elif isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout.p = 0.0

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        padding = source == PAD
        states = self.layers(
            self.source(source),
            self.target(target[:, :-1]),
            tgt_mask=self.layers.generate_square_subsequent_mask(target.size(1) - 1, target.device),
            tgt_is_causal=True,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        return nn.functional.cross_entropy(
            nn.functional.linear(states, self.target.weight).flatten(0, 1),
            target[:, 1:].flatten(),
            ignore_index=PAD,
            label_smoothing=self.smoothing,
        )


def baseline_epochs(shape: Shape, split: Split, plan: BatchPlan, device: str) -> Iterator[float]:
    """The clock before the first epoch and after each."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # as for ours: it plans anew for every shape
    updates = (plan.update(step)[0] for step in range(plan.steps_per_epoch))
    batches = [make_batch(split, pairs).to(torch.device(device)) for pairs in updates]
    model = Baseline(shape).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 3e-4, fused=True)
    yield now()
    for _ in range(1 + TIMED_EPOCHS):
        for batch in batches:
            with torch.autocast(device, torch.bfloat16):
                loss = model(batch.source, batch.target)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        yield now()


def our_epochs(config: RunConfig, steps_per_epoch: int) -> list[float]:
    clock: list[float] = []

    class Clock(Callback):
        def on_train_batch_start(self, trainer: Any, module: Any, *_: Any) -> None:
            if module.step % steps_per_epoch == 0:
                clock.append(now())
            if len(clock) == 2 + TIMED_EPOCHS:
                raise Finished

    if config.trainer.compile:
        torch.compiler.reset()  # Past its limit of compilations, a later shape would run eagerly.
    with tempfile.TemporaryDirectory() as folder, suppress(Finished):
        train(config, Path(folder), callbacks=[Clock()])
    return clock


def compare(
    shapes: dict[str, Shape], corpus: Path, variants: list[str], device: str, peak: float
) -> Iterator[dict[str, Any]]:
    """A row for each side and shape. Compiling takes longest, and so comes last."""
    baselines: dict[str, float] = {}
    for side, (name, shape) in product(("torch.nn", *variants), shapes.items()):
        tokens = Tokens(corpus, shape.vocabulary)
        overrides = [
            *tokens.overrides,
            *(f"{key}={value}" for key, value in shape_settings(shape).items()),
            *("optim=adam", "optim.lr=3e-4", "logger=csv", "trainer.keep_branch=false"),
            "eval.short_len=256",
            *("trainer.precision=bf16", f"trainer.accelerator={device}", *VARIANTS.get(side, ())),
            *(f"train.batch_tokens={BATCH_TOKENS[name]}", f"train.epochs={2 + TIMED_EPOCHS}"),
        ]
        config, split = compose(overrides), tokens.corpus.train
        seq_len, batch_tokens = config.train.seq_len, config.train.batch_tokens
        plan = BatchPlan(split, seq_len=seq_len, batch_tokens=batch_tokens, seed=0)
        if side == "torch.nn":
            clock = list(baseline_epochs(shape, split, plan, device))
        else:
            clock = our_epochs(config, plan.steps_per_epoch)
        first, *later = (end - start for start, end in pairwise(clock))
        rate = float(tokens.lengths[1].sum()) / statistics.median(later)
        yield {
            "shape": name,
            "side": side,
            "tokens_per_second": round(rate),
            "ratio": round(rate / baselines.setdefault(name, rate), 3),
            "share_of_peak": round(rate * flops_per_target_token(shape, *tokens.lengths) / peak, 3),
            "first_epoch_seconds": round(first, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="Multi30k; or generated text")
    parser.add_argument("--shapes", nargs="+", choices=BATCH_TOKENS, default=list(BATCH_TOKENS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch sees no GPU")
    peak = bf16_peak("cuda")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print(f"bf16 matmul peak: {peak / 1e12:.0f} TFLOP/s")
    print("shape side        tokens/s   ratio  of peak   first epoch")
    chosen = {name: shapes()[name] for name in options.shapes}
    with tempfile.TemporaryDirectory() as scratch:
        corpus = options.corpus or generated(Path(scratch), PAIRS)
        for row in compare(chosen, corpus, options.variants, "cuda", peak):
            print("{:6}{:10}{:10,}{:7.2f}×{:9.1%}{:12.1f} s".format(*row.values()), flush=True)


if __name__ == "__main__":
    main()
