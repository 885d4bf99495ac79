import html
import json
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import multirun_designs as md
from benchmarks.report import NOTE, simulate
from multirun_designs.study.study import Study
from nmt_lab.config import LoggerConfig
from nmt_lab.report import attention, budget, learning, report
from nmt_lab.report.runs import failed_runs, finished_runs, labelled_study
from nmt_lab.report.study import asks_for_claims
from tests import offline_wandb

LOGGER = LoggerConfig(name="wandb", project="p", entity=None, mode="auto", upload_sentences=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("report") / "trial", ["en-tr"], [1, 2])
    report(folder, LOGGER)
    return folder


@pytest.fixture(scope="module")
def page(study):
    return html.unescape((study / "report.html").read_text(encoding="utf-8"))


def equal_minus_unequal(table):
    means = table.groupby(table["key_dim"] == table["value_dim"])["chrf"].mean()
    return means[True] - means[False]


def test_equal_against_unequal_dimensions_comes_with_its_chain(study, page):
    row = pd.read_csv(study / "tables" / "equal-minus-unequal.csv").iloc[0]
    assert row["Effect"] == pytest.approx(equal_minus_unequal(md.load(study)[0]))
    assert "whole chain tgt_embed × seq_len = key_dim × value_dim" in page


def test_that_contrast_keeps_its_sign_where_the_chain_reverses_it(study):
    table, spec = md.load(study)
    table = table.assign(seq_len=44 - table["seq_len"])
    analysis = md.analyze(table, replace(spec, responses=spec.responses[:1]))
    row = attention.equal_minus_unequal(analysis, analysis.effects).iloc[0]
    assert row["label"] == "tgt_embed × seq_len = -key_dim × value_dim"
    assert row["effect"] == pytest.approx(equal_minus_unequal(table))
    assert 0 < row["sim_low"] < row["low"] < row["effect"] < row["high"] < row["sim_high"]


def test_different_levels_for_key_and_value_give_no_such_contrast(study):
    table, spec = md.load(study)
    factors = [replace(f, levels=(16, 64)) if f.name == "key_dim" else f for f in spec.factors]
    table = table.assign(key_dim=2 * table["key_dim"])
    (text,) = attention.key_and_value(
        md.analyze(table, replace(spec, factors=tuple(factors)))
    ).blocks
    assert "no contrast" in text


def test_overfitting_needs_training_up_and_validation_down(page):
    assert "validation accuracy falls with: src_embed at 96 rather than 48 in en-tr." in page


def test_a_factor_that_overfits_at_its_low_level_is_named_too(study):
    table, spec = md.load(study)
    table = table.assign(src_embed=144 - table["src_embed"])
    responses = tuple(r for r in spec.responses if r.name in learning.ACCURACIES)
    verdict = learning.overfitting(md.analyze(table, replace(spec, responses=responses))).blocks[0]
    assert "falls with: src_embed at 48 rather than 96 in en-tr." in verdict


def test_a_factor_of_three_levels_can_overfit_too():
    table = pd.DataFrame(
        product((16, 32, 64), (1, 2), range(3)), columns=["width", "heads", "seed"]
    )
    rise = np.log2(table["width"]) / 20 + np.random.default_rng(0).normal(0, 0.002, len(table))
    table = table.assign(train_acc=rise, valid_acc=1 - rise, acc_gap=2 * rise, valid_loss=rise)
    spec = md.Spec(
        factors=(
            md.Factor(name="width", levels=(16, 32, 64)),
            md.Factor(name="heads", levels=(1, 2)),
        ),
        responses=tuple(md.Response(name=name) for name in table.columns[3:]),
    )
    verdict = learning.overfitting(md.analyze(table, spec)).blocks[0]
    assert "falls with: width at 64 rather than 16;" in verdict
    assert "validation loss rises too with: width at 64 rather than 16;" in verdict


def test_samples_come_from_the_best_and_the_worst_run(study):
    runs = md.load(study)[0].sort_values("chrf")["run"].tolist()
    sample = pd.read_csv(study / "tables" / "samples-en-tr.csv").iloc[0]
    assert (sample["Best run"], sample["Worst run"]) == (f"By {runs[-1]}.", f"By {runs[0]}.")


def test_the_curve_of_a_collapsed_run_stands_out(study):
    table, spec = md.load(study)
    table.loc[5, "chrf"] -= 30
    analysis = md.analyze(table, replace(spec, responses=spec.responses[:1]))
    runs = finished_runs(study, table, analysis)
    (plot,) = learning.curves(analysis, runs).blocks
    assert f"outlying: {table['run'][5]}." in plot.caption
    (line,) = plot.figure.axes[-1].lines
    assert list(line.get_ydata()) == runs[5].files.curves()["chrf"]


def test_a_failed_run_shows_its_curve_if_it_has_one(study, tmp_path):
    table, spec = md.load(study)
    table.loc[[3, 4], ["status", "chrf"]] = "failed", np.nan
    shutil.copytree(study / "runs", tmp_path / "runs")
    analysis = md.analyze(table, replace(spec, responses=spec.responses[:1]))
    with_curve, without = failed = failed_runs(tmp_path, table, spec)
    first = {name: values[0] for name, values in with_curve.files.curves().items()}
    with_curve.files.write_curves([first, first | {"step": 999, "valid_loss": np.inf}])
    (without.files.path / "curves.csv").unlink()
    (plot,) = learning.curves(analysis, finished_runs(tmp_path, table, analysis) + failed).blocks
    assert plot.caption.endswith(f"Dotted, as failed: {table['run'][3]}.")
    (line,) = plot.figure.axes[-1].lines
    assert line.get_xdata().tolist() == [first["step"], 999]


def test_the_claims_appear_only_if_the_study_asks(study, page):
    assert "five claims" not in page
    stored = Study.open(study)
    spec = replace(stored.manifest.spec, arguments=("experiment=turkish",))
    assert not asks_for_claims(stored)
    for change in ({"sections": ("claims",)}, {"spec": spec}):
        assert asks_for_claims(replace(stored, manifest=replace(stored.manifest, **change)))


def test_size_and_budget(study, page):
    costs = pd.read_csv(study / "tables" / "cost-effects.csv").set_index("Term")
    assert costs.loc["tgt_embed", "Parameters"] == 160_000
    assert costs.loc["seq_len", ["Parameters", "Updates"]].tolist() == [0, 270]
    assert "The training budget was 2 epochs. The runs made unequal updates" in page


def test_early_stopping_and_averaging_are_mentioned(study, tmp_path):
    table, spec = md.load(study)
    ended = [{"budget_steps": 10**6}, {"budget_steps": 1, "averaged_steps": [1, 2]}]
    for name, metrics in zip(table["run"], [*ended, ended[1]], strict=False):
        (tmp_path / "runs" / name).mkdir(parents=True)
        (tmp_path / "runs" / name / "metrics.json").write_text(json.dumps(metrics))
    analysis = md.analyze(table, replace(spec, responses=spec.responses[:1]))
    runs = finished_runs(tmp_path, table, analysis)
    text = budget.size_and_budget(analysis, table, runs).blocks[0]
    assert "1 run stopped early" in text
    assert "In 2 runs the final weights are a mean" in text


def test_curves_and_budget_do_without_missing_files(study, tmp_path):
    copy = shutil.copytree(study / "runs", tmp_path / "runs")
    (copy / "run-000" / "curves.csv").unlink()
    (copy / "run-001" / "curves.csv").write_text("step,chrf\n1")
    for config in copy.glob("*/config.json"):
        config.write_text(json.dumps({"train": {"epochs": 2, "steps": 500}}))
    (copy / "run-002" / "config.json").write_text("{")
    table, spec = md.load(study)
    analysis = md.analyze(table, spec)
    runs = finished_runs(tmp_path, table, analysis)
    (plot,) = learning.curves(analysis, runs).blocks
    ends = [line[-1, 1] for line in plot.figure.axes[-1].collections[0].get_segments()]
    assert ends == pytest.approx(table["chrf"][table["run"] > "run-001"].tolist())
    assert "budget was 500 updates" in budget.size_and_budget(analysis, table, runs).blocks[0]


def test_the_summary_run_carries_results_effects_and_plots_but_no_sentences(study):
    (folder,) = study.glob("wandb/offline-run-*")
    records = offline_wandb.records(folder)
    run = next(record.run for record in records if record.HasField("run"))
    assert (run.project, run.run_group, run.job_type, run.notes) == ("p", "trial", "summary", NOTE)
    assert [record.exit.exit_code for record in records if record.HasField("exit")] == [0]

    def logged(name):
        (path,) = folder.glob(f"files/media/table/{name}_*.json")
        content = json.loads(path.read_text())
        return pd.DataFrame(content["data"], columns=content["columns"])

    assert logged("results")["chrf"].tolist() == pytest.approx(md.load(study)[0]["chrf"].tolist())
    effects = pd.read_csv(study / "effects.csv")["effect"]
    assert logged("effects")["effect"].tolist() == pytest.approx(effects.tolist())
    plots = list(folder.glob("files/media/html/plots/*.html"))
    assert len(plots) == len(list(study.glob("figures/*.svg"))) == 12
    assert not any(b"I see." in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_study_without_a_test_set_misses_no_score(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    for path in copy.glob("runs/*/result.json"):
        result = json.loads(path.read_bytes())
        result["values"] |= {"test_bleu": None, "test_chrf": None}
        path.write_text(json.dumps(result))
    assert any("left out" in note for note in md.analyze(*md.load(copy)).notes)
    assert not any("left out" in note for note in md.analyze(*labelled_study(copy)).notes)
