"""The permutation-assisted lasso (Yang and others, 2020)."""

import numpy as np
from pydantic import PositiveInt

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.stats.columns import compute_screening_size
from featscreen.stats.regularization_paths import (
    PenalizedGLM,
    RegularizationPath,
    build_linear_design,
)


class PLasso(Selector):
    """Scores each column by how often it enters the lasso path before every row-permuted column.

    Ties are broken by the mean ratio of the column's entry penalty to that of the first permuted
    column. The authors select the columns that score at least 0.9.

    Parameters
    ----------
    n_estimators : the number of permutations.
    """

    n_estimators: PositiveInt = 10

    based_on = ("coefficient",)

    def _score(self, problem: Problem) -> Evidence:
        (n, p), y = problem.X.shape, problem.y
        design = np.tile(build_linear_design(problem.X), (2, 1, 1))
        entry_ratios = np.empty((self.n_estimators, p))
        for ratios in entry_ratios:
            design[p:] = design[:p].take(problem.rng.permutation(n), axis=2)
            path = RegularizationPath(PenalizedGLM(design, y.values, y.n_classes, problem.rng))
            while not path.has_entered[p:].any() and path.fit_next_alpha():
                pass
            path.fit_until_entered(min(compute_screening_size(n), p))
            ratios[:] = path.entry_alphas[:p] / max(
                path.entry_alphas[p:].max(), path.model.alphas[-1]
            )
        return Evidence((entry_ratios > 1).mean(axis=0), tiebreaks=(entry_ratios.mean(axis=0),))
