"""Write a run without some of its heads, as a complete run's folder."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from nmt_lab import checkpoints
from nmt_lab.decoding.translate import translate
from nmt_lab.heads.analysis import HeadAnalysis
from nmt_lab.heads.evaluation import Evaluation
from nmt_lab.heads.names import Head
from nmt_lab.heads.pruning import at_random, heads_in
from nmt_lab.heads.surgery import heads_of, masked, without
from nmt_lab.model.transformer import Transformer
from nmt_lab.runs import PRUNED, WEIGHTS, RunFolder
from nmt_lab.staging import require_free, staged

OF_THE_TRAINING = ("train_pairs", "steps", "seconds")
TIMINGS = 3


def write_pruned(
    heads: HeadAnalysis, removed: Sequence[Head], scope: str, folder: Path
) -> dict[str, Any]:
    """Returns what `metrics.json` says under `pruning`. The folder appears whole or not at all.

    For comparison, as many heads of `scope` are removed at random.
    """
    require_free(folder)
    smaller = without(heads.run.model, removed)
    report, test = _compared(heads, removed, smaller), heads.held_out[1]
    orders = at_random(heads_in(test, scope), heads.options.draws)
    drawn = [test.score(order[: len(removed)]) for order in orders]
    report[f"test_{test.metric.name}_at_random"] = drawn
    with staged(folder) as path:
        new, whole = RunFolder(path), heads.run.files.weights_file(heads.options.weights)
        _write_model(heads, smaller, new)
        report["whole"]["bytes"] = whole.stat().st_size
        report["pruned"]["bytes"] = new.weights_file("last").stat().st_size
        metrics = {"format": PRUNED, "corpus": heads.run.metrics.get("corpus")}
        new.write_metrics(metrics | _scored(heads, smaller, new) | {"pruning": report})
    return report


def _write_model(heads: HeadAnalysis, smaller: Transformer, folder: RunFolder) -> None:
    run, kept = heads.run, [str(head) for head in heads_of(smaller)]
    run.files.copy_for_pruning(folder)
    content = checkpoints.load(run.files.weights_file(heads.options.weights))
    content["identity"] = content.get("identity", {}) | {"heads left": len(kept)}
    content |= {"format": PRUNED, "heads": kept, "weights": _weights(smaller)}
    for name in WEIGHTS:  # The heads were chosen for one set of weights, so both names hold it.
        checkpoints.save(folder.weights_file(name), content)


def _weights(model: Transformer) -> dict[str, Any]:
    """On the CPU, where tied weights are still one tensor."""
    copies = {id(weight): weight.detach().cpu() for weight in model.parameters()}
    named = model.state_dict(keep_vars=True).items()
    return {name: copies.get(id(tensor), tensor.detach().cpu()) for name, tensor in named}


def _scored(heads: HeadAnalysis, smaller: Transformer, folder: RunFolder) -> dict[str, Any]:
    """A run's scores are on its own sets with its own search, so others give it none."""
    run, options = heads.run, heads.options
    results = {key: run.metrics["results"].get(key) for key in OF_THE_TRAINING}
    results["params"] = _parameters(smaller)
    if options.valid or options.test or options.limit:
        return {"results": results}
    results["valid_loss"] = heads.valid.loss(smaller)["loss"]
    for split, prefix, evaluation in (("valid", "", heads.valid), ("test", "test_", heads.test)):
        if evaluation:
            lines = evaluation.sample.translations(smaller, run.config.decoding)
            folder.write_translations(split, lines)
            scorer = evaluation.sample.text.scorer()
            results |= {prefix + name: score for name, score in scorer.score(lines).items()}
    return {"results": results, "signatures": scorer.signatures()}


def _compared(heads: HeadAnalysis, removed: Sequence[Head], smaller: Transformer) -> dict[str, Any]:
    (valid, test), whole = heads.held_out, heads.run.model
    with masked(whole, removed):
        expected, _ = _timed(whole, test)
    rounds = [(_timed(whole, test), _timed(smaller, test)) for _ in range(TIMINGS)]
    sides, metric = {}, test.metric.name
    for place, (name, model, gone) in enumerate(
        [("whole", whole, []), ("pruned", smaller, removed)]
    ):
        sides[name] = {
            "heads": len(heads_of(model)),
            "params": _parameters(model),
            f"valid_{metric}": valid.score(gone),
            f"test_{metric}": test.score(gone),
            "sentences_per_second": len(test.sample) / min(each[place][1] for each in rounds),
        }
    found, change = rounds[0][1][0], test.change(removed)
    return {
        "of": heads.run.folder.resolve().name,
        "weights": heads.options.weights,
        "beam": heads.decoding.beam,
        "removed": [str(head) for head in removed],
        **sides,
        f"test_{metric}_interval": [change[f"{metric}_low"], change[f"{metric}_high"]],
        "test_sentences": len(found),
        "same_as_masked": sum(a == b for a, b in zip(found, expected, strict=True)),
        "notes": heads.notes,
    }


def _timed(model: Transformer, evaluation: Evaluation) -> tuple[list[list[int]], float]:
    # One thread's own time is the same on an idle machine, and fairer on a busy one.
    alone = evaluation.sample.run.device.type == "cpu" and torch.get_num_threads() == 1
    clock = time.process_time if alone else time.perf_counter
    started = clock()
    found = translate(model, evaluation.sample.source_ids, evaluation.decoding)
    return [each.tokens for each in found], clock() - started


def _parameters(model: Transformer) -> int:
    return sum(weight.numel() for weight in model.parameters())
