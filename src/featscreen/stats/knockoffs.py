"""Fixed-X and Gaussian model-X knockoffs of standardised columns.

With G the correlation matrix and S diagonal, the knockoffs are X (I - G^-1 S) plus noise with
covariance 2 S - S G^-1 S. A larger S decorrelates a column from its knockoff and increases power.
"""

import numpy as np
from scipy import linalg

MIN_EIGENVALUE = 1e-8
MAX_NEWTON_STEPS = 50


def find_unmet_fixed_x_requirement(X: np.ndarray) -> str | None:
    """Return the requirement of fixed-X knockoffs that X violates, as a phrase, or None."""
    n, p = X.shape
    if n <= 2 * p:
        return f"more than {2 * p} rows for {p} columns, but X has {n}"
    if np.linalg.eigvalsh(X.T @ X / n)[0] < MIN_EIGENVALUE:
        return "columns that are not collinear"
    return None


def draw_fixed_x_knockoffs(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return fixed-X knockoffs, whose sample correlations match the required ones exactly."""
    n, p = X.shape
    basis, _ = np.linalg.qr(np.column_stack([np.ones(n), X, rng.standard_normal((n, p))]))
    return _build_knockoffs(X, X.T @ X / n, np.sqrt(n) * basis[:, -p:])


def draw_model_x_knockoffs(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return Gaussian model-X knockoffs for the Ledoit-Wolf estimate of the correlation matrix."""
    n, p = X.shape
    noise = rng.standard_normal((n, p))
    gram = (X.T @ X if p < n else X @ X.T) / n
    shrinkage = max(compute_ledoit_wolf_shrinkage(X, gram), MIN_EIGENVALUE)
    shrunk_gram = (1 - shrinkage) * gram + shrinkage * np.eye(len(gram))
    if p < n:
        return _build_knockoffs(X, shrunk_gram, noise)
    # Avoid p x p matrices: S is a multiple of I, and so is G outside the row space of X.
    eigenvalues, vectors = np.linalg.eigh(gram)
    is_nonzero = eigenvalues > MIN_EIGENVALUE
    axes = vectors[:, is_nonzero].T @ X / np.sqrt(n * eigenvalues[is_nonzero, None])
    variances = (1 - shrinkage) * eigenvalues[is_nonzero] + shrinkage
    s = min(1.0, 1.99 * shrinkage)
    row_space_scale, null_space_scale = (
        np.sqrt(2 * s - s**2 / variances),
        np.sqrt(2 * s - s**2 / shrinkage),
    )
    corrections = noise @ axes.T * (row_space_scale - null_space_scale) - X @ axes.T * (
        s / variances
    )
    return X + null_space_scale * noise + corrections @ axes


def compute_ledoit_wolf_shrinkage(X: np.ndarray, gram: np.ndarray) -> float:
    """Return the Ledoit-Wolf weight of the identity. `gram` is either X'X / n or X X' / n."""
    n, p = X.shape
    squared_norm = np.sum(gram**2)
    error = (np.mean(np.einsum("ij,ij->i", X, X) ** 2) - squared_norm) / n
    return 1.0 if error >= squared_norm - p else float(error / (squared_norm - p))


def compute_maximum_entropy_diagonal(G: np.ndarray) -> np.ndarray:
    """Return the diagonal s of S that maximises log det(2 G - S) + log det S, by damped Newton.

    Unlike with equicorrelated knockoffs, a collinear pair does not reduce the other columns' power.
    """
    s = np.full(len(G), np.linalg.eigvalsh(G)[0])
    for _ in range(MAX_NEWTON_STEPS):
        inverse = np.linalg.inv(2 * G - np.diag(s))
        # The step is relative to s, which keeps the Hessian well conditioned.
        gradient = 1 - s * np.diag(inverse)
        step = np.linalg.solve(np.eye(len(G)) + inverse**2 * np.outer(s, s), gradient)
        if gradient @ step < 1e-4:
            break
        old_entropy = _compute_entropy(G, s)
        while _compute_entropy(G, s * (1 + step)) < old_entropy:
            step /= 2
        s *= 1 + step
    return s


def _compute_entropy(G: np.ndarray, s: np.ndarray) -> float:
    """Return log det(2 G - S) + log det S, or -inf if either matrix is not positive definite."""
    factor, failed = linalg.lapack.dpotrf(2 * G - np.diag(s))
    if failed or s.min() <= 0:
        return -np.inf
    return 2 * np.log(np.diag(factor)).sum() + np.log(s).sum()


def _build_knockoffs(X: np.ndarray, G: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return maximum-entropy knockoffs for the correlation matrix G, from white `noise`."""
    s = compute_maximum_entropy_diagonal(G)
    shrinkage_matrix = np.linalg.solve(G, np.diag(s))
    return (
        X
        - X @ shrinkage_matrix
        + noise @ linalg.cholesky(2 * np.diag(s) - s[:, None] * shrinkage_matrix)
    )
