"""A file pair whose lines are shifted stops the reading, and an aligned one does not."""

import random
import re

import pytest

from multirun_designs.errors import UserError
from nmt_lab.data.formats import aligned


def sides(count):
    """Lengths as loosely related as those of short sentences and their translations."""
    chance = random.Random(0)
    lengths = [chance.lognormvariate(3.5, 0.4) for _ in range(count)]
    return [[c * round(n * chance.lognormvariate(0, 0.13)) for n in lengths] for c in "ab"]


@pytest.fixture
def files(write):
    return lambda *texts: map(write, ("a.en", "a.tr"), ("\n".join(t) + "\n" for t in texts))


def test_a_stray_blank_line_is_named(files, read):
    source, target = sides(200)
    source.insert(9, "")
    for other in (target, [*target, ""], [*target, "b"]):
        with pytest.raises(UserError, match=r"line 10 of a\.en"):
            read(*files(source, other))


@pytest.mark.parametrize("lost", [1, 3])
def test_lost_lines_are_found_without_any_blank(lost, files, read, monkeypatch):
    monkeypatch.setattr(aligned, "BLOCK", 300)
    source, target = sides(700)
    del target[400 : 400 + lost], source[-lost:]
    with pytest.raises(UserError, match=f"the line {lost} above") as refusal:
        read(*files(source, target))
    assert abs(int(re.search(r"about line (\d+)", str(refusal.value))[1]) - 401) < 10
    assert len(read(*files(source, target), check_alignment=False)) == 700 - lost
    assert "seems shifted" in read.warnings[0]


def test_blank_lines_stop_files_too_short_to_judge(files, read):
    with pytest.raises(UserError, match=r"line 2 of a\.en and line 3 of a\.tr"):
        read(*files(["One.", "", "Two.", "Three."], ["Bir.", "İki.", "", "Üç."]))
    with pytest.raises(UserError, match=r"line 3 of a\.tr, is blank"):
        read(*files(["One.", "Two.", "Three."], ["Bir.", "Üç.", ""]))


def test_a_blank_line_makes_less_evidence_enough(files, read):
    source, target = sides(200)
    source.insert(172, "")
    with pytest.raises(UserError, match=r"blank line 173 of a\.en pushes"):
        read(*files(source[:-1], target))


def test_missing_translations_are_no_shift(files, read):
    source, target = sides(300)
    source[40], target[299] = "", ""
    assert len(read(*files(source, target))) == 300 and not read.warnings


def test_a_slip_in_a_large_corpus_is_only_reported(files, read):
    source, target = sides(12_000)
    target.insert(600, target.pop(500))
    assert len(read(*files(source, target))) == 12_000
    assert "a few lines are shifted" in read.warnings[0]
