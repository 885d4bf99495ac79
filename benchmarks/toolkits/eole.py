"""Eole, through what `eole train` and `eole predict` call.

It gets its fastest settings for this model: no attention dropout, no entropy logging, no loader
process, the whole corpus in one sorting bucket, and one projection for Q, K and V in decoding. It
has neither Muon nor a fused Adam. Its dropout rate also applies inside the feed-forward layer,
which no setting turns off.
"""

from typing import Any

from eole import train_single
from eole.config.run import PredictConfig, TrainConfig
from eole.constants import CorpusTask
from eole.inference_engine import InferenceEnginePY
from eole.inputters.dynamic_iterator import build_dynamic_dataset_iter
from eole.predict import GNMTGlobalScorer, Translator
from eole.trainer import Trainer

from benchmarks.toolkits.job import GREEDY, Job, Search, Sentences, Training, Translating
from benchmarks.toolkits.probe import Probe, serve

CHECK_BATCH = 64


def hardware(job: Job) -> dict[str, Any]:
    return {
        "compute_dtype": "fp32",
        "self_attn_backend": "pytorch",
        "gpu_ranks": [0] if job.device == "cuda" else [],
    }


def device_id(job: Job) -> int:
    return 0 if job.device == "cuda" else -1


def train_config(job: Training) -> TrainConfig:
    shape, words = job.shape, job.words
    with (words / "train.src").open() as lines:
        pairs = sum(1 for _ in lines)
    return TrainConfig(
        seed=job.seed,
        src_vocab=str(words / "vocabulary.src"),
        tgt_vocab=str(words / "vocabulary.tgt"),
        vocab_size_multiple=1,
        data={
            "train": {"path_src": str(words / "train.src"), "path_tgt": str(words / "train.tgt")}
        },
        model={
            "architecture": "transformer",
            "layers": shape.layers,
            "hidden_size": shape.width,
            "heads": shape.heads,
            "transformer_ff": shape.feed_forward,
            "add_ffnbias": True,
            "share_decoder_embeddings": True,
            "generator_bias": False,
            "embeddings": {"word_vec_size": shape.width},
        },
        training={
            "bucket_size": pairs,
            **job.settings,
            **hardware(job),
            "compute_dtype": job.precision,
            "model_path": str(job.model),
            "train_steps": job.steps,
            "batch_type": "tokens",
            "batch_size": job.batch_tokens,
            "normalization": "tokens",
            "dropout": [shape.dropout],
            "attention_dropout": [0.0],
            "label_smoothing": shape.smoothing,
            "log_attention_entropy": False,
            "num_workers": 0,
            "save_checkpoint_steps": 0,
        },
    )


def predict_config(job: Job, search: Search, **settings: Any) -> PredictConfig:
    return PredictConfig(
        model_path=str(job.model),
        src=str(job.words / "valid.src"),
        beam_size=search.beam,
        length_penalty="wu" if search.length_penalty else "none",
        alpha=search.length_penalty,
        max_length_ratio=search.max_ratio,
        **hardware(job),
        **settings,
    )


def ids(predictions: list[list[str]]) -> Sentences:
    return [[int(word) for word in best.split() if word.isdigit()] for (best,) in predictions]


def greedy(job: Training, trainer: Trainer) -> Sentences:
    """As Eole's own validation translates, but in larger batches."""
    model, vocabs = trainer.model, trainer.scoring_preparator.vocabs
    shape = trainer.scoring_preparator.config.model
    config = predict_config(job, GREEDY, model=shape, top_k=1, batch_size=CHECK_BATCH)
    scorer = GNMTGlobalScorer.from_config(config)
    translator = Translator(model, vocabs, config, shape, device_id(job), scorer, False)
    batches = build_dynamic_dataset_iter(
        config, {}, vocabs, task=CorpusTask.INFER, device_id=device_id(job)
    )
    model.eval()
    _, _, predictions = translator._predict(batches, batches.transforms)
    model.train()
    return ids(predictions)


def train(job: Training, probe: Probe) -> None:
    train_step = Trainer._train_step

    def timed_step(
        trainer: Trainer, batches: list, norm: int, totals: Any, *rest: Any, step: int
    ) -> None:
        probe.before_batch(trainer.model)
        before = totals.n_tokens
        train_step(trainer, batches, norm, totals, *rest, step=step)
        probe.after_update(
            totals.n_tokens - before,
            greedy=lambda: greedy(job, trainer),
            save=lambda: trainer.model_saver.save(step),
        )

    Trainer._train_step = timed_step
    train_single.main(train_config(job), device_id(job))


def translate(job: Translating, probe: Probe) -> None:
    engine = InferenceEnginePY(predict_config(job, job.search, fuse_kvq=True))

    def run(lines: list[str], batch_size: int) -> Sentences:
        engine.config.__dict__["batch_size"] = batch_size  # Assigning would reload the config.
        return ids(engine.infer_list(lines)[2])

    probe.time_passes(run, (job.words / "valid.src").read_text().splitlines())
    engine.terminate()


if __name__ == "__main__":
    serve(train, translate)
