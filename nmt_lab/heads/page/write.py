"""The page's sections, and the files that they are written to."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd

from multirun_designs.console import count
from multirun_designs.report import canvas
from multirun_designs.report.content import Section, Table
from multirun_designs.report.findings import Findings
from multirun_designs.report.page import fill
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Spec
from nmt_lab.heads.analysis import HeadAnalysis
from nmt_lab.heads.maps import LONGEST, Maps
from nmt_lab.heads.page.findings import facts, findings
from nmt_lab.heads.page.gallery import captioned
from nmt_lab.heads.page.viewer import viewer

PAGE = "heads.html"
SAMPLES = 6


def samples(heads: HeadAnalysis) -> list[Maps]:
    """Validation sentences from short to long, the shortest and the longest left aside."""
    sample = heads.valid.sample
    pairs = zip(sample.source_ids, sample.sources, strict=True)
    texts = [text for size, text in sorted((len(i), t) for i, t in pairs) if 0 < size <= LONGEST]
    places = (len(texts) * n // (SAMPLES + 1) for n in range(1, SAMPLES + 1) if texts)
    return [heads.maps(text) for text in dict.fromkeys(texts[n] for n in reversed([*places]))]


def write_page(
    heads: HeadAnalysis,
    folder: Path,
    parts: Collection[str],
    sentences: Sequence[Maps],
    begin: Callable[[str], None],
) -> Findings:
    """`begin` is told of each part before its work starts."""
    had_maps = (folder / PAGE).is_file() and b'id="maps"' in (folder / PAGE).read_bytes()
    with canvas.styled():
        sections = []
        for part, section in _SECTIONS.items():
            if part in parts:
                begin(part)
                sections.append(section(heads))
        lead = _lead(heads) if sections else "Only the maps were asked for."
        found = Findings(lead, findings(heads, parts), [])
        about = [heads.run.config.pair, count(len(heads.heads), "head")]
        fill(
            Path(__file__).with_name(PAGE),
            folder / PAGE,
            Spec(factors=(), responses=(), notes=tuple(heads.notes)),
            sections,
            title=f"The heads of {heads.run.folder.resolve().name}",
            subtitle=" · ".join([*about, f"{heads.options.weights} weights", _search(heads)]),
            findings=found,
            **viewer(sentences, facts(heads, parts)),
        )
    weights = folder / "tables" / "attention.csv"
    if sentences:
        tables = {(n, maps.source): maps.table() for n, maps in enumerate(sentences, 1)}
        table = pd.concat(tables, names=["sentence", "source"]).reset_index(["sentence", "source"])
        write_csv(weights, with_notes(table, heads.notes))
    elif had_maps:  # Otherwise a file of that name is the user's.
        weights.unlink(missing_ok=True)
    return found


def _search(heads: HeadAnalysis) -> str:
    return f"beam {heads.decoding.beam}" if heads.decoding.beam > 1 else "greedy search"


def _lead(heads: HeadAnalysis) -> str:
    valid, search, own = heads.valid, _search(heads), heads.run.config.decoding.beam
    if heads.decoding.beam != own:
        search += f"; the run's own scores are at beam {own}"
    return (
        f"On {count(len(valid.sample), 'validation pair')}, the whole model has a loss of "
        f"{valid.loss(valid.model)['loss']:.3f} and BLEU {valid.bleu():.2f} with {search}. "
        "Brackets hold 95% intervals over sentences. All of this is about one trained model: "
        "another seed gives other heads."
    )


def _roles(heads: HeadAnalysis) -> Section:
    return Section(
        "Roles",
        [
            "Where each head looks while the decoder reads the reference, averaged over the "
            "validation tokens. In cross-attention, distance is from the diagonal. Repeated is "
            "the share on other occurrences of the token that asks, where it has any.",
            *captioned(heads, "roles", "similarity"),
            Table("roles", "Each head's roles", heads.roles, True),
            Table("roles even", "The same for even attention", heads.found_roles.even, True),
            Table("similarity", "The similarity of every two heads", heads.similarity, True),
        ],
    )


def _causes(heads: HeadAnalysis) -> Section:
    return Section(
        "Causes",
        [
            "Each head is switched off in turn. One that costs nothing alone may only have a "
            "stand-in. Importance is that of Michel, Levy and Neubig (2019): the mean absolute "
            "gradient of a sentence's loss with respect to a gate on the head, raw or divided by "
            "the l2 norm of its layer. Losses are in nats "
            f"a token, and BLEU is sacrebleu's {heads.valid.signature()}.",
            *captioned(heads, "ablation", "agreement"),
            Table("agreement", "Spearman's correlation of importance with harm", heads.agreement),
            Table(
                "causes", "Each head's importance, and the scores without it", heads.causes, True
            ),
        ],
    )


def _pruning(heads: HeadAnalysis) -> Section:
    (chooser, scorer), score = heads.apart, "normalised" if heads.options.normalised else "raw"
    return Section(
        "Pruning",
        [
            f"The heads of least {score} importance go, it is measured again, and so on, with no "
            f"further training. The order comes from {len(chooser.sample):,} validation pairs, and "
            f"so does the place to stop: before BLEU first falls by {heads.options.tolerance:g}. "
            f"The curves are scored on {len(scorer.sample):,} test pairs. The command prune "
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
        "Used dimensions",
        [
            "An effective rank counts directions by their weight, on the validation activations. "
            "A key direction is used only if queries ask along it, and a value direction only if "
            "the output reads it, so the used ranks are those of the products. Even untrained "
            "weights fall short of the head's size, so the gap alone does not show room to spare: "
            "a cut that costs little does.",
            *captioned(heads, "ranks", "cuts"),
            Table("ranks", "Each head's ranks; raw ones are of one side alone", heads.ranks, True),
            Table("cuts", "The test loss at each rank", heads.cuts, True),
        ],
    )


_SECTIONS = {"roles": _roles, "causes": _causes, "pruning": _pruning, "ranks": _ranks}
