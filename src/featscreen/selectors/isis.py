"""Iterative sure independence screening (Fan, Samworth and Wu, 2009)."""

import numpy as np
from pydantic import PositiveInt

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.selectors.response import ResponseKind
from featscreen.stats.columns import compute_screening_size, standardize
from featscreen.stats.least_squares import compute_f_test
from featscreen.stats.logistic import compute_score_statistics
from featscreen.stats.regularization_paths import (
    LASSO,
    PenalizedGLM,
    Penalty,
    RegularizationPath,
    build_linear_design,
)


class ISIS(Selector):
    """Alternates between screening columns conditionally on a GLM, and pruning the GLM by BIC.

    Pruning uses SCAD, or the lasso for three or more classes. A column's score is its absolute
    standardised coefficient in the final model. Inactive columns are ranked by their conditional
    test statistic.

    Parameters
    ----------
    size : the maximum number of columns in the model; by default floor(n / log n).
    rounds : the maximum number of screening and pruning iterations.
    """

    size: PositiveInt | None = None
    rounds: PositiveInt = 10

    based_on = ("coefficient",)

    def _score(self, problem: Problem) -> Evidence:
        n, p = problem.X.shape
        if self.size is not None and self.size > n - 2:
            raise ValueError(f"ISIS cannot fit a model of size={self.size} to {n} rows.")
        size = min(self.size or compute_screening_size(n), p)
        active = np.empty(0, int)
        visited_sets, gains = {active.tobytes()}, _compute_conditional_gains(problem, active)
        screen_count = max(1, 2 * size // 3)
        for _ in range(self.rounds):
            inactive = problem.rng.permutation(np.setdiff1d(np.arange(p), active))
            screened = inactive[np.argsort(-gains[inactive], kind="stable")[:screen_count]]
            scores = _prune_by_bic(problem, np.concatenate([active, screened]))
            active = np.flatnonzero(scores)
            gains, screen_count = _compute_conditional_gains(problem, active), size - len(active)
            if not screen_count or active.tobytes() in visited_sets:
                break
            visited_sets.add(active.tobytes())
        return Evidence(scores, tiebreaks=(gains,))


def _compute_conditional_gains(problem: Problem, active: np.ndarray) -> np.ndarray:
    """Return each column's partial R-squared or score statistic, given the `active` columns."""
    X, y = problem.X, problem.y
    covariates = standardize(X[:, active])
    if y.n_classes:
        return compute_score_statistics(X, y.values, covariates)
    return compute_f_test(X, y.matrix, covariates).explained


def _prune_by_bic(problem: Problem, candidates: np.ndarray) -> np.ndarray:
    """Return all p coefficient norms at the minimum BIC on the path of `candidates`."""
    (n, p), y = problem.X.shape, problem.y
    penalty = LASSO if y.kind is ResponseKind.MULTICLASS else Penalty(a=3.7)
    design = build_linear_design(problem.X[:, candidates])
    path = RegularizationPath(PenalizedGLM(design, y.values, y.n_classes, problem.rng, penalty))
    cost_per_feature = np.log(n) * max(1, y.n_classes - 1)
    scores, min_bic = np.zeros(p), np.inf
    while path.fit_next_alpha():
        coef_norms, loss = path.coef_norms, 2 * path.losses.sum()
        complexity = cost_per_feature * np.count_nonzero(coef_norms)
        bic = complexity + (loss if y.n_classes else n * np.log(max(loss, 1e-300)))
        if bic < min_bic:
            scores[candidates], min_bic = coef_norms, bic
        # A deviance is never negative, so no model of this size can have a lower BIC.
        if y.n_classes and complexity > min_bic:
            break
    return scores
