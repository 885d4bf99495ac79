import random

from hydra.core.override_parser.overrides_parser import OverridesParser

from multirun_designs.console import printable, text_table
from multirun_designs.overrides import quoted


def test_hydra_reads_quoted_text_back():
    draw, parser = random.Random(1), OverridesParser.create()
    for _ in range(200):
        text = "".join(draw.choices("\\\\''\" a,ç=", k=draw.randrange(7)))
        assert parser.parse_override(f"key={quoted(text)}").value() == text


def test_a_table_aligns_wide_characters_and_obeys_no_escape():
    rows = [["猫", "1"], ["a\x1bc", "20"]]
    assert text_table(rows, right=[1]) == "猫    1\na c  20"
    assert printable("می\u200cروم\n\u202ex") == "می\u200cروم\n x"
