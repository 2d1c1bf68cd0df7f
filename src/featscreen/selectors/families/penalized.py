"""Base class of the selectors that cross-validate a penalised GLM."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.stats.regularization_paths import (
    PenalizedGLM,
    Penalty,
    build_linear_design,
    fit_cross_validated,
)


class PenalizedSelector(Selector):
    """Scores each column by the norm of its coefficients in a cross-validated, penalised GLM.

    The loss is squared error for a continuous y, and logistic or multinomial for classes. Columns
    with zero coefficients are ranked by their order of entry on the regularisation path.

    Parameters
    ----------
    folds : the number of cross-validation folds for choosing the penalty strength.
    """

    folds: Annotated[int, Field(ge=2)] = 5

    based_on = ("coefficient",)

    @abstractmethod
    def _build_penalty(self) -> Penalty:
        """Return the penalty function and its grid of strengths."""

    def _build_design(self, X: np.ndarray) -> np.ndarray:
        return build_linear_design(X)

    def _score(self, problem: Problem) -> Evidence:
        y = problem.y
        model = PenalizedGLM(
            self._build_design(problem.X), y.values, y.n_classes, problem.rng, self._build_penalty()
        )
        fit = fit_cross_validated(model, self.folds)
        return Evidence(fit.coef_norms, tiebreaks=(fit.entry_alphas,))
