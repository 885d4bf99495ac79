"""Response-surface designs and confirming runs, through the sweeper."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from multirun_designs.errors import UserError
from multirun_designs.study.study import Study
from multirun_designs.sweep.constraints import Constraint
from tests.sweep.test_designs import SIZED


def settings(swept, *names):
    return Counter(tuple(float(row[name]) for name in names) for row in swept.rows)


def test_a_composite_design_reuses_the_corners_and_centres_by_ratio(quick):
    line = f"size=low,high rate=0.001,0.01 {SIZED}"
    quick(line)
    swept = quick(f"{line} design.kind=ccd")
    assert "Central composite design" in swept.out
    assert len(swept.calls) == 7
    grid = {(size, rate): 1 for size in (10, 20, 30) for rate in (0.001, 0.0032, 0.01)}
    assert settings(swept, "more.width", "rate") == grid | {(20, 0.0032): 3}
    assert quick(line).calls == []
    spec = Study.open("s").spec
    assert spec.model == "surface"
    assert [(f.levels, f.scale) for f in spec.factors] == [
        ((10, 30), "linear"),
        ((0.001, 0.01), "log"),
    ]


@pytest.mark.parametrize(("kind", "runs"), [("box-behnken", 15), ("definitive", 13)])
def test_a_dry_run_shows_the_other_kinds(quick, kind, runs):
    swept = quick(f"a=0,2 b=0,2 c=0,2 design.kind={kind} dry_run=true")
    assert f"s: {runs} runs: {runs} left" in swept.out
    assert not Path("s").exists()


def test_a_study_with_an_arithmetic_centre_goes_on_there(quick):
    line = "a=0,2 rate=0.001,0.01 design.centre=1"
    quick(f"{line} design.scales={{rate:linear}}")
    study = Study.open("s")
    factors = tuple(replace(each, scale=None) for each in study.manifest.spec.factors)
    spec = replace(study.manifest.spec, factors=factors)
    replace(study, manifest=replace(study.manifest, spec=spec)).save()
    assert settings(quick(f"{line} seed=1,2"), "a", "rate")[1, 0.0055] == 2


def test_a_screening_study_grows_into_a_surface_and_is_confirmed(quick):
    screen = "a=2,8 b=2,8 shape=round,square design.runs=4 design.centre=1"
    first = quick(screen).calls
    line = f"{screen} design.kind=optimal design.curved=[a,b] design.runs=14"
    mapped = quick(line)
    assert (len(first), len(mapped.calls), len(mapped.rows)) == (6, 8, 14)
    assert set(mapped.column("a")) == {"2", "4", "8"}
    for setting, seeds in [("a:5,b:3", "123"), ("a:2,b:2", "456")]:
        confirm = f"{line} design.confirm={{{setting},shape:square}}"
        swept = quick(confirm)
        new = [row for row in swept.rows if row["run"] in swept.calls]
        assert [(r["seed"], r["confirm"]) for r in new] == [(f"10000{n}", "1") for n in seeds]
    assert quick(confirm).calls == []
    spec = Study.open("s").spec
    assert (spec.confirm, spec.factors[0].levels, spec.responses[0].name) == (
        "confirm",
        (2, 8),
        "y",
    )


def test_an_optimal_design_keeps_to_its_constraints(quick):
    line = "a=8,56 b=8,56 site=x,y,z design.kind=optimal design.runs=10"
    line += " \"design.constraints=['a + b = 64', 'a * box.width <= 400']\""
    swept = quick(line)
    found = settings(swept, "a", "b")
    assert ({a + b for a, b in found}, max(found)[0], found.total()) == ({64}, 40, 10)
    assert (set(swept.column("site")), Study.open("s").spec.model) == (set("xyz"), "constrained")
    assert "rule out" in quick(f"{line} design.confirm={{a:8,b:8,site:x}}").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("\"design.constraints='a<b'\"", "design.constraints needs design.kind=optimal"),
        ("design.kind=optimal \"design.constraints='e<b'\"", "e is not a factor or a config key"),
        ("design.confirm={a:1}", "a value for each factor: a and b"),
        ("design.confirm={a:1.5,b:2}", "a takes a whole number, not 1.5"),
        ("design.scales={a:log}", "a cannot have a log scale"),
    ],
)
def test_a_bad_surface_stops_before_any_run(quick, line, message):
    swept = quick(f"a=0,4 b=0,4 {line}")
    assert (swept.status, swept.calls, Path("s").exists()) == (2, [], False)
    assert message in swept.err


def test_a_constraint_is_read_and_never_executed():
    values = {"a": 0.1, "m.kind": "pre", "open": 1}
    assert Constraint("0 < a + 0.2 <= 0.3 and (m.kind == 'pre' or -a > 1)").holds(values)
    assert not Constraint("9 ** 9 ** 9 ** 9 > a").holds(values)
    for text in ("open('x', 'w') == 1", "a", "a <", "a.real < 1", "m.kind * 9 > a", "-" * 600):
        with pytest.raises(UserError, match=r"design\.constraints"):
            Constraint(text).holds(values)
