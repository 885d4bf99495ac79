"""Excel workbooks. The sheet is a table like any other, and a formula is its last value."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.utils.escape import unescape

from multirun_designs import UserError
from nmt_lab.data.formats.cells import SAMPLE, Row, filled
from nmt_lab.data.formats.table import read_rows
from nmt_lab.data.inputs import Pairs, Reading

UNPACKED_BYTES = 200_000_000  # all of a workbook's text is held in memory


def read(reading: Reading) -> Pairs:
    item = reading.item
    with item.open() as stream:
        if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > UNPACKED_BYTES:
            raise UserError(
                f"{item} unpacks to more than {UNPACKED_BYTES // 10**6} MB, the most that is read "
                "of a workbook. Save the sheet as CSV UTF-8."
            )
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if _has_columns(sheet)]
            if len(sheets) > 1:  # joining them could train on a test set
                names = ", ".join(sheet.title for sheet in sheets)
                raise UserError(f"{item} has several tables: {names}. Save each sheet on its own.")
            for sheet in sheets:
                yield from read_rows(_rows(sheet), None, reading)
        except (KeyError, ValueError, ParseError) as error:
            raise UserError(f"{item} is no readable workbook: {error}. Save it again.") from None


def _has_columns(sheet: Any) -> bool:
    return sheet.sheet_state == "visible" and any(
        filled(cells) > 1 for _, cells in islice(_rows(sheet), SAMPLE)
    )


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else unescape(str(value)) for value in values]
        if filled(cells):
            yield number, cells
