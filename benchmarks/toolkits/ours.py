"""nmt_lab. Each job imports what the command for it imports, since memory is measured too."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import torch

from benchmarks.toolkits.job import Job, Sentences, Training, Translating
from benchmarks.toolkits.probe import Probe, serve
from nmt_lab.decoding import translate as decoding
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import EOS

MODEL = "model.pt"


def translated(model: Transformer, sentences: Sentences, config: DecodingConfig) -> Sentences:
    return [hypothesis.tokens for hypothesis in decoding.translate(model, sentences, config)]


def validation_source(job: Job) -> Sentences:
    lines = (job.words / "valid.src").read_text().splitlines()
    return [[int(word) for word in line.split()] for line in lines]


def train(job: Training, probe: Probe) -> None:
    import_module("benchmarks.toolkits.ours_training").train(job, probe)


def load(folder: Path, vocabulary: int) -> Transformer:
    shape, weights = torch.load(folder / MODEL, "cpu", weights_only=True)
    model = Transformer(ModelConfig(**shape), vocabulary, vocabulary)
    model.load_state_dict(weights)
    return model.eval()


def export(folder: Path, vocabulary: int) -> Path:
    """The folder of the same model for CTranslate2, with ids as words."""
    tokens = ["<pad>", "<s>", "</s>", *map(str, range(EOS + 1, vocabulary))]
    (exported := folder / "ctranslate2").mkdir(exist_ok=True)
    write_model = import_module("nmt_lab.export.ct2").write_model
    write_model(load(folder, vocabulary), (tokens, tokens), (1024, 1024), "float32", exported)
    return exported


def translate(job: Translating, probe: Probe) -> None:
    import_module("nmt_lab.inference.translator")
    model = load(job.model, job.shape.vocabulary).to(job.device)

    def run_pass(sentences: Sentences, batch_tokens: int) -> Sentences:
        config = DecodingConfig(**asdict(job.search), batch_tokens=batch_tokens)
        return translated(model, sentences, config)

    probe.time_passes(run_pass, validation_source(job))


if __name__ == "__main__":
    serve(train, translate)
