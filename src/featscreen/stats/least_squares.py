"""F-tests for adding a column to a linear model."""

from dataclasses import dataclass

import numpy as np

from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.columns import BLOCK_CELLS, iter_column_slices, standardize
from featscreen.stats.lazy_matrix import Matrix, map_column_blocks
from featscreen.stats.linalg import RANK_TOLERANCE, compute_orthonormal_basis, project_out
from featscreen.stats.tails import compute_log_beta_tail

# A sum of squares is recomputed if cancellation leaves less than this fraction, or near underflow.
MIN_RESIDUAL_FRACTION, MIN_SUM_OF_SQUARES = 1e-4, 1e-200


@dataclass(frozen=True)
class FTest:
    """The explained and unexplained fractions of each column's residual variance, with their df."""

    explained: np.ndarray
    unexplained: np.ndarray
    df: int
    residual_df: int

    @property
    def correlation(self) -> np.ndarray:
        """The absolute partial correlation; for class indicators, the correlation ratio."""
        return np.sqrt(self.explained)

    @property
    def statistic(self) -> np.ndarray:
        return self.explained / max(self.df, 1) * self.residual_df / self.unexplained

    @property
    def log_pvalues(self) -> np.ndarray:
        if not (self.df and self.residual_df):
            return np.zeros_like(self.explained)
        return compute_log_beta_tail(self.unexplained, self.residual_df / 2, self.df / 2)


def compute_f_test(X: Matrix, Y: np.ndarray, Z: np.ndarray | None = None) -> FTest:
    """Test each column of X for linear association with Y, given an intercept and Z.

    With one column in Y, this equals the t-test of x in the regression of y on [1, Z, x]. Y and Z
    must be of unit scale, and may be collinear.
    """
    tester = FTester(Y, Z)
    parts = map_column_blocks(
        lambda block, _: tester.compute_fractions(block, block.values),
        X,
        "Testing",
    )
    return tester.create_test(np.hstack(list(parts)))


class FTester:
    """The steps of `compute_f_test`, for any entries of a block."""

    def __init__(self, Y: np.ndarray, Z: np.ndarray | None) -> None:
        null_basis = compute_basis_with_intercept(np.empty((len(Y), 0)) if Z is None else Z)
        # The second projection removes the rounding error of the first.
        response_basis = compute_orthonormal_basis(
            project_out(project_out(Y, null_basis), null_basis)
        )
        self._bases, self._df = (null_basis, response_basis), response_basis.shape[1]
        self._joint_basis = np.hstack([response_basis, null_basis])

    def compute_fractions(self, block: ColumnBlock, entries: np.ndarray) -> np.ndarray:
        """Return the columns' explained and unexplained fractions, as two rows."""
        # One matrix product suffices, except for columns whose sums overflow or cancel.
        with np.errstate(all="ignore"):
            values = entries.astype(np.float64, copy=False)
            raw_squares = block.sum_products(values, values)
            components = np.square(block.multiply(values, self._joint_basis).T, order="C")
            fitted = components[: self._df].sum(axis=0)
            total = raw_squares - components[self._df :].sum(axis=0)
            fractions = np.array([fitted / total, 1 - fitted / total])
            is_accurate = (total - fitted > MIN_RESIDUAL_FRACTION * raw_squares) & (
                raw_squares > MIN_SUM_OF_SQUARES
            )
        inaccurate = np.flatnonzero(~is_accurate)
        for part in iter_column_slices(len(inaccurate), max(1, BLOCK_CELLS // block.row_count)):
            values = block.expand(entries, inaccurate[part])
            fractions[:, inaccurate[part]] = _compute_stable_fractions(values, *self._bases)
        return fractions

    def create_test(self, fractions: np.ndarray) -> FTest:
        (row_count, rank), (explained, unexplained) = self._joint_basis.shape, fractions
        return FTest(
            explained.clip(0, 1), unexplained.clip(RANK_TOLERANCE**2, 1), self._df, row_count - rank
        )


def _compute_stable_fractions(
    X: np.ndarray, null_basis: np.ndarray, response_basis: np.ndarray
) -> np.ndarray:
    """Return each column's explained and unexplained fractions, from explicit residuals."""
    residuals = project_out(standardize(X), null_basis)
    total, components = (
        _sum_squares(residuals),
        [
            _sum_squares(response_basis.T @ residuals),
            _sum_squares(project_out(residuals, response_basis)),
        ],
    )
    default_fractions = np.repeat([[0.0], [1.0]], len(total), axis=1)
    return np.divide(
        components, total, out=default_fractions, where=total > len(X) * RANK_TOLERANCE**2
    )


def compute_basis_with_intercept(Z: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of [1, Z]. The columns of Z must be of unit scale."""
    return compute_orthonormal_basis(np.column_stack([np.ones(len(Z)), Z]))


def _sum_squares(columns: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", columns, columns)
