"""Join the samples of a data file to the rows of a labels file by sample id."""

import unicodedata
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from featscreen.data.tabular.columns import ColumnType, infer_column_types, is_row_index
from featscreen.data.tabular.request import InputError, LoadRequest, format_count, format_names
from featscreen.data.tabular.table import Table

UNMATCHED = -1


@dataclass(frozen=True)
class _JoinKey:
    """A candidate id column. `ids` are normalized for matching; `text` is shown in messages."""

    name: str
    text: np.ndarray
    ids: pd.Index


def join_by_id(
    data: Table,
    labels: Table,
    earlier_joins: list[tuple[Table, np.ndarray]],
    request: LoadRequest,
    messages: list[str],
) -> tuple[np.ndarray, str | None]:
    """Return each sample's row index in `labels` (or UNMATCHED), and the data's id column name.

    `earlier_joins` holds the labels tables that are already joined, with their row indices. Their
    id columns are keys too, so a table of samples can link the data to a table of patients.
    """
    data_keys = _find_keys(data.annotations or data, request.id)
    if data.is_text is None and not data_keys:
        return _join_by_row_number(data, labels, request.id), None
    for table, rows in earlier_joins:
        data_keys += [
            _make_key(key.name, np.where(rows == UNMATCHED, "", key.text[rows]))
            for key in _find_keys(table, None)
        ]
    data_key, label_key = _find_plink_key_pair(
        data.annotations or data, labels, request.id
    ) or _choose_key_pair(data, data_keys, labels, request.id)
    rows_with_id = np.flatnonzero(label_key.ids != "")
    label_ids, label_text = label_key.ids[rows_with_id], label_key.text[rows_with_id]
    is_matched = data_key.ids.isin(label_ids)
    data_only, labels_only = data_key.text[~is_matched], label_text[~label_ids.isin(data_key.ids)]
    if not is_matched.any():
        raise InputError(_describe_disjoint_ids(data, data_only, labels, labels_only))
    if (is_duplicate := label_ids.duplicated()).any():
        duplicate = format_names(label_text[is_duplicate][:1])
        raise InputError(f"The id {duplicate} has more than one row in {labels.file_name}.")
    # Unmatched ids on both sides usually are the same samples with different spellings.
    if len(data_only) and len(labels_only) and not request.matched_only:
        raise InputError(
            f"The ids do not match: {data.file_name} has {format_names(data_only)}, where "
            f"{labels.file_name} has {format_names(labels_only)}; correct them or pass "
            "--matched-only."
        )
    matches = label_ids.get_indexer(data_key.ids)
    messages.append(f"Joined {labels.file_name} by its column {label_key.name!r}.")
    for unmatched, file_name, other_file_name in (
        (data_only, data.file_name, labels.file_name),
        (labels_only, labels.file_name, data.file_name),
    ):
        if len(unmatched):
            count = format_count(len(unmatched), "id")
            messages.append(
                f"{file_name} has {count} that {other_file_name} lacks: {format_names(unmatched)}."
            )
    return np.where(matches < 0, UNMATCHED, rows_with_id[matches]), data_key.name


def has_ids_in_header(labels: Table, data: Table, id_column: str | None) -> bool:
    """Return whether the ids in `labels` match the header of `data` better than its rows."""
    if data.is_text is None or data.transpose is None:
        return False
    header = _normalize_ids(data.names.to_numpy(object))
    for key in _find_keys(labels, id_column):
        row_match_count = max(
            (key.ids.isin(data_key.ids).sum() for data_key in _find_keys(data, id_column)),
            default=0,
        )
        if key.ids.isin(header).sum() > max(row_match_count, min(len(header), len(key.ids)) / 2):
            return True
    return False


def _describe_disjoint_ids(
    data: Table, data_ids: np.ndarray, labels: Table, label_ids: np.ndarray
) -> str:
    """Return the error message for files with no id in common. The ids may be in the header."""
    message = (
        f"The ids do not match: {data.file_name} has {format_names(data_ids)}, where "
        f"{labels.file_name} has {format_names(label_ids) or 'none'}; correct them, or name "
        "their column with --id."
    )
    if data.is_text is None or data.transpose is None or data.is_transposed:
        return message
    return (
        f"{message} If the features are in rows (--features-in-rows), the ids are those of the "
        f"header: {format_names(data.names[~data.is_text.any(axis=0)])}."
    )


def _find_plink_key_pair(
    data: Table, labels: Table, id_column: str | None
) -> tuple[_JoinKey, _JoinKey] | None:
    """Return the joint FID and IID keys, if both tables have them and they have an id in common.

    Otherwise raise InputError if IID alone would assign one row of `labels` to several families.
    """
    if not data.is_plink or (id_column or "IID").upper() != "IID":
        return None
    data_key, label_key = map(_make_joint_key, (data, labels))
    if data_key and label_key and data_key.ids.isin(label_key.ids).any():
        return data_key, label_key
    individual_ids = pd.Index(data.get_text(data.names.get_loc("IID")))
    if data_key and individual_ids.nunique() < data_key.ids.nunique():
        raise InputError(
            f"An IID occurs in several families of {data.file_name}, so {labels.file_name} must "
            f"start with the columns FID and IID, with ids such as {format_names(data_key.text)}."
        )
    return None


def _make_joint_key(table: Table) -> _JoinKey | None:
    columns = [table.find_column(name) for name in ("FID", "IID")]
    parts = [table.get_text(column) for column in columns if column is not None]
    return _make_key("FID IID", parts[0] + " " + parts[1]) if len(parts) == 2 else None


def _choose_key_pair(
    data: Table, data_keys: list[_JoinKey], labels: Table, id_column: str | None
) -> tuple[_JoinKey, _JoinKey]:
    """Return the pair of id columns with the most ids in common. Equal column names break ties."""
    label_keys = _find_keys(labels, id_column)
    for table, keys in ((data, data_keys), (labels, label_keys)):
        if not keys:
            raise InputError(
                f"{table.file_name} has no column of sample ids, and files are never joined by "
                "position; add one, or name it with --id."
            )
    pairs = list(product(data_keys, label_keys))
    scores = [
        (
            len(data_key.ids.intersection(label_key.ids).drop("", errors="ignore")),
            data_key.name.lower() == label_key.name.lower(),
        )
        for data_key, label_key in pairs
    ]
    best = [pair for pair, score in zip(pairs, scores, strict=True) if score == max(scores)]
    matchings = {tuple(label_key.ids.get_indexer_for(data_key.ids)) for data_key, label_key in best}
    if len(matchings) > 1:
        names = format_names(dict.fromkeys(key.name for pair in best for key in pair))
        raise InputError(f"The files could be joined by any of {names}; choose one with --id.")
    return best[0]


def _find_keys(table: Table, id_column: str | None) -> list[_JoinKey]:
    """Return the candidate id columns of `table`.

    A row index is excluded, because joining on it is joining by position.
    """
    if table.is_text is None:
        return []
    if id_column is not None and (column := table.find_column(id_column)) is not None:
        columns = [column]
    else:
        column_types = infer_column_types(table)
        columns = [
            column for column, column_type in column_types.items() if column_type is ColumnType.ID
        ]
        first_column = table.X[:, 0]
        is_unique_integer = (first_column % 1 == 0).all() and pd.Index(first_column).is_unique
        columns = columns or [0] * bool(is_unique_integer and not is_row_index(table, 0))
        columns = columns or [
            column for column, column_type in column_types.items() if column_type is ColumnType.DATE
        ]
    return [_make_key(table.names[index], table.get_text(index)) for index in columns]


def _make_key(name: str, text: np.ndarray) -> _JoinKey:
    return _JoinKey(name, text, _normalize_ids(text))


def _normalize_ids(text: np.ndarray) -> pd.Index:
    """Normalize ids: 12.0 becomes 12, and case is dropped unless it distinguishes two ids."""
    ids = pd.Index([unicodedata.normalize("NFC", value) for value in text], str)
    ids = ids.str.replace(r"(?<!\S)(\d+)\.0+(?!\S)", r"\1", regex=True)
    return ids.str.lower() if ids.str.lower().nunique() == ids.nunique() else ids


def _join_by_row_number(data: Table, labels: Table, id_column: str | None) -> np.ndarray:
    """Join a matrix without ids on the 0- or 1-based row numbers in a column of `labels`."""
    row_count, column = len(data.X), labels.find_column(id_column or "row")
    if column is None:
        raise InputError(
            f"{data.file_name} has no sample ids, and files are never joined by position; give "
            f"{labels.file_name} a column 'row' with each label's row number, or pass --sample-ids."
        )
    rows = labels.X[:, column]
    first_number = 0 if 0 in rows else 1
    is_in_range = np.isin(rows, np.arange(row_count) + first_number).all()
    if not (is_in_range and pd.Index(rows).is_unique and (0 in rows or row_count in rows)):
        raise InputError(
            f"The column {labels.names[column]!r} of {labels.file_name} must hold distinct row "
            f"numbers of {data.file_name}, from 0 to {row_count - 1:,} or from 1 to {row_count:,}, "
            f"and include 0 or {row_count:,} to show which."
        )
    label_rows = np.full(row_count, UNMATCHED)
    label_rows[rows.astype(int) - first_number] = np.arange(len(rows))
    return label_rows
