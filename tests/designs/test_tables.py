import csv
import io
import itertools
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from multirun_designs.design import box_behnken, central_composite, coding, definitive, optimal
from multirun_designs.errors import UserError
from multirun_designs.safe_csv import guard, unguard, write_csv
from multirun_designs.spec import Factor, Response, Spec
from multirun_designs.tables.joined import join_responses
from multirun_designs.tables.minitab import worksheet, write_worksheet
from multirun_designs.tables.read import read_table

HEADER = ["Sıcaklık", "dose", "speed", "y"]
Y = [1045.5, 1071.25, 948.0, 1065.75, 968.5, 1060.0, 980.25, 1065.5]
POINTS = [point[::-1] for point in itertools.product(["low", "high"], [0.5, 1.25], [160, 180])]
ROWS = [[*point, y] for point, y in zip(POINTS, Y, strict=True)]
LEVELS = {"Sıcaklık": (160, 180), "dose": (0.5, 1.25), "speed": ("low", "high")}


def text(header=HEADER, rows=ROWS, separator=",", cell=str):
    return "".join(separator.join(map(cell, row)) + "\n" for row in (header, *rows))


def turkish(cell):
    return (
        f"{cell:,}".translate(str.maketrans(",.", ".,")) if isinstance(cell, float) else str(cell)
    )


def with_columns(before=None, after=None, rows=ROWS):
    before, after = before or {}, after or {}
    cells = [
        [*(c[i] for c in before.values()), *row, *(c[i] for c in after.values())]
        for i, row in enumerate(rows)
    ]
    return text([*before, *HEADER, *after], cells)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **{"responses": ["y"], **options})

    return read


def assert_is_the_sample(table, spec):
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS
    assert sorted(table[HEADER].to_numpy().tolist()) == sorted(ROWS)


SAVED = {
    "plain": text(),
    "tabs": text(separator="\t"),
    "aligned with spaces": text(separator="   "),
    "turkish excel": text(separator=";", cell=turkish).replace("\n", "\r\n").encode("cp1254"),
    "unicode text": text(separator="\t", cell=turkish).encode("utf-16"),
    "byte order mark": text().encode("utf-8-sig"),
    "quoted decimal commas": text(cell=lambda cell: f'"{turkish(cell)}"'),
    "thousands": text(cell=lambda c: f'"{c:,}"' if isinstance(c, float) else str(c)),
    "separator hint": "sep=;\n" + text(separator=";"),
    "title": "Trial 3, second attempt\nExported,2024\n,,,\n" + text(),
    "band above the header": "Factors,,,Response\n" + text(),
    "minitab column numbers": "C1,C2,C3-T,C4\n" + text(),
    "units": text(rows=[["°C", "mg", "", "kg"], *ROWS]),
    "totals and a footnote": text() + "\nAverage,0.875,,1025.6\nSource: our lab\n",
    "header again": text(rows=[*ROWS[:4], HEADER, *ROWS[4:]]),
    "margins": "".join(f",{line},,\n\n" for line in text().splitlines()),
    "letter case": text().replace("low", " LOW ", 1),
    "full-width digits": text().replace("160", "１６０", 1),
    "reversed": text(rows=ROWS[::-1]),
    "index column": with_columns({"": range(8)}),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_the_same(read, form):
    assert_is_the_sample(*read(SAVED[form]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["β2", "µ", "Größe", "層", "²"])
def test_unicode_is_never_taken_for_windows_text(read, encoding, name):
    content = f"{name},B,y\n−1,−1,−1.5\n1,−1,2e−1\n−1,1,3\n1,1,4\n"
    table, _ = read((f"\ufeff{content}" if encoding == "utf-16-be" else content).encode(encoding))
    assert table.to_dict("list") == {name: [-1, 1] * 2, "B": [-1, -1, 1, 1], "y": [-1.5, 0.2, 3, 4]}


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("max", ["chrf++", "BLEU-4", "eval/accuracy", "metrics.val_f1", "Yield (%)"]),
        ("min", ["ter", "test_TER", "valid_loss", "mean squared error", "word error rate"]),
        ("none", ["y", "acc_gap", "bleu_std", "neg_log_loss", "weight loss", "score", "water"]),
    ],
)
def test_a_direction_is_taken_only_from_a_name_that_settles_it(read, goal, names):
    for name in names:
        _, spec = read(text([*HEADER[:3], name]), responses=[name])
        assert spec.responses == (Response(name=name, goal=goal),)


def test_jmp_s_pattern_and_missing_value(read):
    patterns = ["".join(signs)[::-1] for signs in itertools.product("−+", repeat=3)]
    table, spec = read(with_columns({"Pattern": patterns * 2}, rows=ROWS * 2).replace("948.0", "•"))
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS
    assert (table["y"].isna().sum(), spec.notes) == (2, ())


def workbook(sheet):
    """With this XML as the rows of its sheet."""
    plain, changed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            part = re.sub(rb"<sheetData ?/>|<sheetData></sheetData>", b"\0", old.read(name))
            new.writestr(name, part.replace(b"\0", f"<sheetData>{sheet}</sheetData>".encode()))
    return changed.getvalue()


TOO_LARGE = [
    ("25 MB,", lambda: "1" * 25_000_001),
    ("131,072 characters", lambda: text() + '"' + "1" * 200_000),
    ("5,000 columns", lambda: "a," * 5001 + "y\n" + "1," * 5001 + "2"),
    ("100,000 rows", lambda: "A,y\n" + "1,2\n" * 100_000),
    ("2,000,000 cells", lambda: "a," * 2000 + "y\n" + "1,2\n" * 1000),
    ("25 MB when unpacked", lambda: workbook(" " * 25_000_000)),
    ("100,000 rows", lambda: workbook("<row><c><v>1</v></c></row>" * 100_001)),
    ("5,000 columns", lambda: workbook('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>')),
    ("5,000 columns", lambda: workbook(f"<row>{'<c/>' * 1_000_000}</row>")),
]


def test_the_limit_on_a_cell_holds_where_csvs_own_was_raised(read):
    usual = csv.field_size_limit(10**6)
    try:
        with pytest.raises(UserError, match="more than 131,072 characters"):
            read(text() + '"' + "1" * 200_000)
    finally:
        csv.field_size_limit(usual)


@pytest.mark.parametrize(("limit", "content"), TOO_LARGE)
def test_a_table_past_a_limit_is_refused(read, limit, content):
    with pytest.raises(UserError, match=f"more than {limit}"):
        read(content())


def test_control_characters_reach_no_output(read, tmp_path):
    table, spec = read(text().replace("speed", "sp\x1b[2Jeed"))
    assert spec.factors[2].name == "sp [2Jeed"
    dirty = "a\x1b\x00\x7f\x9b\u202eb"
    for name in ("sheet.csv", "sheet.xlsx"):
        write_worksheet(tmp_path / name, table.assign(run=dirty), spec)
    for reader, name in ((pd.read_csv, "sheet.csv"), (pd.read_excel, "sheet.xlsx")):
        assert set(reader(tmp_path / name)["run"]) == {"a     b"}


def test_workbook_with_a_title_and_a_second_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("runs")
    for row in (["Trial 3"], [], HEADER, *ROWS):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert_is_the_sample(*read_table(tmp_path / "a.xlsx"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="--sheet"):
        read_table(tmp_path / "a.xlsx")
    assert_is_the_sample(*read_table(tmp_path / "a.xlsx", sheet="runs"))


def test_minitab_worksheet_with_blocks_and_centre_points(read):
    rows = [*ROWS, [170, 0.875, "low", 1000], [170, 0.875, "high", 1001]]
    order = range(1, 11)
    design = {"StdOrder": order, "RunOrder": order[::-1], "CenterPt": [1] * 8 + [0] * 2}
    table, spec = read(with_columns(design | {"Blocks": [1, 2, 2, 1, 2, 1, 1, 2, 1, 2]}, rows=rows))
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS
    assert (spec.block, spec.groups, len(table)) == ("Blocks", (), 10)


def test_wandb_export_ignores_its_columns_and_the_value_of_a_crashed_run(read):
    rows = [*ROWS, [160, 0.5, "low", 3.0], ["", "", "", ""]]
    before = {
        "Name": [f"run-{i}" for i in range(10)],
        "State": ["finished"] * 8 + ["crashed", "finished"],
        "User": ["ada", "bo"] * 5,
        "Runtime": range(10),
        "model.dose": [row[1] for row in rows],
    }
    after = {"steps": [{"low": 468, "high": 738, "": ""}[row[2]] for row in rows]}
    table, spec = read(with_columns(before, after, rows))
    assert len(table) == 9
    assert_is_the_sample(table.dropna(subset="y"), spec)
    assert "unfinished runs are not used: line 10" in " ".join(spec.notes)
    assert "though they have two values: steps." in " ".join(spec.notes)


def test_results_in_a_wandb_export_are_not_taken_for_factors(read):
    before = {"Name": "abcdefgh", "State": ["finished"] * 8, "Runtime": range(8)}
    after = {"acc": [0.1 * i for i in range(8)], "best_step": "11121222", "z": Y}
    assert_is_the_sample(*read(with_columns(before, after), responses=["z"]))


@pytest.mark.parametrize("name", ["state", "status", "order"])
def test_a_factor_may_have_the_name_of_a_bookkeeping_column(read, name):
    _, spec = read(text().replace("speed", name))
    assert spec.factors[2] == Factor(name=name, levels=("low", "high"))


def test_a_factor_that_is_left_out_is_said_to_count_as_noise(read):
    _, spec = read(text(), factors=HEADER[:2])
    assert not spec.groups
    assert spec.notes == ("speed also changes, and any effect of it counts as noise.",)


def test_a_column_that_is_nearly_a_factor_is_not_passed_over_in_silence(read):
    _, spec = read(with_columns({"oven": "aabbbccd"}))
    assert spec.notes == ("oven has 4 values, and is not taken for a factor.",)


def test_a_studys_own_results(tmp_path):
    rows = [
        {"run": f"0{i}{seed}", "status": "done", "pair": pair, "seed": seed}
        | dict(zip(HEADER, row, strict=True))
        | {"y": row[3] + seed / 8, "train_pairs": row[0] * 10, "seconds": i + seed / 10}
        for pair in ("en-tr", "de-tr")
        for seed in (1, 2)
        for i, row in enumerate(ROWS)
    ]
    rows = [row | {"y": row["y"] + i / 100} for i, row in enumerate(rows)]
    write_csv(tmp_path / "results.csv", rows)
    table, spec = read_table(tmp_path / "results.csv", responses=["seconds"])
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS
    assert (spec.groups, spec.replicate, spec.responses[0].goal) == (("pair",), "seed", "min")
    assert table["run"][0] == "001"


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("-", "+"),
        ("−1", "+1"),
        ("(1)", "1"),
        ("off", "on"),
        ("FALSE", "TRUE"),
        ("DÜŞÜK", "yüksek"),
        ("8 heads", "16 heads"),
        ("1e-4", "0.001"),
        ("none", "0.5"),
    ],
)
def test_which_level_is_low(read, low, high):
    table, spec = read(text(rows=ROWS[::-1]).replace("low", low).replace("high", high))
    assert set(table["y"][table["speed"] == spec.factors[2].levels[0]]) == set(Y[:4])
    assert not spec.notes


def test_an_arbitrary_order_of_levels_is_stated(read):
    _, spec = read(text().replace("low", "sgd").replace("high", "adam"))
    assert spec.notes == ("speed: adam is taken as low and sgd as high.",)


def test_a_repeated_design_is_analysed_apart_and_never_pooled_as_noise(read):
    languages = [language for language in ("de", "en", "fr") for _ in ROWS]
    assert read(with_columns({"language": languages}, rows=ROWS * 3))[1].groups == ("language",)


def recognised(read, columns, rows, **options):
    rows = [[*row, 10 + i / 7] for i, row in enumerate(rows)]
    spec = read(text([*columns, "y"], rows), **options)[1]
    return {factor.name: factor.levels for factor in spec.factors}, spec


RANGES = [coding("lr", (0.001, 0.01), "log"), coding("width", (64, 256), "log")]
RANGES += [coding("dropout", (0.1, 0.3)), coding("act", ("gelu", "relu"))]
SURFACES = {
    "rotatable": central_composite(RANGES[:3], axial="rotatable", blocks=2),
    "one centre run": central_composite(RANGES[:2], axial="rotatable", centre=1),
    "face-centred, with a category": central_composite(RANGES, blocks=2),
    "box-behnken": box_behnken(RANGES),
    "definitive": definitive(RANGES),
    "optimal": optimal(RANGES, runs=18),
}


@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize("kind", SURFACES)
def test_a_response_surface_keeps_every_factor_and_level(read, kind, lost):
    design = SURFACES[kind]
    names = [each.name for each in design.codings]
    rows = [[block, *row] for block, row in zip(design.blocks, design.settings, strict=True)][lost:]
    levels, spec = recognised(read, ["Blocks", *names], rows, responses=())
    columns = list(zip(*rows, strict=True))[1:]
    assert levels == {n: tuple(sorted(set(c))) for n, c in zip(names, columns, strict=True)}
    assert (spec.block, spec.groups) == ("Blocks" if max(design.blocks) > 1 else None, ())


def test_mixed_levels_are_factors_and_what_follows_from_them_is_not(read):
    levels = {"optim": ("adam", "muon", "sgd"), "heads": (1, 2, 4, 8), "size": (1, 2)}
    rows = [[f"{o}{h}{s}", o, h, s, h * s] for o, h, s in itertools.product(*levels.values())] * 2
    found, spec = recognised(read, ["label", *levels, "width"], rows[3:])
    assert found == levels
    assert spec.notes == ("width has 5 values, and is not taken for a factor.",)


def test_several_levels_that_mirror_each_other_or_are_mistyped_are_refused(read):
    with pytest.raises(UserError, match="--factors key"):
        recognised(read, ["key", "value"], [[key, 64 - key] for key in (8, 32, 56)] * 3)
    rows = [*itertools.product("abc", (15, 70, 125))] * 2
    with pytest.raises(UserError, match="but 12 on line 2"):
        recognised(read, ["material", "heat"], [("a", 12), *rows])


@pytest.mark.parametrize(("cell", "cause"), [("n/a", "'n/a' on line 2"), (0.002, "design: lr")])
def test_one_wrong_cell_does_not_drop_a_factor_of_a_surface(read, cell, cause):
    first, *rows = SURFACES["rotatable"].settings
    with pytest.raises(UserError, match=cause):
        recognised(read, ["lr", "width", "dropout"], [(cell, *first[1:]), *rows])


def test_a_centre_may_be_on_a_log_scale(read):
    rows = [*itertools.product((0.001, 0.01), (8, 32), (0.1, 0.3)), (0.0032, 16, 0.2)]
    levels, spec = recognised(read, ["lr", "key", "dropout"], rows)
    assert levels == {"lr": (0.001, 0.01), "key": (8, 32), "dropout": (0.1, 0.3)}
    assert [factor.scale for factor in spec.factors] == ["log", "log", None]


@pytest.mark.parametrize("name", ["WP", "Whole Plots", "bake"])
def test_whole_plots_are_no_factor_and_reach_the_worksheet(read, tmp_path, name):
    plots = [1 + (row[0] > 160) + 2 * repeat for repeat in (0, 1) for row in ROWS]
    roles = {"whole_plot": name} if name == "bake" else {}
    table, spec = read(with_columns({name: plots}, rows=ROWS * 2), roles=roles)
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS
    assert (spec.whole_plot, spec.groups) == (name, ())
    assert list(worksheet(table, spec)["WP"]) == plots


def test_minitab_s_point_types_mark_a_surface_and_are_written_again(read):
    points = [(a, b, {0: 0, 1: -1, 2: 1}[abs(a) + abs(b)]) for a in (-1, 0, 1) for b in (-1, 0, 1)]
    table, spec = read(text(["A", "B", "PtType", "y"], [[*p, i / 3] for i, p in enumerate(points)]))
    assert spec.model == "surface"
    assert list(worksheet(table, spec)["PtType"]) == [point[2] for point in points]


IDS = ["12e45678", "00731902", "3f9a0c11", "1e5", "77aa", "9b", "c4", "81e2"]
TRACKERS = {
    "mlflow": ("", {"Start Time": "aaaabbbc", "Duration": ["1.2min", "35.0s"] * 4, "Run ID": IDS}),
    "mlflow's search": (
        "params.",
        {"run_id": IDS, "experiment_id": "11112222", "tags.x": "ab" * 4},
    ),
    "optuna": ("params_", {"number": range(8), "datetime_start": IDS, "duration": "11221122"}),
    "ray": ("config/", {"trial_id": IDS, "node_ip": "abbabaab", "time_total_s": Y}),
    "wandb": ("", {"Name": IDS, "State": ["finished"] * 8, "ID": IDS, "Runtime": ["2m", "3m"] * 4}),
}


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_tracker_s_durations_and_ids_are_no_factors(read, tracker):
    prefix, before = TRACKERS[tracker]
    content = with_columns(before)
    for name in LEVELS:
        content = content.replace(name, prefix + name)
    spec = read(content)[1]
    assert {f.name.removeprefix(prefix): f.levels for f in spec.factors} == LEVELS
    assert not spec.notes


def test_a_duration_can_be_the_response(read):
    times = ["1.2min", "35.0s", "1h 2m 3s", "0:12:31", "0 days 00:00:01.5", "", "9s", "2m"]
    table, _ = read(with_columns(after={"Duration": times}), responses=["Duration"])
    np.testing.assert_allclose(table["Duration"], [72, 35, 3723, 751, 1.5, np.nan, 9, 120])


def test_missing_runs_keep_their_factors(read):
    table, spec = read(text(rows=[*ROWS[2:], [160, 0.5, "low", "*"]]))
    assert [factor.name for factor in spec.factors] == HEADER[:3]
    assert table["y"].isna().sum() == 1


def test_one_factor_at_three_even_levels_is_no_centre_point(read):
    rows = [[heads, 10 + i] for i, heads in enumerate([2, 4, 6] * 2)]
    assert read(text(["heads", "y"], rows))[1].factors[0].levels == (2, 4, 6)


REFUSED = {
    "always change together": with_columns({"A": [-1, 1] * 4}),
    "do not fit the design: operator": with_columns({"operator": "aaaaabbb"}),
    "'lwo' on line 2": text().replace("low", "lwo", 1),
    "line 2: 'dose' is empty": text().replace("0.5", "", 1),
    "Line 3, column 'y': 'about 1071' is not a number": text().replace("1071.25", "about 1071"),
    "line 2: more cells": text().replace("1045.5", "1045,5"),
    "mixes percentages": text().replace("1045.5", "45%"),
    "two columns named 'y'": with_columns(after={"y": Y}),
    "has no column 'y'": text().replace(",y", ",z"),
    "could be 1024 or 1.024": 'width,B,y\n512,1,1\n"1,024",1,2\n512,2,3\n"1,024",2,5\n',
    "holds no table": "a,b,y\n",
    "not CSV, TSV or xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99),
    "not an xlsx workbook": b"PK\x03\x04 cut short",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_doubtful_table_is_refused_with_its_cause(read, cause):
    with pytest.raises(UserError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("cause", list(REFUSED)[:2])
def test_naming_the_factors_settles_it(read, cause):
    assert_is_the_sample(*read(REFUSED[cause], factors=["SICAKLIK,dose", "speed"]))


def test_a_comma_that_could_be_either_mark_needs_the_option(read):
    content = 'A,B,y\n-1,-1,"1,234"\n1,-1,"2,500"\n-1,1,"1,750"\n1,1,"3,125"\n'
    with pytest.raises(UserError, match=r"could be 1234 or 1\.234"):
        read(content)
    assert read(content, decimal=",")[0]["y"][0] == 1.234
    assert read(content, decimal=".")[0]["y"][0] == 1234


FORMULAS = ["=1+1", "+A1", "-BD", "@SUM(A1)", " =1", "\t=1", "'=1", "''-x"]


@pytest.mark.parametrize("cell", [*FORMULAS, "it's", "'twas", "-1.5", ""])
def test_guarding_is_undone_exactly(cell):
    assert unguard(guard(cell)) == cell
    assert (guard(cell) == "'" + cell) == (cell in FORMULAS)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_worksheet_keeps_text_as_text_and_reads_back(tmp_path, ending):
    levels = ("=1+1", "=2+2")
    table = pd.DataFrame(
        {"=a": [levels[1], levels[0]] * 2, "b": [2, 2, 1, 1], "y": [-0.1, 1 / 3, np.nan, 4.5]}
    )
    factors = (Factor(name="=a", levels=levels), Factor(name="b", levels=(1, 2)))
    path = tmp_path / f"sheet.{ending}"
    write_worksheet(path, table, Spec(factors=factors, responses=(Response(name="y"),)))
    back, spec = read_table(path, responses=["y"])
    assert spec.factors == factors
    assert list(back) == ["StdOrder", "RunOrder", "CenterPt", "Blocks", "=a", "b", "y"]
    assert list(back["StdOrder"]) == [4, 3, 2, 1]
    np.testing.assert_allclose(back["y"], table["y"], rtol=1e-14)
    if ending == "csv":
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    else:
        sheet = openpyxl.load_workbook(path).active
        assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


@pytest.mark.parametrize(("name", "seeds"), [("train.seed", 3), ("Random Seed", 2)])
def test_a_seed_under_a_longer_name_is_no_factor(read, name, seeds):
    rows = [[7, seed, *row[:3], row[3] + seed] for seed in range(seeds) for row in ROWS]
    _, spec = read(text(["data.seed", name, *HEADER], rows))
    assert spec.replicate == name
    assert {factor.name: factor.levels for factor in spec.factors} == LEVELS


def test_words_for_three_levels_are_not_coded_in_silence(read):
    rows = [[size, y] for size, y in zip(["large", "small", "medium"] * 2, Y, strict=False)]
    table, spec = read(text(["size", "y"], rows))
    assert list(table["size"][:3]) == [1, -1, 0]
    assert "size: small, medium, large are coded -1, 0, 1." in spec.notes


def test_responses_from_elsewhere_join_by_run(tmp_path):
    table = pd.DataFrame({"run": ["01", "02", "03"], "y": [1.0, 2.0, 3.0]})
    spec = Spec(factors=(), responses=(Response(name="y"),))
    path = tmp_path / "comet.csv"
    path.write_text("Run;y;comet;remark\n03;3;0,75;fine\n01;1;0,5;odd\n")
    joined, longer = join_responses(table, spec, [path])
    np.testing.assert_array_equal(joined["comet"], [0.5, np.nan, 0.75])
    assert [response.name for response in longer.responses] == ["y", "comet"]
    for content, cause in [
        ("run,comet\n01,1\n01,2\n", "twice"),
        ("run,comet\n01,1\n09,2\n", "'09', which the study lacks"),
        ("run,y\n01,1\n02,5\n", "another column named 'y'"),
    ]:
        path.write_text(content)
        with pytest.raises(UserError, match=cause):
            join_responses(table, spec, [path])
