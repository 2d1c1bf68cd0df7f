"""Covariate adjustment: removing the part of each column that the covariates explain."""

import numpy as np
from scipy.special import fdtri

from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.columns import standardize
from featscreen.stats.linalg import compute_orthonormal_basis, project_out

# Network activations are float32, so their rounding error needs a larger rank tolerance.
FLOAT32_RANK_TOLERANCE = 3e-5
# The probability that a column independent of the covariates is adjusted.
SIGNIFICANCE_LEVEL = 0.001
# A column is nearly collinear with the covariates above this R-squared.
COLLINEAR_R_SQUARED = 0.8


def compute_principal_basis(X: np.ndarray, max_rank: int | None = None) -> np.ndarray:
    """Return up to `max_rank` leading principal components of X, as orthonormal columns."""
    return compute_orthonormal_basis(X - X.mean(axis=0), FLOAT32_RANK_TOLERANCE)[:, :max_rank]


def compute_residuals(X: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return the residuals of X on an intercept and the centred orthonormal `basis`."""
    return project_out(X, basis) - X.mean(axis=0)


def compute_significant_projection(X: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return each column's projection on `basis`, less its expected size under independence.

    The result is zero unless an F-test is significant, so subtracting it leaves an independent
    column exchangeable. A dependent column retains a projection as large as a permuted column's.
    Otherwise permutation would understate its inner products with vectors orthogonal to `basis`.
    """
    n, rank = basis.shape
    residual_df = n - rank - 1
    if not rank or residual_df < 1:
        return np.zeros_like(X)
    coordinates = basis.T @ X
    explained = np.sum(coordinates**2, axis=0)
    null_explained = np.maximum(n * X.var(axis=0) - explained, 0) * rank / residual_df
    is_significant = explained > null_explained * fdtri(rank, residual_df, 1 - SIGNIFICANCE_LEVEL)
    retained_fraction = np.divide(
        null_explained, explained, out=np.ones_like(explained), where=is_significant
    )
    return basis @ (coordinates * (1 - np.sqrt(retained_fraction)))


def compute_adjusted_scores(X: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return each column's standardised normal scores, less their significant fit on `basis`."""
    scores, values = compute_normal_scores(X), standardize(X)
    # Adjust nearly collinear columns before ranking, or the rank transform's error would dominate.
    rank_r_squared, linear_r_squared = (
        np.sum((basis.T @ part) ** 2, axis=0) / len(X) for part in (scores, values)
    )
    is_collinear = (rank_r_squared > COLLINEAR_R_SQUARED) & (linear_r_squared > rank_r_squared)
    adjusted = values[:, is_collinear] - compute_significant_projection(
        values[:, is_collinear], basis
    )
    scores[:, is_collinear] = compute_normal_scores(np.round(adjusted, 6))
    return standardize(np.round(scores - compute_significant_projection(scores, basis), 6))
