from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from featscreen.data.sample import Sample
from featscreen.evaluation.forecasts import FORECAST_MODELS, fit_forecast, forecast

TRAIN_INDICES, TEST_INDICES = np.arange(120), np.arange(120, 200)
ALL_COLUMNS = np.arange(60)


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 60))
    y = 3 + 2 * X[:, 0] - X[:, 1] + rng.standard_normal(200)
    return Sample(X * rng.lognormal(0, 3, 60) + 5, y, (), "continuous", test=TEST_INDICES)


def compute_test_mse(sample, columns, model):
    return np.mean((forecast(sample, columns, model) - sample.y[TEST_INDICES]) ** 2)


def test_least_squares_agrees_with_statsmodels(sample):
    X = sm.add_constant(sample.X[:, [4, 0, 1]])
    expected = sm.OLS(sample.y[TRAIN_INDICES], X[TRAIN_INDICES]).fit().predict(X[TEST_INDICES])
    np.testing.assert_allclose(forecast(sample, [4, 0, 1], "ols"), expected)


@pytest.mark.parametrize(("model", "l1_ratio", "divisor"), [("ridge", 0, 120), ("lasso", 1, 1)])
def test_penalised_fits_agree_with_statsmodels(model, l1_ratio, divisor, sample):
    X, y = sample.X[:, :8], sample.y[TRAIN_INDICES]
    X = (X - X[TRAIN_INDICES].mean(axis=0)) / X[TRAIN_INDICES].std(axis=0)
    fitted = fit_forecast(sample, np.arange(8), model)
    alpha = fitted[-1].alpha_ / divisor
    reference = sm.OLS(y - y.mean(), X[TRAIN_INDICES]).fit_regularized(alpha=alpha, L1_wt=l1_ratio)
    expected = y.mean() + X[TEST_INDICES] @ reference.params
    np.testing.assert_allclose(forecast(sample, np.arange(8), model), expected, atol=0.01)


def test_tuned_penalties_beat_least_squares_among_noise(sample):
    lasso, ridge, ols = (
        compute_test_mse(sample, ALL_COLUMNS, model) for model in ("lasso", "ridge", "ols")
    )
    assert lasso < 1.4
    assert ridge < ols


@pytest.mark.parametrize("model", FORECAST_MODELS)
def test_no_columns_give_the_training_mean(model, sample):
    np.testing.assert_allclose(
        forecast(sample, [], model), np.full(80, sample.y[TRAIN_INDICES].mean())
    )


@pytest.mark.parametrize("model", FORECAST_MODELS)
def test_fitted_model_is_independent_of_test_rows(model, sample):
    corrupted = replace(sample, X=sample.X.copy(), y=sample.y.copy())
    corrupted.X[TEST_INDICES], corrupted.y[TEST_INDICES] = 1e6, -1e6
    expected, actual = (
        fit_forecast(variant, ALL_COLUMNS, model).predict(sample.X)
        for variant in (sample, corrupted)
    )
    np.testing.assert_array_equal(expected, actual)


def test_invalid_arguments_raise_value_error(sample):
    with pytest.raises(ValueError, match="Did you mean 'lasso'"):
        forecast(sample, [0], "laso")
    with pytest.raises(ValueError, match="must be the last rows"):
        forecast(replace(sample, test=np.arange(5)), [0], "ols")
