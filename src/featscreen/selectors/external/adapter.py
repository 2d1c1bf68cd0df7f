"""An adapter that gives any scikit-learn estimator the validation and ranking of `Selector`."""

import numpy as np
from sklearn.base import BaseEstimator, clone

from featscreen.selectors.base import Evidence, Problem, Selector
from featscreen.selectors.response import ANY_RESPONSE, ResponseKind

DEFAULT_SCORE_ATTRIBUTES = ("scores_", "feature_importances_")


class ExternalSelectorAdapter(Selector):
    """Ranks columns by an attribute of a fitted scikit-learn estimator; larger is better.

    Parameters
    ----------
    estimator : the estimator to clone and fit. Its `k` and `random_state` are set if it has them.
    attribute : the fitted attribute with the scores; by default `scores_` or
        `feature_importances_`.
    """

    estimator: BaseEstimator
    attribute: str | None = None

    responses = ANY_RESPONSE

    def _score(self, problem: Problem) -> Evidence:
        estimator = clone(self.estimator)
        overrides = {"k": problem.k, "random_state": problem.draw_seed()}
        estimator.set_params(
            **{key: overrides[key] for key in overrides.keys() & estimator.get_params()}
        )
        estimator.fit(problem.X, None if problem.y.kind is ResponseKind.NONE else problem.y.values)
        names = (self.attribute,) if self.attribute else DEFAULT_SCORE_ATTRIBUTES
        for name in names:
            if hasattr(estimator, name):
                scores = np.asarray(getattr(estimator, name), float)
                if scores.shape != problem.columns.shape:
                    raise ValueError(f"{name} has shape {scores.shape}, not one value per column.")
                return Evidence(scores)
        raise ValueError(
            f"{type(estimator).__name__} has no {' or '.join(names)}. "
            "Name the attribute that holds its scores under `scores` in the study file."
        )
