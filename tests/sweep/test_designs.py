import csv
import runpy
from functools import partial
from itertools import product
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf

from multirun_designs.launch.order import shuffled, with_short_tail
from multirun_designs.overrides import literal
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.compose import Composer

FOUR = "a=0,1 b=0,1 c=0,1 d=0,1"
SIZED = "hydra.sweeper.app._target_=tests.sweep.toy.Sized"
CONF = str(Path(__file__).parent / "conf")


def points(swept):
    return [tuple(int(row[name]) for name in "abc") for row in swept.rows]


def test_the_example_gets_a_design_results_and_a_report(sweep):
    script = str(Path(__file__).parents[2] / "examples" / "cake.py")
    example = partial(runpy.run_path, script, run_name="__main__")
    swept = sweep("hydra/launcher=basic hydra/job_logging=none", example, folder=None)
    study = Path("studies/cake")
    with (study / "effects.csv").open(encoding="utf-8-sig") as table:
        effects = {(row["response"], row["term"]): row["effect"] for row in csv.DictReader(table)}
    assert swept.status == 0
    assert float(effects["taste", "sugar"]) == pytest.approx(4, abs=0.6)
    assert float(effects["price", "eggs"]) == pytest.approx(0.6)
    assert "oven.minutes" in (study / "report.html").read_text()
    assert "Main effects on taste" in swept.out
    assert "glyph" not in swept.out + swept.err


def test_a_signed_generator_picks_its_half_and_each_run_gets_its_own_values(sweep):
    swept = sweep("a=0,1 b=0,1 c=0,1 \"design.generators='c=-ab'\"")
    assert set(points(swept)) == {(0, 0, 0), (1, 1, 0), (1, 0, 1), (0, 1, 1)}
    expected = [10.001 + 2 * a - b + 3 * a * c for a, b, c in points(swept)]
    assert list(map(float, swept.column("y"))) == pytest.approx(expected)
    assert swept.column("more.width") == ["10"] * 4
    assert swept.calls != swept.column("run")


def test_lists_cross_declared_factors_which_may_be_groups(quick):
    swept = quick("+design.factors.shape=[round,square] site=x,y seed=2")
    assert list(swept.rows[0])[:6] == ["run", "status", "site", "seed", "shape", "y"]
    assert swept.column("y") == ["10.002", "14.002"] * 2
    spec = Study.open("s").spec
    assert (spec.groups, spec.replicate) == (("site",), "seed")
    assert spec.factors[0].overrides == ("shape=round", "shape=square")


def test_centre_points_lie_midway_and_have_seeds_of_their_own(sweep):
    swept = sweep(f"size=low,high rate=0.1,0.2 design.centre=2 {SIZED}")
    centre = [(r["size"], r["more.width"], r["rate"], r["y"]) for r in swept.rows[4:]]
    assert sorted(centre) == [("20", "20", "0.15", "10.001"), ("20", "20", "0.15", "11.001")]
    assert Study.open("s").spec.factors[0].levels == (10, 30)


def test_blocks_run_one_after_the_other(quick):
    swept = quick("a=0,1 b=0,1 design.blocks=2")
    block = dict(zip(swept.column("run"), swept.column("block"), strict=True))
    assert [block[name] for name in swept.calls] == ["1", "1", "2", "2"]
    assert swept.column("block") == ["1", "2", "2", "1"]


def test_listed_runs_change_the_base_config(quick):
    swept = quick("'design.points=[{},{a:1},{shape:square}]' b=2")
    assert [(r["a"], r["shape"], r["y"]) for r in swept.rows] == [
        ("0", "round", "8.001"),
        ("1", "round", "10.001"),
        ("0", "square", "12.001"),
    ]


def test_replicates_need_no_seed_key(quick):
    swept = quick("a=0,1 ~seed design.replicates=2")
    assert swept.column("replicate") == ["1", "1", "2", "2"]


def test_a_dry_run_gives_aliases_and_power_and_writes_nothing(quick):
    swept = quick(f"{FOUR} design.runs=8 design.noise=0.5 dry_run=true")
    assert "ab = cd" in swept.out
    assert "seeds differ by a deviation of 0.5" in swept.out
    assert (swept.status, swept.calls, Path("s").exists()) == (0, [], False)
    assert "12 runs: 12 left" in quick(f"{FOUR} design.kind=plackett-burman dry_run=true").out


def test_a_follow_up_runs_only_new_points_and_only_once(quick):
    three = "a=0,1 b=0,1 c=0,1 design.runs=4"
    quick(three)
    swept = quick(f"{three} design.separate=a:c")
    assert len(swept.calls) == 4
    assert set(points(swept)) == set(product((0, 1), repeat=3))
    assert {row["block"] for row in swept.rows if row["run"] in swept.calls} == {"2"}
    again = quick(f"{three} design.separate=a:c")
    assert (again.status, again.calls) == (0, [])
    assert "would separate nothing" in quick(f"{three} design.separate=b:c").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("+design.factors.a=[0,1] a=1", "a=1 would hold a at one level"),
        ("+design.factors.a=[0,1] a=2,3", "which is already a factor"),
        ("size=low,high box.width=5", "both give one config"),
        (f"{FOUR} design.runs=8 design.fold=[a,b]", "repeats the same 8 runs"),
        ("a=0,1,2 design.runs=8", "needs factors with two levels, but a has 3"),
        ("a=0,1 design.centre=1", "no whole number lies midway"),
        ("a=0,1 design.fold=a,b", "A list is written design.fold=[a,b]"),
        ("a=0,1 +design.rums=8", "Unknown key design.rums"),
        ("a=0,1 study.alpha=5", "study.alpha must lie between 0 and 1"),
    ],
)
def test_a_bad_plan_stops_before_any_run(quick, line, message):
    swept = quick(line)
    assert (swept.status, swept.calls, Path("s").exists()) == (2, [], False)
    assert message in swept.err


def test_shared_compositions_equal_hydras_own():
    with hydra.initialize_config_dir(CONF, version_base="1.3"):
        loader = hydra.core.global_hydra.GlobalHydra.instance().config_loader()
        master = hydra.compose("toy", return_hydra_config=True)
        composer = Composer(loader, master, ["b=2"], {"size": "box.width"})
        for a, size in product((0, 1), ("low", "high", "huge")):
            shared = composer.compose([f"size={size}"], [f"a={a}"])
            own = loader.load_sweep_config(master, ["b=2", f"size={size}", f"a={a}"])
            assert OmegaConf.to_container(shared) == OmegaConf.to_container(own)


def test_listed_runs_share_a_composition_and_none_of_their_values(monkeypatch):
    with hydra.initialize_config_dir(CONF, version_base="1.3"):
        loader = hydra.core.global_hydra.GlobalHydra.instance().config_loader()
        master, load, loaded = hydra.compose("toy", [], True), loader.load_sweep_config, []
        monkeypatch.setattr(loader, "load_sweep_config", lambda *a: loaded.append(a[1]) or load(*a))
        composer = Composer(loader, master, [], {})
        for values in (["a=1"], ["a=2", "b=3"], ["c=4"], ["c=5", "+e=6"], ["box.width=7", "c=8"]):
            shared, own = composer.compose([], values), load(master, values)
            assert OmegaConf.to_container(shared) == OmegaConf.to_container(own)
        assert loaded == [["a=1"], ["c=4"], ["c=5", "+e=6"]]
        with pytest.raises(hydra.errors.ConfigCompositionException, match="absent"):
            composer.compose([], ["a=1", "box.absent=2"])


def test_a_runs_name_says_what_a_class_replaces():
    labels = {"model.attention._target_": "mine.Mine", "optim.lr": 0.1}
    assert App().run_name(labels) == "attention_mine.Mine-lr0.1"


def test_any_text_survives_as_an_override():
    with hydra.initialize_config_dir(CONF, version_base="1.3"):
        for text in ["ç (1), [2]", 'it\'s "so"', "a\\${b}\\", "null", "1e3"]:
            assert hydra.compose("toy", [f"site={literal(text)}"]).site == text


def test_the_order_is_seeded_and_ends_on_the_cheapest_runs():
    blocks, costs = [1] * 16, list(range(16))
    order = shuffled(blocks, seed=1)
    assert order == shuffled(blocks, seed=1) != shuffled(blocks, seed=2)
    ended = with_short_tail(order, blocks, costs, slots=2)
    assert ended == [index for index in order if index > 3] + [3, 2, 1, 0]
    assert with_short_tail(order, blocks, costs, slots=1) == order
