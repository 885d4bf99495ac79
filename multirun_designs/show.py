"""`show`: a design before anything runs, as text or as plain values for JSON."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

from multirun_designs import design as designs
from multirun_designs.analysis.power import describe_power, detectable_effect
from multirun_designs.analysis.surface_power import describe_surface_power
from multirun_designs.console import text_table
from multirun_designs.errors import UserError
from multirun_designs.spec import Level
from multirun_designs.sweep.settings import SURFACES

Factors = dict[str, tuple[Level, ...]]
"""Each one's levels, or none where the user gave only its name."""
_TWO_LEVEL = {"runs", "generators", "plackett_burman", "centre", "blocks"}


def show(given: Namespace) -> str | dict[str, Any]:
    apply = {*SURFACES[given.kind], "scale"} if given.kind else _TWO_LEVEL
    for name in sorted({*_TWO_LEVEL, "axial", "scale"} - apply):
        if given.blocks != 1 if name == "blocks" else getattr(given, name):
            kind = f"--kind {given.kind}" if given.kind else "a two-level design; add a --kind"
            raise UserError(f"--{name.replace('_', '-')} does not apply to {kind}.")
    if given.seeds < 1 or given.centre < 0 or not (given.noise is None or given.noise > 0):
        raise UserError("--seeds and --noise must be above zero, and --centre not below.")
    return (_surface if given.kind else _two_level)(given, _factors(given.factors))


def _factors(words: list[str]) -> Factors:
    parts = [part for word in words for part in ([word] if "=" in word else word.split(","))]
    if len(parts) == 1 and parts[0].lstrip("-").isdecimal():
        return dict.fromkeys(designs.letters(int(parts[0])), ())
    factors: Factors = {}
    for name, _, levels in (part.strip().partition("=") for part in parts if part.strip()):
        if name in factors:
            raise UserError(f"--factors names {name} twice.")
        factors[name] = tuple(dict.fromkeys(map(_level, filter(None, levels.split(",")))))
    return factors


def _level(text: str) -> Level:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _two_level(given: Namespace, factors: Factors) -> str | dict[str, Any]:
    names = list(factors)
    if any(factors.values()):
        raise UserError("A two-level design needs only names. For levels, add a --kind.")
    if given.generators and given.plackett_burman:
        raise UserError("A Plackett-Burman design has no generators. Give one or the other.")
    if given.generators:
        design = designs.from_generators(names, ",".join(given.generators))
        if given.runs not in (None, len(design)):
            raise UserError(f"These generators give {len(design)} runs, not {given.runs}.")
    elif given.plackett_burman:
        design = designs.plackett_burman(names, given.runs)
    elif given.runs is None:
        design = designs.full_factorial(names)
    else:
        design = designs.fraction(names, given.runs)
    design = designs.with_centre(designs.in_blocks(design, given.blocks), given.centre)
    if given.json:
        noise = given.noise or 1.0
        size = detectable_effect(design, noise, given.seeds)
        extra = {"points": design.points.tolist(), "blocks": design.blocks, "noise": noise}
        extra["detectable_effect"] = size if size < float("inf") else None
        return designs.design_summary(design) | extra
    signs = [[" ".join("0+-"[x] for x in point)] for point in design.points]
    runs = _runs([" ".join(designs.letters(design.factors))], signs, design.blocks)
    power = describe_power(design, given.noise, given.seeds)
    return "\n\n".join([designs.describe(design), power, runs])


def _surface(given: Namespace, factors: Factors) -> str | dict[str, Any]:
    scales = dict(given.scale)
    if unknown := scales.keys() - factors.keys():
        raise UserError(f"--scale {min(unknown)}: that is not among the --factors.")
    codings = []
    for name, levels in factors.items():
        if len(levels) == 1:
            raise UserError(f"{name} has one level. Give its low and high, as {name}=8,32.")
        levels = levels or (-1.0, 1.0)
        codings.append(designs.coding(name, levels, scales.get(name, designs.usual_scale(levels))))
    options = vars(given) | {"axial": _level(given.axial or "face")}
    options = {name: options[name] for name in SURFACES[given.kind] if name in options}
    design = designs.SURFACE_BUILDERS[given.kind](codings, **options)
    if given.json:
        return {
            "kind": design.kind,
            "factors": dict(zip(designs.letters(list(factors)), factors, strict=True)),
            "runs": len(design),
            "settings": [dict(zip(factors, each, strict=True)) for each in design.settings],
            "points": design.points.tolist(),
            "blocks": design.blocks,
        }
    runs = _runs(list(factors), [list(map(str, each)) for each in design.settings], design.blocks)
    power = describe_surface_power(design, given.noise, given.seeds)
    return "\n\n".join([designs.describe(design), power, runs])


def _runs(header: list[str], rows: list[list[str]], blocks: tuple[int, ...]) -> str:
    numbered = [
        [str(n), *row, str(block)]
        for n, (row, block) in enumerate(zip(rows, blocks, strict=True), 1)
    ]
    width = len(header) + (2 if len(set(blocks)) > 1 else 1)
    lines = [row[:width] for row in (["Run", *header, "Block"], *numbered)]
    return text_table(lines, right=range(width))
