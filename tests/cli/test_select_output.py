"""The file formats of `select --output`."""

from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

from featscreen.data.tabular.request import InputError
from featscreen.reporting import table_files
from featscreen.reporting.table_files import write_table

COMMAND = "select data.csv --target y --method SIS --k 3 --all"


@pytest.mark.parametrize(
    ("name", "delimiter"),
    [
        ("out", ","),
        ("out.txt", ","),
        ("out.run1", ","),
        ("out.TSV", "\t"),
        ("out.csv.gz", ","),
        ("out.tsv.bz2", "\t"),
        ("out.csv.xz", ","),
    ],
)
def test_delimited_file_equals_standard_output(name, delimiter, table, run_cli):
    assert not run_cli(f"{COMMAND} -o {name}").out
    pd.testing.assert_frame_equal(pd.read_csv(name, sep=delimiter), run_cli(COMMAND).csv())


@pytest.mark.parametrize(
    ("name", "read_file"),
    [("out.xlsx", partial(pd.read_excel, engine="openpyxl")), ("out.parquet", pd.read_parquet)],
)
def test_binary_file_has_typed_values_and_exact_names(name, read_file, table, run_cli):
    run_cli(f"{COMMAND} -o {name}")
    expected = run_cli(COMMAND).csv().replace("'=1+1", "=1+1")
    pd.testing.assert_frame_equal(read_file(name), expected, rtol=1e-5)


def test_workbook_stores_all_text_as_text():
    names = ["=1+1", "#N/A", "007", "SEPT2", "-", "a\x07b", "_x0041_", " 基因 "]
    table = pd.DataFrame({"feature": names, "set": pd.array([1] + [None] * 7), "p": np.nan})
    write_table(Path("out.xlsx"), table)
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [unescape(cell.value) for cell in sheet["A"]] == ["feature", *names]
    assert list(sheet.iter_rows(2, 3, 2, values_only=True)) == [(1, None), (None, None)]


def test_csv_leaves_deletion_alleles_and_missing_integers_plain():
    write_table(Path("out.csv"), pd.DataFrame({"a": ["-", "-A"], "b": pd.array([123456789, None])}))
    assert Path("out.csv").read_text() == "a,b\n-,123456789\n'-A,\n"


@pytest.mark.parametrize(
    ("names", "message"), [(["a", "b", "c"], "at most 3 rows"), (["a" * 40_000], "32,767")]
)
def test_workbook_that_would_be_truncated_is_refused(names, message, monkeypatch):
    monkeypatch.setattr(table_files, "MAX_SHEET_ROWS", 3)
    with pytest.raises(InputError, match=message):
        write_table(Path("out.xlsx"), pd.DataFrame({"feature": names}))
    assert not list(Path().iterdir())


@pytest.mark.parametrize("suffix", [".xls", ".ods", ".json", ".rds", ".zip", ".xlsx.gz", ".bim"])
def test_unsupported_format_is_refused_before_reading_the_data(suffix, run_expecting_error):
    assert f"cannot write a {suffix} file" in run_expecting_error(f"select no.csv -o out{suffix}")
