"""Step time with unequal key and value dimensions, against d_k = d_v = 64.

The small shape trains on Multi30k through the Lightning path. The three models take turns.
"""

import argparse
import statistics
from dataclasses import replace

from benchmarks.speed import spread
from benchmarks.toolkits.arithmetic import tokens_per_second
from benchmarks.toolkits.bench import Bench, add_options
from benchmarks.toolkits.job import Training

DIMENSIONS = ((64, 64), (16, 64), (64, 16))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.dimensions", description=__doc__)
    add_options(parser)
    bench = Bench(parser.parse_args())
    plan, window = bench.plan.train, bench.plan.train.small
    steps = window.warm_up + window.steps["ours"]
    rates: dict[tuple[int, int], list[float]] = {pair: [] for pair in DIMENSIONS}
    for turn in range(1, window.rounds["ours"] + 1):
        for key_dim, value_dim in DIMENSIONS:
            shape = replace(bench.plan.shapes["small"], key_dim=key_dim, value_dim=value_dim)
            job = Training(
                **bench.common(shape),
                steps=steps,
                batch_tokens=plan.batch_tokens,
                settings=plan.settings["ours"],
                seed=turn,
                precision=bench.precision,
                marks=[window.warm_up, steps],
            )
            rates[key_dim, value_dim].append(tokens_per_second(*bench.run("ours", job).marks))

    equal = statistics.median(rates[DIMENSIONS[0]])
    print("d_k  d_v  tokens/s  step time  rounds")
    for (key_dim, value_dim), rounds in rates.items():
        rate = statistics.median(rounds)
        print(f"{key_dim:3}  {value_dim:3}  {rate:8,.0f}  {equal / rate:8.2f}×  {spread(rounds)}")


if __name__ == "__main__":
    main()
