"""A run's results, and what it leaves in its folder and in W&B at its start and its end."""

import time
from typing import Any

from nmt_lab import budget
from nmt_lab.model.size import kv_bytes
from nmt_lab.runs import BRANCH, SIDES, whole_archive
from nmt_lab.training.evaluation import Scores, perplexity
from nmt_lab.training.monitor import weights_on_cpu
from nmt_lab.training.state import RunState, Trained


def write_start(run: RunState, study: str | None) -> None:
    files, corpus = run.files, run.corpus
    files.write_config(run.config, corpus=corpus.description, digest=corpus.digest)
    files.write_versions(vars(run.hardware))
    files.write_trained(corpus.trained_file)
    for side in SIDES:
        getattr(corpus, f"{side}_tokenizer").save(files.tokenizer_file(side))
    run.tracker.start(
        run.config,
        files.path,
        study,
        corpus=corpus.description,
        synthetic=corpus.synthetic,
        precision=run.hardware.precision,
        device=run.hardware.name,
    )


def finish(run: RunState, trained: Trained) -> dict[str, Any]:
    history, valid, config = trained.history, trained.valid, run.config
    started = time.perf_counter()
    test = run.evaluator.test(run.model)
    speed = trained.decode_speed or run.evaluator.decode_speed(run.model)
    history.scoring_seconds += time.perf_counter() - started

    final = valid.values | (test.values if test else {})
    _, right, tokens = valid.statistics["short"].sum(0).tolist()
    short_acc = right / tokens if tokens else None
    results: dict[str, Any] = {
        "train_acc": final["train_acc"],
        "valid_acc": final["valid_acc"],
        "acc_gap": None if short_acc is None else final["train_acc"] - short_acc,
        "valid_loss": final["valid_loss"],
        "valid_ppl": perplexity(final["valid_loss"]),
        **{
            prefix + name: final.get(prefix + name)
            for prefix in ("", "test_")
            for name in config.task.metrics
        },
        "params": sum(param.numel() for param in run.model.parameters()),
        "train_pairs": len(run.data.plan.pairs),
        "steps": trained.steps,
        "seconds": round(history.seconds, 2),
        **budget.spent(config, run.corpus, run.data.plan, trained.steps),
        "kv_bytes": kv_bytes(config.model),
        "decode_speed": round(speed, 1),
    }
    if config.train.params:
        results[f"sized_{config.train.params_by}"] = getattr(config.model, config.train.params_by)
    for key in ("step", "valid_acc", "valid_loss", *config.task.metrics):
        results[f"best_{key}"] = history.best[key]
    if run.ranks.rank == 0:
        _write_end(run, trained, test, results, short_acc)
    return results


def _write_end(
    run: RunState,
    trained: Trained,
    test: Scores | None,
    results: dict[str, Any],
    short_acc: float | None,
) -> None:
    files, history, valid = run.files, trained.history, trained.valid
    run.checkpoints.save("last", {"step": trained.steps, "weights": weights_on_cpu(run.model)})
    best = {"step": int(history.best["step"]), "weights": history.best_weights}
    run.checkpoints.save("best", best)
    files.write_curves(history.curves)
    files.write_translations("valid", valid.translations)
    if test:
        files.write_translations("test", test.translations)
    files.write_statistics(valid.statistics | (test.statistics if test else {}))
    samples = _samples(run, valid.translations)
    files.write_samples(samples)
    if run.config.logger.upload_sentences or not run.corpus.private:
        run.tracker.log_samples(samples)
    run.tracker.finish(results | {"status": "done", "cause": ""}, exit_code=0)
    files.write_metrics(
        {
            "corpus": run.corpus.description,
            "results": results,
            "signatures": valid.signatures,
            "epochs": history.curves[-1]["epoch"],
            "budget_steps": run.data.steps,
            "averaged_steps": trained.averaged,
            "weights_of": trained.weights_of,
            "short_len": run.config.short_len,
            "short_valid_acc": short_acc,
            "scoring_seconds": round(history.scoring_seconds, 2),
        }
    )
    tidy(run)


def tidy(run: RunState) -> None:
    """A damaged branch is no reason to train again, since a longer run can do without it."""
    run.checkpoints.clear()
    branch = run.files.weights_file(BRANCH)
    if branch.exists() and not whole_archive(branch, checksums=True):
        branch.unlink()


def _samples(run: RunState, translations: list[str]) -> list[dict[str, str]]:
    valid, count = run.corpus.valid, min(run.config.eval.samples, len(translations))
    return [
        {
            "source": valid.source_text[index],
            "reference": valid.references[index],
            "translation": translations[index],
        }
        for index in (n * len(valid) // count for n in range(count))
    ]
