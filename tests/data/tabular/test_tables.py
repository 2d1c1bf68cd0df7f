"""Delimited text files and workbooks, in the variants that users' tools write."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from featscreen.data.tabular import limits, numbers
from featscreen.data.tabular.readers import cells
from featscreen.data.tabular.request import InputError


def to_csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def insert_after_header(frame, line):
    return to_csv(frame).replace("\n", f"\n{line}\n", 1)


def format_grouped_digits(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.map(
        lambda value: value if isinstance(value, str) else f"{value:,}".translate(marks)
    )


def make_zip(content, names=("data.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


FORMAT_VARIANTS = {
    "plain": to_csv,
    "tabs": lambda f: to_csv(f, sep="\t"),
    "bars": lambda f: to_csv(f, sep="|"),
    "decimal commas": lambda f: to_csv(f, sep=";", decimal=","),
    "decimal commas and tabs": lambda f: to_csv(f, sep="\t", decimal=","),
    "quoted decimal commas": lambda f: to_csv(f, decimal=","),
    "thousands commas": lambda f: to_csv(format_grouped_digits(f, ",", ".")),
    "thousands points": lambda f: to_csv(format_grouped_digits(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: to_csv(
        format_grouped_digits(f, "\N{NO-BREAK SPACE}", ","), sep=";"
    ),
    "true minus": lambda f: to_csv(f).replace("-", "\N{MINUS SIGN}"),
    "byte-order mark and CRLF": lambda f: to_csv(f, lineterminator="\r\n").encode("utf-8-sig"),
    "CR": lambda f: to_csv(f, lineterminator="\r"),
    "UTF-16": lambda f: to_csv(f, sep="\t").encode("utf-16"),
    "Windows-1252": lambda f: to_csv(f).encode("cp1252"),
    "decomposed accents": lambda f: unicodedata.normalize("NFD", to_csv(f)),
    "all quoted": lambda f: to_csv(f, quoting=csv.QUOTE_ALL),
    "padded": lambda f: to_csv(f).replace(",", " , "),
    "title": lambda f: "Cohort 2, all visits\n\n" + to_csv(f),
    "padded title": lambda f: "Cohort 2,,,,\nRows:,20,,,\n,,,,\n" + to_csv(f),
    "quoted title": lambda f: '"Big" cohort\n' + to_csv(f),
    "long preamble": lambda f: "Site: Lyon, France\n" * 40 + to_csv(f, sep=";"),
    "features in rows": lambda f: to_csv(f.T, index=True, header=False),
    "class row under the ids": lambda f: to_csv(
        f.iloc[:, [0, 4, 1, 2, 3]].T, index=True, header=False
    ),
    "class row above the ids": lambda f: to_csv(
        f.iloc[:, [4, 0, 1, 2, 3]].T, index=True, header=False
    ),
    "comments wider than the table": lambda f: "# a,b,c,d,e,f,g,h,i,j,k,l\n# v2\n" + to_csv(f),
    "commented header": lambda f: "# version 2\n#" + to_csv(f),
    "descriptions above the header": lambda f: "Id,Gene 1,Gene 2,Depth,Outcome\n" + to_csv(f),
    "shuffled row numbers": lambda f: to_csv(f.assign(k=f.index * 7 % 20)),
    "separator line": lambda f: "sep=;\n" + to_csv(f, sep=";"),
    "group names": lambda f: "Who,Genes,Genes,Genes,Outcome\n" + to_csv(f),
    "units": lambda f: insert_after_header(f, ",mg,mg,count,"),
    "empty rows": lambda f: insert_after_header(f, "\n,,,,\n  ") + ",,,,\n\n",
    "trailing separator": lambda f: to_csv(f).replace("\n", ",\n"),
    "totals": lambda f: to_csv(f) + "Total,1,2,3,\n",
    "footnote": lambda f: to_csv(f) + "\nSource: the clinic\n",
    "R's write.csv": lambda f: to_csv(f.set_index(f.index + 1), index=True),
    "R's write.table": lambda f: to_csv(
        f.set_index("sample"), index=True, index_label=False, sep=" "
    ),
    "shuffled index": lambda f: to_csv(f.set_index(f.index * 7 % 23), index=True),
    "row numbers": lambda f: to_csv(f.assign(k=range(101, 121))),
    "numbered patients": lambda f: to_csv(f.assign(PatientID=f.index * 7 % 23)),
    "dates": lambda f: to_csv(f.assign(seen=pd.date_range("2020-01-01", periods=20))),
    "serial dates": lambda f: to_csv(f.assign(visit_date=44_000 + f.index * 7 % 23)),
    "target in capitals": lambda f: to_csv(f.rename(columns={"status": "STATUS "})),
    "labels spelt loosely": lambda f: to_csv(f).replace("ill", "Ill.", 1),
}


@pytest.mark.parametrize("serialize", FORMAT_VARIANTS.values(), ids=FORMAT_VARIANTS)
def test_format_variants_give_the_same_table(serialize, frame, load, assert_matches_frame):
    assert_matches_frame(load(serialize(frame)))


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".csv.gz", gzip.compress),
        (".TSV.BZ2", bz2.compress),
        (".txt.xz", lzma.compress),
        (".csv.zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
        (".zip", make_zip),
        (".xls", bytes),
    ],
)
def test_compressed_or_misnamed_text_is_read(suffix, compress, frame, load, assert_matches_frame):
    assert_matches_frame(load(compress(to_csv(frame).encode()), f"data{suffix}"))


def test_rows_may_span_blocks(frame, load, assert_matches_frame, monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELLS", 7)
    assert_matches_frame(load(frame))


def test_floats_round_trip_exactly(load):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 4)) * 10.0 ** rng.integers(-300, 300, (30, 4))
    for options in ({}, {"sep": ";", "decimal": ","}):
        data = load(to_csv(pd.DataFrame(X, columns=list("abcd")), **options), target=None)
        np.testing.assert_array_equal(data.X, X)


def test_plain_number_parsing_matches_python_float():
    for cell in map("".join, product(["", *"1.+-e"], repeat=4)):
        try:
            expected = float(cell)
        except ValueError:
            expected = np.nan
        # A lone minus sign in the block forces the regex fallback.
        for block in ([cell], [cell, "-"]):
            np.testing.assert_equal(numbers._parse_plain(pa.array(block))[0], expected, cell)


def test_percent_is_divided_by_100(load):
    assert load("a,b\n50%,1\n12.5 %,3\n", target=None).X.tolist() == [[0.5, 1], [0.125, 3]]


@pytest.mark.parametrize(
    ("content", "decimal", "first"),
    [
        ("a\tb\n1,234\t5\n7\t2,500\n", ",", 1.234),
        ("a\tb\n1,234\t5\n7\t2,500\n", ".", 1234),
        ("a;b\n1.234;5\n7;2.500\n", ",", 1234),
        ("a;b\n1.234;5.125\n7,5;2.500\n", ",", 1234),
    ],
)
def test_ambiguous_decimal_mark_requires_option(content, decimal, first, load):
    with pytest.raises(InputError, match=r"'1[.,]234' could have a decimal mark.*--decimal"):
        load(content, target=None)
    assert load(content, target=None, decimal=decimal).X[0, 0] == first


def test_numeric_header_is_distinguished_from_measurements(load):
    X = np.random.default_rng(0).normal(size=(12, 4)).round(3)
    body = pd.DataFrame(X).to_csv(index=False, header=False)
    for header in ("400.5,401.0,401.5,402.0", "7157,672,1956,4609"):
        assert load(f"{header}\n{body}", target=None).names.tolist() == header.split(",")
    headerless = load(body, target="x3")
    np.testing.assert_array_equal(np.c_[headerless.X, headerless.y], X)


def test_sum_row_is_dropped_regardless_of_label(frame, load):
    frame = frame.drop(columns="status")
    sums = frame.sum(numeric_only=True).round(2)
    data = load(to_csv(frame) + "Yhteensä," + ",".join(map(str, sums)), target="reads")
    assert data.y.tolist() == frame["reads"].tolist()


def test_duplicate_names_are_numbered_and_duplicate_target_rejected(frame, load):
    frame.columns = ["sample", "TP53", "TP53", "TP53 (2)", "status"]
    assert load(frame).names.tolist() == ["TP53", "TP53 (3)", "TP53 (2)"]
    with pytest.raises(InputError, match="more than one column 'TP53'"):
        load(frame, target="TP53")


def test_encoding_and_header_row_options(frame, load):
    content = "a,b,c,d,e\n" + to_csv(frame.rename(columns={"Gène": "Ген"}))
    assert load(content.encode("cp1251"), encoding="cp1251", header_row=2).names[0] == "Ген"


@pytest.mark.parametrize("cell", ["high", "#DIV/0!", "inf", "1e999", "<0.05", "1,5"])
def test_invalid_cell_error_gives_row_and_column(cell, frame, load):
    frame = frame.astype({"TP53": object})
    frame.loc[6, "TP53"] = cell
    with pytest.raises(InputError, match=f"'{cell}' in row 10, column 'TP53' of data.csv"):
        load("Title\n\n" + to_csv(frame))
    with pytest.raises(InputError, match=r"in row 3 \('TP53'\), column 's6'"):
        load(to_csv(frame.T, index=True, header=False), features_in_rows=True)
    assert load(frame, ignore=("TP53",)).names.tolist() == ["Gène", "reads"]


def test_currency_column_is_not_classified_as_ids(frame, load):
    with pytest.raises(InputError, match="column 'reads'"):
        load(frame.assign(reads="$" + frame["reads"].astype(str)))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "\n,,\n", "a.csv is empty"),
        ("a.csv", "a,b,status\n", "a header but no rows"),
        ("a.csv", "a,b,status\n1,2,x\n3,4,5,y\n6,7,x\n", "Row 3 of a.csv has 4 cells"),
        ("a.csv", "a,b,status\n1,2,x\n6,7,y\n3,4", "Row 4 of a.csv has 2 cells"),
        ("a.csv", 'a,b,status\n1,2,x\n3,4,"y\n6,7,x\n', "Row 3 of a.csv has a quotation mark"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n" * 50)[:-9], "a.csv.gz cannot be read"),
        ("a.zip", make_zip("a,b", ["a.csv", "b.csv"]), "holds 2 files"),
        ("a.xlsx", make_zip("a,b"), "a.xlsx cannot be read"),
        ("a.parquet", "a,b\n1,2\n", "a.parquet cannot be read"),
        ("a.rds", "X", "a.rds cannot be read"),
        ("a.ods", "X", "does not read .ods"),
        ("a.csv", None, "There is no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_names_the_cause(file, content, message, load):
    with pytest.raises(InputError, match=message):
        load(content, file)


def write_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save("data.xlsx")


def to_rows(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def test_workbook_table_is_found_at_any_offset(frame, load, assert_matches_frame):
    dated = frame.assign(seen=pd.date_range("2020-01-01", periods=20).to_pydatetime())
    table = [[None, *row] for row in to_rows(dated)]
    table[3] += [None, "ask the lab"]
    write_workbook(Notes=[["From the clinic"]], Data=[["Cohort 2"], [], *table])
    assert_matches_frame(load(file="data.xlsx"))


def test_ambiguous_sheet_requires_option(frame, load, assert_matches_frame):
    write_workbook(Old=to_rows(frame[::-1]), New=to_rows(frame))
    with pytest.raises(InputError, match="'Old', 'New'; choose one with --sheet"):
        load(file="data.xlsx")
    with pytest.raises(InputError, match="Did you mean 'New'"):
        load(file="data.xlsx", sheet="new")
    assert_matches_frame(load(file="data.xlsx", sheet="New"))


def test_workbook_error_cell_is_rejected_and_not_imputed(frame, load):
    rows = to_rows(frame)
    rows[3][2] = "#DIV/0!"
    write_workbook(Data=rows)
    assert openpyxl.load_workbook("data.xlsx")["Data"]["C4"].data_type == "e"
    with pytest.raises(InputError, match="'#DIV/0!' in row 4, column 'TP53'"):
        load(file="data.xlsx")


@pytest.mark.parametrize("formula_rows", [[3], range(1, 21)])
@pytest.mark.parametrize("column", [2, 4])
def test_formula_with_no_saved_value_is_rejected(formula_rows, column, frame, load):
    rows = to_rows(frame)
    for row in formula_rows:
        rows[row][column] = "=B2*2"
    write_workbook(Data=rows)
    name = frame.columns[column]
    with pytest.raises(InputError, match=f"formula in row {formula_rows[0] + 1}, column '{name}'"):
        load(file="data.xlsx")
    assert load(file="data.xlsx", target="reads", ignore=(name,)).X.shape == (20, 2)


def test_styled_blank_is_missing_and_formula_totals_are_skipped(frame, load):
    write_workbook(Data=[*to_rows(frame), ["Total", "=SUM(B2:B21)", "=SUM(C2:C21)"]])
    workbook = openpyxl.load_workbook("data.xlsx")
    workbook["Data"]["C4"].value, workbook["Data"]["C4"].number_format = None, "0.00"
    workbook.save("data.xlsx")
    np.testing.assert_array_equal(
        load(file="data.xlsx").X[:, 1], frame["TP53"].drop(2).reindex(frame.index)
    )


def test_labels_sheet_is_the_one_with_the_target(frame, load, assert_matches_frame):
    write_workbook(Data=to_rows(frame.iloc[:, :4]), Samples=to_rows(frame.iloc[::-1, [0, 4]]))
    assert_matches_frame(load(file="data.xlsx", sheet="Data", labels="data.xlsx"))


def test_workbook_native_numbers_ignore_decimal_mark(load):
    write_workbook(Data=[["a", "b", "c"], [1.234, "0,5", "1.234"], [2.125, "12,25", "7"]])
    assert load(file="data.xlsx", target=None).X.tolist() == [[1.234, 0.5, 1234], [2.125, 12.25, 7]]


@pytest.mark.parametrize(
    ("limit", "file"),
    [
        ("MAX_TEXT_BYTES", "data.csv.gz"),
        ("MAX_CELLS", "data.csv.gz"),
        ("MAX_ROWS_OR_COLUMNS", "data.csv.gz"),
        ("MAX_WORKBOOK_BYTES", "data.xlsx"),
        ("MAX_CELLS", "data.xlsx"),
        ("MAX_CELLS", "data.parquet"),
        ("MAX_MAPPED_CELLS", "data.npy"),
    ],
)
def test_size_limits_are_checked_before_parsing(limit, file, load, monkeypatch):
    zeros = pd.DataFrame(np.zeros((600, 2)), columns=["a", "b"])
    zeros.to_csv("data.csv.gz", index=False)
    zeros.to_excel("data.xlsx", index=False)
    zeros.to_parquet("data.parquet")
    np.save("data.npy", zeros)
    assert load(file=file, target=None).X.shape == (600, 2)
    monkeypatch.setattr(limits, limit, 500)
    monkeypatch.delattr("featscreen.data.tabular.numbers.parse_cells")
    with pytest.raises(InputError, match="more than the limit"):
        load(file=file, target=None)
