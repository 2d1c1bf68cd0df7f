"""Natural cubic spline bases, one per column."""

import numpy as np

from featscreen.stats.columns import iter_column_blocks, standardize
from featscreen.stats.linalg import compute_orthonormal_basis


def build_spline_design(X: np.ndarray, df: int) -> np.ndarray:
    """Return centred spline bases with knots at quantiles, as float32 (features, df, rows).

    Each basis is orthogonal with unit mean squares, and is zero-padded if its rank is below `df`.
    """
    n, p = X.shape
    design = np.zeros((p, df, n), np.float32)
    for block in iter_column_blocks(np.broadcast_to(0, (n * df * 4, p))):
        basis = _build_truncated_power_basis(standardize(X[:, block]).T, df)
        basis -= basis.mean(axis=2, keepdims=True)
        orthonormal = compute_orthonormal_basis(basis.mT).mT
        design[block, : orthonormal.shape[1]] = np.sqrt(n) * orthonormal
    return design


def _build_truncated_power_basis(values: np.ndarray, df: int) -> np.ndarray:
    """Return the truncated power basis: x, and df - 1 cubics that are linear in the tails."""
    knots = np.quantile(values, np.linspace(0, 1, df + 1), axis=1).T
    has_tied_knots = (np.diff(knots) == 0).any(axis=1)
    knots[has_tied_knots] = np.linspace(
        knots[has_tied_knots, 0], knots[has_tied_knots, -1], df + 1, axis=1
    )
    lower_knots, last_knot = knots[:, :-1, None], knots[:, -1:, None]
    excess = np.maximum(values[:, None] - lower_knots, 0)
    cubics = excess * excess * excess / (last_knot - lower_knots)
    return np.concatenate([values[:, None], cubics[:, :-1] - cubics[:, -1:]], axis=1)
