"""Choose a model's size, penalty and calibration by cross-validation, selecting in each fold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from featscreen._utils.progress import track_progress
from featscreen.data.tabular.splits import FOLD_COUNT, split_by_time, split_cross_validation
from featscreen.models.predictor import OUTLIER_MARGIN, Design, compute_bounds
from featscreen.selectors.base import Problem
from featscreen.selectors.problem_structure import detect_problem_structure
from featscreen.selectors.response import Response, ResponseKind
from featscreen.sieve.predictive.model import GrowingModel
from featscreen.sieve.predictive.selection import select_predictive_features
from featscreen.sieve.predictive.terms import Term
from featscreen.stats.ridge import Loss, SquaredLoss, create_loss
from featscreen.stats.row_structure import RowStructure

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50)
PENALTY_FACTORS = (4, 1, 0.2, 0.02)
# The lower bound preserves the order of the predictions if the features have no held-out value.
SLOPE_BOUNDS = (0.02, 4)
# The smallest size wins whose held-out log-likelihood is within this distance of the best.
SIZE_TOLERANCE = 1.0
# Folds share training rows, so a chance feature also has held-out gain. The slope is multiplied by
# 1 - CHANCE_GAIN / the held-out gain in log-likelihood over the covariates, as in James-Stein.
CHANCE_GAIN = 2.0
# The folds of a time series test the last FOLD_COUNT blocks of this fraction of the periods.
TIME_BLOCK_FRACTION = 0.1

Fold = tuple[np.ndarray, np.ndarray]


class Hyperparameters(NamedTuple):
    """`slope` multiplies the difference between the model and one of the covariates alone."""

    size: int
    penalty_factor: float
    slope: float


def list_folds(
    y: Response, groups: np.ndarray | None, times: np.ndarray | None, seed: int, horizon: int = 0
) -> list[Fold]:
    """Return (training, test) rows: forward in `times`, or else stratified and within `groups`."""
    numbers = range(1, FOLD_COUNT + 1)
    if times is not None:
        fraction = max(TIME_BLOCK_FRACTION, 1 / (times[-1] + 1))
        return [split_by_time(times, horizon, fraction, number) for number in numbers]
    labels = y.values if y.n_classes else None
    if y.kind is ResponseKind.SURVIVAL:
        labels = y.values[:, 1].astype(int)
    folds: list[Fold] = []
    # There are fewer than FOLD_COUNT folds if there are fewer groups.
    while sum(len(test) for _, test in folds) < len(y.values):
        number = len(folds) + 1
        folds.append(
            split_cross_validation(len(y.values), labels, groups, FOLD_COUNT, seed, number)
        )
    return [fold for fold in folds if all(map(len, fold))]


def select_terms(problem: Problem, size: int) -> tuple[np.ndarray, list[Term]]:
    """Return the selected candidates, and their terms.

    The terms' columns are numbered as covariates, then selected candidates in order of entry.
    """
    loss = create_loss(problem.y.values, problem.y.n_classes)
    structure = RowStructure()
    if problem.groups is not None:
        structure = detect_problem_structure(problem, is_time_ordered=False)
    features, terms = select_predictive_features(
        problem.X, loss, problem.Z, size, problem.rng, structure=structure
    )
    columns = [*range(problem.X.shape[1], problem.X.shape[1] + problem.Z.shape[1]), *features]
    return features, [Term(tuple(map(columns.index, term.columns)), term.shape) for term in terms]


def fit_path(
    loss: Loss, values: np.ndarray, covariate_count: int, counts: Sequence[int], factor: float
) -> Iterator[np.ndarray]:
    """Yield the coefficients of the covariates alone, then of each of `counts` leading terms.

    Each array has a row for the intercept and for every row of `values`.
    """
    model = GrowingModel(loss, values[:covariate_count], factor)
    for count in (covariate_count, *counts):
        if len(new_values := values[len(model.coefficients) - 1 : count]):
            model.add_terms(new_values)
        yield np.pad(model.coefficients, [(0, len(values) - count), (0, 0)])


def tune_hyperparameters(
    problem: Problem, sizes: Sequence[int], folds: Sequence[Fold]
) -> Hyperparameters:
    """Return the hyperparameters with the least held-out loss."""
    progress = track_progress(folds, "Cross-validating", "folds")
    outputs = np.concatenate([_predict_fold(problem, sizes, *fold) for fold in progress], axis=2)
    y = problem.y.take(np.concatenate([test_rows for _, test_rows in folds]))
    loss = create_loss(y.values, y.n_classes)
    results = np.array(
        [[_fit_slope(loss, path[0], each - path[0]) for each in path[1:]] for path in outputs]
    )
    losses, slopes = results[..., 0], results[..., 1]
    size_index = int(np.argmax(losses.min(axis=0) <= losses.min() + SIZE_TOLERANCE))
    index = losses[:, size_index].argmin()
    return Hyperparameters(sizes[size_index], PENALTY_FACTORS[index], slopes[index, size_index])


def _predict_fold(
    problem: Problem, sizes: Sequence[int], training_rows: np.ndarray, test_rows: np.ndarray
) -> np.ndarray:
    """Return outputs of shape (penalty_count, 1 + size_count, test_count, output_count)."""
    training, covariate_count = problem.take(training_rows), problem.Z.shape[1]
    features, terms = select_terms(training, sizes[-1])
    X = np.hstack([problem.Z, problem.X[:, features]], dtype=np.float64)
    design = Design.fit(X[training_rows], terms)
    # Unclipped, one held-out outlier would dominate the loss, and shrink the slope for all rows.
    values = design.evaluate(np.clip(X, *compute_bounds(design.transforms, OUTLIER_MARGIN)))
    last_columns = np.maximum.accumulate([max(term.columns) for term in terms])
    counts = np.searchsorted(last_columns, covariate_count + np.array(sizes)).tolist()
    loss = create_loss(training.y.values, training.y.n_classes)
    coefficients = np.array(
        [
            list(fit_path(loss, values[:, training_rows], covariate_count, counts, factor))
            for factor in PENALTY_FACTORS
        ]
    )
    return coefficients[:, :, :1] + values[:, test_rows].T @ coefficients[:, :, 1:]


def _fit_slope(loss: Loss, baseline: np.ndarray, change: np.ndarray) -> tuple[float, float]:
    """Return the least negative log-likelihood of baseline + slope * change, and a shrunk slope."""

    def evaluate_objective(slope: float) -> float:
        value = loss.differentiate(baseline + slope * change).value
        if isinstance(loss, SquaredLoss):
            value = len(baseline) / 2 * np.log(value + 1e-12)
        # A N(1, 1) prior keeps the slope finite for separable classes.
        return value + (slope - 1) ** 2 / 2

    result = minimize_scalar(evaluate_objective, bounds=SLOPE_BOUNDS, options={"xatol": 1e-3})
    gain = max(evaluate_objective(0) - result.fun, CHANCE_GAIN)
    return result.fun, max(result.x * (1 - CHANCE_GAIN / gain), SLOPE_BOUNDS[0])
