"""Write a table in the file format that its path names."""

import re
from collections.abc import Callable
from compression import bz2, gzip, lzma, zstd
from functools import partial
from io import BytesIO
from pathlib import Path

import pandas as pd

from featscreen._utils.files import write_atomically
from featscreen.data.tabular.request import InputError
from featscreen.reporting.text import format_frame_csv

MAX_SHEET_ROWS, MAX_CELL_LENGTH = 1_048_576, 32_767
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd.compress,
}
_BINARY_SUFFIXES = (".xlsx", ".parquet", ".pq")
# Suffixes of other formats, under which CSV text would be unreadable. Any other suffix gives CSV.
_UNSUPPORTED_SUFFIX = re.compile(
    r"\.(xls[bm]?|xlt[mx]?|f?ods|numbers|docx?|pdf|html?|tex|md|json|jsonl|xml|ya?ml|png|svg|jpe?g"
    r"|zip|tar|tgz|7z|rar|bgz|lz4|feather|arrow|orc|avro|h5|hdf5?|h5ad|loom|zarr|mtx|np[yz]|mat"
    r"|pkl|pickle|rds|rda|rdata|dta|z?sav|sas7bdat|xpt|db|sqlite3?|bed|bim|fam|[vb]cf)"
)
# Characters that XML cannot hold, and an underscore that would be decoded as an escape sequence.
_XML_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_table_path(path: Path) -> None:
    """Raise InputError if the suffixes of `path` name a format that cannot be written."""
    suffix, compression = _split_suffixes(path)
    is_compressed_twice = compression and suffix in (*_BINARY_SUFFIXES, *_COMPRESSORS)
    if is_compressed_twice or _UNSUPPORTED_SUFFIX.fullmatch(suffix):
        raise InputError(
            f"--output cannot write a {suffix}{compression} file. Use .csv, .tsv, .xlsx or "
            f".parquet; .csv and .tsv may be followed by one of {', '.join(_COMPRESSORS)}."
        )


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write `table` atomically, without its index. `path` must pass `check_table_path`."""
    suffix, compression = _split_suffixes(path)
    if suffix == ".xlsx":
        content = _encode_workbook(table)
    elif suffix in _BINARY_SUFFIXES:
        content = table.to_parquet(index=False)
    else:
        content = format_frame_csv(table, "\t" if suffix in (".tsv", ".tab") else ",").encode()
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(_COMPRESSORS[compression](content) if compression else content)


def _split_suffixes(path: Path) -> tuple[str, str]:
    """Return the lowercase suffixes of the format and the compression. Either may be empty."""
    suffix = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), suffix) if suffix in _COMPRESSORS else (suffix, "")


def _encode_workbook(table: pd.DataFrame) -> bytes:
    """Return an .xlsx file in which every string is a text cell, never a formula or an error."""
    # Imported here, so that the other formats do not pay for its import.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = table.apply(_escape_text_column)
    if len(table) >= MAX_SHEET_ROWS:
        raise InputError(
            f"A sheet holds at most {MAX_SHEET_ROWS:,} rows with its header, but there are "
            f"{len(table):,} features. Pass a .csv or .parquet file to --output."
        )
    workbook, buffer = Workbook(write_only=True), BytesIO()
    sheet = workbook.create_sheet("features")
    sheet.freeze_panes = "A2"

    def create_cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell if value else None

    sheet.append(list(table.columns))
    for row in table.itertuples(index=False):
        sheet.append(list(map(create_cell, row)))
    workbook.save(buffer)
    return buffer.getvalue()


def _escape_text_column(column: pd.Series) -> pd.Series:
    """Apply the _xHHHH_ escapes of .xlsx. Raise InputError for text that a cell would truncate."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    column = column.str.replace(_XML_UNSAFE, lambda match: f"_x{ord(match[0]):04X}_", regex=True)
    if (column.str.len() > MAX_CELL_LENGTH).any():
        raise InputError(
            f"A value of {column.name!r} exceeds the {MAX_CELL_LENGTH:,} characters of a "
            "spreadsheet cell. Pass a .csv or .parquet file to --output."
        )
    return column
