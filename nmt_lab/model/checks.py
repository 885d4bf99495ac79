"""What must hold of any attention, tried on a small random model for one site at a time.

Each check runs the whole model as training and beam search do, so that it tests the attention
under the very calls that it will get. The other two sites have the built-in attention.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from multirun_designs import UserError
from nmt_lab.model.config import ATTENTIONS, ModelConfig
from nmt_lab.model.layers import build_attention
from nmt_lab.model.transformer import Transformer
from nmt_lab.symbols import EOS, PAD

VOCABULARY = 50
LONG, SHORT = 48, 5
TOLERANCE = 1e-4


class Verdict(NamedTuple):
    site: str
    check: str
    fault: str | None


class Fault(Exception):
    """What went wrong, in words for the attention's author."""


def check_attention(config: ModelConfig) -> Iterator[Verdict]:
    """Of each site that has a class of the user's, or of all three if none has."""
    for site in [site for site in ATTENTIONS if config.own_attention(site)] or ATTENTIONS:
        changes: dict[str, Any] = {f"{each}_attention": None for each in ATTENTIONS}
        changes |= {f"{site}_attention": config.own_attention(site), "attention": None}
        alone = replace(config, encoder_layers=2, decoder_layers=2, **changes)
        for name, check in CHECKS.items():
            fault = _fault(check, alone, site)
            yield Verdict(site, name, fault)
            if fault and check in (_interface, _evaluation):  # All others would only repeat it.
                break


def _fault(check: Callable[[ModelConfig, str], None], config: ModelConfig, site: str) -> str | None:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        try:
            check(config, site)
        except UserError:
            raise
        except Fault as fault:
            return str(fault)
        except Exception as error:  # The user's code may raise anything.
            return f"It raised {type(error).__name__}: {error}"
    return None


def _interface(config: ModelConfig, site: str) -> None:
    attention, sizes = build_attention(config, site), config.arguments(site)
    x, context = torch.randn(3, 7, sizes["width"]), torch.randn(3, 7, sizes["context_width"])
    kv = attention.project_kv(context, 0)
    if not (isinstance(kv, tuple) and all(isinstance(part, Tensor) for part in kv)):
        raise Fault("project_kv must return a tuple of tensors.")
    for part in kv:
        if part.shape[:3:2] != (3, 7):
            raise Fault(
                f"For 3 sentences of 7 positions, project_kv returned {tuple(part.shape)}. "
                "Sentences must be on axis 0, and positions on axis 2."
            )
    output = attention(x, kv, torch.ones(3, 1, 1, 7, dtype=torch.bool))
    if not isinstance(output, Tensor) or output.shape != x.shape:
        raise Fault(f"forward must return one tensor with the shape of x, {tuple(x.shape)}.")


def _evaluation(config: ModelConfig, site: str) -> None:
    model, source, target = _model(config), _tokens(2, SHORT), _tokens(2, SHORT)
    why = "Two equal calls differ: switch dropout off unless self.training, and keep no state."
    _same(model(source, target), model(source, target), why)


def _causality(config: ModelConfig, site: str) -> None:
    model, source, target = _model(config), _tokens(2, LONG), _tokens(2, LONG)
    expected = model(source, target)
    for known in (1, SHORT, LONG - 1):
        changed = torch.cat((target[:, :known], _tokens(2, LONG - known)), 1)
        why = "A target position sees later ones: apply the mask, and mix positions nowhere else."
        _same(model(source, changed)[:, :known], expected[:, :known], why)


def _padding(config: ModelConfig, site: str) -> None:
    model, source, target = _model(config), _tokens(1, SHORT), _tokens(1, LONG)
    padded = torch.nn.functional.pad(source, (0, LONG), value=PAD)
    why = "Padding after the source changes the result: hide the keys where the mask is False."
    _same(model(padded, target), model(source, target), why)


def _batch(config: ModelConfig, site: str) -> None:
    model, source, target = _model(config), _tokens(3, LONG), _tokens(3, SHORT)
    source[1, SHORT:] = PAD
    singles = [model(*pair) for pair in zip(source.split(1), target.split(1), strict=True)]
    why = "A sentence's result depends on the others in its batch."
    _same(model(source, target), torch.cat(singles), why)


def _cache(config: ModelConfig, site: str) -> None:
    """Two hypotheses of two sentences, which change places midway, as in beam search."""
    model, source, target = _model(config), _tokens(2, SHORT), _tokens(4, LONG)
    expected = model(source.repeat_interleave(2, 0), target)
    why = (
        "Decoding a token at a time gives another result. "
        + {
            "encoder": "A sentence's result must not depend on the size of the batch.",
            "decoder": "project_kv gets only the new positions, from `start` on, and the "
            "queries are the last T of the S positions.",
            "cross": "Here x holds several hypotheses, so treat each of its positions alike.",
        }[site]
    )
    cache, rows = model.encode(source), torch.arange(4)
    for position in range(LONG):
        if position == SHORT:
            cache.keep_hypotheses(rows := torch.tensor([1, 0, 3, 2]))
        _same(
            model.decode(target[rows, position, None], cache)[:, 0], expected[rows, position], why
        )


def _gradients(config: ModelConfig, site: str) -> None:
    model, source = _model(config).train().requires_grad_(), _tokens(2, LONG)
    source[1, SHORT:] = PAD
    model.logits(model(source, _tokens(2, LONG))).square().mean().backward()
    for name, weight in model.named_parameters():
        if weight.grad is None:
            raise Fault(f"{name} gets no gradient: it would not train, and DDP would stop.")
        if not weight.grad.isfinite().all():
            raise Fault(f"The gradient of {name} is NaN or infinite.")


def _unequal_sizes(config: ModelConfig, site: str) -> None:
    value_dim: dict[str, Any] = {f"{site}_value_dim": 2 * config.shape(site).key_dim}
    unequal = replace(config, src_embed=2 * config.tgt_embed, tie="output", **value_dim)
    _model(unequal)(_tokens(2, LONG), _tokens(2, SHORT))


CHECKS = {
    "interface": _interface,
    "evaluation mode": _evaluation,
    "causality": _causality,
    "padding": _padding,
    "batched = single": _batch,
    "cached = uncached": _cache,
    "gradients": _gradients,
    "d_k ≠ d_v, unequal widths": _unequal_sizes,
}


def _model(config: ModelConfig) -> Transformer:
    """With noise on its weights, since a part that starts at zero would hide its faults."""
    model = Transformer(config, VOCABULARY, VOCABULARY).eval().requires_grad_(False)
    for weight in model.parameters():
        fan_in = weight.size(-1) if weight.ndim > 1 else 1
        weight.add_(torch.randn_like(weight), alpha=0.3 * fan_in**-0.5)
    return model


def _tokens(sentences: int, length: int) -> Tensor:
    return torch.randint(EOS + 1, VOCABULARY, (sentences, length))


def _same(found: Tensor, expected: Tensor, why: str) -> None:
    if not (found.isfinite().all() and expected.isfinite().all()):
        raise Fault("The result is NaN or infinite.")
    if (found - expected).abs().max() > TOLERANCE * expected.abs().max():
        raise Fault(why)
