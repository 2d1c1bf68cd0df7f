from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.multivariate.pca import PCA
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

from featscreen.data.sample import Sample
from featscreen.evaluation.forecasters import (
    autoregression,
    dynamic_factors,
    estimate_factors,
    lasso_var,
    training_mean,
)

PERIOD_COUNT, TRAINING_COUNT = 220, 160


def build_sample(X, y):
    return Sample(X, y, (), "continuous", test=np.arange(TRAINING_COUNT, PERIOD_COUNT))


def compute_test_mse(forecaster, sample):
    return np.mean((forecaster(sample) - sample.y[TRAINING_COUNT:]) ** 2)


def apply_ar_filter(shocks, *weights):
    return lfilter([1], [1, *(-weight for weight in weights)], shocks)


def simulate_factor_model(count):
    rng = np.random.default_rng(count)
    latent_factors = rng.standard_normal((PERIOD_COUNT, count))
    X = latent_factors @ rng.standard_normal((count, 60)) + rng.standard_normal((PERIOD_COUNT, 60))
    return build_sample(
        X, apply_ar_filter(2 * latent_factors[:, 0] + 0.5 * rng.standard_normal(PERIOD_COUNT), 0.6)
    )


def test_training_mean_ignores_test_rows():
    sample = build_sample(np.empty((PERIOD_COUNT, 0)), np.arange(float(PERIOD_COUNT)))
    assert training_mean(sample).tolist() == [79.5] * 60


@pytest.mark.parametrize("weights", [(), (0.7,), (0.2, 0, 0.6)])
def test_the_autoregression_agrees_with_statsmodels(weights):
    y = 2 + apply_ar_filter(np.random.default_rng(0).standard_normal(PERIOD_COUNT), *weights)
    lags = ar_select_order(y[:TRAINING_COUNT], 6, ic="bic").ar_lags
    assert len(lags or ()) == len(weights)
    expected = AutoReg(y, lags).predict(
        AutoReg(y[:TRAINING_COUNT], lags).fit().params, start=TRAINING_COUNT
    )
    np.testing.assert_allclose(
        autoregression(build_sample(np.empty((PERIOD_COUNT, 0)), y)), expected
    )


@pytest.mark.parametrize("count", [1, 3, 6])
def test_factor_count_is_recovered(count):
    assert estimate_factors(simulate_factor_model(count)).shape == (PERIOD_COUNT, count)


def test_the_factor_forecast_agrees_with_statsmodels():
    sample = simulate_factor_model(3)
    X, y = sample.X, sample.y
    loadings = PCA(X[:TRAINING_COUNT], ncomp=3).loadings
    scores = (X - X[:TRAINING_COUNT].mean(axis=0)) / X[:TRAINING_COUNT].std(axis=0) @ loadings
    inputs = sm.add_constant(np.column_stack([scores, np.roll(y, 1)]))
    expected = (
        sm.OLS(y[1:TRAINING_COUNT], inputs[1:TRAINING_COUNT]).fit().predict(inputs[TRAINING_COUNT:])
    )
    np.testing.assert_allclose(dynamic_factors(sample), expected)
    assert compute_test_mse(dynamic_factors, sample) < 0.2 * compute_test_mse(
        autoregression, sample
    )


def test_lasso_var_finds_a_sparse_equation_with_its_own_lag():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((PERIOD_COUNT, 40))
    y = apply_ar_filter(2 * X[:, 7] + 0.3 * rng.standard_normal(PERIOD_COUNT), 0, 0.6)
    true_mean = (2 * X[:, 7] + 0.6 * np.roll(y, 2))[TRAINING_COUNT:]
    sample = build_sample(X * rng.lognormal(0, 3, 40), y)
    np.testing.assert_allclose(lasso_var(sample), true_mean, atol=0.35)


@pytest.mark.parametrize("forecaster", [autoregression, dynamic_factors, lasso_var])
def test_test_response_affects_only_later_forecasts(forecaster):
    sample = simulate_factor_model(1)
    perturbed = replace(sample, y=sample.y + 100 * (np.arange(PERIOD_COUNT) == TRAINING_COUNT + 10))
    changed = np.flatnonzero(~np.isclose(forecaster(sample), forecaster(perturbed), rtol=1e-12))
    assert changed.min() == 11
    assert changed.max() <= 16


@pytest.mark.parametrize("forecaster", [autoregression, dynamic_factors, lasso_var])
def test_too_few_training_rows_raise_value_error(forecaster):
    with pytest.raises(ValueError, match="training rows"):
        forecaster(replace(simulate_factor_model(1), test=np.arange(7, PERIOD_COUNT)))
