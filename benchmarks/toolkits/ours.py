"""nmt_lab. Each job imports what the command for it imports, since memory is measured too."""

from dataclasses import asdict
from importlib import import_module

import torch

from benchmarks.toolkits.job import Job, Sentences, Training, Translating
from benchmarks.toolkits.probe import Probe, serve
from nmt_lab.decoding import translate as decoding
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.model.config import ModelConfig
from nmt_lab.model.transformer import Transformer

MODEL = "model.pt"


def translated(model: Transformer, sentences: Sentences, config: DecodingConfig) -> Sentences:
    return [hypothesis.tokens for hypothesis in decoding.translate(model, sentences, config)]


def validation_source(job: Job) -> Sentences:
    lines = (job.words / "valid.src").read_text().splitlines()
    return [[int(word) for word in line.split()] for line in lines]


def train(job: Training, probe: Probe) -> None:
    import_module("benchmarks.toolkits.ours_training").train(job, probe)


def translate(job: Translating, probe: Probe) -> None:
    import_module("nmt_lab.inference.translator")
    shape, weights = torch.load(job.model / MODEL, "cpu", weights_only=True)
    model = Transformer(ModelConfig(**shape), job.shape.vocabulary, job.shape.vocabulary)
    model.load_state_dict(weights)
    model.to(job.device)

    def run_pass(sentences: Sentences, batch_tokens: int) -> Sentences:
        config = DecodingConfig(**asdict(job.search), batch_tokens=batch_tokens)
        return translated(model, sentences, config)

    probe.time_passes(run_pass, validation_source(job))


if __name__ == "__main__":
    serve(train, translate)
