"""Input size limits. Each check raises InputError before the memory is allocated."""

from featscreen.data.tabular.request import InputError

MAX_TEXT_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
# The cell limits of an in-memory table and of a memory-mapped matrix.
MAX_CELLS = 100_000_000
MAX_MAPPED_CELLS = 4_000_000_000
MAX_ROWS_OR_COLUMNS = 10_000_000

_ADVICE = "keep fewer features, or save the numbers as .npy"


def check_byte_count(file_name: str, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(
            f"{file_name} holds more than the limit of {max_bytes // 10**6:,} MB; {_ADVICE}."
        )


def check_cell_count(file_name: str, cell_count: int) -> None:
    if cell_count > MAX_CELLS:
        raise InputError(f"{file_name} has more than the limit of {MAX_CELLS:,} cells; {_ADVICE}.")


def check_dimensions(file_name: str, row_count: int, column_count: int) -> None:
    if max(row_count, column_count) > MAX_ROWS_OR_COLUMNS:
        raise InputError(
            f"{file_name} has more than the limit of {MAX_ROWS_OR_COLUMNS:,} rows or columns."
        )


def check_shape(file_name: str, row_count: int, column_count: int, *, mapped: bool = False) -> None:
    check_dimensions(file_name, row_count, column_count)
    if not mapped:
        check_cell_count(file_name, row_count * column_count)
    elif row_count * column_count > MAX_MAPPED_CELLS:
        raise InputError(f"{file_name} has more than the limit of {MAX_MAPPED_CELLS:,} cells.")
