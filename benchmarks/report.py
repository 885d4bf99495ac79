"""How long `analyze` and the report take, each as a fresh process, on simulated studies.

    python -m benchmarks.report

Times are also given as multiples of `python -c "import pandas"`, measured in the same run.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from multirun_designs.design import fold_over, fraction
from multirun_designs.safe_csv import write_csv
from multirun_designs.spec import Factor, Response, Spec
from multirun_designs.study.run import Record, Result, Run
from multirun_designs.study.study import Manifest, Study

LEVELS = {
    "src_embed": (48, 96),
    "tgt_embed": (48, 96),
    "key_dim": (8, 32),
    "value_dim": (8, 32),
    "heads": (2, 4),
    "seq_len": (12, 32),
}
SCORES = ("valid_acc", "valid_loss", "bleu", "chrf")
RESPONSES = (
    "chrf",
    "bleu",
    "valid_acc",
    "train_acc",
    "acc_gap",
    "valid_loss",
    "test_bleu",
    "test_chrf",
    *(f"best_{name}" for name in SCORES),
)
NOTE = "The results are simulated."


def simulate(
    folder: Path, pairs: Sequence[str], seeds: Sequence[int], *, folded: bool = False
) -> Path:
    """A study folder with planted effects on chrF.

    tgt_embed adds 4 and seq_len 3; equal key and value dimensions add 2; heads adds 3 in the last
    of several pairs alone. src_embed raises training accuracy and lowers validation accuracy.
    """
    design = fraction(list(LEVELS), 16)
    design = fold_over(design, on="key_dim").combined if folded else design
    spec = Spec(
        factors=tuple(
            Factor(name=name, levels=levels, overrides=(f"{name}=low", f"{name}=high"))
            for name, levels in LEVELS.items()
        ),
        responses=tuple(Response(name=name) for name in RESPONSES),
        groups=("pair",),
        replicate="seed",
        costs=("params", "seconds"),
        margin=0.5,
        title="A simulated study",
        notes=(NOTE,),
        program=("python", "-m", "nmt_lab"),
        arguments=("design=frac16", f"pair={','.join(pairs)}", f"seed={','.join(map(str, seeds))}"),
    )
    study = Study(folder, Manifest(spec=spec, keys={n: n for n in ("pair", "seed", *LEVELS)}))
    study.save()
    random = np.random.default_rng(1)
    for number, (pair, seed, point) in enumerate(product(pairs, seeds, design.points.tolist())):
        setting = {name: LEVELS[name][x > 0] for name, x in zip(LEVELS, point, strict=True)}
        place = pairs.index(pair)
        results = _results(point, random, -4.0 * place, heads=3.0 * (0 < place == len(pairs) - 1))
        run = Run(folder / "runs" / f"run-{number:03}")
        run.register(Record(labels={"pair": pair, "seed": seed, **setting}, settings={}))
        run.finish(Result(status="done", values=results))
        _write_run_files(run.folder, results)
    write_csv(folder / "results.csv", study.rows())
    return folder


def _results(
    point: list[int], random: np.random.Generator, shift: float, heads: float
) -> dict[str, Any]:
    source, target, key, value, head, length = (x / 2 for x in point)
    noise = dict(zip(RESPONSES, random.normal(0, 0.3, len(RESPONSES)).tolist(), strict=True))
    quality = 40 + shift + 4 * target + 3 * length + 4 * key * value + heads * head
    results = {name: quality + noise[name] for name in RESPONSES}
    results["train_acc"] = (results["train_acc"] + 25 + 3 * source) / 100
    results["valid_acc"] = (results["valid_acc"] + 15 - 2 * source) / 100
    results["acc_gap"] = results["train_acc"] - results["valid_acc"]
    results["valid_loss"] = 100 / results["valid_loss"]
    size = 400_000 + 120_000 * source + 160_000 * target + 30_000 * (key + value + head)
    steps = int(600 + 270 * length)
    seconds = size * steps / 1.5e7 + random.normal(0, 0.3)
    return results | {
        "params": int(size),
        "train_pairs": 50 * steps,
        "steps": steps,
        "seconds": seconds,
    }


def _write_run_files(folder: Path, results: dict[str, Any]) -> None:
    curves = []
    for share in np.linspace(0.125, 1, 8):
        row = {name: results[name] * share**0.3 for name in ("train_acc", "valid_acc", "chrf")}
        loss = results["valid_loss"] / share**0.3
        curves.append({"step": round(share * results["steps"]), "valid_loss": loss} | row)
    write_csv(folder / "curves.csv", curves)
    sample = {"source": "I see.", "reference": "Anlıyorum.", "translation": f"By {folder.name}."}
    (folder / "samples.json").write_text(json.dumps([sample]))
    (folder / "config.json").write_text(json.dumps({"train": {"epochs": 2, "steps": None}}))


def _seconds(arguments: Sequence[str], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time analyze and the report.")
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as scratch:
        small = simulate(Path(scratch, "small"), ["en-tr"], [1])
        large = simulate(Path(scratch, "large"), ["en-tr", "fr-tr", "de-tr"], [1, 2], folded=True)
        table = shutil.copy(small / "results.csv", Path(scratch, "table.csv"))
        report = ["-c", "import sys, nmt_lab.report; nmt_lab.report.report(sys.argv[1])"]
        command = ["-m", "multirun_designs"]
        cases = {
            "import pandas": ["-c", "import pandas"],
            "--help": [*command, "--help"],
            "analyze, 16 runs": [*command, "analyze", str(table), "--response", "chrf"],
            "report, 16 runs": [*report, str(small)],
            "report, 192 runs in 3 pairs": [*report, str(large)],
        }
        times = {name: _seconds(arguments, repeats) for name, arguments in cases.items()}
    for name, seconds in times.items():
        print(f"{name:28} {seconds:6.2f} s {seconds / times['import pandas']:6.1f} ×")


if __name__ == "__main__":
    main()
