"""Readers for numeric matrices: NumPy, MATLAB and AnnData."""

import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.tabular import limits
from featscreen.data.tabular.matrices import allocate_matrix
from featscreen.data.tabular.readers.delimited import open_text
from featscreen.data.tabular.request import InputError, ReadOptions, format_count, format_names
from featscreen.data.tabular.table import (
    SAMPLE_ID,
    Table,
    deduplicate_names,
    find_symbol_column,
    make_default_names,
)
from featscreen.stats.columns import iter_column_blocks
from featscreen.stats.lazy_matrix import Matrix, summarize_columns, wrap_sparse


def read_npy(path: Path, read_options: ReadOptions) -> Table:
    return build_unnamed_table(
        path.name, np.load(path, mmap_mode="r", allow_pickle=False), read_options
    )


def read_mat(path: Path, read_options: ReadOptions) -> Table:
    """Read a matrix X and an optional label vector Y, as in scikit-feature's files."""
    # Imported here because no other format needs it.
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError:
        raise InputError(f"{path.name} is a MATLAB 7.3 file; save it again with -v7.") from None
    if "X" not in shapes:
        raise InputError(f"{path.name} has no matrix X, only {format_names(shapes) or 'a header'}.")
    for name in shapes.keys() & {"X", "Y"}:
        limits.check_cell_count(path.name, int(np.prod(shapes[name], dtype=object)))
    arrays = loadmat(path, variable_names=["X", "Y"], spmatrix=False)
    X = arrays["X"].toarray() if sparse.issparse(arrays["X"]) else arrays["X"]
    y = np.hstack(arrays["Y"].ravel().tolist()) if "Y" in arrays else None
    if y is not None and len(y) not in X.shape:
        raise InputError(f"In {path.name}, X has {len(X):,} rows but Y has {len(y):,} values.")
    return build_unnamed_table(path.name, X, read_options, y)


def read_h5ad(path: Path, read_options: ReadOptions) -> Table:
    """Read X (or the requested layer), `obs` and `var`. No other element is loaded."""
    io = import_extra("anndata.io", "anndata", path)
    messages: list[str] = []
    # anndata warns about each element of a file from an earlier version, and reads it correctly.
    with import_module("h5py").File(path) as file, warnings.catch_warnings(action="ignore"):
        key = _choose_matrix_key(path.name, file, read_options.layer, messages)
        stored = file[key]
        X: Matrix
        if "shape" in stored.attrs:
            limits.check_dimensions(path.name, *map(int, stored.attrs["shape"]))
            X = wrap_sparse(io.read_elem(stored))
        else:
            limits.check_shape(path.name, *stored.shape, mapped=True)
            X = allocate_matrix(stored.shape, stored.dtype)
            for rows in iter_column_blocks(X.T) if X.size else ():
                X[rows] = stored[rows]
        samples = io.read_elem(file["obs"])
        features = io.read_elem(file["raw/var" if key == "raw/X" else "var"])
    annotations = samples.reset_index(names=SAMPLE_ID, allow_duplicates=True)
    table = build_matrix_table(path.name, X, features.index.astype(str).tolist(), annotations)
    table.messages.extend(messages)
    if (symbol_column := find_symbol_column(features.columns)) is None:
        return table
    symbols = features.iloc[:, symbol_column].astype(str).to_numpy()
    return replace(table, feature_annotations=pd.DataFrame({"symbol": symbols}))


def _choose_matrix_key(file_name: str, file: Any, layer: str | None, messages: list[str]) -> str:
    """Return the HDF5 key of `layer`, or else of X, or else of the only other matrix in `file`.

    The layer "raw" is `.raw`, unless a layer has that name.
    """
    keys = {"raw": "raw/X"} if "raw/X" in file else {}
    keys |= {name: f"layers/{name}" for name in file.get("layers", ())}
    if layer:
        if layer not in keys:
            hint = format_suggestion(layer, keys) if keys else "It has none."
            raise InputError(f"{file_name} has no layer {layer!r}. {hint}")
        return keys[layer]
    if "X" in file and file["X"].attrs.get("encoding-type") != "null":
        if keys:
            messages.append(f"Read X of {file_name}; --layer can name {format_names(keys)}.")
        return "X"
    if not keys:
        raise InputError(f"{file_name} has no X, no layer and no .raw.")
    if len(keys) > 1:
        raise InputError(f"{file_name} has no X; choose one of {format_names(keys)} with --layer.")
    messages.append(f"{file_name} has no X, so its layer {format_names(keys)} is read.")
    return next(iter(keys.values()))


def build_unnamed_table(
    file_name: str, X: np.ndarray, read_options: ReadOptions, y: np.ndarray | None = None
) -> Table:
    """Build the table of a matrix without names, reading any ids and names from separate files.

    X is transposed if only that orientation matches the numbers of ids, names and labels.
    """
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise InputError(
            f"{file_name} holds {X.dtype} of shape {X.shape}, not a matrix of numbers."
        )
    limits.check_shape(file_name, *X.shape, mapped=True)
    ids, names = (
        _read_lines(path, read_options)
        for path in (read_options.sample_ids, read_options.feature_names)
    )

    def build_table(X: np.ndarray) -> Table:
        annotation_columns = {SAMPLE_ID: ids, "Y": y}
        annotations = {
            name: values for name, values in annotation_columns.items() if values is not None
        }
        return build_matrix_table(
            file_name, X, names, pd.DataFrame(annotations) if annotations else None
        )

    expected_lengths = {"sample ids": (ids, 0), "labels in Y": (y, 0), "feature names": (names, 1)}

    def describe_mismatch(shape: tuple[int, ...]) -> str | None:
        for description, (values, axis) in expected_lengths.items():
            if values is not None and len(values) != shape[axis]:
                size = format_count(shape[axis], ("sample", "feature")[axis])
                return f"{file_name} has {size}, but there are {len(values):,} {description}."
        return None

    def transpose() -> Table:
        if mismatch := describe_mismatch(X.T.shape):
            raise InputError(mismatch)
        table = build_table(X.T)
        table.messages.append(f"Read each row of {file_name} as a feature.")
        return table

    if mismatch := describe_mismatch(X.shape):
        if describe_mismatch(X.T.shape):
            raise InputError(mismatch)
        return replace(transpose(), transpose=transpose)
    return replace(build_table(X), transpose=transpose)


def build_matrix_table(
    file_name: str, X: Matrix, names: list[str] | None, annotations: pd.DataFrame | None
) -> Table:
    """Build the table of a numeric matrix. Raise InputError if X is empty or has infinities."""
    if not X.size:
        raise InputError(f"{file_name} is empty.")
    messages: list[str] = []
    index = make_default_names(X.shape[1]) if names is None else deduplicate_names(names, messages)
    annotation_table = None if annotations is None else Table.from_frame(file_name, annotations)
    table = Table(
        file_name, index, cast(np.ndarray, X), annotations=annotation_table, messages=messages
    )
    if X.dtype.kind == "f" and (has_infinity := summarize_columns(X).has_infinity).any():
        column = has_infinity.argmax()
        location = table.format_location(int(np.isinf(X[:, column]).argmax()), int(column))
        raise InputError(f"The value in {location} is infinite.")
    return table


def _read_lines(path: Path | None, read_options: ReadOptions) -> list[str] | None:
    """Return the non-blank lines of `path`, stripped, or None if `path` is None."""
    if path is None:
        return None
    with open_text(path, read_options, []) as text:
        return [line.strip() for line in text if line.strip()]


def import_extra(module: str, extra: str, path: Path) -> ModuleType:
    """Import `module`, or raise InputError naming the `extra` that reading `path` requires."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(
            f"To read {path.name}, install featscreen with the extra [{extra}]."
        ) from None
