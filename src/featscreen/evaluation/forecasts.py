"""Linear forecasts from the selected features."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.sample import Columns, Sample

TIME_SERIES_SPLITTER = TimeSeriesSplit(5)
MAX_LASSO_ITERATIONS = 100_000

FORECAST_MODELS: dict[str, Callable[[], BaseEstimator]] = {
    "ols": LinearRegression,
    "ridge": lambda: RidgeCV(
        np.logspace(-1, 5, 19), scoring="neg_mean_squared_error", cv=TIME_SERIES_SPLITTER
    ),
    "lasso": lambda: LassoCV(
        alphas=30, eps=0.01, cv=TIME_SERIES_SPLITTER, max_iter=MAX_LASSO_ITERATIONS
    ),
}


def forecast(sample: Sample, columns: Columns, model: str) -> np.ndarray:
    """Predict the test rows from `columns`. With no columns, predict the training mean."""
    return fit_forecast(sample, columns, model).predict(sample.get_submatrix(sample.test, columns))


def fit_forecast(sample: Sample, columns: Columns, model: str) -> Pipeline:
    """Fit `model` to the standardised `columns` of the development rows.

    Ridge and lasso penalties are tuned by expanding-window cross-validation.
    """
    if model not in FORECAST_MODELS:
        raise ValueError(
            f"Unknown forecast model {model!r}. {format_suggestion(model, FORECAST_MODELS)}"
        )
    history_indices = get_history_indices(sample)
    steps = (StandardScaler(), FORECAST_MODELS[model]()) if len(columns) else (DummyRegressor(),)
    return make_pipeline(*steps).fit(
        sample.get_submatrix(history_indices, columns), sample.y[history_indices]
    )


def get_history_indices(sample: Sample) -> np.ndarray:
    """Return the development row indices. Raise ValueError unless all test rows follow them."""
    if not len(sample.test) or sample.test.min() < len(sample.development_indices):
        raise ValueError("A forecast needs test rows, and they must be the last rows.")
    return sample.development_indices
