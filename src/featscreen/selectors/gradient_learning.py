"""Gradient learning (Mukherjee and Zhou, 2006)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.metrics.pairwise import euclidean_distances

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.stats.columns import standardize


class GradientLearning(Selector):
    """Scores each column by the RKHS norm of y's partial derivative with respect to it.

    The gradient field is fitted to the differences in y between nearby rows. One Gaussian kernel,
    with the median distance as bandwidth, defines both the RKHS and the weight of a pair of rows.
    Classes are encoded as indicators.

    Parameters
    ----------
    penalty : the weight of the field's squared RKHS norm.
    max_rows : larger inputs are subsampled to about this many rows, since the cost is quadratic.
    """

    penalty: PositiveFloat = 0.01
    max_rows: Annotated[int, Field(ge=10, le=5000)] = 1000

    based_on = ("function",)

    def _score(self, problem: Problem) -> Evidence:
        if len(problem.X) > self.max_rows:
            _, rows = problem.y.split(self.max_rows / len(problem.X), problem.rng)
            problem = problem.take(rows)
        X, Y = standardize(problem.X), standardize(problem.y.matrix)
        # The field lies in the row space of X, so a wide X needs only n coordinates.
        axes = None
        if X.shape[1] > len(X):
            axes, upper_triangular = np.linalg.qr(X.T)
            X = upper_triangular.T
        kernel = _compute_gaussian_kernel(X)
        squared_norms = np.zeros(problem.X.shape[1])
        for y in Y.T[: 1 if problem.y.n_classes == 2 else None]:
            field = _fit_gradient_field(X, y, kernel, self.penalty)
            squared_norms += np.sum((field if axes is None else field @ axes.T) ** 2, axis=0)
        return Evidence(np.sqrt(squared_norms))


def _compute_gaussian_kernel(X: np.ndarray) -> np.ndarray:
    squared_distances = euclidean_distances(X, squared=True)
    nonzero = squared_distances[squared_distances > 1e-12]
    bandwidth = np.median(np.sqrt(nonzero)) if len(nonzero) else 1.0
    return np.exp(-squared_distances / (2 * bandwidth**2))


def _fit_gradient_field(
    X: np.ndarray, y: np.ndarray, kernel: np.ndarray, penalty: float
) -> np.ndarray:
    """Return the (n, p) V such that the gradients at the rows are L V, where L L' is `kernel`.

    The norm of a column of V is the RKHS norm of that partial derivative. The linear system for V
    is symmetric, and is solved by conjugate gradients.
    """
    n, p = X.shape
    eigenvalues, vectors = np.linalg.eigh(kernel)
    kernel_root = vectors * np.sqrt(eigenvalues.clip(min=0))

    def apply_adjoint(differences: np.ndarray) -> np.ndarray:
        """Return L' M, flat, where M_i is the weighted sum of differences[i, l] (x_l - x_i)."""
        weighted = kernel * differences / n**2
        return (kernel_root.T @ (weighted @ X - weighted.sum(axis=1, keepdims=True) * X)).ravel()

    def apply_system(V: np.ndarray) -> np.ndarray:
        projections = kernel_root @ V.reshape(n, p) @ X.T
        return penalty * V + apply_adjoint(projections - np.diag(projections)[:, None])

    system = LinearOperator((n * p, n * p), apply_system, dtype=np.float64)
    return cg(system, apply_adjoint(y - y[:, None]), rtol=1e-4, maxiter=500)[0].reshape(n, p)
