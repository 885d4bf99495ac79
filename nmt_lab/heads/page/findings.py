"""The tables in plain sentences. The page and the terminal give the same ones."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any

from multirun_designs.app import Statement, count, interval, listing, number
from nmt_lab.heads.analysis import HeadAnalysis
from nmt_lab.heads.names import ALL
from nmt_lab.heads.pruning import IMPORTANCE
from nmt_lab.heads.ranks import SIDES

TARGETS = {
    "previous": "the previous token",
    "same": "the same token",
    "next": "the next token",
    "repeated": "repeats of the token",
    "punctuation": "punctuation",
    "end_mark": "EOS",
    "start_mark": "BOS",
}


def findings(heads: HeadAnalysis, parts: Collection[str]) -> list[Statement]:
    return [each for part, tell in _TELLERS.items() if part in parts for each in tell(heads)]


def change(low: float, high: float, value: float) -> str:
    return "{} ({})".format(*interval(low, high, value))


def facts(heads: HeadAnalysis, parts: Collection[str]) -> dict[str, str]:
    """A line about each head, to stand above its map."""
    said: dict[str, list[str]] = {str(head): [] for head in heads.heads}
    for row in heads.roles.itertuples() if "roles" in parts else ():
        said[row.head].append(f"entropy {row.entropy:.2f}")
    for row in heads.causes.itertuples() if "causes" in parts else ():
        metric, loss = heads.valid.metric, number(row.loss_change, 3, signed=True)
        score = number(getattr(row, f"{metric.name}_change"), 1, signed=True)
        said[row.head].append(f"ablated: loss {loss}, {metric.label} {score}")
    for row in heads.ranks.itertuples() if "ranks" in parts else ():
        said[row.head].append(
            f"effective ranks: keys {row.used_key_rank:.1f} of {row.key_dim}, "
            f"values {row.used_value_rank:.1f} of {row.value_dim}"
        )
    return {head: f"On validation: {'; '.join(own)}." for head, own in said.items() if own}


def _ablation(heads: HeadAnalysis) -> Iterator[Statement]:
    table, tolerance = heads.causes, heads.options.tolerance
    top = table.sort_values("loss_change").iloc[-1]
    name, label = heads.valid.metric.name, heads.valid.metric.label
    loss, score = (change(*top[[f"{n}_low", f"{n}_high", f"{n}_change"]]) for n in ("loss", name))
    detail = f"The loss changes by {loss} and {label} by {score}."
    if heads.valid.score() > tolerance:
        small = ((table[f"{name}_low"] > -tolerance) & (table[f"{name}_high"] < tolerance)).sum()
        within = f"interval lies within ±{tolerance:g} {label}"
        detail += (
            f" {small} of {len(table)} heads are negligible, each alone: their {within}."
            if small
            else f" No head is shown to be negligible, since no head's {within}."
        )
    yield Statement(f"Ablating {top['head']} raises the loss most.", detail)
    normalised, raw = heads.agreement.iloc[:2].itertuples()
    if not math.isnan(normalised.with_loss_rise + raw.with_loss_rise):
        yield Statement(
            f"Raw importance has a rank correlation of {number(raw.with_loss_rise, 2)} with the "
            "rise in loss.",
            f"Normalised by layer, it has {number(normalised.with_loss_rise, 2)}.",
        )


def _pruning(heads: HeadAnalysis) -> Iterator[Statement]:
    name, label = f"test_{heads.valid.metric.name}", heads.valid.metric.label
    tolerance = f"{heads.options.tolerance:g} {label}"
    limits, curves = (t[t["type"] == ALL] for t in (heads.prunable, heads.pruning))
    best: Any = next(limits[limits["order"] == IMPORTANCE].itertuples())
    if math.isnan(best.prunable_share):
        yield Statement(f"The whole model scores no more than {tolerance}: pruning tells nothing.")
        return
    drawn = limits[limits["order"] != IMPORTANCE]["removed"]
    chance = (
        f"In {count(len(drawn), 'random order')}, {drawn.mean():.1f} can go on average "
        f"({drawn.min()} to {drawn.max()})"
    )
    if not best.removed:
        yield Statement(f"The first step by importance already costs {tolerance}.", f"{chance}.")
        return
    alike = curves[(curves["order"] != IMPORTANCE) & (curves["removed"] == best.removed)]
    mean, low, high = alike[f"{name}_change"].agg(["mean", "min", "max"])
    cost = change(*(getattr(best, f"{name}_{end}") for end in ("low", "high", "change")))
    if getattr(best, f"{name}_high") < -heads.options.tolerance:
        cost += ": more than that, so validation was too hopeful"
    yield Statement(
        f"{best.removed} of {best.of} heads ({best.share:.0%}) can go for under {tolerance} on "
        "validation.",
        f"On test, {label} then changes by {cost}. {chance}, and removing {best.removed} changes "
        f"test {label} by {number(mean, 2, signed=True)} (from {number(low, 2, signed=True)} to "
        f"{number(high, 2, signed=True)}).",
    )


def _ranks(heads: HeadAnalysis) -> Iterator[Statement]:
    for side in SIDES:
        used, size = heads.ranks[f"used_{side}_rank"], heads.ranks[f"{side}_dim"].mean()
        cuts = heads.cuts.query("type == @ALL and cut == @side and 2 * rank <= of")
        detail = ""
        for row in cuts.tail(1).itertuples():
            cost = change(row.loss_low, row.loss_high, row.loss_change)
            detail = f"Cutting all to matrix rank {row.rank} changes the test loss by {cost}."
        yield Statement(
            f"The mean effective {side} rank is {used.mean():.1f}, of {size:.4g} dimensions.",
            f"Heads range from {used.min():.1f} to {used.max():.1f}. {detail}".strip(),
        )


def _roles(heads: HeadAnalysis) -> Iterator[Statement]:
    table, even = heads.roles, heads.found_roles.even.set_index("type")
    said = []
    for name, target in TARGETS.items():
        marked = table[(table[name] > 0.5) & (table[name] > 2 * table["type"].map(even[name]))]
        if len(marked):
            top = marked.sort_values(name).iloc[-1]
            others = f", and {len(marked) - 1} more" if len(marked) > 1 else ""
            said.append(f"{target} ({top['head']} with {top[name]:.0%}{others})")
    detail = f"Even attention would have {table['type'].map(even['entropy']).mean():.2f}."
    if said:
        detail += (
            f" Over half of a head's attention, and twice an even share, goes to {listing(said)}."
        )
    yield Statement(f"The mean entropy is {table['entropy'].mean():.2f} nats.", detail)


_TELLERS: dict[str, Callable[[HeadAnalysis], Iterator[Statement]]] = {
    "causes": _ablation,
    "pruning": _pruning,
    "ranks": _ranks,
    "roles": _roles,
}
