"""Each layout gives the same pairs, however the file was saved."""

import bz2
import csv
import io
import json
import lzma
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from multirun_designs.errors import UserError

PAIRS = [
    ("Good morning.", "Günaydın."),
    ('"Wait, he said.', 'Bekle" dedi.'),
    ("Tom & Mary; <b> isn't text?", "İstanbul'da ışık, ağaç."),
    ("NA", "null"),
    ("It's 5 o'clock.", "Saat 5."),
]
BACKWARDS = [(target, source) for source, target in PAIRS]
NUMBERED = [(*pair, number) for number, pair in enumerate(PAIRS)]
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"


def lines(template, pairs=PAIRS):
    return "".join(template.format(*pair, n=n) + "\n" for n, pair in enumerate(pairs, 1))


def table(*header, pairs=PAIRS, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([*header, *pairs])
    return text.getvalue()


def json_lines(record):
    return "".join(json.dumps(record(*pair), ensure_ascii=False) + "\n" for pair in PAIRS)


ESCAPED = [(escape(source), escape(target)) for source, target in PAIRS]
UNIT = '<tu><tuv xml:lang="TR"><seg>{1}</seg></tuv><tuv xml:lang="en-US"><seg>{0}</seg></tuv></tu>'
XLIFF = '<trans-unit id="{n}"><source>{0}</source><target>{1}</target></trans-unit>'
XLIFF_2 = '<unit id="{n}"><segment><source>{0}</source><target>{1}</target></segment></unit>'
SEGMENTS = [lines(f'<seg id="{{n}}">{side}</seg>', ESCAPED) for side in ("{0}", "{1}")]
QUOTED = [tuple(json.dumps(text, ensure_ascii=False) for text in pair) for pair in PAIRS]
RECORDS = [{"tr": target, "en": source} for source, target in PAIRS]
TALK = "<url>http://example.org/1</url>\n<talkid>1</talkid>\n<title>A</title>\n"
LAYOUTS = {
    "tsv by other roles": {"text.tsv": "Translation\tOriginal\n" + lines("{1}\t{0}")},
    "crawl": {"a.tsv": lines("https://a.org/en/{n}\ta.org/tr\t{0}\t{1}\t0.9{n}\tf3a9c0d1e{n}")},
    "crawl with a header": {
        "a.tsv": "src_url\ttrg_url\tsrc_text\ttrg_text\tscore\n" + lines("a\tb\t{0}\t{1}\t1")
    },
    "json array": {"a.json": json.dumps(RECORDS, indent=1) + "\n"},
    "json array under a key": {"a.json": json.dumps({"data": RECORDS})},
    "json objects": {"a.txt": "".join(json.dumps(each, indent=1) for each in RECORDS)},
    "tmx named xml": {"a.xml": f"<!-- a -->\n<tmx><body>\n{lines(UNIT, ESCAPED)}</body></tmx>"},
    "xliff": {
        "a.xlf": '<xliff xmlns="urn:x"><file source-language="en-US" target-language="tr">\n'
        f"{lines(XLIFF, ESCAPED)}</file></xliff>"
    },
    "xliff 2": {"a.xliff": f'<xliff srcLang="en" trgLang="tr">{lines(XLIFF_2, ESCAPED)}</xliff>'},
    "wmt xml": {
        "a.en-tr.xml": f'<dataset><doc><src lang="en">{SEGMENTS[0]}</src><hyp lang="tr">'
        f'{SEGMENTS[0]}</hyp><ref lang="tr"><p>{SEGMENTS[1]}</p></ref></doc></dataset>'
    },
    "iwslt xml": {
        f"dev.en-tr.{language}.xml": f'<?xml version="1.0"?>\n<mteval><doc docid="1">\n{TALK}{side}'
        for language, side in zip(("en", "tr"), SEGMENTS, strict=True)
    },
    "iwslt tags": {
        "train.tags.en-tr.en": f'<doc docid="1">\n{TALK}{lines("{0}")}</doc>\n',
        "train.tags.en-tr.tr": f'{TALK}{lines("{1}")}<translator href="a">B</translator>\n',
    },
    "po": {"tr.po": "# A comment\n" + lines("msgid {0}\nmsgstr {1}\n", QUOTED)},
    "po pair": {
        "en.po": lines('msgid {0}\nmsgstr ""\n', QUOTED),
        "tr.po": lines("msgid {0}\nmsgstr {1}\n", QUOTED),
    },
    "po pair by key": {
        "en/LC_MESSAGES/a.po": lines('msgid "key{n}"\nmsgstr {0}\n', QUOTED),
        "tr/LC_MESSAGES/a.po": lines('msgid "key{n}"\nmsgstr {1}\n', QUOTED),
    },
    "tsv": {"text.tsv": lines("{0}\t{1}")},
    "tsv named backwards": {"tur-eng.txt": lines("{1}\t{0}")},
    "tsv in a named folder": {"tr-en/train.tsv": lines("{1}\t{0}")},
    "tsv with a header": {"text.tsv": "id\tTR\tEN\n" + lines("{n}\t{1}\t{0}")},
    "tsv with row numbers": {"text.tsv": lines("{n}\t{0}\t{1}")},
    "tsv with a label": {"text.tsv": lines("news\t{0}\t{1}")},
    "tsv from a spreadsheet": {"text.tsv": table(delimiter="\t")},
    "tsv, all quoted": {"text.tsv": table(delimiter="\t", quoting=csv.QUOTE_ALL)},
    "manythings": {"tur.txt": lines("{0}\t{1}\t" + CREDIT)},
    "tatoeba export": {"Sentence pairs in Turkish-English.tsv": lines("{n}\t{1}\t9{n}\t{0}")},
    "tatoeba challenge": {"test.txt": lines("tur\teng\t{1} \t{0} ")},
    "csv": {"text.csv": table(["English words/sentences", "Turkish words/sentences"])},
    "csv backwards": {"text.csv": table(["Türkçe", "İngilizce"], pairs=BACKWARDS)},
    "csv with accents apart": {"a.csv": table(["Tu\u0308rkc\u0327e", "en"], pairs=BACKWARDS)},
    "csv with an unnamed last column": {"a.csv": table(["en", "tr", ""], pairs=NUMBERED)},
    "csv by role": {"text.csv": table(["target_text", "Source"], pairs=BACKWARDS)},
    "csv with semicolons": {"text.csv": "sep=;\n" + table(["eng", "tur"], delimiter=";")},
    "csv under a title": {"text.csv": table(["My corpus"], ["Saved", "today"], [], ["en", "tr"])},
    "csv named txt": {"text.txt": table(["en", "tr"])},
    "hugging face": {
        "a.json": json_lines(lambda s, t: {"id": 1, "translation": {"tr": t, "en": s}})
    },
    "flat json": {"a.jsonl": json_lines(lambda s, t: {"eng_Latn": s, "tur_Latn": t})},
    "tmx": {"a.tmx": f"<tmx><body>\n{lines(UNIT, ESCAPED)}</body></tmx>\n"},
    "file pair": {"a.en-tr.en": lines("{0}"), "a.en-tr.tr": lines("{1}")},
    "file pair, three letters": {"tur_Latn.dev": lines("{1}"), "eng_Latn.dev": lines("{0}")},
    "file pair by role": {"a.tgt": lines("{1}"), "a.src": lines("{0}")},
    "file pair by folder": {"tr/a.txt": lines("{1}"), "en/a.txt": lines("{0}")},
    "sgml": {
        "news-entr-src.en.sgm": '<doc docid="a">\n' + lines('<seg id="{n}">{0}</seg>'),
        "news-entr-ref.tr.sgm": "<DOC docid='a'>\n" + lines("<seg id={n}> {1} </seg>", ESCAPED),
    },
}
SAVINGS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mac": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n \n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "unicode separators": lambda text: text.replace("Good m", "Good\u2028m").replace(
        "t 5", "t\x855"
    ),
    "lone cr": lambda text: text.replace("Good m", "Good\rm"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_pairs_however_it_was_saved(layout, write, read):
    for saving, save in SAVINGS.items():
        paths = [write(name, save(text)) for name, text in LAYOUTS[layout].items()]
        assert read(*paths) == PAIRS, saving
    paths = [write(f"{name}.gz", text) for name, text in LAYOUTS[layout].items()]
    assert read(*paths, pair="eng-tur") == PAIRS


@pytest.mark.parametrize(
    "layout",
    [
        "tsv named backwards",
        "tsv with a header",
        "manythings",
        "tatoeba export",
        "tatoeba challenge",
        "csv",
        "hugging face",
        "tmx",
        "file pair",
        "sgml",
        "xliff",
        "wmt xml",
        "po",
        "po pair",
    ],
)
def test_layouts_that_state_their_languages_read_in_either_direction(layout, write, read):
    paths = [write(name, text) for name, text in LAYOUTS[layout].items()]
    assert read(*paths, pair="tr-en") == BACKWARDS


@pytest.mark.parametrize("nested", [True, False])
def test_parquet(nested, tmp_path, read):
    rows = [{"tr": target, "en": source} for source, target in [*PAIRS, ("Alone.", None)]]
    rows = [{"translation": row} for row in rows] if nested else rows
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", row_group_size=2)
    assert read(tmp_path / "a.parquet") == [*PAIRS, ("Alone.", "")]


@pytest.mark.parametrize(
    "members",
    [
        {"T.en-tr.en": lines("{0}"), "T.en-tr.tr": lines("{1}"), "T.en-tr.xml": "<a/>"},
        {"tur.txt": lines("{0}\t{1}\t" + CREDIT), "_about.txt": "a\tb\n"},
    ],
    ids=["opus", "manythings"],
)
def test_zips(members, tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (members | {"README": "Hello", "LICENSE": ""}).items():
            archive.writestr(name, text)
    assert read(tmp_path / "a.zip") == PAIRS
    assert read(tmp_path / "a.zip", pair="tr-en") == BACKWARDS


def test_other_compressions(write, read):
    data = lines("{0}\t{1}").encode()
    paths = write("a.tsv.bz2", bz2.compress(data)), write("b.tsv.xz", lzma.compress(data))
    assert read(*paths) == PAIRS * 2


def test_a_file_pair_is_found_by_stem_by_one_side_or_by_folder(write, read, tmp_path):
    for name, text in {"train.en": "{0}", "train.tr": "{1}", "train.de": "Hallo"}.items():
        write(f"c/{name}", lines(text))
    assert read(tmp_path / "c") == PAIRS
    write("c/train.tok.en", "a\n"), write("c/train.tok.tr", "b\n")
    assert read(tmp_path / "c/train") == read(tmp_path / "c/train.tr") == PAIRS


def test_regional_variants_stay_apart(write, read, tmp_path):
    for language in ("en", "pt", "pt_BR"):
        write(f"a.{language}", f"In {language}.\n")
    assert read(tmp_path / "a", pair="en-pt_BR") == [("In en.", "In pt_BR.")]
    assert read(tmp_path / "a", pair="pt_BR-pt") == [("In pt_BR.", "In pt.")]
    assert read(tmp_path / "a", pair="en-pt") == [("In en.", "In pt.")]


def test_several_files_and_patterns_are_read_in_order(write, read, tmp_path):
    write("part-2.tsv", PAIRS[2:4]), write("part-1.tsv", PAIRS[:2])
    write("z.en", PAIRS[4][0]), write("z.tr", PAIRS[4][1])
    assert read(tmp_path / "part-*.tsv", tmp_path / "z") == PAIRS


def test_a_blank_on_one_side_keeps_the_alignment(write, read):
    paths = write("a.en", "One.\n\nThree.\n\n\n"), write("a.tr", "Bir.\nİki.\nÜç.")
    assert read(*paths) == [("One.", "Bir."), ("", "İki."), ("Three.", "Üç.")]


def test_a_tab_inside_a_sentence_of_a_file_pair_is_a_space(write, read):
    assert read(write("a.en", "One\ttwo.\n"), write("a.tr", "Bir iki.\n")) == [
        ("One two.", "Bir iki.")
    ]


def test_stray_quotes_in_a_csv_swallow_no_rows(write, read):
    text = 'en,tr\n"One.,Bir.\nTwo.,İki."\n"Three, four.",Üç "dört.\n'
    assert read(write("a.csv", text)) == [
        ('"One.', "Bir."),
        ("Two.", 'İki."'),
        ("Three, four.", 'Üç "dört.'),
    ]


def test_a_csv_cell_may_span_lines(write, read):
    path = write("a.csv", 'en,tr\n"One,\ntwo.","Bir\r\n""iki""."\nThree.,Üç.\n')
    assert read(path) == [("One, two.", 'Bir "iki".'), ("Three.", "Üç.")]


def test_quoted_speech_in_a_tsv_keeps_its_quotes(write, read):
    pairs = [('"Hello."', '"Merhaba."'), ("Yes.", "Evet."), ('"No," he said.', '"Hayır."')]
    assert read(write("a.tsv", pairs)) == pairs


def test_columns_by_number_or_heading(write, read):
    bare = write("a.tsv", lines("note\t{1}\t{0}"))
    headed = write("b.csv", table(["Second", "First"], pairs=BACKWARDS))
    tagged = write("c.tsv", lines("eng\ttur\t{0}\t{1}\tnote"))
    assert read(tagged, columns=(3, 4)) == PAIRS
    assert read(bare, columns=(3, 2)) == read(headed, columns=("first", "second")) == PAIRS


@pytest.mark.parametrize("encoding", ["cp1254", "utf-16-le"])
def test_the_encoding_is_an_option(encoding, write, read):
    path = write("a.tsv", lines("{0}\t{1}").encode(encoding))
    assert read(path, encoding=encoding) == PAIRS


@pytest.mark.parametrize("saved", ["utf-8", "utf-16"])
@pytest.mark.parametrize("layout", ["tsv", "tmx", "po"])
def test_an_encoding_meant_for_another_file_garbles_nothing(layout, saved, write, read):
    ((name, text),) = LAYOUTS[layout].items()
    long_start = (" " * 999 + "\n") * 300
    assert read(write(name, (long_start + text).encode(saved)), encoding="cp1254") == PAIRS


def test_a_sheet_is_a_table(tmp_path, read):
    book = openpyxl.Workbook()
    book.active.append(["Only a note"])
    sheet = book.create_sheet("Pairs")
    for row in [["My corpus"], [], ["No", "Turkish", "English"], *((1, t, s) for s, t in PAIRS)]:
        sheet.append([None, *row])
    sheet.append([None, 2, 1984, "Two_x000D_\nlines", "a note"])
    sheet.append([None, 3, "Yalnız."])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [*PAIRS, ("Two lines", "1984"), ("", "Yalnız.")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="several tables: Pairs, Pairs Copy"):
        read(tmp_path / "a.xlsx")


def test_xliff_gives_only_what_was_translated(write, read):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    units = [
        "><source>A <g>big</g><ph>{0}</ph> dog</source><target>Köpek<x/></target>"
        "<alt-trans><source>A cat</source><target>Kedi</target></alt-trans>",
        f"><source>One. Two.</source><seg-source>{marked('One.', 'Two.')}</seg-source>"
        f"<target>{marked('Bir.', 'İki.')}</target>",
        '><source>New</source><target state="needs-translation">New</target>',
        ' translate="no"><source>Logo</source><target>Logo</target>',
        "><source>Alone</source>",
    ]
    body = "".join(f"<trans-unit{unit}</trans-unit>" for unit in units)
    path = write("a.sdlxliff", f'<xliff><file source-language="en">{body}</file></xliff>')
    assert read(path) == [("A big dog", "Köpek"), ("One.", "Bir."), ("Two.", "İki.")]
    assert "skipped 2 units" in read.warnings[0]


def test_a_catalogue_gives_only_what_was_translated(write, read):
    entries = [
        'msgid ""\nmsgstr "Language: tr\\nContent-Type: text/plain; charset=ISO-8859-9\\n"',
        'msgid ""\n"Two\\n"\n"lines"\nmsgstr "İki satır"',
        '#, fuzzy\nmsgid "Guess"\nmsgstr "Yanlış"',
        'msgid "Alone"\nmsgstr ""',
        'msgid "A dog"\nmsgid_plural "Dogs"\nmsgstr[0] "Köpek"\nmsgstr[1] "Köpekler"',
        '#~ msgid "Old"\n#~ msgstr "Eski"',
    ]
    path = write("a.po", "\n\n".join(entries).encode("iso-8859-9"))
    assert read(path) == [("Two lines", "İki satır"), ("A dog", "Köpek"), ("Dogs", "Köpekler")]
    assert "skipped 2 messages" in read.warnings[0]


def test_subtitles_are_paired_by_time(write, read):
    cue = "{0}\n00:00:0{0},{2} --> 00:00:0{0},900\n{1}\n\n".format
    english = [cue(1, "<i>One,</i>\ntwo.", "000"), cue(2, "[sighs]", "000"), cue(3, "Go.", "000")]
    turkish = "WEBVTT\n\n" + cue(1, "Bir iki.", "100") + cue(3, "Git.", "000")
    paths = write("a.en.srt", "".join(english)), write("a.tr.vtt", turkish.replace(",", "."))
    assert read(*paths) == [("One, two.", "Bir iki."), ("Go.", "Git.")]
    assert "skipped 1 cues" in read.warnings[0]


def test_markup_at_the_start_of_a_sentence_is_text(write, read):
    for start in ("<b><i>Bold</i></b>", "<2tr> Hi.", "<html>Close</html>", "[music]", "{0} left"):
        assert read(write("a.en", f"{start}\n"), write("a.tr", "Bir.\n")) == [(start, "Bir.")]


@pytest.mark.parametrize("control", ["\x0b", "&#xB;", "&#31;"])
def test_a_control_character_in_xml_is_a_space(control, write, read):
    path = write("a.tmx", f"<tmx>{UNIT.format(f'One{control}two', 'Bir&#10;iki&#33;')}</tmx>")
    assert read(path) == [("One two", "Bir iki!")]


def test_tmx_drops_formatting_codes_and_follows_its_declaration(write, read):
    unit = UNIT.format("A <bpt>&lt;b></bpt>big<ept>&lt;/b></ept>\n<hi>dog</hi>", "Köpeğim")
    text = (
        '<?xml version="1.0" encoding="ISO-8859-9"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
        f'<tmx><body>{unit}<tu><tuv lang="de"><seg>Hund</seg></tuv></tu></body></tmx>'
    )
    assert read(write("a.tmx", text.encode("iso-8859-9"))) == [("A big dog", "Köpeğim")]


def test_sgml_is_aligned_by_document_not_by_position(write, read):
    document = '<doc sysid="ref" docid="{}"><p><seg id="1">{}</seg></p></doc>\n'.format
    source = write("n-src.en.sgm", document("a", "One.") + document("b", "Two."))
    write("n-ref.tr.sgm", document("b", "İki.") + document("a", "Bir."))
    assert read(source) == [("One.", "Bir."), ("Two.", "İki.")]


@pytest.mark.parametrize(
    ("path", "pair", "count", "source_start", "target_start"),
    [
        ("formats/manythings-3col.eng-aze.txt", "az-en", 732, "Mən yaxşıyam.", "I'm OK."),
        ("formats/tatoeba-export-4col.eng-gle.tsv", "en-ga", 2403, "When I woke", "Nuair a"),
        ("formats/tatoeba-challenge-4col.fra-tur.txt", "fr-tr", 20, "Tom n'aurait", "Tom bunun"),
        ("formats/moses-kde4.en-tr", "en-tr", 600, "webdav", "webdav"),
        ("formats/tico19.en-fr.tmx", "fr-en", 300, "depuis combien", "about how long"),
        ("formats/hf-translation.en-ro.json", "eng-ron", 10, "Membership", "Componenţa"),
        ("formats/nusax-header.csv", "en-id", 100, "If you have", "Jika ada"),
        ("formats/newstest2016-enfi", "en-fi", 281, "A 9-year-old", "Tampereella"),
        ("formats/relaid/opus-layout.en-tr.tmx", "en-tr", 300, "“While much", "Obama'nın"),
        ("formats/relaid/kaggle-layout.en-tr.csv", "en-tr", 300, "When Millican", "Millican öl"),
        ("corpora/ntrex128/newstest2019", "en-tr", 1997, "Welsh AMs", "Galler Meclis"),
        ("corpora/flores200", "de-tr", 1012, "„Wir haben", "Daha önce"),
        ("corpora/multi30k/train", "en-de", 29000, "Two young", "Zwei junge"),
        ("corpora/manythings/tur.txt.gz", "tr-en", 41098, "Merhaba.", "Hi."),
    ],
)
def test_real_samples(path, pair, count, source_start, target_start, shared, read):
    pairs = read(shared / "data" / path, pair=pair)
    assert len(pairs) == count and not any("shift" in warning for warning in read.warnings)
    assert pairs[0][0].startswith(source_start) and pairs[0][1].startswith(target_start)
