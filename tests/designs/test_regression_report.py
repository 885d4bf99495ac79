import json
import re
import shlex
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import multirun_designs as md
from benchmarks.surfaces import ranges, spec_of, table_of
from multirun_designs.design import central_composite, coding, definitive, fraction
from multirun_designs.report.findings import findings
from multirun_designs.report.next_steps import advice, best_settings
from multirun_designs.report.printout import as_json, as_text

APP = {"program": ("python", "app.py"), "arguments": ("design.runs=16", "study.dir=s")}
GRID = list(product((-1, 0, 1), repeat=2))


def noisy(table, formula, noise=0.05):
    return table.assign(
        y=table.eval(formula) + np.random.default_rng(0).normal(0, noise, len(table))
    )


def peak():
    codings = [coding("A", (8, 32), "log"), coding("B", (0.001, 0.01), "log")]
    table = table_of(central_composite(codings))
    table = noisy(table, "30 - 4 * log(A / 20) ** 2 - log(B / 0.004) ** 2")
    factors = tuple(md.Factor(name=c.name, levels=c.levels, scale="log") for c in codings)
    return table, replace(spec_of(table, "surface"), factors=factors, **APP)


def test_a_surface_is_told_in_real_units_and_drawn_where_it_peaks(tmp_path):
    analysis = md.write_report(tmp_path, *peak())
    text = " ".join(as_text(analysis).split())
    assert "y curves in A: at 16 it is 1.9" in text
    assert "above the mean of its values at 8 and 32" in text
    assert float(re.findall(r"has a maximum at A = ([\d.]+),", text)[0]) == pytest.approx(
        20, abs=0.3
    )
    assert {"contours.pdf", "curves.pdf"} <= {path.name for path in tmp_path.glob("figures/*")}
    assert (tmp_path / "tables" / "coefficients.tex").exists()
    (panel,) = md.plot(analysis, "contours").axes
    assert [label.get_text() for label in panel.get_yticklabels()] == ["0.001", "0.0032", "0.01"]
    assert panel.lines[-1].get_xydata()[0] == pytest.approx([0.32, 0.2], abs=0.03)


def test_the_best_setting_comes_with_a_command_until_it_is_confirmed():
    table, spec = peak()
    analysis = md.analyze(table, spec)
    setting = analysis.best["setting"][0]
    words = shlex.split(best_settings(analysis)[-1].command)
    assert words[3:] == [*spec.arguments, f"design.confirm={{A:20,B:{setting['B']}}}"]
    fresh = pd.DataFrame(setting | {"seed": [7, 8, 9], "y": [29.95, 30, 30.05], "confirm": 1})
    told = best_settings(md.analyze(pd.concat([table, fresh]), replace(spec, confirm="confirm")))
    assert not any(statement.command for statement in told)
    assert told[-1].claim.startswith("Confirmed: 3 fresh runs at A = 20")


def test_screening_leads_to_a_map_of_the_numbers_that_mattered():
    table = noisy(table_of(fraction(6, 16).points * 12 + 20), "A + C + F")
    spec = replace(spec_of(table), **APP, margin=1)
    factors = (*spec.factors[:5], replace(spec.factors[5], scale="categorical"))
    step = advice(md.analyze(table, replace(spec, factors=factors)))[-1]
    changes = ["design.kind=optimal", "design.curved=[A,C]", "design.runs=null"]
    assert shlex.split(step.command)[3:] == ["study.dir=s", *changes]


def test_a_main_effect_is_labelled_with_the_values_that_it_spans():
    table = noisy(table_of(central_composite(ranges(2), axial=2.0)), "A") * [5, 5, 1, 1]
    spec = spec_of(table)
    backwards = tuple(replace(factor, levels=factor.levels[::-1]) for factor in spec.factors)
    text = md.summary(md.analyze(table, replace(spec, factors=backwards)))
    assert "Changing A from -5 to 5 raises y by" in text
    assert "A (-5 → 5)" in text


def test_levels_and_their_interaction_are_told_a_factor_at_a_time():
    table = table_of(list(product(("post", "pre", "none"), (1, 2))), seed=[1, 2, 3])
    table = noisy(table, "3 * (A == 'pre') + 2 * (A == 'none') * (B - 1.5)")
    analysis = md.analyze(table, spec_of(table))
    told = " ".join(map(str, findings(analysis).found))
    assert "at pre than at post by 2.99" in told
    assert "At A = none, the effect of B is 1.3" in told
    assert len(md.plot(analysis, "interactions").axes[0].lines) == 2


def test_a_poor_fit_is_said():
    table = noisy(table_of(central_composite(ranges(2), axial=2.0), seed=[1, 2]), "A**3")
    assert "The model does not fit" in md.summary(md.analyze(table, spec_of(table)))


def test_a_factor_does_not_matter_only_if_the_groups_are_shown_to_agree():
    table = noisy(table_of(GRID, seed=[1, 2], pair=["de", "tr"]), "3 * A")
    analysis = md.analyze(table, replace(spec_of(table), margin=1))
    assert findings(analysis).rest[0].claim.startswith("Negligible")
    unsure = replace(analysis, joint=analysis.joint.assign(scope="undecided"))
    assert findings(unsure).rest[0].claim.startswith("Undecided")


def test_what_the_runs_cannot_show_is_said():
    table = noisy(table_of(GRID[1:], seed=[1, 2]), "A * B")
    text = " ".join(md.summary(md.analyze(table, spec_of(table))).split())
    assert "No finished run has A = -1 with B = -1." in text
    assert "An interaction that it leaves out is real." in text
    table = noisy(table_of(definitive(ranges(5))), "A")
    assert "No outliers were sought" in md.summary(md.analyze(table, spec_of(table)))


def awkward():
    table, spec = peak()
    yield "no finished run", table.assign(status="failed"), spec
    yield "one run", table.assign(status=np.where(table.index == 0, "done", "pending")), spec
    yield "corners alone", table.assign(status=np.where(table.index < 4, "done", "failed")), spec
    yield "one value", table.assign(y=0.0), spec
    yield "no noise", table.eval("y = log(A)"), spec
    screen = noisy(table_of(definitive(ranges(5))), "A - B + A * B")
    yield "screening", screen, spec_of(screen)
    pairs = noisy(table_of(GRID, pair=["de", "tr"], beam=[1, 4]), "A")
    yield "a level without runs", pairs.query("A < 1 or pair == 'de'"), spec_of(pairs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("table", "spec"), [pytest.param(*c[1:], id=c[0]) for c in awkward()])
def test_awkward_runs_still_give_text_json_and_plots(table, spec):
    analysis = md.analyze(table, spec)
    assert "nan" not in as_text(analysis).split()
    if len(analysis.fits):
        assert json.loads(json.dumps(as_json(analysis), allow_nan=False))["response"] == "y"
    for kind in ("contours", "curves", "interactions"):
        md.plot(analysis, kind)
