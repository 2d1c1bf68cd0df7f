"""Groups of dependent rows: declared with --group, or inferred from a repeated subject id."""

import numpy as np
import pandas as pd

from featscreen.data.tabular.columns import ColumnType, is_id_name, is_subject_name
from featscreen.data.tabular.request import InputError, format_count
from featscreen.data.tabular.sources import AlignedTable, Column

# An id column with fewer distinct values may hold batches or sites, so it is only suggested.
MIN_INFERRED_GROUPS, MIN_SUGGESTED_GROUPS = 10, 4
# With fewer clusters of a class, a training set could lack that class.
MIN_GROUPS_PER_CLASS = 3


def can_split_by_clusters(codes: np.ndarray | None, classes: np.ndarray | None) -> bool:
    """Return whether the cluster `codes` are numerous enough, in each class, to cross-validate."""
    if codes is None or codes.max() + 1 < MIN_INFERRED_GROUPS:
        return False
    if classes is None:
        return True
    return pd.Series(codes).groupby(classes).nunique().min() >= MIN_GROUPS_PER_CLASS


def read_groups(column: Column, samples: np.ndarray) -> np.ndarray:
    """Return the group code of each of `samples`. Raise InputError if one has no group."""
    groups = pd.factorize(column.read_labels(samples, []), sort=True)[0]
    if missing_count := int(np.sum(groups < 0)):
        rows = format_count(missing_count, "row")
        raise InputError(f"The group {column.name!r} is missing in {rows}.")
    if not groups.any():
        raise InputError(f"The group {column.name!r} has only one value in the rows that are used.")
    return groups


def infer_groups(
    sources: list[AlignedTable],
    samples: np.ndarray,
    y: np.ndarray | None,
    excluded: list[Column],
    messages: list[str],
) -> np.ndarray | None:
    """Return the codes of a repeated id of `samples`, or None.

    A column that only resembles a subject id is suggested in `messages`. Columns in `excluded`
    have another role.
    """
    columns = [
        Column(source, index)
        for source in sources
        for index in (*source.column_types, *_find_run_columns(source))
    ]
    suggestions = []
    for column in sorted(columns, key=lambda column: not is_subject_name(column.name)):
        # An IID identifies an individual only within its family.
        is_nested = column.name == "IID" and "FID" in column.source.table.names
        if column in excluded or is_nested or column.type is ColumnType.DATE:
            continue
        labels = column.source.table.get_text(column.index)[column.source.rows[samples]]
        if column.type is ColumnType.ID:
            labels = column.read_labels(samples, [])
        groups = pd.factorize(labels, sort=True)[0]
        # Each row without an id forms its own group.
        groups[groups < 0] = groups.max() + 1 + np.arange(np.sum(groups < 0))
        group_count = groups.max() + 1
        if not MIN_SUGGESTED_GROUPS <= group_count < len(groups):
            continue
        is_named_id = column.type is ColumnType.ID and is_id_name(column.name)
        if is_named_id and group_count >= MIN_INFERRED_GROUPS:
            messages.append(
                f"Rows share a {column.name!r}, so they are treated as {group_count:,} groups, as "
                "with --group (pass that column to --ignore to prevent this)."
            )
            return groups
        if column.type is not ColumnType.CATEGORICAL or _is_nested_in_target(groups, y):
            suggestions.append(
                f"{column.name!r} repeats like a subject id, with {group_count:,} values. If rows "
                "with the same value are dependent, pass it to --group."
            )
    if y is not None:
        messages += suggestions[:1]
    return None


def _find_run_columns(source: AlignedTable) -> list[int]:
    """Return the integer columns that rise in many runs, as sorted subject numbers do."""
    table = source.table
    if table.is_text is None or table.is_transposed or table.transform_codes is not None:
        return []
    X = table.X
    columns = np.flatnonzero((X[0] % 1 == 0) & (X[-1] - X[0] >= MIN_INFERRED_GROUPS - 1))
    steps = np.diff(X[:, columns], axis=0)
    step_counts = np.count_nonzero(steps, axis=0)
    has_runs = (step_counts + 1 >= MIN_INFERRED_GROUPS) & (step_counts < 0.75 * len(steps))
    columns = columns[has_runs & (steps >= 0).all(axis=0)]
    return [index for index in columns.tolist() if index not in source.column_types]


def _is_nested_in_target(groups: np.ndarray, y: np.ndarray | None) -> bool:
    """Return whether y is constant within each of `groups`."""
    if y is None:
        return False
    first_rows = np.unique(groups, return_index=True)[1]
    return bool((y == y[first_rows[groups]]).all())
