"""Reader for Excel workbooks. Cells are converted to text, so a sheet is parsed like its CSV.

python-calamine is not used because it returns "" for error cells: #DIV/0! would be imputed as a
missing value and not rejected.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from functools import cache
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
import xlrd
from openpyxl.cell.read_only import EMPTY_CELL

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.tabular import limits
from featscreen.data.tabular.numbers import UNSAVED_FORMULA
from featscreen.data.tabular.readers.cells import NATIVE_NUMBER_SUFFIX, CellGrid
from featscreen.data.tabular.request import InputError, ReadOptions, format_names

# A lazy row iterator for each visible sheet, by sheet name.
Sheets = dict[str, Iterator[Iterable[object]]]
SAMPLE_ROW_COUNT = 30


def read_xlsx(path: Path, read_options: ReadOptions, messages: list[str]) -> CellGrid:
    with ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check_byte_count(path.name, size, limits.MAX_WORKBOOK_BYTES)
    # openpyxl warns about styles and extensions that it drops. No cell value depends on them.
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:

        @cache
        def open_workbook(*, data_only: bool) -> Any:
            file = stack.enter_context(path.open("rb"))
            workbook = openpyxl.load_workbook(
                file, read_only=True, data_only=data_only, keep_links=False
            )
            # Writers often record wrong sheet dimensions, at which openpyxl would truncate rows.
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()
            return stack.enter_context(closing(workbook))

        def iter_formula_rows(title: str) -> Iterator[tuple[int, Any]]:
            yield from enumerate(open_workbook(data_only=False)[title].iter_rows())

        sheets: Sheets = {
            sheet.title: _iter_values(sheet.iter_rows(), iter_formula_rows(sheet.title))
            for sheet in open_workbook(data_only=True).worksheets
            if sheet.sheet_state == "visible" or sheet.title == read_options.sheet
        }
        return _read_sheet(path.name, sheets, read_options, messages)


def _iter_values(
    rows: Iterable[Any], formula_rows: Iterator[tuple[int, Any]]
) -> Iterator[list[object]]:
    """Yield the values of `rows`, with UNSAVED_FORMULA for a formula that was never calculated.

    openpyxl returns either values or formulas. `formula_rows` is a second, enumerated pass, which
    is advanced only to rows that store a cell with no value.
    """
    for row_index, row in enumerate(rows):
        values = [cell.value for cell in row]
        # A formula whose saved value is "" has the type "str".
        if empty_columns := [
            index
            for index, cell in enumerate(row)
            if cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n"
        ]:
            formulas = next(cells for index, cells in formula_rows if index == row_index)
            for index in empty_columns:
                values[index] = UNSAVED_FORMULA if formulas[index].data_type == "f" else None
        yield values


def read_xls(path: Path, read_options: ReadOptions, messages: list[str]) -> CellGrid:
    limits.check_byte_count(path.name, path.stat().st_size, limits.MAX_WORKBOOK_BYTES)

    def get_cell_value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(float(cell.value), workbook.datemode)
        is_error = cell.ctype == xlrd.XL_CELL_ERROR
        return xlrd.error_text_from_code[int(cell.value)] if is_error else cell.value

    # By default xlrd logs to standard output, which is reserved for results.
    with xlrd.open_workbook(str(path), logfile=StringIO(), ragged_rows=True) as workbook:
        sheets: Sheets = {
            sheet.name: (map(get_cell_value, row) for row in sheet.get_rows())
            for sheet in workbook.sheets()
            if not sheet.visibility or sheet.name == read_options.sheet
        }
        return _read_sheet(path.name, sheets, read_options, messages)


def _read_sheet(
    file_name: str, sheets: Sheets, read_options: ReadOptions, messages: list[str]
) -> CellGrid:
    """Parse the requested sheet, or else the only one with clearly the most non-blank cells.

    In a labels file, sheets with a requested column take precedence.
    """
    if read_options.sheet is not None and read_options.sheet not in sheets:
        hint = format_suggestion(read_options.sheet, sheets)
        raise InputError(f"{file_name} has no sheet {read_options.sheet!r}. {hint}")
    rows = {
        name: map(_format_row, sheets[name])
        for name in sheets
        if read_options.sheet in (None, name)
    }
    first_rows = {
        name: list(islice(sheet_rows, SAMPLE_ROW_COUNT)) for name, sheet_rows in rows.items()
    }
    if read_options.is_labels:
        first_rows = {
            name: sheet_rows
            for name, sheet_rows in first_rows.items()
            if any(map(read_options.column_names.intersection, sheet_rows))
        } or first_rows
    cell_counts = {
        name: sum(bool(cell) for row in sheet_rows for cell in row)
        for name, sheet_rows in first_rows.items()
    }
    if not any(cell_counts.values()):
        raise InputError(f"{file_name} is empty.")
    # A cover sheet or a sheet of notes has far fewer cells than the data.
    chosen, *alternatives = [
        name for name in cell_counts if 2 * cell_counts[name] > max(cell_counts.values())
    ]
    if alternatives:
        raise InputError(
            f"{file_name} has tables on the sheets {format_names([chosen, *alternatives])}; "
            "choose one with --sheet."
        )
    if sum(map(bool, cell_counts.values())) > 1:
        messages.append(f"Read the sheet {chosen!r} of {file_name}, the largest (see --sheet).")
    all_rows = (row for part in (first_rows[chosen], rows[chosen]) for row in part)
    return CellGrid.from_rows(file_name, enumerate(all_rows, 1), "", read_options.decimal)


def _format_row(row: Iterable[object]) -> list[str]:
    """Format `row` up to its last value. Styled empty cells can extend to the last column."""
    texts = [_format_cell(value) for value in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _format_cell(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return repr(value).removesuffix(".0") + NATIVE_NUMBER_SUFFIX
    return "" if value is None else str(value)
