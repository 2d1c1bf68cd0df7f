"""Downstream models that evaluate a selection by classification accuracy and reconstruction.

Each model is tuned on the validation rows, refitted on the development rows (training plus
validation) and scored on the test rows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.sample import Columns, Sample
from featscreen.evaluation.networks import MLPStack

CLASSIFIER_EPOCHS = 100
RECONSTRUCTOR_EPOCHS = 150
TREE_COUNT, TUNING_TREE_COUNT = 100, 20
BOOSTING_ROUNDS = (50, 25, 10)


@dataclass(frozen=True)
class _HoldoutTuner:
    """Holdout model selection on the development rows `X` and `y`, split by `is_validation`."""

    X: np.ndarray
    y: np.ndarray
    is_validation: np.ndarray
    seed: int

    def fit_candidate(self, candidate: BaseEstimator) -> BaseEstimator:
        return candidate.fit(self.X[~self.is_validation], self.y[~self.is_validation])

    def select_estimator(self, candidates: Iterable[BaseEstimator]) -> BaseEstimator:
        """Return an unfitted clone of the candidate with the lowest validation loss.

        Small validation sets give many ties. The first candidate wins them, so each grid starts
        with its default value.
        """
        return clone(min(candidates, key=self._evaluate_candidate))

    def select_network(
        self, weight_decays: tuple[float, ...], epochs: int, *, is_classification: bool
    ) -> MLPStack:
        """Return an unfitted network with the weight decay that has the lowest validation loss."""
        stack = self.fit_candidate(MLPStack(weight_decays, epochs, is_classification, self.seed))
        errors = [
            self._compute_loss(predicted, is_classification)
            for predicted in stack.predict_all(self.X[self.is_validation])
        ]
        return MLPStack([weight_decays[np.argmin(errors)]], epochs, is_classification, self.seed)

    def _evaluate_candidate(self, candidate: BaseEstimator) -> float:
        predicted = self.fit_candidate(candidate).predict(self.X[self.is_validation])
        return self._compute_loss(predicted, is_classifier(candidate))

    def _compute_loss(self, predicted: np.ndarray, is_classification: bool) -> float:
        """Return the misclassification rate or mean squared error on the validation rows."""
        actual = self.y[self.is_validation].reshape(predicted.shape)
        return np.mean(predicted != actual if is_classification else (predicted - actual) ** 2)


def _tune_network(tuner: _HoldoutTuner) -> BaseEstimator:
    return tuner.select_network((1, 10, 0.1), CLASSIFIER_EPOCHS, is_classification=True)


def _tune_logistic(tuner: _HoldoutTuner) -> BaseEstimator:
    # Weighting every row by C divides the penalty by C. The penalty's own parameter is `C` up to
    # scikit-learn 1.9 and `alpha` from 1.10, whereas `class_weight` is the same in both.
    return tuner.select_estimator(
        LogisticRegression(class_weight=dict.fromkeys(np.unique(tuner.y), C), max_iter=1000)
        for C in (1, 0.1, 10, 0.01)
    )


def _tune_neighbours(tuner: _HoldoutTuner) -> BaseEstimator:
    counts = [count for count in (5, 3, 9, 1) if count <= np.sum(~tuner.is_validation)]
    return tuner.select_estimator(KNeighborsClassifier(count) for count in counts)


def _tune_svm(tuner: _HoldoutTuner) -> BaseEstimator:
    grid = (("rbf", 1), ("rbf", 10), ("linear", 0.1), ("linear", 1))
    return tuner.select_estimator(SVC(kernel=kernel, C=C) for kernel, C in grid)


def _tune_forest(tuner: _HoldoutTuner) -> BaseEstimator:
    return tuner.select_estimator(
        RandomForestClassifier(TUNING_TREE_COUNT, min_samples_leaf=size, random_state=tuner.seed)
        for size in (1, 4)
    ).set_params(n_estimators=TREE_COUNT)


def _tune_adaboost(tuner: _HoldoutTuner) -> BaseEstimator:
    booster = AdaBoostClassifier(n_estimators=max(BOOSTING_ROUNDS), random_state=tuner.seed)
    X, y = tuner.X[tuner.is_validation], tuner.y[tuner.is_validation]
    correct_counts = [
        np.sum(predicted == y) for predicted in tuner.fit_candidate(booster).staged_predict(X)
    ]
    # AdaBoost stops early after a perfect stump, so there may be fewer stages than `rounds`.
    rounds = max(BOOSTING_ROUNDS, key=lambda rounds: correct_counts[:rounds][-1])
    return clone(booster).set_params(n_estimators=rounds)


CLASSIFIERS: dict[str, Callable[[_HoldoutTuner], BaseEstimator]] = {
    "network": _tune_network,
    "logistic": _tune_logistic,
    "neighbours": _tune_neighbours,
    "svm": _tune_svm,
    "forest": _tune_forest,
    "adaboost": _tune_adaboost,
}


def accuracy(sample: Sample, columns: Columns, model: str, seed: int) -> float:
    """Return the test accuracy of the classifier named `model`, fitted on `columns`."""
    test_indices = _get_test_indices(sample)
    predicted = fit_classifier(sample, columns, model, seed).predict(
        sample.get_submatrix(test_indices, columns)
    )
    return float(np.mean(predicted == sample.y[test_indices]))


def fit_classifier(sample: Sample, columns: Columns, model: str, seed: int) -> Pipeline:
    """Tune and fit `model` on `X[:, columns]`. If no column varies, predict the majority class."""
    if model not in CLASSIFIERS:
        raise ValueError(f"Unknown classifier {model!r}. {format_suggestion(model, CLASSIFIERS)}")
    if sample.response != "classes":
        raise ValueError("Accuracy needs a response of classes, but this one is continuous.")
    X, y = (
        sample.get_submatrix(sample.development_indices, columns),
        sample.y[sample.development_indices],
    )
    if not np.ptp(X, axis=0).any():
        return make_pipeline(DummyClassifier()).fit(X, y)
    scaler = StandardScaler().fit(X)
    return make_pipeline(
        scaler, _tune_and_refit(CLASSIFIERS[model], sample, scaler.transform(X), y, seed)
    )


@dataclass(frozen=True)
class Reconstructor:
    """A network that maps standardised `columns` to coordinates in `basis`.

    The rows of `basis` are orthogonal and span the standardised development rows.
    """

    scaler: StandardScaler
    columns: np.ndarray
    network: BaseEstimator
    basis: np.ndarray

    def compute_residuals(self, X: np.ndarray) -> np.ndarray:
        """Return standardised `X` minus its reconstruction from `columns`."""
        scaled = self.scaler.transform(X)
        coordinates = self.network.predict(_scale_rows(scaled[:, self.columns]))
        return scaled - coordinates.reshape(len(X), -1) @ self.basis


def reconstruction_error(sample: Sample, columns: Columns, seed: int) -> float:
    """Return the test mean squared error of reconstructing standardised X from `columns`."""
    test_indices = _get_test_indices(sample)
    residuals = fit_reconstructor(sample, columns, seed).compute_residuals(sample.X[test_indices])
    return float(np.mean(residuals**2))


def fit_reconstructor(sample: Sample, columns: Columns, seed: int) -> Reconstructor:
    """Tune and fit a network that reconstructs standardised X from `columns`.

    The targets are row-space coordinates, so the network has at most n outputs instead of p. The
    loss and the weight decay are invariant under that rotation.
    """
    columns = np.asarray(columns, int)
    scaler = StandardScaler()
    scaled = scaler.fit_transform(sample.X[sample.development_indices].astype(np.float64))
    coordinates, basis = _decompose_row_space(scaled)
    inputs = _scale_rows(scaled[:, columns])
    if len(columns):
        network = _tune_and_refit(_tune_decoder, sample, inputs, coordinates.squeeze(), seed)
    else:
        network = DummyRegressor().fit(inputs, coordinates)
    return Reconstructor(scaler, columns, network, basis)


def _tune_decoder(tuner: _HoldoutTuner) -> BaseEstimator:
    return tuner.select_network((0.3, 1, 0.1), RECONSTRUCTOR_EPOCHS, is_classification=False)


def _decompose_row_space(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (coordinates, basis) whose product is `scaled`.

    The rows of `coordinates` have about unit norm, and the rows of `basis` are orthogonal.
    """
    n, p = scaled.shape
    if p <= n:
        return _scale_rows(scaled), np.sqrt(p) * np.eye(p)
    eigenvalues, eigenvectors = np.linalg.eigh(scaled @ scaled.T / p)
    is_nonzero = eigenvalues > 1e-10 * eigenvalues[-1]
    singular_values, eigenvectors = np.sqrt(eigenvalues[is_nonzero]), eigenvectors[:, is_nonzero]
    return eigenvectors * singular_values, (eigenvectors / singular_values).T @ scaled


def _scale_rows(scaled: np.ndarray) -> np.ndarray:
    """Scale rows to about unit norm, so that one weight decay grid suits any column count."""
    return scaled / np.sqrt(scaled.shape[1])


def _tune_and_refit(
    tune: Callable[[_HoldoutTuner], BaseEstimator],
    sample: Sample,
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
) -> BaseEstimator:
    if not len(sample.validation):
        raise ValueError("A downstream model needs validation rows to be tuned on.")
    tuner = _HoldoutTuner(
        X, y, np.isin(sample.development_indices, sample.validation), seed % 2**32
    )
    # The hyperparameters are constants, and validating them takes as long as a small fit.
    with config_context(skip_parameter_validation=True):
        return tune(tuner).fit(X, y)


def _get_test_indices(sample: Sample) -> np.ndarray:
    if not len(sample.test):
        raise ValueError("A downstream model needs test rows to be scored on.")
    return sample.test
