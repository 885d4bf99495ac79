"""A block that is run alone, and the fingerprints by which its table joins the others."""

from tests.sweep.test_designs import SIZED


def test_a_block_alone_is_that_of_the_whole_study(quick, tmp_path):
    command = f"a=0,2 b=0,2 design.blocks=2 design.centre=1 seed=1,2 {SIZED}"
    whole = quick(command).rows
    (tmp_path / "s").rename(tmp_path / "whole")
    alone = quick(f"{command} design.only_block=2")
    rows = alone.rows
    assert rows == [row for row in whole if row["block"] == "2"]
    assert {"1001", "1002"} <= set(alone.column("seed"))
    assert len(quick(command).calls) == len(whole) - len(rows)


def test_a_fold_over_runs_without_the_first_half(quick):
    three = "a=0,1 b=0,1 c=0,1 design.runs=4"
    refused = quick(f"{three} design.only_block=2")
    assert (refused.status, refused.calls) == (2, [])
    assert "this design has one block; design.fold adds another" in refused.err
    new = quick(f"{three} design.fold=c design.only_block=2").calls
    first = quick(three).calls
    assert (len(new), len(first), len({*new, *first})) == (4, 4, 8)


def test_a_fingerprint_follows_the_settings_that_have_no_column(quick):
    marks = quick(f"size=low,high rate=0.1,0.2 {SIZED}").column("fingerprint")
    assert marks[0] == marks[1] != marks[2] == marks[3]
    assert [part.split(":")[0] for part in set(marks[0].split()) - set(marks[2].split())] == [
        "rate"
    ]
