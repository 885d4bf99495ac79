"""What cannot be read without guessing gets a message with the file, the line and the remedy."""

import gzip
import zipfile

import pytest

from multirun_designs.errors import UserError
from nmt_lab.data import inputs

GOOD = "One.\tBir.\nTwo.\tİki.\n"
ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
BOMB = f'<?xml version="1.0"?>\n<!DOCTYPE tmx [<!ENTITY e0 "ha">{ENTITIES}]><tmx>&e12;</tmx>'
UNIT = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="{}"><seg>Bir.</seg></tuv></tu>'
CUE = "1\n00:00:0{},000 --> 00:00:0{},000\nOne.\n"
CASES = {
    "unequal lines": ({"a.en": "1\n2\n3\n", "a.tr": "1\n2\n"}, "a.en has 3 lines.*has 2.*line 3"),
    "stray blank": ({"a.en": "1\n\n2\n", "a.tr": "1\n2\n"}, "The blank line 2 of a.en"),
    "no partner": ({"a.en": "One.\n"}, "a.en is one side.* tr file"),
    "other language": ({"a.de": "Eins.\n", "a.tr": "Bir.\n"}, "a.de .*does not state en or tr"),
    "other pair's side": ({"a.en-fr.fr": "Un.\n", "a.tr": "Bir.\n"}, "a.en-fr.fr .*does not state"),
    "cp1254": (
        {"a.tsv": ("One.\tBir.\n" * 3000 + GOOD).encode("cp1254")},
        "a.tsv, line 3002: not utf-8.*data.read.encoding=cp1254",
    ),
    "utf-16, no mark": ({"a.tsv": "a\tb\n".encode("utf-16-le")}, "a.tsv, line 1: .*utf-16"),
    "three texts": ({"a.tsv": "One.\tBir.\tEins.\n"}, "line 1: 3 of 3 columns.*data.read.columns"),
    "codes and one text": ({"a.tsv": "1\teng\tOne.\n2\ttur\tBir.\n"}, "column 2 holds language"),
    "codes and three texts": ({"a.tsv": "eng\ttur\tA.\tB.\tC.\n" * 2}, "column 1 holds language"),
    "codes last": ({"a.tsv": "A.\tB.\teng\ttur\n" * 2}, "column 3 holds language"),
    "labels and one text": ({"a.tsv": "1\tnews\tOne, two.\n" * 3}, "1 of 3 columns"),
    "extra tab": ({"a.tsv": GOOD + "Three\tfour.\tÜç.\n"}, "a.tsv, line 3: 3 tab-separated"),
    "broken line": ({"a.tsv": GOOD + "Three\nfour.\tÜç.\n"}, "a.tsv, line 3: no tab"),
    "one column": ({"a.tsv": "One, two.\nThree.\n"}, "a.tsv, line 1"),
    "bare comma": ({"a.csv": "en,tr\nYes, sir.,Evet.\n"}, "a.csv, line 2: .*in quotes"),
    "unknown header": ({"a.csv": "left,right\nOne.,Bir.\n"}, "line 1: .*data.read.columns"),
    "other header": ({"a.tsv": "English\tFrench\nOne.\tUn.\n"}, "line 1: .*both sides of en-tr"),
    "half a header": ({"a.tsv": "Türkçe\tÇeviri\n" + GOOD}, "line 1: .*a header or a pair"),
    "joined headings": ({"a.tsv": "TurkishText\tEnglishText\n" + GOOD}, "a header or a pair"),
    "other tags above": ({"a.tsv": "fra_Latn\ttur_Latn\n" + GOOD}, "line 1: .*both sides of en-tr"),
    "source as origin": (
        {"a.csv": "text,translation,source\nOne.,Bir.,news\n"},
        "line 1: 'text', 'source' and 'translation' could each",
    ),
    "source as origin, json": (
        {"a.jsonl": '{"source": "news", "english": "One.", "translation": "Bir."}'},
        "line 1: 'english', 'source' and 'translation' could each",
    ),
    "other record tags": (
        {"a.jsonl": '{"src": "Un.", "tgt": "Bir.", "src_lang": "fr", "tgt_lang": "tr"}'},
        "line 1: its rows are fr-tr",
    ),
    "two candidates": ({"a.csv": "en,tr 1,tr 2\na,b,c\n"}, "'tr 1' and 'tr 2' could each"),
    "named otherwise": ({"fra-tur.tsv": GOOD}, "named as fr-tr text, but the pair is en-tr"),
    "named for others": ({"deu-fra.tsv": GOOD}, "named as de-fr"),
    "other list": ({"deu.txt": GOOD}, "list of en and de"),
    "other tags": ({"a.txt": "fra\ttur\tUn.\tBir.\n"}, "line 1: its rows are fra-tur"),
    "empty": ({"a.tsv": ""}, "a.tsv: no en-tr sentence pair"),
    "empty side": ({"a.en": "\n", "a.tr": "Bir.\n"}, "a.en is empty"),
    "only a header": ({"a.csv": "en,tr\n"}, "a.csv: no en-tr sentence pair"),
    "cut json": ({"a.jsonl": '{"en": "a", "tr": "b"}\n{"en": '}, "a.jsonl, line 2: not a whole"),
    "deep json": ({"a.jsonl": "[" * 50_000}, "a.jsonl, line 1"),
    "other keys": ({"a.jsonl": '{"translation": {"en": "a", "ro": "b"}}'}, r"keys \(en, ro\)"),
    "list for text": ({"a.jsonl": '{"en": ["a", "b"], "tr": "c"}'}, "line 1: a list"),
    "surrogate": ({"a.jsonl": r'{"en": "a\ud83d", "tr": "b"}'}, "line 1: half of a"),
    "no parquet": ({"a.parquet": "<html>"}, "a.parquet cannot be read as Parquet"),
    "no zip": ({"a.zip": "<html>"}, "a.zip cannot be read"),
    "no workbook": ({"a.xlsx": "PK"}, "a.xlsx cannot be read"),
    "old spreadsheet": ({"a.xls": "x"}, "a.xls is a spreadsheet.*Save the sheet as .xlsx"),
    "too wide": ({"a.tsv": "a\t" * 1001}, "line 1: 1,001 columns"),
    "codes for a header": (
        {"a.tsv": "eng\ttur\tOne.\tBir.\n" + "Old English\ttur\tTwo.\tİki.\n" * 3},
        "column 2 holds language codes",
    ),
    "vague header": ({"a.tsv": "Translation\tText\n" + GOOD}, "line 1: .*a header or a pair"),
    "numbered header": ({"a.tsv": "Column1\tColumn2\n" + GOOD}, "line 1: .*a header or a pair"),
    "address and one text": ({"a.tsv": "https://a.org/1\tOne.\t0.9\n"}, "1 of 3 columns"),
    "cut array": ({"a.json": '[\n{"en": "a", "tr": "b"},\n{"en": '}, "line 3: not valid JSON"),
    "array of arrays": ({"a.json": '[["a", "b"]]'}, "line 1: not a record"),
    "broken catalogue": ({"tr.po": 'msgid "a"\nmsgstr "b"\nc\n'}, r"tr.po .*line 3"),
    "other catalogue": (
        {"a.po": 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "a"\nmsgstr "b"\n'},
        "its rows are en-de",
    ),
    "one subtitle file": ({"a.srt": CUE.format(1, 2)}, "half of a subtitle"),
    "other cuts": ({"a.en.srt": CUE.format(1, 2), "a.tr.srt": CUE.format(5, 6)}, "Only 0 of 1"),
    "two formats": ({"a.en": "One.", "a.tr": '<seg id="1">Bir.</seg>'}, "make no file pair"),
    "entity bomb": ({"a.tmx": BOMB}, "a.tmx, line 2: declares XML entities"),
    "external entity": (
        {"a.tmx": '<!DOCTYPE tmx [<!ENTITY e SYSTEM "other.txt">]><tmx>&e;</tmx>'},
        "declares XML entities",
    ),
    "bare ampersand": (
        {"a.tmx": "<tmx>\n" + UNIT.format("a & b", "tr")},
        "line 2: not well-formed",
    ),
    "cut tmx": ({"a.tmx": "<tmx>" + UNIT.format("a", "tr")}, "not well-formed"),
    "other units": ({"a.tmx": f"<tmx>{UNIT.format('a', 'fr')}</tmx>"}, "only en, fr"),
    "lost segment": (
        {"n.en.sgm": '<seg id="1">a</seg>\n<seg id="2">b</seg>', "n.tr.sgm": '<seg id="1">c</seg>'},
        "n.en.sgm, line 2: segment 2",
    ),
    "open segment": (
        {"n.en.sgm": '<seg id="1">a\n<seg id="2">b</seg>', "n.tr.sgm": '<seg id="1">c</seg>'},
        "n.en.sgm, line 1: this <seg> is never closed",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_message(case, write, read):
    files, message = CASES[case]
    with pytest.raises(UserError, match=message):
        read(*(write(name, content) for name, content in files.items()))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.tsv", GOOD),
        ("a.jsonl", '{"en": "'),
        ("a.json", '[{"en": "'),
        ("a.tmx", "<tmx><tu><tuv><seg>"),
    ],
)
def test_an_endless_line_is_refused_before_the_rest_is_read(name, start, tmp_path, read):
    """The file is cut short after its first megabytes: reading on would be another error."""
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(start.encode() + b"a" * 4_000_000)[:-20])
    with pytest.raises(UserError, match=r"more than 100,000 characters.*data.read.max_line"):
        read(path)


def test_the_line_limit_is_exact(write, read):
    path = write("a.tsv", "\ufeff" + "a" * 8 + "\tb\r\n" + "c" * 9 + "\td\r\n")
    assert len(read(path, max_line=11)) == 2
    with pytest.raises(UserError, match="line 2: more than 10"):
        read(path, max_line=10)


def test_a_cut_gzip_is_not_taken_for_a_shorter_corpus(tmp_path, numbered, read):
    text = "".join(f"{source}\t{target}\n" for source, target in numbered(20_000))
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(text.encode())[:-100])
    with pytest.raises(UserError, match=r"a\.tsv\.gz cannot be read"):
        read(tmp_path / "a.tsv.gz")


def test_the_splits_of_an_archive_or_folder_are_not_joined(tmp_path, write, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("train.en", "train.tr", "test.en", "test.tr"):
            archive.write(write(f"c/{name}", "Text.\n"), name)
    for path in ("a.zip", "c"):
        with pytest.raises(UserError, match="several"):
            read(tmp_path / path)


@pytest.mark.parametrize(
    ("suffix", "text", "kind"),
    [
        ("", "<!DOCTYPE html>\n<p>One.</p>\n", "HTML"),
        ("", "<html>\n<body>One.</body></html>", "HTML"),
        ("", '<?xml version="1.0"?>\n<TS>\n</TS>', "XML of an unknown kind"),
        ("", '<resources>\n  <string name="a">One.</string>\n</resources>', "XML of an unknown"),
        ("", "{\\rtf1 One.}", "a document"),
        ("", "# sent_id = 1\n# text = One.\n", "CoNLL-U"),
        (".yml", "a: One.\n", "YAML"),
        (".properties", "a=One.\n", "a resource file"),
        (".md", "# One\n", "Markdown"),
    ],
)
def test_markup_is_never_read_as_lines(suffix, text, kind, write, read, tmp_path):
    paths = [write(f"a.{language}{suffix}", text) for language in ("en", "tr")]
    for typed in (paths, paths[:1], [tmp_path / "a"]):
        with pytest.raises(UserError, match=f"is {kind}"):
            read(*typed)


def test_a_file_that_cannot_be_streamed_has_a_limit(write, read, monkeypatch):
    monkeypatch.setattr(inputs, "WHOLE_CHARACTERS", 10)
    with pytest.raises(UserError, match="more than 10 characters"):
        read(write("tr.po", 'msgid "One."\nmsgstr "Bir."\n'))


def test_a_missing_file_names_its_neighbour(write, read):
    with pytest.raises(UserError, match=r"trian\.tsv: no such file.*train\.tsv"):
        read(write("train.tsv", GOOD).with_name("trian.tsv"))


@pytest.mark.parametrize("pair", ["english-turkish", "en", "en-tr-de", "en-eng"])
def test_impossible_pairs(pair, write, read):
    with pytest.raises(UserError, match=f"pair={pair}"):
        read(write("a.tsv", GOOD), pair=pair)
