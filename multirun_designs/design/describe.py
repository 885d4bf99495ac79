"""A design in words, for the terminal, and as plain values, for JSON."""

from textwrap import fill
from typing import Any

from multirun_designs.console import count, listing
from multirun_designs.design.aliases import Aliases
from multirun_designs.design.estimable import Estimable, estimable
from multirun_designs.design.points import Design
from multirun_designs.design.quadratic import block_columns, supported_terms, tied_factors, tiers
from multirun_designs.design.surfaces import TITLES, SurfaceDesign
from multirun_designs.design.terms import legend, letters, term_name

ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII")
MEANING = {
    1: "a factor never changes",
    2: "some main effects are aliased with each other",
    3: "main effects are aliased with two-factor interactions",
    4: "main effects are clear of two-factor interactions, but some of those share a chain",
    5: "main effects and two-factor interactions are all clear of each other",
}
MOST_WORDS_SHOWN = 15
WIDTH = 100


def describe(design: Design | SurfaceDesign) -> str:
    """Its size and what it can estimate; for two levels, generators and alias chains."""
    lines = _surface(design) if isinstance(design, SurfaceDesign) else _two_level(design)
    return "\n".join(fill(line, WIDTH, subsequent_indent="    ") for line in lines)


def _two_level(design: Design) -> list[str]:
    model = estimable(design)
    aliases, names = model.aliases, design.factors
    lines = [_headline(design, aliases)]
    if letters(names) != names:
        lines.append(f"Factors: {legend(names)}")
    if aliases.regular and aliases.generators:
        lines += _fraction(aliases)
    if chains := [c.label(names) for c in model.chains if c.rivals and len(c.term) <= 2]:
        lines.append("Alias chains, up to two-factor interactions (each is one estimate):")
        lines += [f"  {chain}" for chain in chains]
    lines += _partial(model)
    if blocked := model.confounded_with_blocks:
        lines.append("Confounded with blocks:")
        lines += [f"  {chain.label(names)}" for chain in blocked]
    return lines


def _surface(design: SurfaceDesign) -> list[str]:
    codings, points = design.codings, design.points
    names = [each.name for each in codings]
    parts = [f"{count(len(names), 'factor')} in {count(len(design), 'run')}"]
    if design.reused:
        parts.append(f"{design.reused} of which the study has already")
    if (blocks := len(set(design.blocks))) > 1:
        parts.append(f"in {blocks} blocks")
    lines = [*design.remarks, f"{TITLES[design.kind]}: {', '.join(parts)}."]
    for index, each in enumerate(codings):
        used = {setting[index] for setting in design.settings}
        shown = sorted(used) if each.numeric else [level for level in each.levels if level in used]
        scale = " (log scale)" if each.scale == "log" and len(used) > 2 else ""
        lines.append(f"  {each.name}: {', '.join(map(str, shown))}{scale}")
    if tied := [names[index] for index in tied_factors(codings, points)]:
        lines.append(f"The other factors fix {listing(tied)}, which has no effect of its own.")
    terms = supported_terms(codings, points, block_columns(design.blocks))
    if design.kind == "definitive" and not set(tiers(codings, points)[2]) <= set(terms):
        return [
            *lines,
            "Main effects are clear of curves and of two-factor interactions. Those are partly "
            "aliased with each other, so the analysis selects among them.",
        ]
    every = [term for tier in tiers(codings, points) for term in tier]
    kinds = {"main effect": (1, 1), "quadratic term": (2, 1), "two-factor interaction": (2, 2)}
    estimated = []
    for noun, shape in kinds.items():
        own = [term in terms for term in every if (len(term), len(set(term))) == shape]
        if own:
            share = "" if all(own) else f"{sum(own)} of "
            estimated.append(share + count(len(own), noun))
    return [*lines, f"It estimates {listing(estimated)}."]


def design_summary(design: Design) -> dict[str, Any]:
    """Terms are in letters, which `factors` explains."""
    model = estimable(design)
    aliases, codes = model.aliases, letters(design.factors)
    words, pattern = aliases.defining_relation, aliases.word_length_pattern
    blocked = model.confounded_with_blocks
    chains = aliases.chains.values() if aliases.regular else model.chains
    return {
        "factors": dict(zip(codes, design.factors, strict=True)),
        "runs": len(design),
        "centre_runs": int(design.is_centre.sum()),
        "regular": aliases.regular,
        "generators": _generators(aliases) if aliases.regular else None,
        "defining_relation": None if words is None else [term_name(t, codes, s) for s, t in words],
        "resolution": aliases.resolution,
        "word_length_pattern": pattern and {str(size): n for size, n in pattern.items()},
        "confounded_with_blocks": ", ".join(term_name(c.term, codes) for c in blocked) or None,
        "effects": {
            term_name(chain.term, codes): {
                "aliases": [term_name(t, codes, sign) for sign, t in chain.aliases]
                if aliases.nearly_regular
                else None
            }
            for chain in chains
        },
    }


def _headline(design: Design, aliases: Aliases) -> str:
    size, added = len(design.factors), len(aliases.generators)
    if aliases.regular:
        kind = f"2^({size}-{added}) fraction" if added else f"Full 2^{size} factorial"
    else:
        kind = "Design that is not a regular fraction"
    parts = [f"{count(size, 'factor')} in {len(design)} runs"]
    if centres := int(design.is_centre.sum()):
        parts.append(f"{centres} of them at the centre")
    if (blocks := len(set(design.blocks))) > 1:
        parts.append(f"in {blocks} blocks")
    clear = " No effect is aliased with another." if aliases.regular and not added else ""
    return f"{kind}: {', '.join(parts)}.{clear}"


def _generators(aliases: Aliases) -> list[str]:
    codes = letters(aliases.factors)
    return [
        f"{codes[index]}={term_name(term, codes, sign) if term else sign}"
        for index, sign, term in aliases.generators
    ]


def _fraction(aliases: Aliases) -> list[str]:
    resolution, codes = aliases.resolution or 0, letters(aliases.factors)
    numeral = ROMAN[resolution] if resolution < len(ROMAN) else resolution
    lines = [
        f"Resolution {numeral}: {MEANING[min(resolution, 5)]}.",
        f"Generators: {', '.join(_generators(aliases))}",
    ]
    words = aliases.defining_relation
    if words and len(words) <= MOST_WORDS_SHOWN:
        relation = " = ".join(term_name(term, codes, sign) for sign, term in words)
        return [*lines, f"Defining relation: I = {relation}"]
    pattern = [(size, n) for size, n in (aliases.word_length_pattern or {}).items() if n]
    counts = ", ".join(f"{n:,} of length {size}" for size, n in pattern[:3])
    return [*lines, f"Shortest words of the defining relation: {counts}"]


def _partial(model: Estimable) -> list[str]:
    if model.aliases.regular:
        return []
    lines = []
    lost = [chain for chain, cause in model.lost if cause == "runs" and len(chain.term) <= 2]
    leaks = [
        abs(share)
        for position, chain in enumerate(model.chains)
        if len(chain.term) <= 2
        for share, _ in model.partial_aliases(position)
    ]
    if len(lost) > MOST_WORDS_SHOWN or (lost and not model.aliases.nearly_regular):
        lines.append(f"Only {len(model.chains)} effects are estimated, the shortest first.")
    elif lost:
        labels = "; ".join(chain.label(model.aliases.factors) for chain in lost)
        lines.append(f"Cannot be estimated: {labels}")
    if leaks:
        lines.append(
            "Partial aliases: a two-factor interaction that is left out shifts an estimate "
            f"by up to {max(leaks):.2g} times its own size."
        )
    elif not lost:
        lines.append("Every main effect and chain of two-factor interactions can be estimated.")
    return lines
