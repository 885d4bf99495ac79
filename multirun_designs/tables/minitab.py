"""A worksheet with the columns that Minitab's own designs have."""

from pathlib import Path

import pandas as pd

from multirun_designs.console import printable
from multirun_designs.errors import UserError
from multirun_designs.files import replacing
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Spec


def worksheet(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """StdOrder, RunOrder, the kind of point, Blocks and WP, then factors, groups and responses."""
    table = table.reset_index(drop=True)
    place = pd.DataFrame(
        {f.name: table[f.name].map({v: i for i, v in enumerate(f.levels)}) for f in spec.factors}
    )
    centre = place.isna().any(axis=1)
    blocks = table[spec.block] if spec.block else pd.Series(1, index=table.index)
    crossing = [*spec.groups, *([spec.replicate] if spec.replicate else [])]
    outer = [pd.factorize(column, sort=True)[0] for column in (blocks, *map(table.get, crossing))]
    keys = pd.DataFrame(dict(enumerate([*outer, centre, *(place[n] for n in place.columns[::-1])])))
    standard = keys.sort_values(list(keys.columns), kind="stable").index.argsort() + 1
    design = {
        "StdOrder": table.get("StdOrder", standard),
        "RunOrder": table.get("RunOrder", table.index + 1),
    }
    if spec.model == "surface":
        design["PtType"] = _point_types(table[list(place)])
    elif all(len(factor.levels) == 2 for factor in spec.factors):
        design["CenterPt"] = (~centre).astype(int)
    design["Blocks"] = outer[0] + 1
    if spec.whole_plot:
        design["WP"] = table.groupby([blocks, table[spec.whole_plot]]).ngroup() + 1
    names = [*place, *crossing, *(response.name for response in spec.responses), *spec.costs, "run"]
    rest = [name for name in dict.fromkeys(names) if name in table and name not in design]
    return pd.concat([pd.DataFrame(design), table[rest]], axis=1)


def _point_types(settings: pd.DataFrame) -> pd.Series:
    """0 at the centre, -1 on an axis, 1 at a corner and 2 on an edge."""
    ranges = settings.select_dtypes("number").loc[:, lambda columns: columns.nunique() > 2]
    away = (ranges != ranges.apply(lambda values: values.drop_duplicates().median())).sum(axis=1)
    return away.map({1: -1, ranges.shape[1]: 1, 0: 0}).fillna(2).astype(int)


def write_worksheet(path: Path, table: pd.DataFrame, spec: Spec) -> None:
    """As xlsx or CSV, by the file's ending. Minitab reads xlsx the same in every locale."""
    sheet = with_notes(worksheet(table, spec), spec.notes)
    if path.suffix.lower() == ".csv":
        write_csv(path, sheet)
    elif path.suffix.lower() == ".xlsx":
        _write_xlsx(path, sheet)
    else:
        raise UserError(f"{path}: a worksheet's name must end in .xlsx or .csv.")


def _write_xlsx(path: Path, sheet: pd.DataFrame) -> None:
    from openpyxl import Workbook  # slow to import

    book = Workbook()
    page = book.active
    for line, row in enumerate([list(sheet.columns), *sheet.astype(object).to_numpy()], start=1):
        for column, value in enumerate(row, start=1):
            if isinstance(value, str | bool):
                cell = page.cell(line, column, printable(str(value)))
                cell.data_type = "s"  # else text that starts with "=" is stored as a formula
            elif pd.notna(value):
                page.cell(line, column, value)
    with replacing(path) as scratch:
        book.save(scratch)
