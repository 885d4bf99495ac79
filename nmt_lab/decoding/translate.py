"""Translate any number of sentences, in batches of like length."""

from collections.abc import Sequence

import numpy as np
import torch

from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.search import Hypothesis, search_n_best
from nmt_lab.model.transformer import Transformer
from nmt_lab.padding import by_length, padded

Sentences = Sequence[Sequence[int] | np.ndarray]


def translate(model: Transformer, sentences: Sentences, config: DecodingConfig) -> list[Hypothesis]:
    """One hypothesis for each sentence of token ids, in order, with dropout off."""
    return [found[0] for found in translate_n_best(model, sentences, config, 1)]


def translate_n_best(
    model: Transformer,
    sentences: Sentences,
    config: DecodingConfig,
    count: int,
    *,
    plain: bool = False,
) -> list[list[Hypothesis]]:
    lengths = np.array([len(sentence) + 1 for sentence in sentences])
    found: dict[int, list[Hypothesis]] = {}
    with model.evaluating():
        for batch in by_length(lengths, max(1, config.batch_tokens // config.beam)):
            ids = np.concatenate([sentences[index] for index in batch])
            source = torch.from_numpy(padded(ids, lengths[batch] - 1))
            source = source.to(model.output_weight.device)
            hypotheses = search_n_best(model, source, config, count, plain=plain)
            found.update(zip(batch.tolist(), hypotheses, strict=True))
    return [found[index] for index in range(len(sentences))]
