"""F-tests of many columns from cross-products, where each column has its own row weights.

A Gram matrix has shape (K, K, columns), and its variables are the covariates, the responses, and
the tested column, in that order.
"""

from typing import NamedTuple

import numpy as np

from featscreen.stats.column_blocks import ColumnBlock, DenseBlock
from featscreen.stats.tails import compute_log_beta_tail

# A variable is collinear with earlier ones if its residual mean square is smaller than this.
COLLINEARITY_TOLERANCE = 1e-10


class PartialTest(NamedTuple):
    """The test of each column against d responses, with the covariates partialled out.

    Attributes
    ----------
    gram : the (d + 1, d + 1, columns) residual cross-products of the responses and the column.
    df : the rank of the responses, or 0 where no test is possible.
    total_df : the degrees of freedom that the covariates leave.
    unexplained : the fraction of the column's residual variance that the responses leave.
    """

    gram: np.ndarray
    df: np.ndarray
    total_df: np.ndarray
    unexplained: np.ndarray

    def compute_log_pvalues(self, inflation: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the log p-values of the F statistics, each divided by `inflation`."""
        unexplained = 1 / (1 + (1 / self.unexplained - 1) / inflation)
        residual_df = np.maximum(self.total_df - self.df, 1)
        return compute_log_beta_tail(unexplained, residual_df / 2, np.maximum(self.df, 1) / 2)


def standardize_observed(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return float64 z-scores with 0 for NaN, and the indicators of the observed values.

    The indicators are a single column of ones if nothing is missing.
    """
    is_missing = np.isnan(X)
    observed = 1.0 - is_missing if is_missing.any() else np.ones((len(X), 1))
    return DenseBlock(X).standardize(X), observed


def compute_observed_gram(design: np.ndarray, block: ColumnBlock, values: np.ndarray) -> np.ndarray:
    """Return the cross-products of the (n, k) `design` and each column, on its observed rows.

    `values` are entries of `block`, with 0 wherever it is NaN.
    """
    size, squares = design.shape[1], block.sum_products(values, values)
    gram = np.empty((size + 1, size + 1, len(squares)))
    gram[:size, :size] = (design.T @ design)[..., None]
    if (is_missing := np.isnan(block.values)).any():
        indicators = is_missing.astype(np.float64)
        for index in range(size):
            gram[index, index:size] -= block.multiply(
                indicators, design[:, index:] * design[:, [index]]
            ).T
            gram[index:size, index] = gram[index, index:size]
    gram[size, :size] = gram[:size, size] = block.multiply(values, design).T
    gram[size, size] = squares
    return gram


def compute_gram(design: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted cross-products of `design` and each column of the (n, b) `values`.

    `design` has shape (n, k), or (n, k, b) if it differs by column. `weights` is (n, b) or (n, 1).
    """
    size, weighted = design.shape[1], values * weights
    gram = np.empty((size + 1, size + 1, values.shape[1]))
    if design.ndim == 2:
        for index in range(size):
            gram[index, :size] = (design * design[:, [index]]).T @ weights
        gram[size, :size] = design.T @ weighted
    else:
        stacked = np.ascontiguousarray(design.T)
        gram[:size, :size] = ((stacked * weights.T[:, None]) @ stacked.mT).T
        gram[size, :size] = np.einsum("nkb,nb->kb", design, weighted)
    gram[:size, size] = gram[size, :size]
    gram[size, size] = np.einsum("ij,ij->j", weighted, values)
    return gram


def partial_out(
    gram: np.ndarray, count: int, tolerances: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the residual Gram matrix given the first `count` variables, and their rank."""
    rank = np.zeros(gram.shape[-1], int)
    for _ in range(count):
        is_independent = gram[0, 0] > tolerances
        ratios = gram[0, 1:] / np.where(is_independent, gram[0, 0], np.inf)
        gram = gram[1:, 1:] - gram[1:, :1] * ratios
        rank += is_independent
    return gram, rank


def compute_partial_test(
    gram: np.ndarray, covariate_count: int, row_counts: np.ndarray, total_weights: np.ndarray
) -> PartialTest:
    """Test the last variable of `gram`, a sum over `row_counts` rows of unit-scale variables."""
    tolerances = COLLINEARITY_TOLERANCE * total_weights
    gram, covariate_rank = partial_out(gram, covariate_count, tolerances)
    residual, df = partial_out(gram, len(gram) - 1, tolerances)
    total, total_df = gram[-1, -1], row_counts - covariate_rank
    is_testable = (total > tolerances) & (df > 0) & (total_df > df)
    unexplained = np.divide(residual[0, 0], total, out=np.ones(len(df)), where=is_testable)
    return PartialTest(gram * is_testable, df * is_testable, total_df, unexplained.clip(1e-15, 1))
