"""The base class of the selectors that test each column on its own, given the covariates."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.selectors.problem_structure import detect_problem_structure
from featscreen.selectors.response import ONE_COLUMN, Response, ResponseKind
from featscreen.selectors.settings import Fraction
from featscreen.stats.columns import standardize
from featscreen.stats.combination import combine_log_pvalues
from featscreen.stats.cox_score import CoxScoreTest
from featscreen.stats.least_squares import compute_f_test
from featscreen.stats.logistic import fit_class_probabilities
from featscreen.stats.marginal import compute_marginal_log_pvalues
from featscreen.stats.row_covariance import fit_row_covariance
from featscreen.stats.row_structure import RowStructure
from featscreen.stats.tails import compute_log_chi2_tail, invert_log_chi2_tail

# When the levels of a quantity are tested as classes, rarer ones join the nearest level this large.
MIN_LEVEL_SIZE = 5


class MarginalSelector(Selector):
    """Tests each column on its observed values, and allows for dependence between the rows.

    Parameters
    ----------
    fdr : the Benjamini-Hochberg level for selection, unless `k` is set.
    time_ordered : whether the rows are a time series. If False, X is examined for that.
    assume_independent : whether to treat any rows as independent, even with `groups`.

    Attributes
    ----------
    row_structure_ : the dependence between rows that the tests allowed for.
    """

    fdr: Fraction | None = None
    time_ordered: bool = False
    assume_independent: bool = False

    based_on = ("coefficient",)
    responses = ONE_COLUMN | {ResponseKind.SURVIVAL}
    accepts_nan = True
    reads_blocks = True
    null_rate: ClassVar[float] = 0.5

    @abstractmethod
    def _test_complete_rows(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores and log p-values for independent rows without NaN."""

    def _convert_statistics(self, statistics: np.ndarray, row_count: int) -> np.ndarray:
        """Return the scores of likelihood-ratio statistics: correlations, for least squares."""
        return np.sqrt(-np.expm1(-statistics / row_count))

    def _score(self, problem: Problem) -> Evidence:
        X, y, Z, rng = problem.X, problem.y, problem.Z, problem.rng
        cox = None
        if y.kind is ResponseKind.SURVIVAL:
            cox = CoxScoreTest(y.values[:, 0], y.values[:, 1], Z)
        targets = [cox.residuals[:, None]] if cox else _list_target_readings(y)
        structure = self.row_structure_ = self._find_row_structure(problem, targets)

        if problem.has_nan or not structure.is_independent:
            tests = [
                compute_marginal_log_pvalues(X, Y, _add_fitted_classes(Z, Y), structure, rng)
                for Y in targets
            ]
            scores = self._convert_statistics(invert_log_chi2_tail(tests[0], 1), len(X))
        elif cox:
            statistics = cox.compute_statistics(X)
            scores = self._convert_statistics(statistics, len(X))
            tests = [compute_log_chi2_tail(statistics, 1)]
        else:
            scores, log_pvalues = self._test_complete_rows(problem)
            tests = [log_pvalues, *(compute_f_test(X, Y, Z).log_pvalues for Y in targets[1:])]
        log_pvalues = tests[0] if len(tests) == 1 else combine_log_pvalues(tests[0], tests[1])
        return Evidence(scores, np.exp(log_pvalues))

    def _find_row_structure(self, problem: Problem, targets: list[np.ndarray]) -> RowStructure:
        """Return the structure to allow for; none if it is doubtful and y does not follow it."""
        if self.assume_independent:
            return RowStructure()
        structure, Z = detect_problem_structure(problem, self.time_ordered), problem.Z
        is_doubtful = structure.is_inferred and (structure.is_serial or structure.is_approximate)
        if is_doubtful and all(
            fit_row_covariance(structure, Y.T, Z.T).is_identity for Y in targets
        ):
            return RowStructure()
        return structure


def _list_target_readings(y: Response) -> list[np.ndarray]:
    """Return `y.matrix` and, if y may be either classes or a quantity, the other reading."""
    if y.level_codes is None:
        return [y.matrix]
    if y.n_classes:
        numbers = np.array(y.labels, float)[y.values]
        return [y.matrix, standardize(numbers[:, None])]
    frequent_levels = np.flatnonzero(np.bincount(y.level_codes) >= MIN_LEVEL_SIZE)
    if len(frequent_levels) < 2:
        return [y.matrix]
    codes = np.searchsorted((frequent_levels[1:] + frequent_levels[:-1]) / 2, y.level_codes)
    return [y.matrix, np.eye(len(frequent_levels))[codes]]


def _add_fitted_classes(Z: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return Z with the logistic fit of the class indicators Y, which is not linear in Z."""
    if Y.shape[1] == 1 or not Z.shape[1]:
        return Z
    return np.hstack([Z, fit_class_probabilities(Z, Y.argmax(axis=1))[:, 1:]])
