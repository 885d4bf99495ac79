import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

from benchmarks import surfaces
from benchmarks.surfaces import ranges, spec_of, table_of
from multirun_designs import Factor, Response, UserError, analyze, load
from multirun_designs.analysis import analysis_summary
from multirun_designs.design import (
    box_behnken,
    central_composite,
    coding,
    definitive,
    fraction,
    optimal,
    with_centre,
)
from multirun_designs.spec import Contrast

GRID = list(product((-1, 0, 1), repeat=2))
FRAC16 = fraction(6, 16).points


def noisy(table, formula, noise=1.0, seed=0):
    error = noise * np.random.default_rng(seed).standard_normal(len(table))
    return table.assign(y=table.eval(formula) + error)


def found(analysis):
    return set(analysis.findings["term"])


def row(analysis, term):
    return analysis.effects.set_index("term").loc[term]


def test_battery_life_reproduces(shared):
    folder = shared / "doe" / "battery_life"
    expected = json.loads((folder / "expected.json").read_text())["recomputed"]
    analysis = analyze(*load(folder / "table.csv", response="Life"))
    anova = analysis_summary(analysis)["anova"]
    for source, want in zip(("A", "B", "AB", "Error"), expected.values(), strict=True):
        for ours, theirs in {"df": "df", "ss": "sum_sq", "f": "F", "p": "PR(>F)"}.items():
            assert anova[source][ours] == pytest.approx(want.get(theirs))
    assert anova["B, linear"]["ss"] + anova["B, quadratic"]["ss"] == pytest.approx(anova["B"]["ss"])
    assert {len(factors) for factors in analysis.findings["factors"]} == {1, 2}


def test_chemical_reaction_reproduces(shared):
    folder = shared / "doe" / "chemical_reaction"
    expected = json.loads((folder / "expected.json").read_text())["recomputed"]
    summary = analysis_summary(analyze(*load(folder / "table.csv", response="Yield")))
    own, names = summary["coefficients"], ("A", "B", "AB", "AA", "BB")
    rsm = [own["Constant"] + own["Blocks"], -2 * own["Blocks"], *(own[name] for name in names)]
    assert rsm == pytest.approx(list(expected["coef"].values()), rel=1e-6)
    errors = [summary["models"]["full"]["coefficients"][name]["se"] for name in names]
    assert errors == pytest.approx(list(expected["se"].values())[2:], rel=1e-6)
    assert summary["stationary_point"] == pytest.approx(expected["stationary_real"])
    assert summary["canonical"]["eigenvalues"] == pytest.approx(expected["eigenvalues"])
    assert summary["canonical"]["kind"] == "maximum"
    assert summary["anova"]["Lack-of-Fit"]["p"] == pytest.approx(expected["lack_of_fit_p"])


def test_a_whole_plot_factor_is_tested_against_the_whole_plots(shared):
    analysis = analyze(*load(shared / "cases" / "split-plot" / "t.csv", response="y"))
    oven, flour = row(analysis, "Oven"), row(analysis, "Flour")
    assert (oven.df, oven.p) == pytest.approx((2, 0.334), abs=1e-3)
    assert (flour.effect, flour.p) == pytest.approx((0.453, 2.79e-6), rel=1e-2)
    assert found(analysis) == {"Flour"}


def test_unbalanced_sums_of_squares_are_those_of_statsmodels():
    table = table_of(list(product((1, 2, 4, 8), "xyz", (0, 1))), seed=[1, 2, 3]).drop([0, 1, 9, 40])
    table = noisy(table, "A + C * A")
    anova = analysis_summary(analyze(table, spec_of(table)))["anova"]
    renamed = table.rename(columns={"C": "c"})
    fit = smf.ols("y ~ C(A, Sum) * C(B, Sum) * C(c, Sum)", renamed).fit()
    reference = anova_lm(fit, typ=3).iloc[1:]
    for source, want in zip(
        ["A", "B", "C", "AB", "AC", "BC", "ABC", "Error"], reference.itertuples(), strict=True
    ):
        assert (anova[source]["df"], anova[source]["ss"]) == pytest.approx((want.df, want.sum_sq))


def test_trends_are_taken_on_the_factors_scale():
    table = table_of([(size,) for size in (8, 16, 32, 64)], seed=[1, 2, 3])
    analysis = analyze(table := noisy(table, "log(A) / log(2)", 0.01), spec_of(table))
    assert row(analysis, "A, linear").effect == pytest.approx(3, abs=0.03)
    assert row(analysis, "A: 64 vs 16").effect == pytest.approx(2, abs=0.03)
    assert "A, quadratic" not in found(analysis)
    assert list(analysis.means(["A"])["y"]) == pytest.approx([3, 4, 5, 6], abs=0.03)


def test_a_surface_with_blocks_and_a_category_is_that_of_statsmodels():
    design = central_composite([*ranges(2), coding("C", "pqr")], axial=1.5, blocks=2)
    table = table_of(design).assign(block=design.blocks).drop([3, 20])
    table = noisy(table, "A - 2 * B**2 + 3 * (C == 'q') + block", 0.3)
    spec = replace(spec_of(table), block="block")
    summary = analysis_summary(analysis := analyze(table, spec))
    formula = "y ~ (A + B) * C(c, Sum) + A:B + I(A**2) + I(B**2) + C(block, Sum)"
    fit = smf.ols(formula, table.rename(columns={"C": "c"})).fit()
    names = {"Constant": "Intercept", "A": "A", "AB": "A:B", "BB": "I(B ** 2)"}
    for ours, theirs in names.items():
        own = summary["models"]["full"]["coefficients"][ours]
        assert (own["coef"], own["se"]) == pytest.approx((fit.params[theirs], fit.bse[theirs]))
    assert found(analysis) == {"A", "B²", "C: q vs p", "C: r vs q"}
    assert summary["best"]["setting"]["C"] == "q"


def shaped(settings, **crossed):
    return noisy(table_of(settings, **crossed), "0 * seed")


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (shaped(GRID), "anova"),
        (shaped(GRID[1:], seed=[1, 2]), "anova"),
        (shaped([(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in GRID]), "anova"),
        (shaped([(*point[:5], level) for point in FRAC16 for level in (1, 2, 3)]), "anova"),
        (shaped([(1,), (2,), (3,)], seed=[1, 2]), "anova"),
        (shaped([(1,), (2,), (3,), (4,)]), "surface"),
        (shaped(central_composite(ranges(2))), "surface"),
        (shaped(central_composite(ranges(3), centre=1)), "surface"),
        (shaped(box_behnken(ranges(4), centre=1)), "surface"),
        (shaped(definitive(ranges(6), runs=13)), "surface"),
        (shaped(np.random.default_rng(0).random((20, 2))), "surface"),
        (shaped([(k, 64 - k) for k in (32, 8, 16, 48, 56)], seed=[1, 2]), "list"),
        (shaped([(2, 2), (1, 2), (3, 2), (2, 1), (2, 3)], seed=[1, 2]), "list"),
    ],
)
def test_the_model_follows_from_the_settings(table, kind):
    assert analyze(table, spec_of(table)).kind == kind


def sized(table, levels, model="surface", scale="log"):
    factors = tuple(Factor(name=name, levels=own, scale=scale) for name, own in levels.items())
    return replace(spec_of(table, model), factors=factors)


def test_the_values_that_ran_are_analysed_and_whole_numbers_stay_whole():
    """With an arithmetic centre run of an older study, and 3 as the centre of 2 and 4."""
    table = table_of([*product((8, 16, 32), (2, 3, 4)), (20, 3)])
    table = noisy(table, "-log(A / 21) ** 2 - log(B / 2.9) ** 2", 0)
    summary = analysis_summary(analyze(table, sized(table, {"A": (8, 32), "B": (2, 4)})))
    assert summary["runs"] == 10
    assert summary["stationary_point"] == pytest.approx({"A": 21, "B": 2.9})
    assert json.dumps(summary["best"]["setting"]) == '{"A": 22, "B": 3}'


@pytest.mark.parametrize(
    ("formula", "goal", "kind", "best"),
    [
        ("(A - 0.5)**2 + B**2", "min", "minimum", {"A": 0.5, "B": 0}),
        ("(A - 0.5)**2 - B**2", "max", "saddle", {"A": -1, "B": 0}),
        ("-(A - 3)**2 - B**2", "max", "maximum", {"A": 1, "B": 0}),
        ("A - 0.001 * A**2 - B**2", "max", "ridge", {"A": 1, "B": 0}),
    ],
)
def test_the_best_setting_is_inside_the_region_whatever_the_shape(formula, goal, kind, best):
    table = noisy(table_of(central_composite(ranges(2))), formula, 1e-5)
    spec = replace(spec_of(table), responses=(Response(name="y", goal=goal),))
    summary = analysis_summary(analyze(table, spec))
    assert summary["canonical"]["kind"] == kind
    assert summary["best"]["setting"] == pytest.approx(best, abs=0.021)


def test_a_box_behnken_design_recommends_no_corner():
    table = noisy(table_of(box_behnken(ranges(3))), "A + B + C", 0.01)
    best = analyze(table, spec_of(table)).best["setting"][0]
    assert 1.9 < sum(value**2 for value in best.values()) <= 2 + 1e-6


@pytest.mark.parametrize(
    ("allowed", "formula"),
    [
        (lambda a, b, c: a + b == 64, "-log(A / 24) ** 2 + C / 50"),
        (lambda a, b, c: a * b * c <= 20_000, "log(A * B * C)"),
    ],
)
def test_the_best_setting_keeps_the_designs_constraint(allowed, formula):
    levels = dict.fromkeys("ABC", (8, 56))
    factors = [coding(name, own, "log") for name, own in levels.items()]
    grid = product(*[range(8, 57, 8)] * 3)
    design = optimal(factors, candidates=[each for each in grid if allowed(*each)])
    table = noisy(table_of(design), formula, 0.001)
    best = analyze(table, sized(table, levels, "constrained")).best.iloc[0]
    assert allowed(*best.setting.values())
    assert best.predicted >= table["y"].max() - 0.01


def test_corners_and_a_centre_do_not_say_which_factor_curves():
    table = noisy(table_of(with_centre(fraction(3, 8), 4).points), "A - 5 * B**2", 0.1)
    analysis = analyze(table, spec_of(table, "surface"))
    assert row(analysis, "A²").label == "A² = B² = C²"
    assert analysis.best.empty


def test_two_factors_are_mapped_after_screening_with_centre_runs():
    runs = [tuple(row) for row in with_centre(fraction(6, 16), 3).points.astype(float).tolist()]
    design = optimal(ranges(6), curved=["C", "D"], existing=runs)
    table = noisy(table_of(design), "A - B + E + F - (C - 0.5)**2 - D**2 - 0.5 * E**2", 0.001)
    best = analyze(table, spec_of(table, "surface")).best.iloc[0]
    assert len(design) == 27
    assert list(best.setting.values()) == pytest.approx([1, -1, 0.5, 0, 1, 1], abs=0.021)
    assert best.predicted == pytest.approx(3.5, abs=0.01)


def test_a_definitive_design_selects_its_terms():
    table = noisy(table_of(definitive(ranges(6))), "3*A + 2*B - 2*D - 4*A**2 + 2*A*B", 0.05)
    analysis = analyze(table, spec_of(table))
    summary = analysis_summary(analysis)
    assert summary["kind"] == "screening"
    assert summary["models"]["full"]["terms"] == [*"ABCDEF", "AA", "AB"]
    assert summary["coefficients"]["AA"] == pytest.approx(-4, abs=0.1)
    assert found(analysis) == {"A", "B", "D", "A²", "A × B"}


def test_a_definitive_design_survives_a_failed_run_and_rounded_centres():
    design = definitive([coding(name, (2, 4), "log") for name in "ABCDEF"])
    table = noisy(table_of(design).drop(4), "3*log(A) + 3*log(B) - 4*log(A / 2.83)**2", 0.01)
    analysis = analyze(table, sized(table, dict.fromkeys("ABCDEF", (2, 4))))
    assert analysis.results["y", ""].selected
    assert {"A", "B"} <= found(analysis) <= {"A", "B", "A²"}


@pytest.mark.parametrize("seeds", [[1], [1, 2]])
def test_a_fraction_crossed_with_a_beam_is_paired(seeds):
    table = table_of(FRAC16, beam=[1, 4], seed=seeds)
    random = np.random.default_rng(1)
    table["y"] = table.eval("2 * A + 0.5 * (beam > 1)") + surfaces.by_model(table, random)
    analysis = analyze(table, spec_of(table))
    assert found(analysis) == {"A", "beam"}
    assert row(analysis, "A").method == ("interactions" if len(seeds) == 1 else "pure error")
    assert row(analysis, "beam").se < row(analysis, "A").se / 3


def test_a_second_beam_costs_a_fraction_none_of_its_findings():
    table = table_of(FRAC16, beam=[1, 4], pair=["de", "tr"]).drop(3)
    noise = surfaces.by_model(table, np.random.default_rng(1))
    table["y"] = table.eval("4 * A + 3 * B + 9 * A * B + 0.5 * (beam > 1)") + noise
    analysis = analyze(table, spec_of(table))
    assert set(analysis.findings["label"]) == {"A", "B", "AB = CE", "beam"}
    assert set(analysis.joint.set_index("term").loc[["AB", "beam"], "scope"]) == {"average"}


def test_an_empty_cell_is_named_and_groups_are_compared_without_it():
    table = table_of(GRID, seed=[1, 2], pair=["de", "tr"]).query("pair == 'de' or A + B < 2")
    table = noisy(table, "3 * A * (pair == 'tr')", 0.1)
    analysis = analyze(table, spec_of(table))
    assert analysis.inestimable["reason"].item().startswith("no finished run has A = 1 with B = 1")
    assert analysis.joint.set_index("term").loc["A, linear", "scope"] == "depends"
    assert "compared on the 8 of 9 settings" in " ".join(analysis.notes)


def test_a_contrast_has_the_sign_and_the_span_of_the_effects():
    table = noisy(table_of(list(product((32, 8), "xyz")), seed=[1, 2]), "A / 4", 0.01)
    factors = (Factor(name="A", levels=(32, 8)), Factor(name="B", levels=tuple("xyz")))
    spec = replace(spec_of(table), factors=factors, contrasts=(Contrast.parse("own=A"),))
    assert row(analyze(table, spec), "own").effect == pytest.approx(6, abs=0.05)
    table = noisy(table_of(central_composite(ranges(2), axial=2.0)), "3 * A + B", 0.01)
    spec = replace(spec_of(table), contrasts=(Contrast.parse("gap=A - B"),))
    assert row(analyze(table, spec), "gap").effect == pytest.approx(4, abs=0.05)


def test_three_beams_are_compared_by_paired_t_tests():
    table = table_of([(0,)], beam=[1, 4, 8], seed=[1, 2, 3, 4]).drop(columns="A")
    table["y"] = surfaces.by_model(table, np.random.default_rng(2))
    scores, analysis = (
        table.pivot(index="seed", columns="beam")["y"],
        analyze(table, spec_of(table)),
    )
    for first, second in ((4, 1), (8, 4)):
        paired = stats.ttest_rel(scores[first], scores[second]).pvalue
        assert row(analysis, f"beam: {first} vs {second}").p == pytest.approx(paired)


def test_a_scoring_group_is_paired_too_and_a_score_that_ignores_it_is_not_judged():
    table = table_of(GRID, beam=[1, 4], seed=[1, 2])
    table["y"] = (
        3 * table["A"]
        + np.random.default_rng(0).normal(size=18)[table.groupby([*"AB", "seed"]).ngroup()]
    )
    spec = spec_of(table)
    analysis = analyze(table, replace(spec, factors=spec.factors[:2], groups=("beam",)))
    assert row(analysis, "A, linear").df <= 9
    assert (row(analysis, "beam").effect, row(analysis, "beam").method) == (0, "none")


def test_groups_further_responses_and_failed_runs_carry_over():
    table = table_of(GRID, seed=[1, 2], pair=["de", "tr"])
    table = noisy(table, "3 * A + 3 * B * (pair == 'tr')", 0.3).eval("z = -y").assign(status="done")
    table.loc[5, ["status", "y"]] = "failed", 1e6
    responses = (Response(name="y"), Response(name="z", goal="min"))
    analysis = analyze(table, replace(spec_of(table), responses=responses))
    scopes = analysis.joint.set_index(["response", "term"])["scope"]
    assert (scopes["y", "A, linear"], scopes["z", "B, linear"]) == ("average", "depends")
    assert analysis.fits["runs"].tolist() == [18, 17] * 2
    assert [item.kind for item in analysis.advice] == ["finish"]


def test_the_evaluation_data_widen_only_what_they_move():
    table = noisy(table_of(GRID, seed=[1, 2]), "A + B", 0.1)
    table["run"] = [f"run{number}" for number in table.index]
    moves = np.random.default_rng(0).standard_normal(400)
    resamples = {"y": {r.run: r.y + r.A * moves for r in table.itertuples()}}
    plain = analyze(table, spec_of(table))
    wide = analyze(table, replace(spec_of(table), resamples=resamples))
    assert row(wide, "A, linear").se == pytest.approx(2, rel=0.1)
    assert row(wide, "B, linear").se == pytest.approx(row(plain, "B, linear").se)


def test_named_contrasts_survive_the_step_from_two_levels_to_a_surface():
    table = noisy(table_of(central_composite(ranges(2))), "3 * B + A - A**2", 0.01)
    spec = sized(table, dict.fromkeys("AB", (-1.0, 1.0)), scale="linear")
    analysis = analyze(table, replace(spec, contrasts=(Contrast.parse("gap=B - A"),)))
    assert row(analysis, "gap").effect == pytest.approx(4, abs=0.05)
    assert "gap" in found(analysis)
    assert analysis.estimate("at(A=1, B=1) - at(A=-1, B=-1)").value == pytest.approx(8, abs=0.05)


def test_a_collapsed_run_is_named():
    table = noisy(table_of(GRID, seed=[1, 2, 3]), "3 * A")
    table.loc[7, "y"] -= 60
    analysis = analyze(table, spec_of(table))
    assert analysis.outliers["row"].tolist() == [7]
    assert analysis_summary(analysis)["outliers"][0]["row"] == 7
    assert "A, linear" in set(analysis.without_outliers["term"])


@pytest.mark.parametrize(("shift", "verdict"), [(0, "confirmed"), (-3, "worse")])
def test_confirming_runs_are_checked_and_not_fitted(shift, verdict):
    table = noisy(table_of(central_composite(ranges(2))), "-(A - 0.3)**2 - B**2", 0.05)
    spec = sized(table, dict.fromkeys("AB", (-1.0, 1.0)), scale="linear")
    before = analysis_summary(analyze(table, spec))
    fresh = pd.DataFrame(before["best"]["setting"] | {"seed": [7, 8], "y": shift, "confirm": 1})
    after = analysis_summary(analyze(pd.concat([table, fresh]), replace(spec, confirm="confirm")))
    assert (after["coefficients"], after["best"]) == (before["coefficients"], before["best"])
    assert [(each["runs"], each["verdict"]) for each in after["confirmations"]] == [(2, verdict)]


def test_chosen_terms_may_hold_a_square():
    table = noisy(table_of(central_composite(ranges(2))), "A - A**2")
    analysis = analyze(table, spec_of(table))
    chosen = analysis_summary(analysis, models={"own": ["A", "A*A"]})["models"]["own"]
    reference = smf.ols("y ~ A + I(A**2)", table).fit().params
    assert [row["coef"] for row in chosen["coefficients"].values()] == pytest.approx(
        list(reference)
    )
    with pytest.raises(UserError, match="cannot tell A from"):
        analysis_summary(analysis, models={"own": ["A", "A"]})


@pytest.mark.parametrize(
    "name", ["3 × 3, two seeds", "2 × 2 × 2 beams, two seeds, one level 5 times as noisy"]
)
def test_false_findings_stay_rare(name):
    assert surfaces.error_rates(*surfaces.error_scenarios()[name], 120)[0] <= 0.1


def test_planted_optima_are_recovered():
    *covered, loss = surfaces.recovery(surfaces.PEAKS["Composite, 11 runs, clear peak"], 12)
    assert min(covered) >= 10 / 12
    assert loss < 0.2
