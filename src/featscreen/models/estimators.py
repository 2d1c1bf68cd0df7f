"""scikit-learn estimators that select a few features and predict from them."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from featscreen.data.tabular.groups import can_split_by_clusters
from featscreen.models.predictor import Design, compute_probabilities
from featscreen.models.tuning import SIZES, fit_path, list_folds, select_terms, tune_hyperparameters
from featscreen.selectors.base import ConditionalSelector, Evidence, Problem
from featscreen.selectors.problem_structure import detect_target_structure
from featscreen.selectors.response import (
    CLASSES,
    ResponseKind,
    ResponseOption,
    read_response,
    warn_if_index_permuted,
)
from featscreen.stats.concordance import compute_concordance
from featscreen.stats.ridge import create_loss


class SieveModel(ConditionalSelector):
    """A ridge regression on the linear, curved and interaction terms that forward selection finds.

    Cross-validation, with selection inside each fold, chooses the penalty and calibrates the
    predictions. NaN in a feature is replaced by its training median. See docs/predict.md.

    Parameters
    ----------
    k : the number of features, not counting `given`. By default cross-validation chooses up to 50.
    time_ordered : whether the rows are in time order, so that each fold trains on earlier rows.
        Otherwise no fold divides one of `groups` or, without those, a cluster that X and y show.

    Attributes
    ----------
    k_ : the number of selected features. `order_[:k_]` lists them in order of entry.
    predictor_ : the fitted model, whose columns are `input_indices_` of X.
    baseline_predictor_ : the same for the model of the covariates alone.
    """

    time_ordered: bool = False

    # Each subclass fixes the response type, so it is no parameter.
    response: ClassVar[ResponseOption] = "auto"  # type: ignore[misc]
    accepts_nan = True
    min_rows = 10

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Select features and fit the model. Rows with the same label in `groups` are dependent."""
        warn_if_index_permuted(X, y)
        target = None if y is None else self._validate_target(y)
        super().fit(X, target, groups)
        assert target is not None
        covariate_indices, self.k_ = self._get_covariate_indices(), self._hyperparameters.size
        self.input_indices_ = np.append(covariate_indices, self.order_[: self.k_])
        self.support_ = np.isin(np.arange(self.n_features_in_), self.input_indices_)

        inputs = self._read_inputs(X)
        is_complete = ~np.isnan(inputs[:, : len(covariate_indices)]).any(axis=1)
        inputs, target = inputs[is_complete], target[is_complete]
        response = self._validate_response(target, len(target))
        design = Design.fit(inputs, self._terms)
        _, penalty_factor, slope = self._hyperparameters
        baseline, full = fit_path(
            create_loss(response.values, response.n_classes),
            design.evaluate(inputs),
            len(covariate_indices),
            [len(self._terms)],
            penalty_factor,
        )
        self.baseline_predictor_, self.predictor_ = (
            design.build_predictor(self._restore_target(coefficients, target))
            for coefficients in (baseline, baseline + slope * (full - baseline))
        )
        return self

    def _validate_target(self, y: ArrayLike) -> np.ndarray:
        """Return y as a one-dimensional array."""
        if isinstance(y, np.ndarray) and y.dtype.names:
            raise ValueError(
                f"{type(self).__name__} takes no structured y of (event, time). Use SieveSurvival."
            )
        return column_or_1d(y, warn=True)

    def _restore_target(self, coefficients: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return the coefficients in the units of `target`, and record what `predict` needs."""
        return coefficients

    def _score(self, problem: Problem) -> Evidence:
        row_count, feature_count = problem.X.shape
        max_size = min(feature_count, row_count // 2, SIZES[-1])
        sizes = [problem.k] if self.k else sorted({min(size, max_size) for size in SIZES})
        times = np.arange(row_count) if self.time_ordered else None
        if times is None and problem.groups is None:
            clusters, y = detect_target_structure(problem).groups, problem.y
            if can_split_by_clusters(clusters, y.values if y.n_classes else None):
                problem = replace(problem, groups=clusters)
        folds = list_folds(problem.y, problem.groups, times, problem.draw_seed())
        self._hyperparameters = tune_hyperparameters(problem, sizes, folds)
        features, self._terms = select_terms(problem, self._hyperparameters.size)
        scores = np.zeros(feature_count)
        scores[features] = np.arange(len(features), 0, -1)
        return Evidence(scores)

    def _read_inputs(self, X: ArrayLike) -> np.ndarray:
        """Return the columns `input_indices_` of X as float64."""
        matrix = validate_data(
            self, X, reset=False, accept_sparse="csr", ensure_all_finite="allow-nan"
        )[:, self.input_indices_]
        return (matrix.toarray() if sparse.issparse(matrix) else matrix).astype(np.float64)

    def _compute_outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "predictor_")
        return self.predictor_.compute_outputs(self._read_inputs(X))


class SieveClassifier(ClassifierMixin, SieveModel):
    """A logistic or multinomial model of a few selected features, with calibrated probabilities.

    The parameters and attributes are those of `SieveModel`, and `classes_`.
    """

    response = "classes"  # type: ignore[misc]
    responses = CLASSES

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        return compute_probabilities(self._compute_outputs(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's most probable class."""
        indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[indices]

    def _validate_target(self, y: ArrayLike) -> np.ndarray:
        labels = super()._validate_target(y)
        if not pd.isna(labels).any():
            check_classification_targets(labels)
        return labels

    def _restore_target(self, coefficients: np.ndarray, target: np.ndarray) -> np.ndarray:
        self.classes_ = np.unique(target)
        return coefficients


class SieveRegressor(RegressorMixin, SieveModel):
    """A least-squares model of a few selected features. See `SieveModel` for the parameters."""

    response = "continuous"  # type: ignore[misc]
    responses = frozenset({ResponseKind.CONTINUOUS})

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's expected value of y."""
        return self._compute_outputs(X)[:, 0]

    def _restore_target(self, coefficients: np.ndarray, target: np.ndarray) -> np.ndarray:
        values = target.astype(np.float64)
        coefficients = coefficients * values.std()
        coefficients[0] += values.mean()
        return coefficients


class SieveSurvival(SieveModel):
    """A Cox model of a few selected features. See `SieveModel` for the parameters.

    y is a structured array with a boolean event field and a time field, as in scikit-survival.
    """

    responses = frozenset({ResponseKind.SURVIVAL})

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's centred log hazard ratio; larger means an earlier event."""
        return self._compute_outputs(X)[:, 0]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return Harrell's concordance index of the predictions."""
        risks, target = self.predict(X), self._validate_target(y)
        check_consistent_length(risks, target)
        times, events = read_response(target, len(risks)).values.T
        return compute_concordance(times, events, risks)

    def _validate_target(self, y: ArrayLike) -> np.ndarray:
        if not (target := np.asarray(y)).dtype.names:
            raise ValueError(
                "SieveSurvival needs y as a structured array of (event, time), such as "
                'np.rec.fromarrays([status == 1, time], names="event,time").'
            )
        return target
