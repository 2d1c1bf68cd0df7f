"""Blockwise operations on the columns of a matrix that may be too wide to copy."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

BLOCK_CELLS = 2**21


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


def compute_screening_size(n_rows: int) -> int:
    """Return floor(n / log n), the conventional number of features to select."""
    return int(n_rows / math.log(n_rows))


def iter_column_blocks(X: Shaped) -> Iterator[slice]:
    """Return consecutive column slices of X with at most BLOCK_CELLS entries, or one column."""
    return iter_column_slices(X.shape[1], max(1, BLOCK_CELLS // X.shape[0]))


def iter_column_slices(column_count: int, width: int) -> Iterator[slice]:
    """Return consecutive slices of at most `width` that cover range(column_count)."""
    return (
        slice(start, min(start + width, column_count)) for start in range(0, column_count, width)
    )


def standardize(X: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Return a copy of X with columns of mean 0 and variance 1. A constant column becomes zeros."""
    scaled = np.empty(X.shape, dtype)
    for block in iter_column_blocks(X):
        values = X[:, block].astype(np.float64)
        # Scaling to [0, 1] first prevents overflow, and makes a constant column exactly zero.
        values -= values.min(axis=0)
        values /= _replace_zero_with_one(values.max(axis=0))
        values -= values.mean(axis=0)
        deviations = np.sqrt(np.einsum("ij,ij->j", values, values) / len(X))
        np.multiply(
            values,
            1 / _replace_zero_with_one(deviations),
            out=scaled[:, block],
            casting="same_kind",
        )
    return scaled


def fill_with_means(values: np.ndarray, is_missing: np.ndarray) -> np.ndarray:
    """Set the missing entries of each row to the mean of its others.

    The centred row is then orthogonal to its missingness indicator, whatever that depends on.
    """
    is_observed = ~is_missing
    counts = np.maximum(is_observed.sum(axis=1, keepdims=True), 1).astype(values.dtype)
    return np.where(
        is_missing, values.sum(axis=1, keepdims=True, where=is_observed) / counts, values
    )


def _replace_zero_with_one(scale: np.ndarray) -> np.ndarray:
    return np.where(scale > 0, scale, 1.0)
