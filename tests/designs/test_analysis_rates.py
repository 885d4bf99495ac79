"""Small seeded simulations. benchmarks/calibration.py runs the large ones."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import (
    DEFAULT_STUDY,
    FRAC16,
    SCENARIOS,
    Scenario,
    findings,
    power,
    rates,
    six_effects,
    until_sure,
)
from multirun_designs.analysis.power import describe_power, detectable_effect
from multirun_designs.analysis.student import largest_limit
from multirun_designs.design import fraction, full_factorial


@pytest.mark.parametrize("name", ["16 runs", "2 seeds"])
def test_pure_noise_rarely_gives_a_finding(name):
    assert 0.01 < rates(SCENARIOS[name], {}, 200, public=True)["false"] <= 0.06


@pytest.mark.parametrize(
    "name",
    [
        "One run in ten collapses",
        "4 centre runs, collapses",
        "8 runs, 3 factors, collapses",
        "Plackett-Burman, collapses",
        "2 seeds, half the points 5 times as noisy",
        "12 factors, two large, collapses",
        "8 runs, 7 factors, one large, collapses",
        "2 beams on the same models",
    ],
)
def test_nor_do_runs_that_misbehave(name):
    assert rates(SCENARIOS[name], {}, 100)["false"] <= 0.06


@pytest.mark.parametrize(
    ("name", "found", "studies"),
    [
        ("16 runs", 0.95, 100),
        ("2 seeds", 0.99, 50),
        ("1 run failed", 0.7, 50),
        ("2 real interactions of 3", 0.7, 50),
    ],
)
def test_six_real_effects_are_found_and_covered(name, found, studies):
    measured = rates(SCENARIOS[name], six_effects(FRAC16), studies)
    assert measured["found"] >= found
    assert min(measured["pointwise"], measured["simultaneous"], measured["best"]) > 0.92


def test_one_seed_of_the_default_study_mostly_finds_most_main_effects():
    assert (findings(DEFAULT_STUDY, 100) >= 4).mean() >= 0.65


def test_the_best_is_covered_when_small_interactions_go_unnoticed():
    effects = dict.fromkeys(["A", "B", "AB", "AC", "AD", "BC", "AF", "BD", "CD"], 0.6)
    assert rates(SCENARIOS["2 seeds"], effects, 200)["best"] >= 0.95


@pytest.mark.parametrize(("seeds", "pairs"), [(1, 1), (2, 1), (1, 3)])
def test_the_detectable_effect_is_found_as_promised(seeds, pairs):
    scenario = Scenario(seeds=seeds, pairs=(1,) * pairs)
    assert power(scenario, 300 // pairs) == pytest.approx(0.8, abs=0.05)


def test_a_growing_study_stops_early_when_it_can():
    stopped = until_sure(six_effects(FRAC16), 50)
    assert stopped.settled.all()
    assert stopped.runs.mean() < 32


@pytest.mark.parametrize("df", [1, 3, 16, 500])
def test_the_limit_for_the_largest_t(df):
    assert largest_limit(0.05, 1, df) == pytest.approx(stats.t.isf(0.025, df), rel=1e-4)
    limit = largest_limit(0.01, 15, df)
    ratios = np.sqrt(stats.chi2.ppf((np.arange(20_000) + 0.5) / 20_000, df) / df)
    assert np.mean((2 * stats.norm.cdf(limit * ratios) - 1) ** 15) == pytest.approx(0.99, abs=5e-5)


def test_the_detectable_effect_agrees_with_the_noncentral_t():
    size = detectable_effect(full_factorial(1), noise=0.3, seeds=5)
    shift = size / (0.3 * np.sqrt(2 / 5))
    limit = stats.t.isf(0.025, 22 / 3)  # Satterthwaite's, on average
    assert stats.nct.sf(limit, 8, shift) == pytest.approx(0.8, abs=0.002)
    assert detectable_effect(full_factorial(1)) == np.inf
    assert "if few interactions are real" in describe_power(fraction(6, 16), noise=0.3)
