import re

import pytest

from multirun_designs.errors import UserError
from nmt_lab.cli.corpus import main


def test_the_summary(write, numbered, capsys):
    pairs = [("Red \x1b[31m[bold]text.", "Kırmızı metin."), *numbered(99), *numbered(3)]
    assert main([str(write("veri/çeviri (1).tsv", pairs)), "--pair", "en-tr"]) == 0
    shown = capsys.readouterr().out
    assert re.search(r"train +103 pairs +çeviri \(1\).tsv: tab-separated", shown)
    assert re.search(r"duplicates +3 pairs removed", shown)
    assert "en  Red  [31m[bold]text." in shown
    assert sum(map(int, re.findall(r"(\d+) +[\d.]+%  #", shown))) == 80
    assert re.search(r"seq_len=high \(\d+ tokens\) keeps 80 pairs, 100.0%", shown)


def test_tsv_prints_the_pairs_as_read(write, capsys):
    text = "tr;en\nIşık…;“Light”\nTom;Tom\nTom;Tom\n;Alone\n"
    path = write("a=b.csv", text.encode("cp1254"))
    assert main(["--pair", "eng-tur", str(path), "--tsv", "data.read.encoding=cp1254"]) == 0
    assert capsys.readouterr().out == "“Light”\tIşık…\nTom\tTom\nTom\tTom\nAlone\t\n"


def test_the_demo_says_that_it_is_synthetic(capsys):
    assert main(["data=demo", "data.size=5", "--pair", "fr-tr", "--tsv"]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 5 and "Synthetic" in printed.err


def test_doubtful_readings_are_warned_of(write, capsys):
    files = {
        "b.tsv": "My sentences\nOne.\tBir.\n",
        "c.csv": 'en,tr\n"One.,Bir.\nTwo.",İki.\n',
        "d.txt": "eng\ttur\tOne.\tBir.\neng\tdeu\tOne.\tEins.\n",
    }
    main([*(str(write(name, text)) for name, text in files.items()), "--tsv"])
    warnings = capsys.readouterr().err.splitlines()
    causes = ["as a title", "could each be a row", "1 rows of other languages"]
    assert [cause in line for cause, line in zip(causes, warnings, strict=True)] == [True] * 3


def test_settings_are_typed_as_for_a_run(write, numbered, capsys):
    train, valid = write("ç (1).tsv", numbered(30)), write("ş (2).tsv", numbered(2))
    main(["data=files", f"data.pairs.en-tr.train={train}", f"data.valid={valid}"])
    assert re.search(r"overlap +2 pairs removed", capsys.readouterr().out)
    with pytest.raises(UserError, match=r"Did you mean data\.read\.encoding"):
        main([str(train), "data.read.encodng=cp1254"])
    with pytest.raises(UserError, match="one language pair at a time"):
        main([str(train), "pair=en-tr,fr-tr"])
