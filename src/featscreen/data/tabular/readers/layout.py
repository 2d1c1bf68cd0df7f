"""Locate the table in a cell grid: detect its header, and skip titles, units and totals."""

import re
from dataclasses import replace

import numpy as np

from featscreen.data.tabular.columns import is_date_name, is_date_text
from featscreen.data.tabular.numbers import BLANK, FORMULA, NUMBER, TEXT
from featscreen.data.tabular.readers.cells import CellGrid
from featscreen.data.tabular.readers.feature_rows import find_feature_rows
from featscreen.data.tabular.request import InputError, ReadOptions, format_count
from featscreen.data.tabular.table import (
    ROW_NAMES,
    SAMPLE_ID,
    Table,
    deduplicate_names,
    make_default_names,
    require_rows,
)

MAX_TITLE_ROWS, MAX_FRED_METADATA_ROWS = 100, 4
# A row belongs to the table if it has this fraction of the fullest row's non-blank cells.
MIN_ROW_FILL_FRACTION = 0.75
_TOTAL_LABEL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\W*")
_PERIOD = re.compile(r"(1[89]|20)\d\d(\d\d){0,2}")
_FRED_METADATA_LABELS = ("transform", "factors")


def find_table(
    file_name: str, cells: CellGrid, read_options: ReadOptions, messages: list[str]
) -> Table:
    """Return the table in `cells`, whose header is `read_options.header_row` or else detected."""
    header_row = read_options.header_row
    header = (
        _locate_header(cells, read_options)
        if header_row is None
        else get_row_index(file_name, cells, header_row)
    )
    # With features in rows, a row of class labels can precede the row of sample ids.
    is_named_row = np.isin(cells.take(slice(header)).get_column(0), list(read_options.column_names))
    transposed_rows = np.r_[header, np.flatnonzero(is_named_row)]
    all_cells, transposed_messages = cells, list(messages)
    for skipped_count, table_messages in (
        (header, messages),
        (header - int(is_named_row.sum()), transposed_messages),
    ):
        if skipped_count:
            rows = format_count(skipped_count, "row")
            table_messages.append(f"Skipped {rows} above the header of {file_name}.")
    footer_messages: list[str] = []
    cells = _strip_footer(file_name, cells.take(slice(header, None)), footer_messages)
    messages += footer_messages
    require_rows(file_name, len(cells) - 1)
    align_rows(file_name, cells)
    used = (cells.kinds != BLANK).any(axis=0)
    cells = cells if used.all() else cells.take(columns=used)
    if header_row is None and _is_headerless(cells):
        messages.append(f"{file_name} has no header, so its columns are called x0, x1 and so on.")
        return build_table(
            file_name, make_default_names(cells.text_indices.shape[1]).to_numpy(), cells, messages
        )

    def transpose() -> Table:
        rows = np.r_[transposed_rows, header + 1 : header + len(cells)]
        table_cells = all_cells.take(rows, used) if is_named_row.any() else cells
        return build_transposed_table(
            file_name, table_cells, read_options.feature_id, transposed_messages + footer_messages
        )

    return replace(_build_table_with_header(file_name, cells, messages), transpose=transpose)


def get_row_index(file_name: str, cells: CellGrid, row_number: int) -> int:
    if row_number not in cells.row_numbers:
        raise InputError(f"Row {row_number} of {file_name} is empty, so it cannot be the header.")
    return int(np.argmax(cells.row_numbers == row_number))


def _locate_header(cells: CellGrid, read_options: ReadOptions) -> int:
    """Return the header's index, below any comments.

    If the detected header has none of the requested columns, a later row that has one is used.
    """
    top = cells.take(slice(2 * MAX_TITLE_ROWS))
    comment_count = int(np.argmin([text.startswith("#") for text in top.get_column(0)]))
    widths = _compute_row_widths(top)
    # A commented row as wide as the table can be its header, as in "#FID IID".
    could_be_header = widths[:comment_count] == widths[comment_count:].max()
    first = int(np.argmax(np.r_[could_be_header, True]))
    header = first + _detect_header(cells.take(slice(first, None)))
    names = {name.lower() for name in read_options.column_names}
    if not names or read_options.column_names.intersection(cells.get_row(header)):
        return header
    # In the data file, a name in the first column denotes a row of a transposed table.
    first_column = 0 if read_options.is_labels else 1
    for row in range(header + 1, min(len(cells), MAX_TITLE_ROWS)):
        text_columns = first_column + np.flatnonzero(cells.kinds[row, first_column:] == TEXT)
        row_text = cells.take(slice(row, row + 1), text_columns).get_row(0)
        for column, text in zip(text_columns.tolist(), row_text, strict=True):
            # A name that occurs again in its column is a class label.
            if text.lower() in names and list(cells.get_column(column)).count(text) == 1:
                return row
    return header


def _compute_row_widths(cells: CellGrid) -> np.ndarray:
    """Return the number of cells in each row, up to its last non-blank one."""
    is_filled = cells.kinds != BLANK
    return is_filled.shape[1] - np.argmax(is_filled[:, ::-1], axis=1)


def _detect_header(cells: CellGrid) -> int:
    """Return the header's index: the row above the data that names the most numeric columns."""
    kinds = cells.kinds[: 2 * MAX_TITLE_ROWS]
    cell_counts = np.count_nonzero(kinds != BLANK, axis=1)
    is_full = cell_counts >= MIN_ROW_FILL_FRACTION * cell_counts.max()
    is_numeric = _mask_numeric_columns(kinds[is_full])
    text_counts, number_counts = (
        np.sum(kinds[:, is_numeric] == kind, axis=1) for kind in (TEXT, NUMBER)
    )
    data_rows = np.flatnonzero(is_full & (number_counts > text_counts))
    candidate_rows = range(data_rows[0] if len(data_rows) else 0)
    name_counts = [
        len(set(cells.get_row(row)[is_numeric]) - {""}) if text_counts[row] else 0
        for row in candidate_rows
    ]
    if 2 * max(name_counts, default=0) > is_numeric.sum():
        # The header may omit the cell above the row names.
        return max(
            candidate_rows,
            key=lambda row: (name_counts[row], cell_counts[row] >= cell_counts.max() - 1),
        )
    first = int(np.argmax(cell_counts > cell_counts.max() / 2))
    return first - 1 if first and _is_short_header(cells, first - 1) else first


def _is_short_header(cells: CellGrid, row: int) -> bool:
    """Return whether `row` is a header without a cell above the row names, and not a title."""
    above, below = cells.kinds[row : row + 2]
    if np.sum(above != BLANK) != np.sum(below != BLANK) - 1:
        return False
    second_column = list(cells.get_column(1)[row + 1 :])
    return bool(
        above[0] == BLANK or below[1] == NUMBER or second_column.count(second_column[0]) > 1
    )


def _mask_numeric_columns(kinds: np.ndarray) -> np.ndarray:
    """Return a mask of the numeric columns.

    Only the lower half of the rows is used, to skip headers.
    """
    lower_half = kinds[len(kinds) // 2 :]
    return np.sum(lower_half == NUMBER, axis=0) >= np.maximum(np.sum(lower_half == TEXT, axis=0), 1)


def _is_headerless(cells: CellGrid) -> bool:
    """Return whether the first row holds measurements, not numeric names such as wavelengths."""
    kinds = cells.kinds[: 2 * MAX_TITLE_ROWS]
    is_numeric = _mask_numeric_columns(kinds)
    if is_numeric.sum() < 3 or (kinds[0, is_numeric] == TEXT).any():
        return False
    values = cells.values[0, is_numeric]
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    are_ids = (values % 1 == 0).all() and len(np.unique(values)) > 0.9 * len(values)
    return not (are_ids or (steps > 0).all() or (steps < 0).all())


def _strip_footer(file_name: str, cells: CellGrid, messages: list[str]) -> CellGrid:
    end = len(cells)
    while end > 2 and _is_footer(cells.take(slice(end))):
        end -= 1
    if end < len(cells):
        rows = format_count(len(cells) - end, "row")
        messages.append(f"Skipped {rows} of totals or notes below the data of {file_name}.")
    return cells.take(slice(end))


def _is_footer(cells: CellGrid) -> bool:
    """Return whether the last row is a single-cell note or a row of totals."""
    last, previous = cells.kinds[[-1, -2]]
    nonblank_columns = np.flatnonzero(last != BLANK)
    if len(nonblank_columns) == 1 and last[nonblank_columns[0]] == TEXT:
        return bool(cells.text_indices.shape[1] > 2 or np.sum(cells.text_indices[-1] > 0) == 1)
    text = cells.get_row(-1)
    for column in np.flatnonzero(last == TEXT).tolist():
        if (
            _TOTAL_LABEL.fullmatch(text[column])
            and np.sum(cells.get_column(column) == text[column]) == 1
        ):
            return True
    return _is_sum_row(cells, (last == NUMBER) & (previous == NUMBER))


def _is_sum_row(cells: CellGrid, is_numeric: np.ndarray) -> bool:
    """Return whether the last row equals the column sums of the data rows above it."""
    values = cells.values[1:, np.flatnonzero(is_numeric)[:20]]
    is_informative = np.count_nonzero(np.nan_to_num(values[:-1]), axis=0) > 2
    equals_sum = np.isclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-6, atol=0)
    return bool(is_informative.sum() > 1 and equals_sum[is_informative].all())


def align_rows(file_name: str, cells: CellGrid) -> None:
    """Raise InputError for a row of delimited text whose length is not the header's.

    If the header omits the cell above the row names, as R writes it, shift it right in place.
    """
    if not cells.is_delimited or len(cells) == 1:
        return
    lengths, ends = np.count_nonzero(cells.text_indices, axis=1), _compute_row_widths(cells)
    if (lengths[1:] == lengths[0] + 1).mean() > 0.5 and (ends[1:] > lengths[0]).mean() > 0.5:
        cells.shift_first_row()
        lengths[0] += 1
        ends[0] += 1
    if len(invalid_rows := np.flatnonzero((ends > lengths[0]) | (lengths < ends[0]))):
        raise InputError(
            f"Row {cells.row_numbers[invalid_rows[0]]} of {file_name} has "
            f"{format_count(lengths[invalid_rows[0]], 'cell')}, "
            f"but the header in row {cells.row_numbers[0]} has {lengths[0]:,}; "
            "correct that row, or specify the header with --header-row."
        )


def _build_table_with_header(file_name: str, cells: CellGrid, messages: list[str]) -> Table:
    """Build the table whose header is the first row, skipping unnamed columns and unit rows."""
    names, body = cells.get_row(0), cells.take(slice(1, None))
    names[0] = names[0] or ROW_NAMES
    if (unnamed := names == "").any():
        column_numbers = ", ".join(map(str, body.column_numbers[unnamed][:10]))
        messages.append(
            f"Excluded {format_count(unnamed.sum(), 'column')} with no name: {column_numbers}."
        )
        names, body = names[~unnamed], body.take(columns=~unnamed)
    return _build_fred_table(file_name, names, body, messages) or _build_table_below_units(
        file_name, names, body, messages
    )


def _build_table_below_units(
    file_name: str, names: np.ndarray, body: CellGrid, messages: list[str]
) -> Table:
    require_rows(file_name, len(body))
    if count := _count_unit_rows(names, body):
        messages.append(
            f"Skipped {format_count(count, 'row')} of text under the header of {file_name}."
        )
    return build_table(file_name, names, body.take(slice(count, None)), messages)


def _build_fred_table(
    file_name: str, names: np.ndarray, body: CellGrid, messages: list[str]
) -> Table | None:
    """Return a FRED-MD or FRED-QD table with the date column first, or None for another format."""
    date_column = next(
        (index for index, name in enumerate(names) if name.lower() == "sasdate"), None
    )
    top = body.take(slice(MAX_FRED_METADATA_ROWS))
    labels = [label.rstrip(":").lower() for label in top.get_column(date_column or 0)]
    if date_column is None and "transform" not in labels:
        return None
    order = np.argsort(np.arange(len(names)) != (date_column or 0), kind="stable")
    if "transform" in labels:
        codes = top.values[labels.index("transform"), order]
    else:
        codes = np.ones(len(names))
        messages.append(f"{file_name} has no transformation codes; its series are unchanged.")
    first = max(
        (row + 1 for row, label in enumerate(labels) if label in _FRED_METADATA_LABELS), default=0
    )
    table = _build_table_below_units(
        file_name, names[order], body.take(slice(first, None), order), messages
    )
    return replace(table, transform_codes=codes)


def _count_unit_rows(names: np.ndarray, body: CellGrid) -> int:
    """Return the number of leading rows of units or other metadata.

    They have text and no number in the numeric columns. In a dated table, they extend to the last
    row above the first date that has no more numbers than text, or a label such as "Unit:".
    """
    top = body.take(slice(2 * MAX_TITLE_ROWS))
    kinds = top.kinds[:, _mask_numeric_columns(top.kinds)]
    text_counts, number_counts = (np.sum(kinds == kind, axis=1) for kind in (TEXT, NUMBER))
    count = int(np.argmin((number_counts == 0) & (text_counts > 1)))
    date_column = next((index for index, name in enumerate(names) if is_date_name(name)), 0)
    labels = top.get_column(date_column)
    is_date = np.array([is_date_text(label) or bool(_PERIOD.fullmatch(label)) for label in labels])
    if is_date_name(names[date_column]):
        is_date |= top.kinds[:, date_column] == NUMBER
    if is_date.mean() <= 0.5 or not kinds.size:
        return count
    metadata_rows = [
        row
        for row in range(np.argmax(is_date))
        if text_counts[row] >= number_counts[row] or labels[row].endswith(":")
    ]
    return max(count, max(metadata_rows, default=-1) + 1)


def build_table(file_name: str, header: np.ndarray, body: CellGrid, messages: list[str]) -> Table:
    require_rows(file_name, len(body))
    names = deduplicate_names(header, messages)

    def format_position(row: int, column: int) -> str:
        return f"row {body.row_numbers[row]}, column {names[column]!r}"

    is_text = (body.kinds == TEXT) | (body.kinds == FORMULA)
    return Table(
        file_name, names, body.values, is_text, body.get_column, format_position, messages=messages
    )


def build_transposed_table(
    file_name: str,
    cells: CellGrid,
    feature_id: str | None,
    messages: list[str],
    annotation_count: int = 0,
) -> Table:
    """Build the table of a file with features in rows. See `find_feature_rows` for the options."""
    body = cells.take(slice(1, None))
    is_text = ~_mask_numeric_columns(body.kinds) & (body.kinds == TEXT).any(axis=0)
    features = find_feature_rows(
        file_name,
        cells.get_row(0),
        is_text,
        body.get_column,
        feature_id,
        messages,
        annotation_count,
    )
    samples = cells.take(np.r_[0, 1 + features.rows], features.sample_columns).transpose()
    table = build_table(file_name, np.r_[[SAMPLE_ID], features.names], samples, messages)

    def format_position(row: int, column: int) -> str:
        feature, sample = table.names[column], samples.get_column(0)[row]
        return f"row {samples.column_numbers[column]} ({feature!r}), column {sample!r}"

    return replace(
        table,
        format_position=format_position,
        feature_annotations=features.annotations,
        is_transposed=True,
    )
