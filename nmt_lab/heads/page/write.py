"""The page's sections, and the files that they are written to."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd

from multirun_designs import Spec
from multirun_designs.app import (
    Findings,
    Section,
    Table,
    canvas,
    count,
    fill,
    printable_line,
    remove,
    replacing,
    with_notes,
    write_csv,
)
from nmt_lab.heads.analysis import HeadAnalysis
from nmt_lab.heads.maps import Maps
from nmt_lab.heads.names import KINDS
from nmt_lab.heads.options import PAGE
from nmt_lab.heads.page import plots
from nmt_lab.heads.page.findings import facts, findings
from nmt_lab.heads.page.gallery import captioned
from nmt_lab.heads.page.viewer import AXES, viewer

SHADES = "White is a weight of 0, and the darkest blue is 1."


def write_page(
    heads: HeadAnalysis,
    folder: Path,
    parts: Collection[str],
    texts: Sequence[tuple[str, str | None]],
    begin: Callable[[str], None],
) -> Findings:
    """`texts` are to be shown in the maps. `begin` is told of each part before its work starts."""
    sentences = [heads.maps(*text) for text in texts]
    if "maps" in parts and not texts:
        sentences = heads.sample_maps()
    if {"pruning", "ranks"} & set(parts):
        heads.held_out  # noqa: B018  A fault in the text should not wait for the first parts.
    with canvas.styled():
        sections = []
        for part, (doing, section) in _SECTIONS.items():
            if part in parts:
                begin(doing)
                sections.append(section(heads))
        _write_maps(sentences, folder, heads.notes)
        lead = _lead(heads) if sections else "Only the maps were asked for."
        found = Findings(lead, findings(heads, parts), [])
        about = [heads.run.config.pair, count(len(heads.heads), "head")]
        fill(
            Path(__file__).with_name(PAGE),
            folder / PAGE,
            Spec(factors=(), responses=(), notes=tuple(heads.notes)),
            sections,
            title=f"The heads of {printable_line(heads.run.folder.resolve().name)}",
            subtitle=" · ".join([*about, f"{heads.options.weights} weights", _search(heads)]),
            findings=found,
            **viewer(sentences, facts(heads, parts)),
        )
    return found


def _write_maps(sentences: Sequence[Maps], folder: Path, notes: Sequence[str]) -> None:
    """A figure for each sentence and type of attention, and one table. The page draws its own."""
    weights, figures = folder / "tables" / "attention.csv", folder / "figures"
    for earlier in (weights, *figures.glob("attention-*")):
        remove(earlier)
    for number, maps in enumerate(sentences, 1):
        for kind in KINDS:
            if own := [head for head in maps.weights if head.kind == kind]:
                drawn = canvas.render(plots.attention(maps, own), [AXES[kind], SHADES, *notes])
                for ending, content in (("pdf", drawn.pdf), ("svg", drawn.svg)):
                    with replacing(figures / f"attention-{number}-{kind}.{ending}") as scratch:
                        scratch.write_bytes(content)
    if sentences:
        tables = {(n, maps.source): maps.table() for n, maps in enumerate(sentences, 1)}
        table = pd.concat(tables, names=["sentence", "source"]).reset_index(["sentence", "source"])
        write_csv(weights, with_notes(table, notes))


def _search(heads: HeadAnalysis) -> str:
    return f"beam {heads.decoding.beam}" if heads.decoding.beam > 1 else "greedy search"


def _lead(heads: HeadAnalysis) -> str:
    valid, search, own = heads.valid, _search(heads), heads.run.config.decoding.beam
    if heads.decoding.beam != own:
        search += f"; the run's own scores are at beam {own}"
    return (
        f"On {count(len(valid.sample), 'validation pair')}, the whole model has a loss of "
        f"{valid.loss(valid.model)['loss']:.3f} and {valid.metric.label} {valid.score():.2f} with "
        f"{search}. Brackets hold 95% intervals over sentences. All of this is about one trained "
        "model: another seed gives other heads."
    )


def _roles(heads: HeadAnalysis) -> Section:
    return Section(
        "Roles",
        [
            "Where each head looks under teacher forcing on the reference, averaged over the "
            "validation tokens. In cross-attention, distance is from the diagonal. Repeated is "
            "the share on other occurrences of the query's token, where it has any.",
            *captioned(heads, "roles", "similarity"),
            Table("roles", "Each head's roles", heads.roles, True),
            Table("roles even", "The same for even attention", heads.found_roles.even, True),
            Table("similarity", "The similarity of every two heads", heads.similarity, True),
        ],
    )


def _ablation(heads: HeadAnalysis) -> Section:
    (signature,) = heads.valid.scorer.signatures().values()
    return Section(
        "Ablation",
        [
            "Each head is ablated in turn. One that costs nothing alone may only have a "
            "stand-in. Importance is that of Michel, Levy and Neubig (2019): the mean absolute "
            "gradient of a sentence's loss with respect to a gate on the head, raw or divided by "
            "the l2 norm of its layer. Losses are in nats "
            f"a token, and the signature of {heads.valid.metric.label} is {signature}.",
            *captioned(heads, "ablation", "agreement"),
            Table("agreement", "Spearman's correlation of importance with harm", heads.agreement),
            Table(
                "causes", "Each head's importance, and the scores without it", heads.causes, True
            ),
        ],
    )


def _pruning(heads: HeadAnalysis) -> Section:
    (valid, test), score = heads.held_out, "normalised" if heads.options.normalised else "raw"
    return Section(
        "Pruning",
        [
            f"The heads of least {score} importance go, it is measured again, and so on, with no "
            f"further training. The order comes from {len(valid.sample):,} validation pairs, and "
            f"so does the place to stop: before {valid.metric.label} first falls by "
            f"{heads.options.tolerance:g}. "
            f"The curves are scored on {len(test.sample):,} test pairs. The command prune "
            "writes the smaller model. It judges with the run's own beam and on all pairs, so it "
            "may stop elsewhere.",
            *captioned(heads, "pruning"),
            Table("prunable", "What can go, in each order", heads.prunable, True),
            Table("pruning order", "The order of importance", heads.found_pruning.orders, True),
            Table("pruning", "The curves", heads.pruning, True),
        ],
    )


def _ranks(heads: HeadAnalysis) -> Section:
    return Section(
        "Effective rank",
        [
            "An effective rank counts directions by their weight, on the validation activations. "
            "A key direction is used only if queries ask along it, and a value direction only if "
            "the output reads it, so the used ranks are those of the products. Even untrained "
            "weights fall short of the head's size, so the gap alone does not show room to spare: "
            "a cut that costs little does.",
            *captioned(heads, "ranks", "cuts"),
            Table("ranks", "Effective ranks; raw ones are of one side alone", heads.ranks, True),
            Table("cuts", "The test loss at each matrix rank", heads.cuts, True),
        ],
    )


_SECTIONS = {
    "roles": ("Measuring where each head looks", _roles),
    "causes": ("Ablating each head", _ablation),
    "pruning": ("Pruning, by importance and at random", _pruning),
    "ranks": ("Measuring effective ranks, and cutting to lower ones", _ranks),
}
