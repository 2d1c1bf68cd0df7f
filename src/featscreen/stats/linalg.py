"""Orthonormal bases and orthogonal projections. Variables are columns; observations are rows."""

import numpy as np

# For float64 columns of unit scale, a direction with a smaller root mean square is rounding error.
RANK_TOLERANCE = 1e-12


def compute_orthonormal_basis(columns: np.ndarray, tolerance: float = RANK_TOLERANCE) -> np.ndarray:
    """Return the (n, rank) left singular vectors of the (n, d) `columns`, leading vector first.

    The columns must be of unit scale, or residuals of such columns, and may be collinear. Singular
    values up to `tolerance * max(sqrt(n), largest singular value)` count as zero. A stack of shape
    (..., n, d) gives (..., n, largest rank), with zero columns where a matrix has a lower rank.
    """
    vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    scale = np.maximum(singular_values[..., :1], np.sqrt(columns.shape[-2]))
    is_nonzero = singular_values > tolerance * scale
    return (vectors * is_nonzero[..., None, :])[..., : is_nonzero.sum(axis=-1).max()]


def project_out(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return the residuals of `columns`, (n,) or (n, d), on the orthonormal (n, rank) `basis`."""
    return columns - basis @ (basis.T @ columns)
