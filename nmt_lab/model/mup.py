"""Rules that keep the best learning rate in one place as sizes change (µP, arXiv 2203.03466).

With each ratio taken to its size in `model.mup_base`:

    hidden matrix    initial variance ÷ fan-in; Adam's rate ÷ the fan-in's ratio,
                     and Muon's update × √(fan-out ÷ that ratio)
    embeddings       rate ÷ √(the width's ratio), since they are multiplied by √width
    logits           ÷ √(the target width's ratio), which completes µP's 1 / width
    scores           ÷ √(d_k's ratio), which completes µP's 1 / d_k

A factor on the logits or scores is the same as that factor on the initial value and the rate of
the last weights before them. Taken so, the rules change no equation of the model: whatever reads
trained weights can ignore them, and they reach a user's own attention.
"""

from typing import TYPE_CHECKING

from torch import Tensor, nn

if TYPE_CHECKING:
    from nmt_lab.model.transformer import Transformer


def multipliers(model: "Transformer") -> dict[Tensor, float]:
    """The factor on the initial value and on the rate of the weights before logits and scores."""
    config, base = model.config, model.config.mup_base
    if base is None:
        return {}
    found = dict.fromkeys(model.last_norm.parameters(), (config.tgt_embed / base.width) ** -0.5)
    for kind, _, _, attention in model.attentions():
        last = getattr(attention, "query_norm" if config.qk_norm else "query", None)
        if isinstance(last, nn.Module):
            ratio = config.shape(kind).key_dim / base.key_dim
            found |= dict.fromkeys(last.parameters(), ratio**-0.5)
    return found


def rate_factors(model: "Transformer", *, muon: bool) -> dict[Tensor, float]:
    """The factor on each weight's rate; 1 for those that are missing."""
    base = model.config.mup_base
    if base is None:
        return {}
    found = {weight: (weight.size(1) / base.width) ** -0.5 for weight in model.embeddings()}
    usual = {"output": base.heads * base.value_dim, "contract": base.feed_forward}
    for name, layer in model.named_modules():
        if isinstance(layer, nn.Linear):
            fan_out, fan_in = layer.weight.shape
            ratio = fan_in / usual.get(name.rpartition(".")[2], base.width)
            # Muon's update comes multiplied by √(the larger side).
            by_muon = (fan_out / ratio / max(fan_out, fan_in)) ** 0.5
            found[layer.weight] = by_muon if muon else 1 / ratio
    for weight, factor in multipliers(model).items():
        found[weight] = found.get(weight, 1.0) * factor
    return found
