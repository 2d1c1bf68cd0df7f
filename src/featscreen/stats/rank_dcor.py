"""Rank distance correlation (Deb and Sen 2021): distance correlation between ranks."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from featscreen.stats.column_ranks import compute_mid_ranks, compute_ordinal_ranks
from featscreen.stats.distance_correlation import compute_distance_correlation
from featscreen.stats.ranks import Grid, Ties, compute_multivariate_ranks


def rank_distance_correlation(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    grid: Grid = "sobol",
    ties: Ties = "average",
    random_state: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """Return the rank distance correlation, in [0, 1], of each column of X with Y.

    A constant column scores 0.

    Parameters
    ----------
    X : (n, p) numbers of any dtype. It is read in blocks, so it may be memory-mapped.
    Y : (n,) or (n, h) numbers. Its multivariate ranks depend on the relative scales of its columns.
        Pass three or more unordered classes as one indicator column each.
    grid : the low-discrepancy sequence, "sobol" or "halton", that gives the ranks of Y when h > 1.
    ties : "average" gives equal values their mean rank. "random" breaks ties with one random
        permutation for all columns of X and another for Y. Neither depends on the row order.
    random_state : the seed for scrambling the grid and for breaking ties.
    """
    matrix, target = _validate_matrix(X, "X"), _validate_matrix(Y, "Y")
    if len(matrix) != len(target):
        raise ValueError(f"X has {len(matrix)} rows but Y has {len(target)}.")
    if (target == target[0]).all():
        raise ValueError("Y has only one value, so no column can depend on it.")
    rng = np.random.default_rng(random_state)
    ranks = compute_multivariate_ranks(target, rng, grid, ties)
    if ties == "average":
        return compute_distance_correlation(matrix, ranks, compute_mid_ranks)
    return compute_distance_correlation(
        matrix, ranks, partial(compute_ordinal_ranks, rng.permutation(len(matrix)))
    )


def _validate_matrix(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a finite 2-D array, copying only if needed. Errors mention `name`."""
    matrix = values.toarray() if isinstance(values, sparse.sparray | sparse.spmatrix) else values
    matrix = np.asarray(matrix)
    if matrix.dtype == object:
        try:
            matrix = matrix.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must hold real numbers only: {error}.") from None
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers only, not {matrix.dtype.name}.")
    if matrix.ndim not in (1, 2) or len(matrix) < 2 or not matrix.size:
        raise ValueError(
            f"{name} must be a non-empty 1-D or 2-D array with two or more rows, "
            f"but has shape {matrix.shape}."
        )
    matrix = matrix.reshape(len(matrix), -1)
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        column = np.argmin(np.isfinite(matrix.min(axis=0)) & np.isfinite(matrix.max(axis=0)))
        row = np.argmin(np.isfinite(matrix[:, column]))
        invalid_value = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        raise ValueError(f"{name} contains {invalid_value} in row {row} of column {column}.")
    return matrix
