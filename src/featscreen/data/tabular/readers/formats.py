"""Dispatch from a file's extension to its reader."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from featscreen.data.tabular.readers import plink
from featscreen.data.tabular.readers.cells import CellGrid
from featscreen.data.tabular.readers.delimited import DECOMPRESSORS, read_delimited
from featscreen.data.tabular.readers.signatures import parse_table
from featscreen.data.tabular.request import InputError, ReadOptions
from featscreen.data.tabular.table import Table

# Readers are imported by name on demand, so reading a CSV loads no other format's library.
_BINARY_READERS = {
    ".parquet": "frames:read_parquet",
    ".pq": "frames:read_parquet",
    ".dta": "frames:read_stata",
    ".sav": "frames:read_spss",
    ".zsav": "frames:read_spss",
    ".rds": "frames:read_r",
    ".rda": "frames:read_r",
    ".rdata": "frames:read_r",
    ".npy": "arrays:read_npy",
    ".mat": "arrays:read_mat",
    ".h5ad": "arrays:read_h5ad",
    ".bed": "plink:read_bed",
}
_EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls")
# Instruments and web sites often name a text file .xls, so workbooks are detected by signature.
_WORKBOOK_READERS = {b"PK\x03\x04": "read_xlsx", b"\xd0\xcf\x11\xe0": "read_xls"}
_UNSUPPORTED_SUFFIXES = (".ods", ".xlsb", ".numbers", ".npz", ".h5", ".json")


def is_parquet_directory(path: Path) -> bool:
    """Return whether `path` is a directory with Parquet files, directly or in KEY=VALUE parts."""
    return any(path.glob("*.parquet")) or any(path.glob("*=*/**/*.parquet"))


def read_table(path: Path, read_options: ReadOptions) -> Table:
    """Read `path` in the format that its extension names. Raise InputError if that fails."""
    if not (path.is_file() or is_parquet_directory(path)):
        raise InputError(f"There is no file {path}.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    try:
        return plink.apply_conventions(_dispatch_reader(path, read_options), read_options)
    except InputError, MemoryError, PermissionError:
        raise
    # The parsing libraries raise many exception types for a corrupt file.
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(f"{path.name} cannot be read: {reason}.") from error


def _dispatch_reader(path: Path, read_options: ReadOptions) -> Table:
    suffix = ".parquet" if path.is_dir() else path.suffix.lower()
    inner_suffix = Path(path.stem).suffix.lower()
    if suffix in _BINARY_READERS:
        return resolve_name(f"{__package__}.{_BINARY_READERS[suffix]}")(path, read_options)
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"featscreen does not read {suffix} files; save {path.name} as CSV.")
    if suffix in DECOMPRESSORS and inner_suffix in (*_BINARY_READERS, *_EXCEL_SUFFIXES):
        raise InputError(f"Only text is read compressed; unpack {path.name} first.")
    read_cells: Callable[[Path, ReadOptions, list[str]], CellGrid] = read_delimited
    with path.open("rb") as file:
        if suffix in _EXCEL_SUFFIXES and (name := _WORKBOOK_READERS.get(file.read(4))):
            read_cells = resolve_name(f"{__package__}.workbook:{name}")
    messages: list[str] = []
    cells = read_cells(path, read_options, messages)
    return parse_table(path.name, cells, read_options, messages)
