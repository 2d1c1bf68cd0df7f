"""Principal component coordinates of the rows of a matrix, which may be very wide."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh

from featscreen._utils.parallel import map_blocks
from featscreen.stats.columns import iter_column_blocks, standardize

# In float32, an eigenvalue below this fraction of the largest is rounding error.
MIN_EIGENVALUE_RATIO = 1e-6
# At this size the Gram matrix takes 1.6 GB, and its eigendecomposition several times as much.
MAX_GRAM_SIZE = 20_000

Scaling = Callable[[np.ndarray, DTypeLike], np.ndarray]


class RowSpace:
    """The span of the rows of the column-standardised X.

    Gradient descent updates a network's first layer only within this span, so the network can take
    at most n coordinates per row instead of p columns. A wide X is read in blocks and never copied.
    `scale` replaces the standardisation of each block of columns.
    """

    def __init__(self, X: np.ndarray, scale: Scaling = standardize) -> None:
        n, p = X.shape
        if min(n, p) > MAX_GRAM_SIZE:
            raise ValueError(
                f"PCA takes cubic time in min(rows, columns), which must be at most "
                f"{MAX_GRAM_SIZE:,}, but X is {n:,} x {p:,}. Pass a random sample of the rows."
            )
        self._is_wide = p > n

        def reduce_block(block: slice) -> np.ndarray:
            values = scale(X[:, block], np.float32)
            return values @ values.T if self._is_wide else values

        # Store the n x n Gram matrix or the n x p scaled matrix, whichever is smaller.
        parts = map_blocks(reduce_block, iter_column_blocks(X), n, "Computing the row space")
        self._matrix = reduce(operator.iadd, parts) if self._is_wide else np.hstack(list(parts))

    def compute_coordinates(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return all rows' coordinates on the principal axes of `rows`, by decreasing variance.

        The origin is the mean of `rows`, and distances between those rows are preserved. Other rows
        are projected onto the axes, so they can be used for validation.
        """
        if not self._is_wide:
            centred = self._matrix - self._matrix[rows].mean(axis=0)
            return centred @ _compute_principal_axes(centred[rows].T @ centred[rows])[1]
        gram = self._matrix[:, rows]
        gram = gram - gram.mean(axis=1, keepdims=True)
        gram -= gram[rows].mean(axis=0)
        eigenvalues, axes = _compute_principal_axes(gram[rows])
        return gram @ (axes / np.sqrt(eigenvalues))


def _compute_principal_axes(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nonzero eigenvalues of `gram` in decreasing order, and their eigenvectors."""
    eigenvalues, axes = eigh(gram, driver="evd", check_finite=False)
    nonzero = np.flatnonzero(eigenvalues > MIN_EIGENVALUE_RATIO * max(eigenvalues[-1], 1))[::-1]
    eigenvalues, axes = eigenvalues[nonzero], axes[:, nonzero]
    # Fix the signs, which differ between LAPACK builds and would change a seeded network's fit.
    axes[:, np.einsum("ij,ij,ij->j", axes, axes, axes) < 0] *= -1
    return eigenvalues, axes
