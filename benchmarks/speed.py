"""Measure nmt_lab against Eole, JoeyNMT and CTranslate2 on the same tokens, model and threads.

Every measurement is a fresh process in a toolkit's own loop, without start-up and validation.
Where the hardware has bf16, nmt_lab trains in it and Eole in both, and ratios are to Eole's faster.
Translating is fp32. A token is a target token or EOS, never padding. recipes.yaml has the settings.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from benchmarks.toolkits import rows
from benchmarks.toolkits.bench import Bench, add_options, note
from benchmarks.toolkits.rows import Row
from multirun_designs.errors import UserError
from nmt_lab.model.kernels import processor

NAMES = {
    "ours": "nmt_lab",
    "eole": "Eole",
    "eole_bf16": "Eole bf16",
    "joeynmt": "JoeyNMT",
    "ctranslate2": "CTranslate2",
}
BATCH_TOLERANCE = 0.05
MIB = 2**20


def times(ratio: float | None) -> str:
    return "no ratio" if ratio is None else f"{ratio:.2f}×"


def spread(rounds: list[float]) -> str:
    return " ".join(f"{rate:,.0f}" for rate in rounds)


def train_lines(row: Row) -> Iterator[str]:
    ours = row["sides"]["ours"]
    yield (
        f"{times(row['speedup'])} Eole's tokens/s ({times(row['speedup_in_updates'])} its "
        f"updates/s), in {times(row['memory_ratio'])} its memory; "
        f"{times(row['speedup_over_fp32'])} Eole's tokens/s in fp32"
    )
    yield f"{'':9} tokens/s  ours/it  of peak  tokens/update  parameters  peak MiB  rounds"
    for side, one in row["sides"].items():
        rate = one["tokens_per_second"]
        yield (
            f"{NAMES[side]:9} {rate:8,.0f}  {times(ours['tokens_per_second'] / rate):>7}  "
            f"{one['share_of_peak']:7.0%}  {one['tokens_per_update']:13,.0f}  "
            f"{one['parameters']:10,}  {one['peak_bytes'] / MIB:8,.0f}  {spread(one['rounds'])}"
        )
    yield (
        f"{row['flops_per_target_token'] / 1e6:.1f} MFLOP a token, without padding; "
        + ", ".join(
            f"{name} peak {peak / 1e9:,.0f} GFLOP/s" for name, peak in row["matmul_peaks"].items()
        )
    )
    for side, one in row["sides"].items():
        if abs(one["tokens_per_update"] / ours["tokens_per_update"] - 1) > BATCH_TOLERANCE:
            yield f"{NAMES[side]}'s timed batches differ from ours by over {BATCH_TOLERANCE:.0%}."


def quality_lines(row: Row) -> Iterator[str]:
    yield (
        f"Eole's time to BLEU {row['goal']:g} over ours: each side's best optimiser, "
        f"{times(row['speedup'])}; Adam against Adam, {times(row['speedup_adam'])}"
    )
    yield f"{'':17} seconds  updates     tokens   BLEU  peak MiB"
    for side, runs in row["sides"].items():
        for optimiser, run in runs.items():
            last, remark = run["checks"][-1], ""
            if run["seconds"] is None:
                remark = "  missed the goal"
            elif run["at_first_check"]:
                remark = "  at its first check, so perhaps sooner: lower first_check"
            yield (
                f"{NAMES[side]:8}{optimiser:9} {last['seconds']:7.1f}  {last['step']:7,}  "
                f"{last['tokens']:9,}  {last['bleu']:5.2f}  {run['peak_bytes'] / MIB:8,.0f}{remark}"
            )


def decode_lines(row: Row) -> Iterator[str]:
    yield (
        f"our sentences/s at beam {row['beam']} over Eole's, {times(row['speedup'])}; "
        f"over CTranslate2's, {times(row['speedup_over_ctranslate2'])}"
    )
    yield f"{'':11} sentences/s  best batch  output tokens   BLEU  peak MiB  rounds"
    for side, one in row["sides"].items():
        yield (
            f"{NAMES[side]:11} {one['sentences_per_second']:11,.1f}  {one['batch_size']:10,}  "
            f"{one['output_tokens']:13,}  {one['bleu']:5.2f}  {one['peak_bytes'] / MIB:8,.0f}  "
            f"{spread(one['rounds'])}"
        )


ROWS: dict[str, tuple[Callable[[Bench], Row], Callable[[Row], Iterator[str]]]] = {
    "train_small": (partial(rows.train, shape_name="small"), train_lines),
    "train_base": (partial(rows.train, shape_name="base"), train_lines),
    "time_to_bleu": (rows.time_to_bleu, quality_lines),
    "decode": (rows.decode, decode_lines),
}


def row_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in ROWS]:
        raise argparse.ArgumentTypeError(f"no row {unknown[0]!r}; there are {', '.join(ROWS)}")
    return [name for name in ROWS if name in names]


def machine(device: str, threads: int) -> dict[str, Any]:
    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("torch sees no CUDA device here. Use --device cpu.")
    name = torch.cuda.get_device_name() if device == "cuda" else processor.NAME
    return {
        "device": name,
        "cpu": processor.NAME,
        "threads": threads,
        "torch": str(torch.__version__),
    }


def result(found: dict[str, Row], hardware: dict[str, Any]) -> dict[str, Any]:
    key = "speedup_over_ctranslate2"
    return {
        "format": 1,
        "speedup_over_eole": {name: row["speedup"] for name, row in found.items()},
        key: {name: row[key] for name, row in found.items() if key in row},
        "machine": hardware,
        "rows": found,
    }


def measure(options: argparse.Namespace) -> None:
    if options.threads < 1:
        raise UserError("--threads must be at least 1.")
    hardware = machine(options.device, options.threads)
    bench = Bench(options, options.threads)
    show = note if options.json else partial(print, flush=True)
    show("{device}, {threads} thread(s), torch {torch}".format(**hardware))
    found = {}
    for name in options.only:
        run, lines = ROWS[name]
        found[name] = run(bench)
        show(f"\n{name}, on {hardware['device']}: " + "\n  ".join(lines(found[name])) + "\n")
    if options.json:
        print(json.dumps(result(found, hardware), indent=2))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add_options(parser)
    parser.add_argument(
        "--only",
        type=row_names,
        default=list(ROWS),
        metavar="ROWS",
        help=f"some of {','.join(ROWS)}; decode reuses the models of the last time_to_bleu",
    )
    parser.add_argument("--threads", type=int, default=1, help="time_to_bleu always has one")
    try:
        measure(parser.parse_args())
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
