"""The formats of parallel text, and which of them a file is in.

A format is a module here with a function from a `Reading` to (source, target) tuples, and a line
in `FORMATS`. A file is plain lines only if it is in none of them, and in no markup of `UNREAD`.
"""

import pkgutil
import re
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats.headings import heading_language
from nmt_lab.data.inputs import Input, Pairs, Reading
from nmt_lab.data.languages import Pair


@dataclass(frozen=True)
class Format:
    name: str
    reader: str
    """module:function. The module is imported, with its library, only for such a file."""
    suffixes: str = ""
    begins: str | None = None
    """A pattern for the start of the text, for files whose suffix does not tell."""
    files: Literal["one", "pair", "either"] = "one"
    """Whether one file holds both languages, or each language has its own."""

    def read(self, reading: Reading) -> Pairs:
        return pkgutil.resolve_name(f"{__name__}.{self.reader}")(reading)


PROLOGUE = r"(?:<[?!](?:--.*?--|[^>\[]*(?:\[.*?\]\s*)?)>\s*)*+"  # declarations and comments
SGML = rf"{PROLOGUE}<(?=mteval|srcset|refset|tstset|doc\b|seg\b).*?(?<=<)seg\b"
CUE = r"(?:WEBVTT|\[Script Info]|(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *-->)"

LINES = Format("line-aligned file pair", "aligned:read_lines", files="pair")
TABLE = Format("table", "table:read_text", ".csv .tsv .tab")
PARQUET = Format("Parquet", "records:read_parquet", ".parquet .pq")
FORMATS = [
    TABLE,
    PARQUET,
    Format("Excel sheet", "sheet:read", ".xlsx .xlsm"),
    Format("JSON", "records:read_json", ".json .jsonl .ndjson", r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:'),
    Format("TMX", "tmx:read", ".tmx", rf"{PROLOGUE}<tmx\b"),
    Format("XLIFF", "xliff:read", ".xlf .xliff .sdlxliff .mqxliff .mxliff", rf"{PROLOGUE}<xliff\b"),
    Format("WMT XML", "wmt:read_xml", "", rf"{PROLOGUE}<dataset\b.*?<src\b"),
    Format("SGML pair", "wmt:read_sgml", ".sgm .sgml", SGML, "pair"),
    Format("IWSLT file pair", "aligned:read_talks", "", r"(?:<doc\b[^>]*>\s*)?<url>", "pair"),
    Format("gettext PO", "po:read", ".po .pot", r'(?:#[^\n]*\s+)*+msg(?:id|ctxt) +"', "either"),
    Format("subtitle pair", "subtitles:read", ".srt .vtt .ass .ssa", CUE, "pair"),
]
SUFFIXES = {".xml", *(suffix for each in FORMATS for suffix in each.suffixes.split())}

EXPORT = "Export its sentence pairs as TSV, TMX or XLIFF."
INLINE = r"(?:a|b|i|u|p|s|em|br|qt|unk|span|strong)\b"  # with which a sentence may begin
HTML = rf"<!doctype html|{PROLOGUE}<html\b[^>]*>\s*<(?:head|body)"
XML = rf"<\?xml|<!doctype|<(?!{INLINE})[a-z][^<>]*>(?:<|\s*\n\s*<)"
UNREAD = [  # what it is, its suffixes, how it begins, what to do
    ("a spreadsheet", ".xls .xlsb .ods .numbers", None, "Save the sheet as .xlsx or CSV UTF-8."),
    ("an archive", ".tar .tgz .7z .rar .zst", r"PK\x03\x04", "Unpack it first."),
    ("a document", ".doc .docx .odt .pptx .pdf .rtf .epub", r"%PDF-|\{\\rtf", EXPORT),
    ("a compiled catalogue", ".mo .qm", None, "Give the PO file that it was made from."),
    ("a Trados memory", ".sdltm", None, EXPORT),
    ("HTML", ".html .htm .xhtml", HTML, EXPORT),
    ("XML of an unknown kind", ".xml", XML, EXPORT),
    ("Markdown", ".md .markdown", None, EXPORT),
    ("LaTeX", ".tex", r"\\documentclass", EXPORT),
    ("YAML", ".yaml .yml", r"---\s*\n[\w-]+:\s", EXPORT),
    ("a resource file", ".properties .strings .resx .ftl .arb .ini .toml", None, EXPORT),
    ("CoNLL-U", ".conllu .conll", r"# (?:newdoc|sent_id|global\.)", "Give its `# text` lines."),
    ("subtitles in a rare format", ".sub .sbv .smi .ttml", None, "Convert them to SRT."),
]


def format_of(item: Input, pair: Pair, options: ReadConfig) -> Format:
    """By the suffix where that tells, and otherwise by how the text begins."""
    if ".parquet." in item.name.lower():  # a.parquet.gzip is compressed inside
        return PARQUET
    if known := by_suffix(item):
        return known
    start = item.start(options.encoding).lstrip().replace("\r", "\n")

    def begins(pattern: str | None) -> bool:
        return bool(pattern and re.match(pattern, start, re.DOTALL | re.IGNORECASE))

    if known := next((each for each in FORMATS if begins(each.begins)), None):
        return known
    suffix = item.suffix if pair.side_of(item.suffix) is None else None  # .sub is Suku, too
    named = [entry for entry in UNREAD if suffix in entry[1].split()]
    for name, _, _, remedy in named + [entry for entry in UNREAD if begins(entry[2])]:
        raise UserError(f"{item} is {name}, which cannot be read as parallel text. {remedy}")
    return TABLE if _has_columns(item, pair, options) else LINES


def by_suffix(item: Input) -> Format | None:
    return next((each for each in FORMATS if item.suffix in each.suffixes.split()), None)


def _has_columns(item: Input, pair: Pair, options: ReadConfig) -> bool:
    start = list(islice(filter(str.strip, item.lines(options)), 50))
    if not start:
        raise UserError(f"{item} is empty.")
    has_tabs = 2 * sum("\t" in line.strip() for line in start) > len(start)
    headed = {heading_language(cell, pair) for cell in re.split("[,;|]", start[0], maxsplit=50)}
    return has_tabs or headed >= set(pair.codes)
