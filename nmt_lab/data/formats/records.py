"""JSON and Parquet: a record a pair, flat or under Hugging Face's `translation` key."""

import json
import re
from collections.abc import Iterator
from typing import Any

import ijson
import pyarrow as pa
import pyarrow.parquet as pq

from multirun_designs import UserError
from nmt_lab.data.formats import headings
from nmt_lab.data.formats.tagged import Tagged, by_tags
from nmt_lab.data.inputs import BOM, Pairs, Reading, too_long

Records = Iterator[tuple[int, Any]]  # the line, or else the record's number

ARRAY = re.compile(r'\[\s*\{|\{\s*"([^".]+)"\s*:\s*\[\s*\{')  # bare, or as in {"data": [{
SPREAD = re.compile(r"\{\s*[\r\n]")
CONTROLS = bytes.maketrans(bytes(range(32)), b" " * 32)  # JSON forbids them bare in a string
CHUNK = 1 << 16
RECORD_IN_LINES = 20
EXAMPLE = '{"en": "Hello.", "tr": "Merhaba."}'


def read_json(reading: Reading) -> Pairs:
    start = reading.item.start(reading.options.encoding).lstrip()
    array = ARRAY.match(start)
    if array and not (array[1] and re.search(r"^\{", start[1:], re.MULTILINE)):
        records = _streamed(reading, f"{array[1]}.item" if array[1] else "item")
    elif SPREAD.match(start):
        records = _streamed(reading, "")
    else:
        reading.notes.layout, records = "JSON Lines", _line_by_line(reading)
    return by_tags(_rows(records, reading), reading)


def read_parquet(reading: Reading) -> Pairs:
    with reading.item.open() as stream:
        try:
            batches = pq.ParquetFile(stream).iter_batches(batch_size=4096, use_threads=False)
            records = enumerate((row for batch in batches for row in batch.to_pylist()), 1)
            yield from by_tags(_rows(records, reading), reading)
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise UserError(
                f"{reading.item} cannot be read as Parquet: {error} Copy or download it again."
            ) from None


def _line_by_line(reading: Reading) -> Records:
    for number, line in enumerate(reading.lines(), 1):
        if line.strip():
            try:
                yield number, json.loads(line, strict=False)
            except (ValueError, RecursionError):
                problem = f"not a whole JSON object. Write one a line, such as {EXAMPLE}."
                raise reading.item.error(number, problem) from None


def _streamed(reading: Reading, path: str) -> Records:
    """The records at ijson's `path`, each with the line on which it ends."""
    item, options = reading.item, reading.options
    records = ijson.sendable_list()
    parser = ijson.items_coro(records, path, multiple_values=True, use_float=True)
    line, unfinished = 1, 0
    with item.text(options.encoding) as text:
        try:
            # ijson scans an open string anew at each part, so a long record gets large ones.
            while part := text.readline(CHUNK) if unfinished < CHUNK else text.read(CHUNK):
                if part.strip(BOM):
                    parser.send(part.lstrip(BOM).encode().translate(CONTROLS))
                unfinished = 0 if records else unfinished + len(part)
                if unfinished > RECORD_IN_LINES * options.max_line:
                    raise item.error(line, too_long(options))
                yield from ((line, record) for record in records)
                records.clear()
                line += part.count("\n") or part.count("\r")
            parser.close()
        except ijson.JSONError as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise item.error(line, f"not valid JSON ({reason}). Mend it there.") from None


def _rows(records: Records, reading: Reading) -> Tagged:
    known: dict[tuple[str, ...], tuple[list[str], list[str]]] = {}
    asked = str(reading.pair.source), str(reading.pair.target)
    for number, record in records:
        if not isinstance(record, dict):
            raise reading.item.error(number, f"not a record such as {EXAMPLE}.")
        if isinstance(record.get("translation"), dict):
            record = record["translation"]
        keys = tuple(record)
        if keys not in known:
            known[keys] = _choose(keys, number, reading)
            if len(known) == 1:
                reading.notes.layout += f", keys {' and '.join(known[keys][0])}"
        texts, tags = known[keys]
        values = [record[key] for key in texts]
        if isinstance(values[1], list):  # several references
            values[1:2] = values[1] or [None]
        yield (
            number,
            (str(record[tags[0]]), str(record[tags[1]])) if tags else asked,
            tuple([_text(value, number, reading) for value in values]),
        )


def _choose(keys: tuple[str, ...], number: int, reading: Reading) -> tuple[list[str], list[str]]:
    """The keys of the texts, and those of their languages if each record states them."""
    chosen, tags = headings.choose(keys, number, reading)
    if not chosen:
        wanted = reading.options.columns or (reading.pair.source, reading.pair.target)
        raise reading.item.error(
            number,
            f"the keys ({', '.join(keys[:16])}) do not name both {wanted[0]} and {wanted[1]}. "
            "Check the pair, or name the source and the target key: data.read.columns=[KEY,KEY].",
        )
    return [keys[index] for index in chosen], [keys[index] for index in tags]


def _text(value: Any, number: int, reading: Reading) -> str:
    if value is None or value != value:  # pandas writes a missing sentence as NaN
        return ""
    if isinstance(value, dict | list | bytes):
        raise reading.item.error(number, f"a {type(value).__name__} where one sentence belongs.")
    text = str(value)
    try:
        text.encode()
    except UnicodeEncodeError:
        problem = "half of a \\u surrogate pair. Mend or remove it."
        raise reading.item.error(number, problem) from None
    return text
