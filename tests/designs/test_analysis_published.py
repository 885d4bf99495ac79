import json

import numpy as np
import pandas as pd
import pytest

from multirun_designs.analysis import analysis_summary, analyze
from multirun_designs.analysis.lenth import lenth_for, t_limits
from multirun_designs.spec import Factor, Response, Spec

EXAMPLES = [
    "eye_focus_foldover",
    "filtration_rate",
    "injection_moulding",
    "plackett_burman_12",
    "plasma_etch",
    "weld_strength_lenth",
]


def assert_holds(found, expected, path):
    if isinstance(expected, dict):
        if path[-1] in ("effects", "anova", "coefficients", "word_length_pattern"):
            assert list(found) == list(expected), path
        for key, value in expected.items():
            assert_holds(found[key], value, (*path, key))
    elif isinstance(expected, float):
        tolerance = 0.015 if path[-1].endswith("_simulated") else 1e-6
        assert found == pytest.approx(expected, rel=tolerance, abs=1e-30), path
    else:
        assert found == expected, path


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_worked_value_is_reproduced_in_any_row_order(shared, example):
    folder = shared / "doe" / example
    expected = json.loads((folder / "expected.json").read_text())
    for name, entry in expected["analyses"].items():
        table = pd.read_csv(folder / entry.pop("csv")).sample(frac=1, random_state=1)
        spec = Spec(
            factors=tuple(Factor(name=name, levels=(-1, 1)) for name in expected["factors"]),
            responses=(Response(name="y"),),
            block="Blocks" if "Blocks" in table else None,
        )
        models = {name: model["terms"] for name, model in entry["models"].items()}
        summary = analysis_summary(analyze(table, spec), models=models)
        assert_holds(json.loads(json.dumps(summary, allow_nan=False)), entry, (name,))


def test_lenth_limits_match_the_published_tables(shared):
    published = json.loads((shared / "doe" / "lenth_critical_values.json").read_text())
    for row in published["multipliers_of_pse"]:
        lenth = lenth_for(np.eye(row["m"]), row["m"]).published
        assert t_limits(row["m"], 0.05) == pytest.approx((row["me_t"], row["sme_t"]), rel=1e-6)
        assert lenth.limit(0.05) == pytest.approx(row["me_simulated"], rel=0.01)
        assert lenth.largest_limit(0.05) == pytest.approx(row["sme_simulated"], rel=0.01)


@pytest.mark.parametrize("name", ["corners.csv", "with_centre.csv"])
def test_the_filtration_experiment_gives_the_textbook_s_five_effects(shared, name):
    spec = Spec(
        factors=tuple(Factor(name=name, levels=(-1, 1)) for name in "ABCD"),
        responses=(Response(name="y"),),
    )
    analysis = analyze(pd.read_csv(shared / "doe" / "filtration_rate" / name), spec)
    assert analysis.findings.term.tolist() == ["A", "C", "D", "AC", "AD"]
    assert analysis.outliers.empty
