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
from itertools import pairwise
from pathlib import Path
from typing import Any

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
from nmt_lab.data.prepare import prepare
from nmt_lab.model.embedding import Embedding
from nmt_lab.symbols import PAD
from nmt_lab.training.batches import make_batch
from nmt_lab.training.run import train

BATCH_TOKENS = {"small": 2048, "base": 25000}
TIMED_EPOCHS = 3
VARIANTS = {
    "eager": ["trainer.cuda_graphs=false"],
    "graphs": ["trainer.cuda_graphs=true"],
    "compiled": ["trainer.cuda_graphs=true", "trainer.compile=true"],
}


def now() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def bf16_peak(size: int = 8192, repeats: int = 20) -> float:
    a, b = torch.randn(2, size, size, device="cuda", dtype=torch.bfloat16)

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


def baseline_epochs(shape: Shape, split: Split, plan: BatchPlan) -> Iterator[float]:
    """The clock before the first epoch and after each."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # as for ours: it plans anew for every shape
    updates = (plan.update(step)[0] for step in range(plan.steps_per_epoch))
    batches = [make_batch(split, pairs).to(torch.device("cuda")) for pairs in updates]
    model = Baseline(shape).cuda()
    optimizer = torch.optim.Adam(model.parameters(), 3e-4, fused=True)
    yield now()
    for _ in range(1 + TIMED_EPOCHS):
        for batch in batches:
            with torch.autocast("cuda", torch.bfloat16):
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

    with tempfile.TemporaryDirectory() as folder, suppress(Finished):
        train(config, Path(folder), callbacks=[Clock()])
    return clock


def compare(name: str, shape: Shape, corpus: Path, variants: list[str], peak: float) -> None:
    overrides = [
        *Tokens(corpus, shape.vocabulary).overrides,
        *(f"{key}={value}" for key, value in shape_settings(shape).items()),
        *("optim=adam", "optim.lr=3e-4", "trainer.precision=bf16", "logger=csv"),
        *(f"train.batch_tokens={BATCH_TOKENS[name]}", f"train.epochs={2 + TIMED_EPOCHS}"),
    ]
    config = compose(overrides)
    split = prepare(config.data, config.pair).train
    plan = BatchPlan(split, seq_len=config.train.seq_len, batch_tokens=BATCH_TOKENS[name], seed=0)
    lengths = split.source.lengths + 1, split.target.lengths + 1
    tokens = lengths[1].sum()
    flops = tokens * flops_per_target_token(shape, *lengths)

    baseline = None
    for side in ("torch.nn", *variants):
        if side == "torch.nn":
            clock = list(baseline_epochs(shape, split, plan))
        else:
            clock = our_epochs(compose([*overrides, *VARIANTS[side]]), plan.steps_per_epoch)
        first, *later = (end - start for start, end in pairwise(clock))
        seconds = statistics.median(later)
        baseline = baseline or seconds
        print(
            f"{name:6}{side:10}{tokens / seconds:10,.0f}{baseline / seconds:7.2f}×"
            f"{flops / seconds / peak:9.1%}{first:12.1f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, metavar="DIR", help="Multi30k")
    parser.add_argument("--shapes", nargs="+", choices=BATCH_TOKENS, default=list(BATCH_TOKENS))
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch sees no GPU")
    peak = bf16_peak()
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print(f"bf16 matmul peak: {peak / 1e12:.0f} TFLOP/s")
    print("shape side        tokens/s   ratio  of peak   first epoch")
    for name in options.shapes:
        compare(name, read(RECIPES, Plan).shapes[name], options.corpus, options.variants, peak)


if __name__ == "__main__":
    main()
