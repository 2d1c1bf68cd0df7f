"""Blockwise subsetting and imputation of matrices that may not fit in memory."""

import warnings
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import DTypeLike

from featscreen.data.tabular import limits
from featscreen.data.tabular.request import InputError
from featscreen.stats.columns import iter_column_blocks
from featscreen.stats.lazy_matrix import (
    Matrix,
    as_lazy,
    is_full_range,
    is_small_array,
    map_column_blocks,
)

MAX_BYTES_IN_MEMORY = 2**28


def allocate_matrix(shape: tuple[int, int], dtype: DTypeLike) -> np.ndarray:
    """Return an uninitialized matrix, backed by a temporary file above MAX_BYTES_IN_MEMORY."""
    if shape[0] * shape[1] * np.dtype(dtype).itemsize <= MAX_BYTES_IN_MEMORY:
        return np.empty(shape, dtype)
    with TemporaryFile() as file:
        # Reserve the disk space now: on a full disk, a write to the map raises SIGBUS and not
        # OSError.
        for _ in range(shape[0]):
            file.write(bytes(shape[1] * np.dtype(dtype).itemsize))
        file.flush()
        return np.memmap(file, dtype, "r+", shape=shape)


def assemble_matrix(
    X: Matrix, rows: np.ndarray, columns: np.ndarray, extra: np.ndarray | None = None
) -> Matrix:
    """Return the distinct `rows` and increasing `columns` of X, with `extra` columns appended.

    Only a small array is copied, and not if the result equals it.
    """
    if extra is None and is_full_range(rows, len(X)) and len(columns) == X.shape[1]:
        return X
    result = as_lazy(X).select(rows, columns)
    if extra is not None:
        with np.errstate(invalid="ignore", over="ignore"):
            is_lossless = (extra.astype(X.dtype) == extra).all()
        dtype = X.dtype if is_lossless else np.result_type(X.dtype, np.float32)
        result = result.append_columns(extra.astype(dtype))
    return expand_matrix(result) if is_small_array(X) else result


def expand_matrix(X: Matrix) -> np.ndarray:
    """Return X as an array, which is in a temporary file if it is large."""
    if isinstance(X, np.ndarray):
        return X
    if X.size > limits.MAX_MAPPED_CELLS:
        raise InputError(
            f"The features have more than {limits.MAX_MAPPED_CELLS:,} cells, which only "
            "`featscreen select` with Sieve, MarginalTest, SIS or CSIS can read."
        )
    result = allocate_matrix(X.shape, X.dtype)
    for block in iter_column_blocks(X):
        result[:, block] = X[:, block]
    return result


def count_missing(X: Matrix) -> np.ndarray:
    """Return the number of NaN values in each column of X."""
    if X.dtype.kind != "f":
        return np.zeros(X.shape[1], int)
    counts = map_column_blocks(lambda block, _: block.observed_counts, X, "Checking")
    return len(X) - np.concatenate(list(counts))


def impute_median(X: np.ndarray, training_rows: np.ndarray) -> np.ndarray:
    """Return a copy of X with each NaN replaced by its column's median over `training_rows`.

    A column with no observed value in those rows is imputed with 0.
    """
    imputed = allocate_matrix(X.shape, X.dtype)
    for block in iter_column_blocks(X):
        values = np.array(X[:, block])
        incomplete_columns = np.flatnonzero(np.isnan(values).any(axis=0))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            medians = np.nan_to_num(
                np.nanmedian(values[np.ix_(training_rows, incomplete_columns)], axis=0)
            )
        values[:, incomplete_columns] = np.where(
            np.isnan(values[:, incomplete_columns]), medians, values[:, incomplete_columns]
        )
        imputed[:, block] = values
    return imputed


def impute_by_sampling(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a copy of X with each NaN replaced by a random observed value of its column, or 0.

    A null column then has the same distribution in every class, whichever rows are missing. A
    constant such as the median would mark the missing rows, and so reveal their class.
    """
    imputed = allocate_matrix(X.shape, X.dtype)
    for block in iter_column_blocks(X):
        values = np.array(X[:, block])
        is_missing = np.isnan(values)
        rows, columns = np.nonzero(is_missing)
        ranks = rng.integers(np.maximum(np.sum(~is_missing, axis=0), 1)[columns])
        # Sorting puts each column's observed values before its NaN values.
        values[rows, columns] = np.nan_to_num(np.sort(values, axis=0)[ranks, columns])
        imputed[:, block] = values
    return imputed
