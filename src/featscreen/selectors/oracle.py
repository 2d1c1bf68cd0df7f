"""The upper bound for simulations: hypothesis tests that use the true model."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt

from featscreen.selectors.base import ConditionalSelector, Evidence, Problem
from featscreen.selectors.response import Response
from featscreen.selectors.settings import Fraction
from featscreen.stats.columns import standardize
from featscreen.stats.lazy_matrix import Matrix
from featscreen.stats.least_squares import compute_basis_with_intercept, compute_f_test
from featscreen.stats.logistic import compute_deviance, compute_likelihood_ratio_statistics
from featscreen.stats.tails import compute_log_chi2_tail


class Oracle(ConditionalSelector):
    """Tests each column in a model of y on the true function's terms and the given columns.

    A column that appears in `terms` is tested by dropping its terms, and any other by adding it
    linearly: F-tests for a continuous y, likelihood-ratio tests for classes. The score is -log p.

    Parameters
    ----------
    terms : the summands of the true function, as (columns, function) pairs. Each is evaluated as
        `function(*X[:, columns].T)`, where `columns` are indices and X is unscaled.
    fdr : the Benjamini-Hochberg level for selection, unless `k` is set.
    """

    terms: Sequence[tuple[Sequence[NonNegativeInt], Callable[..., np.ndarray]]] = ()
    fdr: Fraction | None = None

    based_on = ("function",)

    def _validate_features(self, X: ArrayLike) -> Matrix:
        """Also evaluate `terms`, since a `Problem` lacks the covariates' unscaled values."""
        matrix = super()._validate_features(X)
        self._term_values = np.empty((len(matrix), len(self.terms)))
        for index, (columns, function) in enumerate(self.terms):
            if max(columns, default=0) >= matrix.shape[1]:
                raise ValueError(
                    f"Term {index} uses column index {max(columns)}, "
                    f"but X has {matrix.shape[1]} feature(s)."
                )
            self._term_values[:, index] = function(*matrix[:, list(columns)].T.astype(np.float64))
        self._term_values = self._term_values[self._find_complete_rows(matrix)]
        return matrix

    def _score(self, problem: Problem) -> Evidence:
        if len(nonfinite := np.argwhere(~np.isfinite(self._term_values))):
            raise ValueError(f"Term {nonfinite[0, 1]} is not finite in row {nonfinite[0, 0]}.")
        design = np.column_stack([standardize(self._term_values), problem.Z])
        if len(design) < design.shape[1] + 3:
            raise ValueError(
                f"Oracle needs at least {design.shape[1] + 3} rows for {design.shape[1]} terms and "
                f"given columns, but has {len(design)}."
            )
        log_pvalues = _test_added_columns(problem.X, problem.y, design)
        term_columns = [column for columns, _ in self.terms for column in columns]
        for index in np.flatnonzero(np.isin(problem.columns, term_columns)):
            uses_column = [problem.columns[index] in columns for columns, _ in self.terms]
            log_pvalues[index] = _test_dropped_terms(np.flatnonzero(uses_column), problem.y, design)
        return Evidence(np.abs(log_pvalues), np.exp(log_pvalues))


def _test_added_columns(X: np.ndarray, y: Response, design: np.ndarray) -> np.ndarray:
    """Return the log p-value for adding each column of X to `design`."""
    if y.n_classes:
        return compute_log_chi2_tail(
            compute_likelihood_ratio_statistics(X, y.values, design), y.n_classes - 1
        )
    return compute_f_test(X, y.matrix, design).log_pvalues


def _test_dropped_terms(terms: np.ndarray, y: Response, design: np.ndarray) -> float:
    """Return the log p-value for dropping the columns `terms` from `design`."""
    reduced_design = np.delete(design, terms, axis=1)
    if not y.n_classes:
        return compute_f_test(y.matrix, design[:, terms], reduced_design).log_pvalues[0]
    df = (
        compute_basis_with_intercept(design).shape[1]
        - compute_basis_with_intercept(reduced_design).shape[1]
    )
    statistic = max(
        0.0, compute_deviance(reduced_design, y.values) - compute_deviance(design, y.values)
    )
    return compute_log_chi2_tail(np.array([statistic]), df * (y.n_classes - 1))[0] if df else 0.0
