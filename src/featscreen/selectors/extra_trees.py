"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006): the nonlinear baseline."""

from pydantic import PositiveInt
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from featscreen.selectors.base import Problem
from featscreen.selectors.families.trees import TreeSelector


class ExtraTrees(TreeSelector):
    """Scores each column by its impurity importance in trees with random split thresholds.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_features : the maximum number of candidate columns per split.
    min_samples_leaf : the minimum number of rows per leaf. Smaller leaves give noise columns more
        importance.
    """

    n_estimators: PositiveInt = 100
    max_features: PositiveInt = 100
    min_samples_leaf: PositiveInt = 5

    def _build_ensemble(self, problem: Problem) -> BaseEstimator:
        ensemble_class = ExtraTreesClassifier if problem.y.n_classes else ExtraTreesRegressor
        return ensemble_class(
            self.n_estimators,
            max_features=min(self.max_features, problem.X.shape[1]),
            min_samples_leaf=self.min_samples_leaf,
        )
