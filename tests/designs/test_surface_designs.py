import re
from itertools import combinations_with_replacement

import numpy as np
import pytest

from multirun_designs.analysis.surface_power import describe_surface_power
from multirun_designs.design import (
    box_behnken,
    candidate_grid,
    central_composite,
    coding,
    definitive,
    describe,
    fraction,
    optimal,
    usual_scale,
)
from multirun_designs.design.matrices import CONFERENCE_SIZES, conference
from multirun_designs.errors import UserError


def ranges(count):
    return [coding(name, (-1.0, 1.0)) for name in "ABCDEFGHJKLM"[:count]]


def second_order(points):
    pairs = combinations_with_replacement(points.T, 2)
    return np.column_stack([np.ones(len(points)), points, *(a * b for a, b in pairs)])


@pytest.mark.parametrize(
    ("levels", "scale", "centre"),
    [
        ((0.001, 0.01), None, 0.0032),
        ((8, 32), None, 16),
        ((32, 8), None, 16),
        ((48, 96), "log", 68),
        ((2, 4), "log", 3),
        ((12, 32), "log", 20),
        ((160, 200), None, 180),
        ((0, 0.3), None, 0.15),
        ((0.1, 0.25), None, 0.175),
        ((0.001, 0.01), "linear", 0.0055),
    ],
)
def test_a_centre_is_a_valid_value_on_the_factors_scale(levels, scale, centre):
    found = coding("x", levels, scale or usual_scale(levels)).real(0)
    assert (found, type(found)) == (centre, type(centre))


def test_the_value_that_ran_is_coded_and_not_the_one_that_was_meant():
    assert coding("heads", (2, 4), "log").coded([2, 3, 4]) == pytest.approx([-1, 0.169925, 1])


@pytest.mark.parametrize(
    ("levels", "scale"),
    [
        ((8, 16, 32), "log"),
        ((8, 20, 32), "linear"),
        ((15, 70, 125), "linear"),
        ((77.93, 80, 85, 90, 92.07), "linear"),
        ((0.001, 0.01), "linear"),
        ((False, True), "categorical"),
        (("adam", 1), "categorical"),
    ],
)
def test_a_table_without_a_scale_takes_the_one_that_spaces_it_evenly(levels, scale):
    assert coding("x", levels).scale == scale


@pytest.mark.parametrize("size", CONFERENCE_SIZES)
def test_conference_matrices(size):
    matrix = conference(size)
    assert (matrix.T @ matrix == (size - 1) * np.eye(size)).all()
    assert not np.diag(matrix).any()


@pytest.mark.parametrize(
    ("count", "composite", "edges"),
    [(3, 14, 12), (4, 24, 24), (5, 26, 40), (6, 44, 48), (7, 78, 56)],
)
def test_classical_designs_have_their_published_sizes_and_fit_a_quadratic(count, composite, edges):
    for build, size in ((central_composite, composite), (box_behnken, edges)):
        design = build(ranges(count), centre=2)
        assert len(design) == size + 2
        matrix = second_order(design.points)
        assert np.linalg.matrix_rank(matrix) == matrix.shape[1]


def test_a_rotatable_design_in_blocks_is_repeated_for_each_category():
    factors = [coding("Time", (80.0, 90.0)), coding("Temp", (170.0, 180.0)), coding("c", "ab")]
    design = central_composite(factors, axial="rotatable", blocks=2)
    assert sorted({row[0] for row in design.settings}) == [78, 80, 85, 90, 92]
    assert design.blocks == (1,) * 14 + (2,) * 14
    assert [row[2] for row in design.settings].count("a") == 14


@pytest.mark.parametrize(("count", "runs"), [(4, 13), (6, 17), (8, 21), (12, 29)])
def test_a_definitive_design_keeps_main_effects_clear_of_everything(count, runs):
    matrix = second_order(definitive(ranges(count)).points)
    mains = matrix[:, 1 : count + 1]
    assert len(matrix) == runs
    assert (mains.T @ matrix == (runs - 3) * np.eye(count, matrix.shape[1], 1)).all()


def test_a_definitive_design_takes_two_level_factors_anywhere():
    design = definitive([coding("norm", ("pre", "post")), coding("n", (1, 2)), *ranges(3)], runs=14)
    assert [row[0] for row in design.settings].count("pre") == 7
    assert {row[1] for row in design.settings} == {1, 2}
    assert {row[2] for row in design.settings} == {-1, 0, 1}


def test_an_optimal_design_equals_the_best_of_all_choices():
    grid = second_order(np.array(candidate_grid(ranges(2))))
    chosen = grid[list(combinations_with_replacement(range(9), 7))]
    found = second_order(optimal(ranges(2), runs=7).points)
    best = np.linalg.det(chosen.transpose(0, 2, 1) @ chosen).max()
    assert np.linalg.det(found.T @ found) == pytest.approx(best)


def test_an_optimal_design_of_mixed_levels_is_balanced():
    factors = [coding("a", "xyz"), coding("b", "pq"), coding("c", "uv")]
    design = optimal(factors, runs=12)
    assert len(set(design.settings)) == 12
    assert len(optimal(factors, runs=5)) == 5


def test_an_optimal_design_keeps_to_its_candidates():
    factors = [coding("key_dim", (8, 56), "log"), coding("value_dim", (8, 56), "log")]
    allowed = [row for row in candidate_grid(factors, steps=None) if sum(row) == 64]
    design = optimal(factors, candidates=allowed)
    assert set(design.settings) <= set(allowed)
    assert "fix value_dim" in describe(design)
    assert "1 main effect and 1 quadratic term" in describe(design)


@pytest.mark.parametrize("blocks", [(), (1,) * 8 + (2,) * 8])
def test_an_optimal_design_adds_to_a_screening_study_once(blocks):
    factors = [coding(name, (8, 32), "log") for name in "ABCDEF"]
    corners = [tuple(np.where(row > 0, 32, 8).tolist()) for row in fraction(6, 16).points]
    corners.sort(key=lambda row: (row[0] * row[1] * row[3]) in (512, 8192))
    design = optimal(factors, curved=["C", "D"], existing=corners, existing_blocks=blocks)
    assert design.settings[:16] == tuple(corners)
    assert len(design) == 24 + bool(blocks)
    assert [len(set(column)) for column in zip(*design.settings, strict=True)] == [2, 2, 3, 3, 2, 2]
    assert "2 quadratic terms" in describe(design)
    again = optimal(
        factors, curved=["C", "D"], existing=design.settings, existing_blocks=design.blocks
    )
    assert again.settings == design.settings


def test_power_is_stated_in_the_units_of_the_noise():
    text = describe_surface_power(central_composite(ranges(2)), noise=10)
    sizes = re.findall(r"1 seed: (\S+) from low to high; (\S+) between the centre", text)[0]
    assert list(map(float, sizes)) == pytest.approx([43, 33], abs=2)
    assert "1 seed: none" in describe_surface_power(optimal(ranges(2), runs=6))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: coding("x", (0, 1), "log"), "not above 0"),
        (lambda: coding("x", ("a", "b"), "log"), "not all numbers"),
        (lambda: central_composite([coding("layers", (1, 2))]), "room for a value"),
        (lambda: central_composite(ranges(2), axial="far"), "face, rotatable or a distance"),
        (lambda: central_composite(ranges(2), blocks=4), "1 or 2 blocks"),
        (lambda: box_behnken(ranges(3), curved=["Z"]), "Choose from A, B and C"),
        (lambda: definitive(ranges(6), runs=16), "13, 17, 21"),
        (lambda: definitive([*ranges(3), coding("c", "abc")]), "c has 3"),
        (lambda: optimal(ranges(4), runs=4), "they take 5 runs"),
        (lambda: optimal(ranges(2), runs=10**6), "at most 512"),
        (lambda: optimal(ranges(2), candidates=[]), "nothing to compare"),
    ],
)
def test_refusals_say_what_to_do(build, message):
    with pytest.raises(UserError, match=message):
        build()
