"""Readers for formats that store a data frame: Parquet, Stata, SPSS and R."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.dataset as ds

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.tabular import limits
from featscreen.data.tabular.readers.arrays import (
    build_matrix_table,
    build_unnamed_table,
    import_extra,
)
from featscreen.data.tabular.readers.feature_rows import find_feature_rows
from featscreen.data.tabular.request import InputError, ReadOptions, format_names
from featscreen.data.tabular.table import SAMPLE_ID, Table, require_rows


def read_parquet(path: Path, read_options: ReadOptions) -> Table:
    """Read a file, or a directory of files whose subdirectories are named KEY=VALUE."""
    dataset = ds.dataset(path, format="parquet", partitioning="hive" if path.is_dir() else None)
    fragments = list(dataset.get_fragments())
    size = sum(group.total_byte_size for fragment in fragments for group in fragment.row_groups)
    limits.check_byte_count(path.name, size, limits.MAX_TEXT_BYTES)
    limits.check_shape(path.name, dataset.count_rows(), len(dataset.schema))
    # Arrow takes the schema from the first file, and would omit the other files' extra columns.
    for fragment in fragments[1:]:
        if extra_names := set(fragment.physical_schema.names) - set(dataset.schema.names):
            raise InputError(
                f"{fragment.path} has columns that {fragments[0].path} lacks: "
                f"{format_names(sorted(extra_names))}."
            )
    return _build_frame_table(path.name, dataset.to_table().to_pandas(), read_options)


def read_stata(path: Path, read_options: ReadOptions) -> Table:
    limits.check_byte_count(path.name, path.stat().st_size, limits.MAX_TEXT_BYTES)
    return _build_frame_table(path.name, _convert_partial_labels(pd.read_stata(path)), read_options)


def read_spss(path: Path, read_options: ReadOptions) -> Table:
    limits.check_byte_count(path.name, path.stat().st_size, limits.MAX_TEXT_BYTES)
    import_extra("pyreadstat", "spss", path)
    return _build_frame_table(path.name, _convert_partial_labels(pd.read_spss(path)), read_options)


def read_r(path: Path, read_options: ReadOptions) -> Table:
    """Read a data frame, matrix or ExpressionSet from an .rds or .RData file."""
    # Imported here because it loads xarray.
    import rdata

    limits.check_byte_count(path.name, path.stat().st_size, limits.MAX_TEXT_BYTES)
    constructors: dict[Any, Any] = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s"),
    }
    # rdata warns about each class that it returns as a plain object.
    with warnings.catch_warnings(action="ignore"):
        content = rdata.read_rds(path, constructor_dict=constructors, default_encoding="utf-8")
    objects = dict(_iter_r_tables("", content))
    value = objects[_choose_r_object(path.name, objects, read_options)]
    if isinstance(value, np.ndarray):
        return build_unnamed_table(path.name, _convert_r_matrix(value), read_options)
    if isinstance(value, pd.DataFrame):
        return _build_frame_table(path.name, value, read_options)
    matrix = value.assayData["exprs"].to_pandas()
    limits.check_shape(path.name, *matrix.shape)
    samples = value.phenoData.data.reset_index(names=SAMPLE_ID, allow_duplicates=True)
    X = _convert_r_matrix(matrix.to_numpy().T)
    table = build_matrix_table(path.name, X, list(map(str, matrix.index)), samples)
    return replace(table, is_transposed=True)


def _convert_r_matrix(X: np.ndarray) -> np.ndarray:
    """Return X with NaN for R's NA, which rdata reads as a masked value or a signaling NaN."""
    is_missing = np.ma.getmaskarray(X) | pd.isna(np.asarray(X))
    return np.where(is_missing, np.nan, X) if is_missing.any() else np.asarray(X)


def _iter_r_tables(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each table in `value`. An element of a list is named a$b."""
    if isinstance(value, dict):
        for key, element in value.items():
            yield from _iter_r_tables(f"{name}${key}" if name else str(key), element)
    elif hasattr(value, "assayData") or isinstance(value, pd.DataFrame):
        yield name, value
    elif getattr(value, "ndim", 0) == 2:
        yield name, value if isinstance(value, np.ndarray) else value.to_pandas().rename_axis(None)


def _choose_r_object(file_name: str, objects: dict[str, Any], read_options: ReadOptions) -> str:
    """Return the name of the requested table, or of the only one with a requested column."""
    if not objects:
        raise InputError(
            f"{file_name} has no data frame, matrix or ExpressionSet; in R, convert the object "
            "with as.data.frame() or as.matrix(), and save that."
        )
    if (name := read_options.object_name) is not None:
        if name not in objects:
            hint = format_suggestion(name, objects)
            raise InputError(f"{file_name} has no table {name!r}. {hint}")
        return name
    names = [
        name
        for name, value in objects.items()
        if read_options.column_names.intersection(getattr(value, "columns", ()))
    ] or list(objects)
    if len(names) > 1:
        remedy = (
            "exactly one must have the requested columns"
            if read_options.is_labels
            else "choose one with --object"
        )
        raise InputError(f"{file_name} has the tables {format_names(names)}; {remedy}.")
    return names[0]


def _convert_partial_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a column non-categorical if only some values have labels, as in 99 = "refused"."""
    return frame.astype(
        {
            name: object
            for name, column in frame.select_dtypes("category").items()
            if not pd.api.types.is_string_dtype(column.cat.categories)
        }
    )


def _build_frame_table(file_name: str, frame: pd.DataFrame, read_options: ReadOptions) -> Table:
    """Build the table of `frame`. Its index becomes a column, unless it only numbers the rows."""
    require_rows(file_name, len(frame))
    limits.check_shape(file_name, *frame.shape)
    # Each file of a partitioned table can number its rows from 0.
    is_row_count = isinstance(frame.index, pd.RangeIndex) or (
        pd.api.types.is_integer_dtype(frame.index) and not frame.index.is_unique
    )
    if any(frame.index.names) or not is_row_count:
        frame = frame.reset_index(allow_duplicates=True)
    table = Table.from_frame(file_name, frame)

    def transpose() -> Table:
        messages: list[str] = []
        header = np.array([str(name) for name in frame.columns], object)
        is_text = ~frame.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)
        features = find_feature_rows(
            file_name, header, is_text, table.get_text, read_options.feature_id, messages
        )
        values = frame.iloc[features.rows, features.sample_columns].to_numpy(float, na_value=np.nan)
        samples = pd.DataFrame(values.T, header[features.sample_columns], features.names)
        transposed = Table.from_frame(file_name, samples.reset_index(names=SAMPLE_ID))
        transposed.messages.extend(messages)
        return replace(transposed, feature_annotations=features.annotations, is_transposed=True)

    return replace(table, transpose=transpose)
