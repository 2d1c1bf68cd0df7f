"""Single-variant association tests: an unpenalised regression of y on [1, Z, x] for each column x.

Each regression uses the rows in which its column is observed. The regressions of a block of columns
are fitted together, so arrays of one value per regression and row have shape (columns, rows).
"""

import numpy as np
import pandas as pd
from scipy import linalg, special

from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.columns import iter_column_slices, standardize
from featscreen.stats.cross_products import compute_observed_gram
from featscreen.stats.lazy_matrix import Matrix, as_lazy, map_column_blocks
from featscreen.stats.logistic import MultinomialRegression, build_intercept_design

# Smaller than the usual block, so that the arrays of a Newton step stay in the CPU cache.
BLOCK_CELLS, MIN_BLOCK_WIDTH = 2**16, 16
# Keeps the information matrix invertible if a covariate is constant on a column's observed rows.
DIAGONAL_JITTER = 1e-10
# The fraction of a column's sum of squares below which it is collinear with the covariates.
MIN_RESIDUAL_FRACTION = 1e-8
MAX_NEWTON_STEPS = 50
# The limits of one step and of the estimate, in log odds. A larger estimate indicates separation.
MAX_STEP, MAX_LOG_ODDS = 2.0, 18.0
# The convergence thresholds of the Newton decrement, and of the step in the column's coefficient.
DECREMENT_TOLERANCE, STEP_TOLERANCE = 1e-10, 1e-6


def compute_associations(
    X: Matrix, columns: np.ndarray, y: np.ndarray, Z: np.ndarray
) -> pd.DataFrame:
    """Return `sample_count`, `mean`, `beta`, `standard_error` and `p_value` for X[:, columns].

    A numeric y gives linear regression and a t-test. A boolean y gives logistic regression and a
    Wald test, with Firth's penalty where the maximum likelihood estimate does not exist. Rows with
    NaN in Z are omitted. A column that is constant or collinear with Z has NaN estimates.
    `columns` must be increasing.
    """
    rows = np.flatnonzero(~np.isnan(Z).any(axis=1))
    results = [np.full((len(columns), 5), np.nan)]
    if len(columns) and len(rows):
        regressions, X = _BatchedRegressions(y[rows], Z[rows]), as_lazy(X).select(rows, columns)
        results = list(map_column_blocks(regressions.regress_block, X, "Testing variants"))
    names = ["sample_count", "mean", "beta", "standard_error", "p_value"]
    return pd.DataFrame(np.vstack(results), columns=names).astype({"sample_count": "Int64"})


class _BatchedRegressions:
    """Regressions of `y` on one column each, and on an orthogonal basis of [1, Z]."""

    def __init__(self, y: np.ndarray, Z: np.ndarray) -> None:
        self.y = y
        covariates = linalg.orth(standardize(Z), rcond=1e-6) * np.sqrt(len(y))
        design = build_intercept_design(covariates)
        self.basis = design[0]
        self.upper_indices = np.triu_indices(len(self.basis))
        self.basis_products = self.basis[self.upper_indices[0]] * self.basis[self.upper_indices[1]]
        self.null_residuals = y - self.basis @ y / len(y) @ self.basis
        if y.dtype == bool:
            # The ridge fit of the null model is a finite starting point, even under separation.
            # Its contrast is the log odds of False. It has no contrast if y is constant.
            self.null_coef = -MultinomialRegression(y).fit(design)[0].sum(axis=(0, 1))

    def regress_block(self, block: ColumnBlock, _: slice) -> np.ndarray:
        """Return the rows of `compute_associations` for `block`."""
        is_missing, counts = np.isnan(block.values), block.observed_counts
        values = np.where(is_missing, 0, block.values.astype(np.float64))
        means = block.sum_rows(values) / counts.clip(min=1)
        values = np.where(is_missing, 0, values - block.broadcast(means))
        # The variables are the response, the basis and the column.
        design = np.column_stack([self.null_residuals, self.basis.T])
        gram = compute_observed_gram(design, block, values).T
        information = gram[:, 1:, 1:] + DIAGONAL_JITTER * np.eye(len(self.basis) + 1)
        inverse = np.linalg.inv(information)
        residual_dof = counts - len(self.basis) - 1
        threshold = MIN_RESIDUAL_FRACTION * information[:, -1, -1].clip(min=1)
        is_testable = (1 / inverse[:, -1, -1] > threshold) & (residual_dof > 0)
        if self.y.dtype == bool:
            beta, variance = self._test_logistic(block, values, np.flatnonzero(is_testable))
            tails = special.ndtr(-np.abs(beta) / np.sqrt(variance))
        else:
            dof = residual_dof[is_testable]
            beta, variance = self._fit_linear(gram[is_testable], inverse[is_testable], dof)
            with np.errstate(divide="ignore", invalid="ignore"):
                tails = special.stdtr(dof, -np.abs(beta) / np.sqrt(variance))
        estimates = np.full((len(counts), 3), np.nan)
        estimates[is_testable] = np.column_stack([beta, np.sqrt(variance), 2 * tails])
        return np.column_stack([counts, np.where(counts, means, np.nan), estimates])

    def _test_logistic(
        self, block: ColumnBlock, values: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """Return the coefficients and variances of `columns`, with the centred entries `values`."""
        results, is_present = np.empty((2, len(columns))), ~np.isnan(block.values)
        width = max(MIN_BLOCK_WIDTH, BLOCK_CELLS // len(self.y))
        for part in iter_column_slices(len(columns), width):
            x, is_observed = (
                np.ascontiguousarray(block.expand(each, columns[part]).T)
                for each in (values, is_present)
            )
            fits = np.array(self._fit_logistic(x, is_observed, use_firth=False))
            failed = np.isnan(fits[0])
            fits[:, failed] = self._fit_logistic(x[failed], is_observed[failed], use_firth=True)
            results[:, part] = fits
        return results

    def _fit_linear(
        self, gram: np.ndarray, inverse: np.ndarray, dof: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's coefficient and its variance, given the `inverse` information."""
        scores = gram[:, 0, 1:]
        coef = np.matvec(inverse, scores)
        residual_squares = (gram[:, 0, 0] - np.vecdot(coef, scores)).clip(min=0)
        return coef[:, -1], inverse[:, -1, -1] * residual_squares / dof

    def _fit_logistic(
        self, x: np.ndarray, is_observed: np.ndarray, use_firth: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's coefficient and its variance, or NaN if Newton's method fails."""
        beta, variance = np.full((2, len(x)), np.nan)
        active, coef = np.arange(len(x)), np.tile([*self.null_coef, 0.0], (len(x), 1))
        for _ in range(MAX_NEWTON_STEPS):
            if not len(active):
                break
            logits = coef[:, :-1] @ self.basis + coef[:, -1:] * x
            with np.errstate(over="ignore"):
                probabilities = 1 / (1 + np.exp(-logits))
            weights = probabilities * (1 - probabilities) * is_observed
            residuals = (self.y - probabilities) * is_observed
            covariance = inverse = np.linalg.inv(self._compute_information(x, weights))
            if use_firth:
                leverages = self._compute_leverages(x, weights, covariance)
                residuals += leverages * (0.5 - probabilities)
                inverse = np.linalg.inv(self._compute_information(x, weights * (1 + leverages)))
            scores = self._compute_scores(x, residuals)
            steps = np.matvec(inverse, scores)
            step_sizes = np.abs(steps[:, -1])
            coef += steps / (step_sizes[:, None] / MAX_STEP).clip(min=1)

            is_converged = np.vecdot(steps, scores) < DECREMENT_TOLERANCE
            is_converged &= step_sizes < STEP_TOLERANCE
            beta[active[is_converged]] = coef[is_converged, -1]
            variance[active[is_converged]] = covariance[is_converged, -1, -1]
            is_active = ~is_converged & (use_firth | (np.abs(coef[:, -1]) < MAX_LOG_ODDS))
            if not is_active.all():
                active, coef, x, is_observed = (
                    array[is_active] for array in (active, coef, x, is_observed)
                )
        return beta, variance

    def _compute_scores(self, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Return D'r for each design D = [basis, x] and its `residuals` r."""
        return np.column_stack([residuals @ self.basis.T, np.vecdot(residuals, x)])

    def _compute_information(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return D'WD for each design D = [basis, x] and its `weights` W."""
        size, (rows, columns) = len(self.basis) + 1, self.upper_indices
        information = np.empty((len(x), size, size))
        products = weights @ self.basis_products.T
        information[:, rows, columns] = information[:, columns, rows] = products
        information[:, -1] = information[:, :, -1] = self._compute_scores(x, weights * x)
        return information + DIAGONAL_JITTER * np.eye(size)

    def _compute_leverages(
        self, x: np.ndarray, weights: np.ndarray, inverse: np.ndarray
    ) -> np.ndarray:
        """Return the diagonal of each hat matrix, given the `inverse` information matrices."""
        rows, columns = self.upper_indices
        packed = inverse[:, rows, columns] * np.where(rows == columns, 1, 2)
        cross_terms = 2 * inverse[:, -1, :-1] @ self.basis + inverse[:, -1, -1:] * x
        return weights * (packed @ self.basis_products + x * cross_terms)
