"""The benchmark's arithmetic. No peer is installed, and nothing is timed."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import speed
from benchmarks.toolkits import arithmetic, rows
from benchmarks.toolkits.job import Mark, Outcome, Shape
from benchmarks.toolkits.plan import RECIPES, Plan, Recipe, read
from benchmarks.toolkits.probe import Finished, Probe
from benchmarks.toolkits.tokens import as_words, peer_vocabulary
from multirun_designs.errors import UserError
from nmt_lab.data.corpus import Sentences

linux = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")


def test_flops_agree_with_torchs_count_of_its_own_transformer():
    shape = Shape(
        layers=2, width=8, heads=2, feed_forward=24, vocabulary=30, dropout=0, smoothing=0
    )
    model = torch.nn.Transformer(8, 2, 2, 2, 24, batch_first=True)
    source, target = (torch.ones(1, length, 8, requires_grad=True) for length in (5, 7))
    with FlopCounterMode(display=False) as counter:
        torch.nn.Linear(8, 30)(model(source, target)).sum().backward()
    flops = arithmetic.flops_per_target_token(shape, np.array([5]), np.array([7]))
    assert flops * 7 == pytest.approx(counter.get_total_flops())


def test_a_rate_leaves_out_the_warm_up():
    assert arithmetic.tokens_per_second(Mark(2, 10.0, 400), Mark(5, 12.0, 1000)) == 300


@pytest.mark.parametrize(
    ("steps", "checks"),
    [(300, [200, 250, 300]), (260, [200, 250, 260]), (250, [150, 200, 250]), (20, [20])],
)
def test_checks_lie_on_one_grid_and_at_the_end(steps, checks):
    assert arithmetic.check_steps(steps, 50, 0.6) == checks


def test_the_goal_counts_when_first_reached_and_is_never_rounded_up_to():
    marks = [Mark(n, n, n, bleu) for n, bleu in enumerate([27.99, 28.0, 27.5, 29.0])]
    assert arithmetic.first_reaching(marks, 28) == marks[1]
    assert arithmetic.first_reaching(marks[:1], 28) is None


def test_peers_batches_follow_their_own_rules():
    lengths = np.full(10, 5)  # Eole counts the start mark too, and JoeyNMT overshoots.
    assert arithmetic.eole_batches(lengths, lengths, 17) == 5
    assert arithmetic.eole_batches(lengths, lengths, 18) == 4
    assert arithmetic.joeynmt_batches(lengths, lengths, 21) == 2


@pytest.mark.parametrize("batches", rows.PEER_BATCHES.values())
def test_a_matched_batch_size_gives_as_many_updates_an_epoch(batches):
    source, target = np.random.default_rng(0).integers(4, 40, (2, 3000))
    budget = arithmetic.matching_budget(lambda size: batches(source, target, size), 70, 1000)
    assert batches(source, target, budget) == pytest.approx(70, abs=2)


@linux
def test_the_clock_skips_start_up_and_validation_and_stops_at_the_goal():
    time, scores, saved = [100.0], iter([20.0, 28.5]), []

    def slow_translation():
        time[0] += 50
        return []

    job = SimpleNamespace(marks=[2, 3, 9], check=True, stop_at=28)
    probe = Probe(job, lambda _: next(scores))
    probe.now = lambda: time[0]
    with pytest.raises(Finished):
        for _ in range(9):
            probe.before_batch(torch.nn.Linear(2, 3))
            time[0] += 1
            probe.after_update(10, slow_translation, lambda: saved.append(probe.steps))
    assert probe.outcome.marks == [Mark(2, 2.0, 20, 20.0), Mark(3, 3.0, 30, 28.5)]
    assert (probe.outcome.parameters, saved) == (9, [3])


def test_throughput_is_the_median_of_the_rounds():
    runs = [Outcome([Mark(1, 1.0, 50), Mark(3, 1.0 + seconds, 250)]) for seconds in (1, 2, 20)]
    found = rows.throughput(runs, flops=3.0, peak=600.0)
    assert (found["tokens_per_second"], found["tokens_per_update"]) == (100, 100)
    assert found["share_of_peak"] == 0.5


@pytest.mark.parametrize("change", [{"parameters": 1020}, {"torch": "2.0"}])
def test_another_model_or_torch_is_refused(change):
    ours = Outcome(parameters=1000, torch="2.13")
    rows.require_same_model({"ours": ours, "eole": replace(ours, parameters=1005)})
    with pytest.raises(RuntimeError, match="eole"):
        rows.require_same_model({"ours": ours, "eole": replace(ours, **change)})


def run(seconds, bleu=28.1, at_first_check=False):
    check = {"step": 50, "seconds": seconds or 1.0, "tokens": 500, "bleu": bleu}
    return {
        "seconds": seconds,
        "at_first_check": at_first_check,
        "checks": [check],
        "peak_bytes": 1,
    }


def test_best_optimisers_and_adam_are_compared_apart():
    ratios = rows.quality_ratios({"adam": run(50), "muon": run(20)}, {"adam": run(100)})
    assert ratios == {"speedup": 5, "speedup_over_fp32": 5, "speedup_adam": 2}


def test_eole_counts_in_the_precision_in_which_it_is_faster():
    ratios = rows.quality_ratios({"muon": run(20)}, {"adam": run(100), "adam_bf16": run(60)})
    assert (ratios["speedup"], ratios["speedup_over_fp32"]) == (3, 5)
    for bf16, expected in ((50, 2), (10, 4)):
        sides = {
            side: {"tokens_per_second": rate, "update_seconds": 1 / rate, "peak_bytes": 1}
            for side, rate in {"ours": 100, "eole": 25, "eole_bf16": bf16}.items()
        }
        ratios = rows.training_ratios(sides)
        assert (ratios["speedup"], ratios["speedup_over_fp32"]) == (expected, 4)


def test_a_miss_gives_no_ratio_and_says_so():
    sides = {"ours": {"adam": run(None, 27.9), "muon": run(20)}, "eole": {"adam": run(100)}}
    ratios = rows.quality_ratios(*sides.values())
    assert ratios == {"speedup": 5, "speedup_over_fp32": 5, "speedup_adam": None}
    text = "\n".join(speed.quality_lines({"sides": sides, "goal": 28} | ratios))
    assert "Adam against Adam, no ratio" in text
    assert text.count("missed the goal") == 1


@pytest.mark.parametrize("eole", [run(None, 27.9), run(100, at_first_check=True)])
def test_no_speedup_is_claimed_without_eoles_time(eole):
    assert rows.quality_ratios({"adam": run(20)}, {"adam": eole})["speedup"] is None


def test_decoding_is_compared_with_each_peer_that_ran():
    rates = {"ours": 600, "eole": 100, "ctranslate2": 400}
    sides = {side: {"sentences_per_second": rate} for side, rate in rates.items()}
    result = speed.result({"train_base": {"speedup": 2}, "decode": rows.decode_ratios(sides)}, {})
    assert result["speedup_over_eole"] == {"train_base": 2, "decode": 6}
    assert result["speedup_over_ctranslate2"] == {"decode": 1.5}
    del sides["ctranslate2"]
    assert rows.decode_ratios(sides)["speedup_over_ctranslate2"] is None


def test_peers_get_the_same_sentences_and_as_many_words():
    sentences = Sentences(np.array([5, 9, 3], np.uint16), np.array([0, 2, 2, 3]))
    assert as_words(sentences) == "5 9\n\n3\n"
    assert peer_vocabulary(10, sentences.ids) == [3, 5, 6, 7, 8, 9]


def test_the_shipped_recipes_load():
    assert set(read(RECIPES, Plan).time_to_bleu.recipes) == {"ours", "eole"}
    for path in (RECIPES.parent / "candidates").glob("*.yaml"):
        recipes = read(path, list[Recipe])
        assert len({repr(recipe) for recipe in recipes}) == len(recipes), path


@pytest.mark.parametrize("text", ["- {steps: 5}", "- {steps: 0, batch_tokens: 9}", "- [", "a: 1"])
def test_a_bad_candidate_list_is_named(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=r"mine\.yaml"):
        read(tmp_path / "mine.yaml", list[Recipe])
