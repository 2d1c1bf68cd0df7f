"""Greedy least-squares column subset selection, a baseline for CAE's unsupervised objective."""

import numpy as np

from featscreen.stats.columns import standardize

# A standardised column with a smaller residual variance is in the span of the selected columns.
MIN_RESIDUAL_VARIANCE = 1e-8


def rebuilding_scores(X: np.ndarray, y: object = None) -> np.ndarray:
    """Score the columns by forward selection, as a `SelectKBest` score function. `y` is ignored.

    Each step adds the column that most reduces the squared reconstruction error of standardised X.
    Earlier columns score higher, and columns never added score 0. Memory is O(p^2).
    """
    scaled = standardize(X)
    residual_covariance = scaled.T @ scaled / len(X)
    scores = np.zeros(X.shape[1])
    for score in range(min(X.shape), 0, -1):
        variances = residual_covariance.diagonal()
        if not (is_candidate := variances > MIN_RESIDUAL_VARIANCE).any():
            break
        squared_norms = np.einsum("ij,ij->j", residual_covariance, residual_covariance)
        best_index = np.argmax(is_candidate * squared_norms / variances.clip(MIN_RESIDUAL_VARIANCE))
        scores[best_index] = score
        residual_covariance -= np.outer(
            residual_covariance[best_index], residual_covariance[best_index] / variances[best_index]
        )
    return scores
