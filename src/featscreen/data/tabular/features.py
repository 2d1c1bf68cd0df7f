"""Build the feature matrix: numeric columns, indicator columns for categories, and lags."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featscreen.data.tabular.columns import MAX_LEVELS, require_numeric
from featscreen.data.tabular.limits import check_shape
from featscreen.data.tabular.matrices import assemble_matrix
from featscreen.data.tabular.request import InputError, format_names
from featscreen.data.tabular.sources import AlignedTable, Column
from featscreen.stats.lazy_matrix import Matrix


@dataclass(frozen=True)
class FeatureMatrix:
    """X has shape (n, p). The boolean masks of shape (p,) mark covariates and the target column.

    `table_columns` holds each feature's column index in the data table, or -1 for an indicator or
    a column of another table. See PreparedData for `sources` and `category_levels`.
    """

    X: Matrix
    names: pd.Index
    is_covariate: np.ndarray
    is_target: np.ndarray
    table_columns: np.ndarray
    sources: pd.DataFrame
    category_levels: dict[str, tuple[str, ...]]

    def apply_lags(self, file_name: str, rows: np.ndarray, lags: range) -> Self:
        """Return the features at `rows - lag` for each lag in `lags`.

        The target's lag 0 is omitted.
        """
        check_shape(f"With its lags, {file_name}", len(rows), len(self.names) * len(lags))
        parts = [(lag, ~self.is_target | (lag > 0)) for lag in lags]
        names = [self.names[mask] + (f" (lag {lag})" if lag else "") for lag, mask in parts]
        return type(self)(
            np.hstack([self.X[rows - lag, :][:, mask] for lag, mask in parts]),
            names[0].append(names[1:]),
            np.hstack([self.is_covariate[mask] for _, mask in parts]),
            np.hstack([self.is_target[mask] for _, mask in parts]),
            np.hstack([self.table_columns[mask] for _, mask in parts]),
            pd.concat(
                [self.sources[mask].assign(lag=lag) for lag, mask in parts], ignore_index=True
            ),
            self.category_levels,
        )


def build_features(
    data: AlignedTable,
    samples: np.ndarray,
    numeric_columns: np.ndarray,
    extra_columns: dict[Column, bool],
    covariates: list[Column],
    target: Column | None,
    messages: list[str],
) -> FeatureMatrix:
    """Build the features of the rows `samples`.

    The `numeric_columns` of `data` come first, then `extra_columns`, which maps each column to
    whether it is categorical. Categorical columns become indicators, and are reported in
    `messages`.
    """
    table = data.table
    require_numeric(table, samples, numeric_columns)
    extra_features: list[tuple[Column, str | None, np.ndarray]] = []
    category_levels = {}
    for column, is_categorical in extra_columns.items():
        if is_categorical:
            labels = column.read_labels(samples, messages)
            levels = category_levels[column.name] = _list_levels(column.name, labels)
            # The first level is the omitted reference for a binary column or a covariate.
            has_reference = len(levels) == 2 or (column in covariates and len(levels) > 2)
            extra_features += [
                (column, level, encode_indicator(labels, level)) for level in levels[has_reference:]
            ]
        else:
            extra_features.append((column, None, column.read_numbers(samples)))
    if not len(numeric_columns) and all(column in covariates for column, *_ in extra_features):
        raise InputError(f"{table.file_name} has no numeric feature column.")
    extra_sources = pd.DataFrame(
        [(column.name, level) for column, level, _ in extra_features],
        columns=["column", "level"],
        dtype=str,
    )
    sources = pd.concat(
        [pd.DataFrame({"column": table.names[numeric_columns]}), extra_sources], ignore_index=True
    )
    names = pd.Index(sources["column"] + ("=" + sources["level"]).fillna("")).rename(None)
    if len(encoded := names[sources["level"].notna()]):
        messages.append(f"Encoded as 0/1 indicators: {format_names(encoded)}.")

    def build_mask(columns: list[Column]) -> np.ndarray:
        indices = [column.index for column in columns if column.source is data]
        extra_mask = [column in columns for column, *_ in extra_features]
        return np.r_[np.isin(numeric_columns, indices), extra_mask].astype(bool)

    extra = np.column_stack([values for *_, values in extra_features]) if extra_features else None
    return FeatureMatrix(
        assemble_matrix(table.X, samples, numeric_columns, extra),
        names,
        build_mask(covariates),
        build_mask([target] if target else []),
        np.r_[numeric_columns, np.full(len(extra_features), -1)],
        sources.assign(lag=0),
        category_levels,
    )


def encode_indicator(labels: np.ndarray, level: str) -> np.ndarray:
    """Return 1 where `labels` equal `level`, 0 where they differ, and NaN where they are None."""
    return np.where(pd.isna(labels), np.nan, labels == level)


def _list_levels(name: str, labels: np.ndarray) -> tuple[str, ...]:
    levels = tuple(sorted(set(labels) - {None}))
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"{name!r} has {len(levels):,} levels, but a categorical column "
            f"may have at most {MAX_LEVELS}."
        )
    return levels
