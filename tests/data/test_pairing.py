"""Which text goes with which, and in which direction."""

import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ONE = [("One.", "Bir.")]


def test_roles_follow_the_folder(write, read):
    source = write("tur-eng/train.src", "Bir.\n")
    write("tur-eng/train.trg", "One.\n")
    assert read(source, pair="tr-en") == [("Bir.", "One.")] and not read.warnings
    assert read(source) == ONE and "read backwards" in read.warnings[0]
    assert read(source, pair="fr-tr") and "suggests tr-en" in read.warnings[0]


@pytest.mark.parametrize("name", ["TR2EN.tsv", "turkish_and_english.tsv", "tr-en/sub/../a.tsv"])
def test_names_that_put_the_target_first(name, write, read):
    assert read(write(name, "Bir.\tOne.\n")) == ONE


def test_two_named_sides_are_not_paired_with_their_neighbours(write, read):
    write("a.tr", "Eski.\n")
    assert read(write("a.en", "One.\n"), write("a.mended.tr", "Bir.\n")) == ONE


def test_a_side_is_not_paired_with_another_folder_or_a_table(write, read):
    first = [write("x/a.en", "One.\n"), write("x/a.tr", "Bir.\n")]
    second, both = write("y/a.en", "Two.\n"), [*ONE, ("Two.", "İki.")]
    write("y/a.tr", "İki.\n")
    assert read(*first, second) == both
    assert read(write("tur.txt", ONE), second) == both


def test_clutter_is_no_side(write, read, tmp_path):
    for name, text in {"a.en": "One.", "a.tr": "Bir.", "a.tr~": "Eski.", "._a.tr": "\0"}.items():
        write(name, text)
    assert read(tmp_path / "a") == read(tmp_path / "a.en") == ONE


@pytest.mark.parametrize(
    "members",
    [
        {"tr-en/a.tsv": "Bir.\tOne.", "tr-en/.DS_Store": b"\0\xff", "tr-en/LICENSE": ""},
        {"en/a.txt": "One.", "tr/a.txt": "Bir."},
    ],
)
def test_a_zipped_folder_reads_like_the_folder(members, tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    assert read(tmp_path / "a.zip") == ONE


def test_rows_that_state_their_languages_decide(write, read, tmp_path):
    keys = ("source", "target", "source_lang", "target_lang")
    rows = [
        ("Bir.", "One.", "Turkish", "English"),
        ("Two.", "İki.", "en", "tr"),
        ("Trois.", "Üç.", "fr", "tr"),
    ]
    records = [dict(zip(keys, row, strict=True)) for row in rows]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet.gzip", compression="gzip")
    for path in (
        write("a.csv", "\n".join(map(",".join, [keys, *rows]))),
        write("a.jsonl", "\n".join(map(json.dumps, records))),
        tmp_path / "a.parquet.gzip",
    ):
        assert read(path) == [*ONE, ("Two.", "İki.")]
        assert "skipped 1 rows" in read.warnings[0]


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "en,tr\nOne.,Bir."), ("a.jsonl", '{"en": "One.", "tr": "Bir."}')]
)
def test_columns_against_the_header_are_warned_of(name, text, write, read):
    assert read(write(name, text), columns=(1, 2)) == ONE and not read.warnings
    assert read(write(name, text), columns=(2, 1)) == [("Bir.", "One.")]
    assert "reads 'tr' as en" in read.warnings[0]


def test_pasted_files_lose_both_byte_order_marks(write, read):
    assert read(write("a.tsv", "\ufeffOne.\t\ufeffBir.\n")) == ONE


@pytest.mark.parametrize(
    "names",
    [
        ("t.en", "t.ref0.tr", "t.ref1.tr"),
        ("t.en-tr.src.en", "t.en-tr.ref.A.tr", "t.en-tr.ref.B.tr"),
        ("t.en", "t.tr.0", "t.tr.1"),
        ("t.src", "t.ref1", "t.ref2"),
    ],
)
def test_several_reference_files(names, write, read, tmp_path):
    paths = list(map(write, names, ["One.\n", "Bir.\n", "Tek.\n"]))
    for typed in (paths, paths[::-1], paths[:1], [tmp_path / "t"]):
        assert read(*typed) == [("One.", "Bir.", "Tek.")]
    assert read(*paths[:2]) == ONE


def test_shards_and_copies_are_no_references(write, read):
    texts = {"a.en.1": "One.", "a.tr.1": "Bir.", "a.en.2": "Two.", "a.tr.2": "İki."}
    assert read(*map(write, texts, texts.values())) == [*ONE, ("Two.", "İki.")]
    paths = write("b.en", "One."), write("b.tr", "Bir."), write("b.tr.1", "Tek.")
    assert read(paths[0]) == ONE and read(*paths) == [("One.", "Bir.", "Tek.")]


def test_several_references_in_one_file(write, read):
    document = '<doc sysid="{}" docid="d"><seg id="1">{}</seg></doc>\n'.format
    write("t-ref.tr.sgm", document("A", "Bir.") + document("B", "Tek."))
    side = '<{0} lang="{1}"><seg id="1">{2}</seg></{0}>'.format
    sides = side("src", "en", "One.") + side("ref", "tr", "Bir.") + side("ref", "tr", "Tek.")
    for path in (
        write("t-src.en.sgm", document("source", "One.")),
        write("t.xml", f"<dataset><doc>{sides}</doc></dataset>"),
    ):
        assert read(path) == [("One.", "Bir.", "Tek.")]


def test_a_macrolanguage_is_found_under_its_standard_variety(write, read, tmp_path):
    for code in ("eng_Latn", "arb_Arab", "arz_Arab", "cmn", "yue"):
        write(f"{code}.dev", code)
    assert read(tmp_path, pair="en-ar") == [("eng_Latn", "arb_Arab")]
    assert read(tmp_path, pair="zh-en") == [("cmn", "eng_Latn")]
    assert read(write("cmn.txt", "One.\t一。"), pair="zh-en") == [("一。", "One.")]
    both = write("a.csv", "en,cmn,zh\na,b,c")
    assert read(both, pair="en-zh") == [("a", "c")] and read(both, pair="zh-cmn") == [("c", "b")]
    assert read(write("b.csv", "en,zh\na,c"), pair="en-cmn") == [("a", "c")]
