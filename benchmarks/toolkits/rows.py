"""The rows of the benchmark. Sides take turns, so that a machine's moods reach them all."""

import hashlib
import json
import shutil
from collections import defaultdict
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from operator import itemgetter
from statistics import mean, median
from typing import Any

from benchmarks.toolkits import arithmetic
from benchmarks.toolkits import ours as our_side
from benchmarks.toolkits.bench import Bench, note
from benchmarks.toolkits.job import Outcome, Pass, Training, Translating
from benchmarks.toolkits.peak import matmul_peak
from benchmarks.toolkits.plan import Recipe
from multirun_designs.files import write_json
from nmt_lab.batch_plan import BatchPlan

Row = dict[str, Any]

PEER_BATCHES = {"eole": arithmetic.eole_batches, "joeynmt": arithmetic.joeynmt_batches}
PARAMETER_TOLERANCE = 0.01
"""JoeyNMT's attention biases stay within it."""


def equal_batches(bench: Bench) -> dict[str, int]:
    """Each side's batch size for the same mean of real tokens an update."""
    ours, lengths = bench.plan.train.batch_tokens, bench.tokens.lengths
    longest = int(max(side.max() for side in lengths))
    plan = BatchPlan(bench.tokens.corpus.train, seq_len=longest, batch_tokens=ours, seed=0)
    return {"ours": ours} | {
        side: arithmetic.matching_budget(partial(batches, *lengths), plan.steps_per_epoch, ours)
        for side, batches in PEER_BATCHES.items()
    }


def train(bench: Bench, shape_name: str) -> Row:
    shape, window = bench.plan.shapes[shape_name], getattr(bench.plan.train, shape_name)
    budgets = equal_batches(bench)
    sides = {"ours": ("ours", bench.precision), "eole": ("eole", "fp32")}
    sides |= {"eole_bf16": ("eole", "bf16")} if bench.precision == "bf16" else {}
    sides |= {"joeynmt": ("joeynmt", "fp32")}
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    peaks = dict.fromkeys(("fp32", bench.precision), 0.0)
    for turn in range(1, max(window.rounds.values()) + 1):
        due = [side for side, (toolkit, _) in sides.items() if turn <= window.rounds[toolkit]]
        for side in due if turn % 2 else reversed(due):
            note(f"train_{shape_name}: {side}, round {turn}")
            toolkit, precision = sides[side]
            peak = matmul_peak(bench.device, bench.threads, precision)
            peaks[precision] = max(peaks[precision], peak)
            steps = window.warm_up + window.steps[toolkit]
            job = Training(
                **bench.common(shape),
                steps=steps,
                batch_tokens=budgets[toolkit],
                settings=bench.plan.train.settings[toolkit],
                seed=turn,
                precision=precision,
                marks=[window.warm_up, steps],
            )
            outcomes[side].append(bench.run(toolkit, job))

    flops = arithmetic.flops_per_target_token(shape, *bench.tokens.lengths)
    found = {
        side: {"batch_tokens": budgets[toolkit], "precision": precision}
        | throughput(outcomes[side], flops, peaks[precision])
        for side, (toolkit, precision) in sides.items()
    }
    require_same_model({side: runs[0] for side, runs in outcomes.items()})
    return {
        "sides": found,
        **training_ratios(found),
        "flops_per_target_token": flops,
        "matmul_peak": peaks[bench.precision],
        "matmul_peaks": peaks,
    }


def training_ratios(sides: dict[str, Row]) -> Row:
    """Against Eole in the precision in which it is faster."""
    ours, rate = sides["ours"], itemgetter("tokens_per_second")
    eole = max(sides["eole"], sides.get("eole_bf16", sides["eole"]), key=rate)
    return {
        "speedup": rate(ours) / rate(eole),
        "speedup_over_fp32": rate(ours) / rate(sides["eole"]),
        # Batches are equal over an epoch, so this differs only by the luck of those drawn.
        "speedup_in_updates": eole["update_seconds"] / ours["update_seconds"],
        "memory_ratio": ours["peak_bytes"] / eole["peak_bytes"],
    }


def throughput(runs: list[Outcome], flops: float, peak: float) -> Row:
    windows = [(run.marks[0], run.marks[-1]) for run in runs]
    rates = [arithmetic.tokens_per_second(*window) for window in windows]
    return {
        "tokens_per_second": median(rates),
        "rounds": rates,
        "share_of_peak": median(rates) * flops / peak,
        "tokens_per_update": mean((b.tokens - a.tokens) / (b.step - a.step) for a, b in windows),
        "update_seconds": median((b.seconds - a.seconds) / (b.step - a.step) for a, b in windows),
        "timed_updates": sum(b.step - a.step for a, b in windows),
        "parameters": runs[0].parameters,
        "peak_bytes": median(run.peak_bytes for run in runs),
    }


def require_same_model(outcomes: dict[str, Outcome]) -> None:
    ours = outcomes["ours"]
    for side, outcome in outcomes.items():
        if abs(outcome.parameters / ours.parameters - 1) > PARAMETER_TOLERANCE:
            raise RuntimeError(f"{side} has {outcome.parameters} parameters, not {ours.parameters}")
        if outcome.torch != ours.torch:
            raise RuntimeError(f"{side} ran on torch {outcome.torch}, not {ours.torch}")


def train_to_goal(bench: Bench, side: str, recipe: Recipe, *, reuse: bool) -> Row:
    """The run's model is kept, so that `decode` alone need not train it again."""
    plan = bench.plan.time_to_bleu
    identity = (side, recipe.model_dump(), plan.goal, plan.seed, asdict(bench.plan.shapes["small"]))
    folder = bench.folder / bench.device / hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    record = folder / "benchmark.json"
    if reuse and record.exists():
        return json.loads(record.read_text())

    note(f"time_to_bleu: {side}, {recipe}")
    shutil.rmtree(folder, ignore_errors=True)
    outcome = bench.run(side, bench.quality_job(recipe, stop_at=plan.goal), keep=folder, echo=True)
    reached = arithmetic.first_reaching(outcome.marks, plan.goal)
    result = {
        "seconds": reached and reached.seconds,
        "at_first_check": reached == outcome.marks[0],
        "checks": [mark._asdict() for mark in outcome.marks],
        "peak_bytes": outcome.peak_bytes,
        "recipe": recipe.model_dump(),
        "model": str(folder.relative_to(bench.folder)),
    }
    write_json(record, result)
    return result


def trained(bench: Bench, *, reuse: bool) -> dict[str, dict[str, Row]]:
    return {
        side: {
            name: train_to_goal(bench, side, recipe, reuse=reuse)
            for name, recipe in recipes.items()
            if recipe.precision in (None, "fp32", bench.precision)
        }
        for side, recipes in bench.plan.time_to_bleu.recipes.items()
    }


def best(runs: dict[str, Row]) -> Row:
    """The first to reach the goal or, if none did, the closest."""
    return min(
        runs.values(),
        key=lambda run: (run["seconds"] is None, run["seconds"] or -run["checks"][-1]["bleu"]),
    )


def quality_ratios(ours: dict[str, Row], eole: dict[str, Row]) -> Row:
    def speedup(our_run: Row | None, their_run: Row | None) -> float | None:
        # Eole may have reached the goal well before its first check, which would flatter us.
        if our_run is None or their_run is None or their_run["at_first_check"]:
            return None
        return arithmetic.ratio(their_run["seconds"], our_run["seconds"])

    return {
        "speedup": speedup(best(ours), best(eole)),
        "speedup_over_fp32": speedup(best(ours), eole.get("adam")),
        "speedup_adam": speedup(ours.get("adam"), best(eole)),  # Eole has no Muon.
    }


def time_to_bleu(bench: Bench) -> Row:
    sides = trained(bench, reuse=False)
    goal = bench.plan.time_to_bleu.goal
    return {"sides": sides, "goal": goal} | quality_ratios(sides["ours"], sides["eole"])


def decode(bench: Bench) -> Row:
    plan, shape = bench.plan.decode, bench.plan.shapes["small"]
    sides = trained(bench, reuse=True)
    models = {side: bench.folder / best(runs)["model"] for side, runs in sides.items()}
    if find_spec("ctranslate2"):
        models["ctranslate2"] = our_side.export(models["ours"], shape.vocabulary)
    else:
        note("decode: CTranslate2 is left out, since the ctranslate2 extra is not installed")
    sizes = dict(plan.batch_sizes)
    tried: dict[str, list[Pass]] = {}
    passes: dict[str, list[Pass]] = defaultdict(list)
    peak_bytes: dict[str, int] = {}
    for turn in range(1, plan.rounds + 1):
        for side in list(models) if turn % 2 else reversed(models):
            note(f"decode: {side}, round {turn}")
            job = Translating(**bench.common(shape), search=plan.search, batch_sizes=sizes[side])
            outcome = bench.run(side, job, keep=models[side])
            fastest = min(outcome.passes, key=lambda one: one.seconds)
            tried.setdefault(side, outcome.passes)
            passes[side].append(fastest)
            peak_bytes[side] = outcome.peak_bytes
            sizes[side] = [fastest.batch_size]

    sentences = len(bench.tokens.corpus.valid)
    found: dict[str, Row] = {
        side: {
            "sentences_per_second": median(sentences / one.seconds for one in rounds),
            "rounds": [sentences / one.seconds for one in rounds],
            "batch_size": rounds[0].batch_size,
            "output_tokens": rounds[0].tokens,
            "bleu": rounds[0].bleu,
            "peak_bytes": peak_bytes[side],
            "tried": {one.batch_size: sentences / one.seconds for one in tried[side]},
        }
        for side, rounds in passes.items()
    }
    return {"sides": found, "sentences": sentences, "beam": plan.search.beam} | decode_ratios(found)


def decode_ratios(sides: dict[str, Row]) -> Row:
    rates = {side: one["sentences_per_second"] for side, one in sides.items()}
    return {
        "speedup": rates["ours"] / rates["eole"],
        "speedup_over_ctranslate2": arithmetic.ratio(rates["ours"], rates.get("ctranslate2")),
    }
