"""Saved tables joined without their folders."""

import html
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.verdicts import PAIRS, WORLDS, by_claim, simulate
from multirun_designs import analyze
from multirun_designs.errors import UserError
from multirun_designs.study.identity import fingerprint
from multirun_designs.study.study import MIXED_CODE
from nmt_lab.cli.main import main
from nmt_lab.report.saved import IDENTITY, RESPONSES, join
from nmt_lab.study.corpora import TEXT
from tests.claims.test_verdicts import split_study

WHOLE, SPEC = simulate(WORLDS["true"], 0)


def marked(table, code="1", **changes):
    def mark(pair):
        settings = {"pair": pair, "data": pair, TEXT: pair, "optim.lr": 0.007} | changes
        return fingerprint(settings, code, ["pair"])

    names = "run" + table.index.astype(str)
    return table.assign(run=names, params=1000, fingerprint=table["pair"].map(mark))


FIRST = marked(WHOLE[WHOLE["block"] == 1].drop(columns="block"))
FOLD = marked(WHOLE[WHOLE["block"] == 2])
SPLITS = marked(split_study(SPEC, lambda pair, key: 2 * (key == 16))[0]).assign(
    status="done", src_embed=96, tgt_embed=96, heads=4, seq_len=32
)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(*tables, **options):
        paths = [Path(f"stage{number}.csv") for number in range(1, len(tables) + 1)]
        for path, table in zip(paths, tables, strict=True):
            table.to_csv(path, index=False, **options)
        return paths

    return save


def same_runs(table):
    columns = [*IDENTITY, "block", "chrf"]
    ours, whole = (t[columns].sort_values(IDENTITY).reset_index(drop=True) for t in (table, WHOLE))
    pd.testing.assert_frame_equal(ours, whole, check_dtype=False)


def test_one_command_reports_on_three_stages(saved, capsys):
    assert main(["report", *map(str, saved(SPLITS, FOLD, FIRST)), "--claims", "--out", "out"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    page = html.unescape(Path("out/report.html").read_text(encoding="utf-8"))
    for text in (printed, page):
        assert "4b. The key × heads interaction depends on the language: SUPPORTED." in text
        assert "Key × heads survives being separated from source × target: SUPPORTED." in text
    assert "differ from 32 + 32: 16 + 48 in de-tr" in page
    rows = pd.read_csv("out/tables/claims.csv", index_col="Claim")
    expected = by_claim((WHOLE, SPEC))["1"].outcome.deciding
    assert rows.loc["1", ["Verdict", "Margin"]].tolist() == ["supported", 1]
    assert rows.loc["1", ["Effect", "Low", "High"]].tolist() == pytest.approx(
        [expected.effect, expected.low, expected.high]
    )
    evidence = pd.read_csv("out/tables/claim-evidence.csv", index_col="Contrast")
    assert evidence.loc["the split 16 + 48 minus the equal one in de-tr", "Reading"] == "shown"


@pytest.mark.parametrize(
    "tables",
    [
        (FIRST, FOLD),
        (FIRST, marked(WHOLE)),
        (FOLD, FIRST, FOLD),
        (FIRST.assign(status=["pending"] + ["done"] * 95), FOLD, FIRST),
        [marked(WHOLE[WHOLE["pair"] == pair]) for pair in PAIRS],
        (FIRST.rename(columns=str.upper).assign(STATUS="Done"), FOLD.iloc[::-1, ::-1]),
    ],
)
def test_each_run_counts_once_in_its_block(saved, tables):
    (table, spec), splits = join(saved(*tables), SPEC)
    same_runs(table)
    assert (spec.factors, spec.block, spec.notes, splits) == (SPEC.factors, "block", (), None)


def test_a_spreadsheets_copy_reads_the_same(saved):
    same_runs(join(saved(FIRST, FOLD, sep=";", decimal=",", encoding="utf-8-sig"), SPEC)[0][0])


def test_columns_of_a_later_release_join_with_tables_that_lack_them(saved):
    later = FOLD.assign(train_tokens=10**6, train_flops=2.5e15, ter=50.0)
    spec = replace(SPEC, responses=RESPONSES, costs=("params", "kv_bytes", "train_flops"))
    table, spec = join(saved(FIRST, later), spec)[0]
    same_runs(table)
    assert table.groupby("block")["train_flops"].count().to_dict() == {1: 0, 2: 96}
    assert {each.name for each in spec.responses} == {"ter", *(r.name for r in SPEC.responses)}
    assert spec.costs == ("params", "train_flops")
    assert "params" in set(analyze(table.assign(params=table["heads"]), spec).front["cost"])


def test_notes_carry_over_and_other_code_gets_one(saved):
    tables = FIRST.assign(note="It is synthetic. Mind."), marked(FOLD, "2").assign(note="Mind.")
    assert join(saved(*tables), SPEC)[0][1].notes == ("It is synthetic.", "Mind.", MIXED_CODE)


def test_centre_runs_leave_two_levels(saved):
    middle = {factor.name: sum(factor.levels) // 2 for factor in SPEC.factors}
    table = pd.concat([FIRST, FIRST.drop_duplicates(["pair", "seed"]).assign(**middle)])
    assert join(saved(table), SPEC)[0][1].factors == SPEC.factors


def test_centre_runs_stay_in_their_blocks(saved):
    middle = {factor.name: sum(factor.levels) // 2 for factor in SPEC.factors}
    first = pd.concat([FIRST, FIRST.head(1).assign(**middle)])
    fold = pd.concat([FOLD, FOLD.head(1).assign(**middle, seed=1001)])
    table = join(saved(first, fold), SPEC)[0][0]
    assert table[table["heads"] == 3].set_index("seed")["block"].to_dict() == {1: 1, 1001: 2}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (marked(FOLD, **{"optim.lr": 0.01}), r"differ in their settings under optim\.\*"),
        (marked(SPLITS, **{"train.steps": 5}), r"differ in their settings under train\.\*"),
        (marked(FOLD, data="other"), "differ in the corpus of en-tr"),
        (FOLD.replace({"pair": {p: f"x{p}" for p in PAIRS}}), "trained on the same text as en-tr"),
        (FOLD.drop(columns="fingerprint"), "stage2.csv, line 2: its fingerprint is missing"),
        (FOLD.assign(fingerprint="v99 a:1"), "from a later release"),
        (FOLD.replace({"heads": {4: 8}}), "different levels of heads: 2 to 4 in stage1.csv"),
        (FOLD.drop(columns="heads"), "stage2.csv has no column 'heads'"),
        (FOLD.assign(seed=[None] + [1] * 95), "line 2: 'seed' is empty"),
        (FOLD.assign(status="failed"), "no finished run"),
    ],
)
def test_tables_that_would_mix_are_refused(saved, second, cause):
    with pytest.raises(UserError, match=cause):
        join(saved(FIRST, second), SPEC)


def test_longer_budgets_are_paired_groups_with_their_own_section(saved):
    short = FIRST[FIRST["pair"] == "en-tr"].assign(steps=100, **{"train.extend": 1})
    long = marked(short, **{"train.extend": 4}).assign(steps=400, **{"train.extend": 4})
    long["chrf"] += 3 * (long["heads"] == 4)
    both = pd.concat([short, long])
    table, spec = join(saved(both), SPEC)[0]
    assert (len(table), spec.groups[1:], spec.scoring) == (64, *[("train.extend",)] * 2)

    assert main(["report", "stage1.csv", "--out", "out"]) == 0
    effects = pd.read_csv("out/tables/effects-by-budget.csv").set_index(["Term", "Updates"])
    assert effects["Effect"]["heads"].diff()[400] == pytest.approx(3)

    with pytest.raises(UserError, match=r"train\.extend: 1 and 4 in stage1.csv; 1 in stage2.csv"):
        join(saved(both, FOLD), SPEC)
    other = marked(long, **{"train.extend": 4, "train.steps": 5})
    with pytest.raises(UserError, match=r"differ in their settings under train\.\*"):
        join(saved(both, pd.concat([short, other])), SPEC)


def test_one_table_needs_no_fingerprint_unless_more_was_varied(saved):
    plain = FIRST.drop(columns="fingerprint")
    assert len(join(saved(plain), SPEC)[0][0]) == 96
    with pytest.raises(UserError, match="varies more than"):
        join(saved(pd.concat([plain, plain.assign(run=plain["run"] + "b")])), SPEC)


@pytest.mark.parametrize(("name", "levels"), [("optim.lr", (1, 2)), ("Optim", ("adam", "muon"))])
def test_a_seventh_factor_of_a_fraction_is_not_dropped(saved, name, levels):
    plain = FIRST.drop(columns="fingerprint")
    assert join(saved(plain.assign(**{name: levels[0]})), SPEC)[0]
    with pytest.raises(UserError, match=rf"six factors \({name}\)"):
        join(saved(plain.assign(**{name: levels * 48})), SPEC)


def test_a_study_keeps_its_own_report(saved, capsys):
    Path("study.json").write_text("{}")
    assert main(["report", *map(str, saved(FIRST)), "--out", "."]) == 2
    assert "a study's own report" in capsys.readouterr().err
