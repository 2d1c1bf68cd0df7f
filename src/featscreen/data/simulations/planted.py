"""Simulated effects on real feature matrices, whose correlations no generator reproduces."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np

from featscreen.data.dataset import Dataset
from featscreen.data.macro import transform_panel
from featscreen.data.sample import Sample
from featscreen.data.simulations.model import require_minimum
from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.columns import standardize

# Functions of a column's normal scores. None of them is a basis function of Sieve.
NONLINEAR_SHAPES: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda scores: np.abs(scores - 0.2) ** 1.5,
    lambda scores: np.cos(1.8 * scores + 0.3),
    lambda scores: np.exp(-np.square(scores + 0.25)),
)
# The months used of a time-series panel. They exclude the outliers of 2020.
PANEL_MONTHS = slice("1960-01", "2019-12")


def plant_effects(
    rng: np.random.Generator,
    dataset: Dataset,
    effect_count: int = 4,
    effects: Literal["linear", "mixed"] = "linear",
    target: Literal["continuous", "binary"] = "continuous",
    amplitude: float = 7.0,
    columns: int = 2000,
    rows: int = 600,
) -> Sample:
    """Simulate a response from `effect_count` random columns of a real matrix.

    Rows and columns are shuffled. Columns that are constant or have missing values are dropped.
    A panel such as FRED-MD is first transformed by its codes and restricted to `PANEL_MONTHS`.

    Parameters
    ----------
    effects : "mixed" gives every second effect a random one of `NONLINEAR_SHAPES`.
    target : "continuous" adds N(0, 1) noise; "binary" thresholds at 0 after adding logistic noise.
    amplitude : each effect's size in standard errors, which for a binary target are the null's.
    columns : the maximum number of columns; those of largest variance over all rows are kept.
    rows : the maximum number of rows; a random sample is kept.
    """
    matrix, column_names = _select_columns(dataset, columns)
    X = matrix[rng.permutation(len(matrix))[:rows]]
    column_indices = rng.permutation(np.flatnonzero(np.ptp(X, axis=0)))
    X = X.take(column_indices, axis=1)
    require_minimum("columns", X.shape[1], effect_count)

    truth = rng.choice(X.shape[1], effect_count, replace=False)
    values = X[:, truth]
    if effects == "mixed":
        for index in range(1, effect_count, 2):
            shape = NONLINEAR_SHAPES[rng.integers(len(NONLINEAR_SHAPES))]
            values[:, index] = shape(compute_normal_scores(values[:, [index]]))[:, 0]
    signal = standardize(values) @ rng.choice([-1, 1], effect_count) * amplitude / np.sqrt(len(X))
    names = tuple(column_names[column_indices].tolist())
    if target == "binary":
        labels = (2 * signal + rng.logistic(size=len(X)) > 0).astype(int)
        return Sample(X, labels, names, "classes", truth=truth)
    return Sample(X, signal + rng.standard_normal(len(X)), names, "continuous", truth=truth)


@lru_cache(maxsize=1)
def _select_columns(dataset: Dataset, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (values, names) of the `max_count` complete columns of largest variance."""
    X = dataset.X if dataset.codes is None else transform_panel(dataset)[PANEL_MONTHS].to_numpy()
    variances = X.var(axis=0, dtype=np.float64)
    by_variance = np.argsort(-variances, kind="stable")
    # Sorted, so that rounding errors in equal variances do not change the column order.
    indices = np.sort(by_variance[variances[by_variance] > 0][:max_count])
    return X.take(indices, axis=1).astype(np.float64), np.array(dataset.names)[indices]
