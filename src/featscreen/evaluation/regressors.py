"""Downstream regression models, fitted and tuned on the development rows only."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from featscreen._utils.suggestions import format_suggestion
from featscreen.data.sample import Columns, Sample

REGRESSORS: dict[str, Callable[[int], BaseEstimator]] = {
    "ridge": lambda seed: RidgeCV(np.logspace(-2, 5, 22)),
    "ols": lambda seed: LinearRegression(),
    "forest": lambda seed: RandomForestRegressor(
        min_samples_leaf=5, max_features=0.5, random_state=seed
    ),
}


def fit_regressor(sample: Sample, columns: Columns, model: str, seed: int) -> Pipeline:
    """Fit `model` to `X[:, columns]` of the development rows. With no columns, fit the mean."""
    if model not in REGRESSORS:
        raise ValueError(f"Unknown regressor {model!r}. {format_suggestion(model, REGRESSORS)}")
    steps = (StandardScaler(), REGRESSORS[model](seed)) if len(columns) else (DummyRegressor(),)
    return make_pipeline(*steps).fit(
        sample.get_submatrix(sample.development_indices, columns),
        sample.y[sample.development_indices],
    )
