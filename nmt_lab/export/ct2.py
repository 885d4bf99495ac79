"""The whole model as CTranslate2 reads it.

A release of CTranslate2 that computed something else would still write fluent text. So each
export is first run in float32 against our own model, and refused if the two differ.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import ctranslate2
import numpy as np
import torch
from ctranslate2.specs import TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from ctranslate2.specs.common_spec import Activation
from ctranslate2.specs.model_spec import NumpyVariable, Variable, visit_spec
from torch import Tensor

from multirun_designs import UserError
from nmt_lab.export import ct2_layers
from nmt_lab.model.layers import DecoderLayer, EncoderLayer
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import BOS, EOS, PAD

ACTIVATIONS = {"relu": Activation.RELU, "gelu": Activation.GELU, "swiglu": Activation.SWISH}
NEVER = -1e4
"""The bias on the logits of PAD and BOS, which our search never writes."""
TRIAL_LENGTHS = (9, 2, 5)
TOLERANCE = 2e-3
"""On the log-probability of a trial's translation."""
INT8_RANGE = 64
"""CPUs without VNNI add two products in 16 bits, which 255 × 127 × 2 overflows and this does not.
CTranslate2's own quantisation takes the full range, and so computes another model on those."""

Vocabularies = Sequence[list[str]]
"""The source's and the target's tokens, in the order of their ids."""


def write_model(
    model: Transformer,
    vocabularies: Vocabularies,
    positions: Sequence[int],
    quantization: str,
    folder: Path,
) -> None:
    """`positions` are the most tokens of a source and of a translation, each with its EOS."""
    for kind in dict.fromkeys(("float32", quantization)):
        with torch.random.fork_rng(devices=[]):
            spec = _spec(copy.deepcopy(model).requires_grad_(False), positions)
        spec.register_source_vocabulary(vocabularies[0])
        spec.register_target_vocabulary(vocabularies[1])
        spec.config.add_source_eos = True
        spec.config.unk_token = vocabularies[1][PAD]  # It wants one, though bytes spell all text.
        spec.validate()
        spec.optimize()
        if kind == "int8":
            visit_spec(spec, _quantise)
        spec.save(str(folder))
        if kind == "float32":
            _require_equal(model, vocabularies, folder)


def _spec(model: Transformer, positions: Sequence[int]) -> Any:
    config = model.config
    common = {"pre_norm": config.norm == "pre", "activation": ACTIVATIONS[config.activation]}
    encoder = TransformerEncoderSpec(0, heads := _most_heads(model, "encoder"), **common)
    for encoding in cast("list[EncoderLayer]", model.encoder):
        encoder.layer.append(ct2_layers.encoder_layer(encoding, config, heads))
    decoder = TransformerDecoderSpec(0, heads := _most_heads(model, "decoder"), **common)
    for decoding in cast("list[DecoderLayer]", model.decoder):
        decoder.layer += ct2_layers.decoder_layers(decoding, config, heads)
    if config.norm == "pre":
        encoder.layer_norm = ct2_layers.norm(model.encoder_norm)
        decoder.layer_norm = ct2_layers.norm(model.decoder_norm)

    encoder.embeddings[0].weight = model.source_embedding.weight
    decoder.embeddings.weight = model.target_embedding.weight
    if config.positions != "rotary":  # As tables, since its own sinusoids are not ours.
        encoder.position_encodings.encodings = model.source_embedding.position_table(positions[0])
        decoder.position_encodings.encodings = model.target_embedding.position_table(positions[1])
    decoder.projection.weight = model.output_weight
    decoder.projection.bias = _logit_bias(model)
    return TransformerSpec(encoder, decoder)


def _quantise(layer: Any, name: str, value: Any) -> None:
    """A scale for each row of a matrix. A tied matrix is only a name here, and is left so."""
    if name.endswith("/weight") and hasattr(layer, "weight_scale") and isinstance(value, Variable):
        weight = value.numpy()
        scale = INT8_RANGE / np.abs(weight).max(1).clip(min=1e-20)
        layer.weight = NumpyVariable(np.rint(weight * scale[:, None]).astype(np.int8))
        layer.weight_scale = NumpyVariable(scale)


def _most_heads(model: Transformer, stack: str) -> int:
    places = (place for place in model.attentions() if place.path.startswith(stack))
    return max(getattr(place.module, "heads", 1) for place in places)


def _logit_bias(model: Transformer) -> Tensor:
    return torch.zeros(len(model.output_weight)).index_fill(0, torch.tensor([PAD, BOS]), NEVER)


@torch.no_grad()
def _require_equal(model: Transformer, vocabularies: Vocabularies, folder: Path) -> None:
    """What it gives its own translations of a padded batch, against teacher forcing."""
    source_tokens, target_tokens = vocabularies
    random = torch.Generator().manual_seed(0)
    sources = [
        torch.randint(EOS + 1, len(source_tokens), (length,), generator=random).tolist()
        for length in TRIAL_LENGTHS
    ]
    results = ctranslate2.Translator(str(folder), intra_threads=1).translate_batch(
        [[source_tokens[index] for index in source] for source in sources],
        beam_size=2,
        length_penalty=0,
        min_decoding_length=0,
        max_decoding_length=max(TRIAL_LENGTHS),
        return_scores=True,
        return_end_token=True,
    )
    for source, result in zip(sources, results, strict=True):
        target = [target_tokens.index(token) for token in result.hypotheses[0]]
        states = model(torch.tensor([[*source, EOS]]), torch.tensor([[BOS, *target[:-1]]]))
        log_p = (model.logits(states[0]) + _logit_bias(model)).log_softmax(1)
        ours, theirs = log_p[range(len(target)), target].sum().item(), result.scores[0]
        if not abs(ours - theirs) <= TOLERANCE:
            raise UserError(
                f"CTranslate2 {ctranslate2.__version__} does not compute this model as nmt_lab "
                f"does (log-probability {theirs:.4f} against {ours:.4f}), so nothing was exported. "
                "Install the version in nmt_lab's constraints.txt, or use --to safetensors."
            )
