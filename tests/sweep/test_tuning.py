import csv
import math
import shutil
from itertools import product
from pathlib import Path

import pytest

from multirun_designs.analysis import analyze
from multirun_designs.design.tuning import FAILED, Ladder, Search, next_moves
from multirun_designs.report import tuning as section
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.status import status
from multirun_designs.tables.load import load_study
from tests.sweep import toy

TUNE = "design.tune=rate study.goal=min"


def trials():
    with Path("s/tuning.csv").open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def searched(peaks, bend=lambda point: 1):
    """The best place and the trials of each of 16 points, which fail 3 rungs above their peak."""
    scores = {point: {} for point in product((0, 1), repeat=4)}
    while True:
        searches = [Search(setting=p, scores=s, rungs=range(-40, 41)) for p, s in scores.items()]
        moves = dict(zip(scores, next_moves(searches), strict=True))
        if not any(move.tries for move in moves.values()):
            return {point: move.best for point, move in moves.items()}, scores
        for point, rung in ((p, rung) for p, move in moves.items() for rung in move.tries):
            off = rung - peaks(point)
            assert rung not in scores[point]
            scores[point][rung] = FAILED if off > 3 else -bend(point) * off**2


@pytest.mark.parametrize(
    "peaks", [lambda p: 1.2 * p[0] - p[3], lambda p: -9 + p[1], lambda p: 7 * p[0] * p[1] * p[2]]
)
def test_the_search_finds_each_points_own_peak_inside_what_it_tried(peaks):
    best, scores = searched(peaks, bend=lambda point: 0.2 + 2 * point[2])
    for point, place in best.items():
        assert abs(place - peaks(point)) <= 0.5
        assert min(scores[point]) < place < max(scores[point])
        assert place == 0 or 0 in scores[point]


def test_a_good_start_costs_two_trials_a_point_and_three_more():
    best, scores = searched(lambda point: 0.2 * point[0])
    assert (set(best.values()), sum(map(len, scores.values()))) == ({0}, 35)


def test_a_key_without_effect_keeps_its_value():
    assert set(searched(lambda point: 9, bend=lambda point: 0)[0].values()) == {0}


@pytest.mark.parametrize(
    ("ladder", "values"),
    [
        (Ladder(start=0.007), [0.00175, 0.0035, 0.007, 0.014, 0.028]),
        (Ladder(start=2), [1, 2, 4, 8]),
        (Ladder(start=0.1, low=0, high=0.8), [0, 0.1, 0.2, 0.3]),
        (Ladder(start=5, low=1, high=6), [3, 4, 5, 6]),
        (Ladder(start=0.0), [-0.2, -0.1, 0, 0.1, 0.2]),
        (Ladder(start=-2.0), [-4, -3, -2, -1, 0]),
    ],
)
def test_a_ladder_keeps_to_its_kind_of_number_and_its_range(ladder, values):
    found = [value for rung, value in sorted(ladder.values().items()) if abs(rung) <= 2]
    assert found == values
    assert {type(value) for value in (*found, ladder.value(0.5))} == {type(ladder.start)}


def test_each_point_runs_at_its_own_best_with_seeds_that_chose_nothing(quick):
    swept = quick(f"a=0,1 b=0,1 {TUNE}", toy.tunable)
    assert swept.status == 0
    assert swept.column("rate") == ["0.5", "0.0312", "0.5", "0.0312"]
    assert list(swept.rows[0])[:7] == ["run", "status", "seed", "a", "b", "rate", "loss"]
    assert set(swept.column("seed")) == {"1"}
    assert all(row["trial"].endswith("seed99999") for row in trials())
    assert {row["cause"] for row in trials() if row["status"] == "failed"} == {
        "The run gave loss = nan."
    }
    assert f"Tuning took {len(trials())} trials" in swept.out
    assert len(swept.calls) == len(set(swept.calls)) == len(trials()) + 4
    assert [each.name for each in Study.open("s").spec.responses] == ["loss", "test_loss"]

    assert quick(f"a=0,1 b=0,1 {TUNE}", toy.tunable).calls == []
    before = trials()
    more = quick(f"a=0,1 b=0,1 c=0,1 seed=1,2 {TUNE}", toy.tunable)
    assert set(zip(more.column("a"), more.column("rate"), strict=True)) == {
        ("0", "0.5"),
        ("1", "0.0312"),
    }
    assert [row["trial"] for row in trials() if row["c"] == "0"] == [r["trial"] for r in before]
    for line, message in {
        "a=0,1 b=0,1": "add:\n  design.tune=rate\n",
        f"a=0,1 b=0,1 rate=0.4 {TUNE}": "add:\n  rate=0.5\n",
        "a=0,1 b=0,1 design.tune=rate study.goal=max": "was tuned with study.goal=min",
    }.items():
        refused = quick(line, toy.tunable)
        assert (refused.status, refused.calls) == (2, [])
        assert message in refused.err


def test_a_stopped_or_lost_trial_is_run_again_and_changes_no_choice(quick):
    line = f"a=0,1 trouble=interrupt {TUNE}"
    whole = quick(line, toy.tunable).rows, trials()
    shutil.rmtree("s")
    Path("trouble").touch()
    stopped = quick(line, toy.tunable)
    assert stopped.status == 130
    assert "Tuning rate, 6 trials: " in status(Study.open("s"), App())
    Path("trouble").unlink()
    again = quick(line, toy.tunable)
    assert (again.rows, trials()) == whole
    assert set(again.calls) & set(stopped.calls) == {stopped.calls[-1]}

    Path("trouble").touch()
    lost = quick(f"a=1 trouble=memory {TUNE}", toy.tunable, folder="t")
    assert lost.status == 1
    assert "Every trial of a point failed" in lost.err
    assert len(lost.calls) == 2 * len(set(lost.calls))
    Path("trouble").unlink()
    assert quick(f"a=1 trouble=memory {TUNE}", toy.tunable, folder="t").status == 0


def test_a_refused_value_ends_the_search_and_a_new_scoring_needs_no_trial(quick):
    line = f"a=0,1 rate=0.125 {TUNE} hydra.sweeper.app._target_=tests.sweep.toy.Picky"
    assert quick(line, toy.tunable).column("rate") == ["0.25", "0.0312"]
    again = quick(f"{line} site=y", toy.tunable)
    assert (again.status, len(again.calls)) == (0, 2)
    assert again.column("rate") == ["0.25", "0.0312"] * 2


def test_a_range_bounds_the_search_and_a_dry_run_shows_it(quick):
    line = "a=0,1 design.tune=d d=3 study.goal=min design.tune_range=[2,5]"
    dry = quick(f"{line} dry_run=true", toy.tunable)
    assert "Tuning d for the lowest result at 2 points, from 3" in dry.out
    assert not Path("s").exists()
    swept = quick(f"{line} rate=0.05", toy.tunable)
    assert swept.column("d") == ["5", "5"]
    assert "At 2 points the best value is the last one tried" in swept.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("design.tune=rate", "Add study.goal=max or study.goal=min"),
        (f"{TUNE} study.response=test_loss", "a test set must choose nothing"),
        ("design.tune=a", "a factor, group or seed cannot be tuned"),
        ("design.tune=width", "Did you mean box.width?"),
        ("design.tune=site", "Add site=NUMBER"),
        (f"{TUNE} design.tune_range=[1,2]", "outside design.tune_range"),
        (f"{TUNE} design.tune_range=[2]", "must be [LOW,HIGH]"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_any_trial(quick, line, message):
    swept = quick(f"a=0,1 {line}", toy.tunable)
    assert (swept.status, swept.calls, Path("s").exists()) == (2, [], False)
    assert message in swept.err


def test_the_report_says_which_effect_tuning_reverses(quick):
    quick(f"a=0,1 b=0,1 c=0,1 shape=round,square rate=0.2 {TUNE}", toy.tunable)
    table, spec = load_study(Path("s"))
    found = section.section(Study.open("s"), table, analyze(table, spec))
    _, changes, effects, plot = found.blocks
    assert changes.startswith("With tuning, a changes sign, from +")
    a = effects.data.set_index("Term").loc["a"]
    untuned = math.log2(0.2 / 0.5 * 16) ** 2 - math.log2(0.2 / 0.5) ** 2 - 1
    assert (a["Untuned"], a["Tuned"]) == pytest.approx((untuned, -1), abs=0.15)
    assert len(plot.figure.axes) == 16
