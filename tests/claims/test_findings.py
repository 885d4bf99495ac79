"""docs/findings.md says what the committed tables give."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nmt_lab.cli.main import main

ROOT = Path(__file__).parents[2]
TABLES = [ROOT / "examples" / "turkish" / f"{name}.csv" for name in ("frac16", "fold", "splits")]
PAGE = (ROOT / "docs" / "findings.md").read_text("utf-8")


def section(title):
    return PAGE.split(f"## {title}\n")[1].split("\n##")[0].replace("−", "-")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    out = tmp_path_factory.mktemp("joined")
    assert main(["report", *map(str, TABLES), "--claims", "--out", str(out)]) == 0
    return out / "tables"


def test_the_verdicts(tables):
    stated = re.findall(r"^\| (\d\w?|Key × heads)\b[^|]+\| \*\*(\w+)\*\* \|", PAGE, re.MULTILINE)
    computed = pd.read_csv(tables / "claims.csv")
    assert [(claim.lower(), verdict) for claim, verdict in stated] == list(
        zip(computed["Claim"], computed["Verdict"], strict=True)
    )


def test_the_main_effects_are_plain_differences_of_means(tables):
    runs = pd.concat(map(pd.read_csv, TABLES[:2]))
    joint = pd.read_csv(tables / "joint.csv", index_col=0).iloc[:, 0]
    text = section("What mattered")
    stated = re.findall(r"^\| `(\w+)`, (\d+) → (\d+) \| \**([+\d.]+)", text, re.MULTILINE)
    assert len(stated) == 6
    for factor, low, high, effect in stated:
        means = runs.groupby(factor)["chrf"].mean()
        assert joint[factor] == pytest.approx(means[int(high)] - means[int(low)])
        assert f"{joint[factor]:+.2f}" == effect


def test_values_against_keys_at_both_budgets():
    runs = pd.read_csv(ROOT / "examples" / "turkish" / "long.csv")
    cells = r"\| \**([-+][\d.]+)[^|]+" * 2
    stated = re.findall(rf"^\| `(\w+)`[^|]*{cells}", section("Values against keys"), re.MULTILINE)
    assert len(stated) == 12

    def effect(some, factor, response):
        return some.groupby(factor)[response].mean().diff().iloc[1]

    for row, (name, *printed) in enumerate(stated):
        for text, (_, some) in zip(printed, runs.groupby("steps"), strict=True):
            if row < 6:
                value = effect(some, name, "chrf")
            else:
                value = effect(some, "value_dim", name) - effect(some, "key_dim", name)
            assert f"{value:+.{len(text) - 3}f}" == text


def test_the_split_at_the_longer_budget():
    runs = pd.read_csv(ROOT / "examples" / "turkish" / "long-splits.csv")
    means, text = runs.groupby("key_dim")["test_chrf"].mean(), section("A fixed sum")
    square, slope, _ = np.polyfit(runs["key_dim"], runs["chrf"], 2)
    assert f"peaks at d_k = {-slope / 2 / square:.0f}," in text
    assert f"loses {means[32] - means[56]:.1f} test chrF" in text


def test_the_effects_of_modern_choices():
    runs = pd.read_csv(ROOT / "examples" / "modern" / "modern16.csv", keep_default_na=False)
    stated = re.findall(r"^\| `(model\.\w+)`[^|]*\|(.+)\|$", PAGE.replace("−", "-"), re.MULTILINE)
    assert len(stated) == 6
    for factor, cells in stated:
        changed = runs[factor] != runs[factor][0]  # The first run is the original Transformer.
        for response, cell in zip(
            ("chrf", "valid_loss", "test_chrf"), cells.split("|"), strict=True
        ):
            effect = runs[response][changed].mean() - runs[response][~changed].mean()
            printed = cell.split()[0].strip("*")
            assert f"{effect:+.{len(printed) - 3}f}" == printed


def test_the_means_of_rotary_positions_by_key_size():
    runs = pd.read_csv(ROOT / "examples" / "modern" / "rotary.csv")
    for positions, means in runs.pivot_table("chrf", "model.positions", "key_dim").iterrows():
        assert f"| {positions} | {means[8]:.2f} | {means[32]:.2f} |" in PAGE
