"""Rolling forecasts: no leakage, the benchmarks, the ragged end and the intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

from featscreen.data.horizon import HorizonTarget
from featscreen.forecasting.benchmarks import forecast_autoregression, forecast_factor_model
from featscreen.forecasting.combination import compute_half_widths, compute_weights
from featscreen.forecasting.rolling import run_rolling_forecast
from featscreen.forecasting.window import build_window


def make_window(series, known_count):
    targets = series[1:known_count, 0]
    return build_window(series, 0, targets, known_count, is_stationary=True)


@pytest.mark.parametrize(("code", "horizon", "cutoff"), [(6, 4, 60), (1, 1, 49)])
def test_later_rows_change_no_earlier_forecast_or_interval(code, horizon, cutoff):
    rng = np.random.default_rng(0)
    series = pd.DataFrame(rng.standard_t(2, (70, 3)), columns=list("yab"))
    series["a"] = series["a"].cumsum().mask(rng.random(70) < 0.2)
    series.loc[cutoff - 2 : cutoff, "b"] = np.nan
    changed = series.copy()
    changed.loc[cutoff + 1 :] = 1000 * rng.normal(size=(69 - cutoff, 3))
    target = HorizonTarget("y", code, horizon)
    expected, altered, truncated = (
        run_rolling_forecast(each, target, is_stationary=code > 1).table.drop(columns="actual")
        for each in (series, changed, series.loc[:cutoff])
    )
    assert expected.loc[cutoff].notna().all()
    pd.testing.assert_frame_equal(altered.loc[:cutoff], expected.loc[:cutoff], rtol=1e-9)
    pd.testing.assert_frame_equal(truncated, expected.loc[:cutoff], rtol=1e-9)
    assert altered.loc[cutoff + 1, "forecast"] != expected.loc[cutoff + 1, "forecast"]


def test_each_refit_uses_nothing_after_its_origin():
    series = pd.DataFrame(np.random.default_rng(0).normal(size=(28, 2)), columns=list("ya"))
    target = HorizonTarget("y", 5, 3)
    expected = run_rolling_forecast(series, target).table["forecast"].dropna()
    assert expected.index[0] == 22
    for origin, forecast in expected.items():
        table = run_rolling_forecast(series.loc[:origin], target).table
        assert table["forecast"].iloc[-1] == pytest.approx(forecast)


def test_autoregression_matches_statsmodels():
    y = lfilter([1], [1, -0.5, 0.3], np.random.default_rng(0).normal(size=300))
    lags = ar_select_order(y[1:], 12, ic="bic").ar_lags
    expected = AutoReg(y[1:], lags, hold_back=12).fit().forecast(1)[0]
    assert lags == [1, 2]
    assert forecast_autoregression(make_window(y[:, None], 300))[-1] == pytest.approx(expected)


def test_factor_model_finds_a_leading_factor():
    rng = np.random.default_rng(0)
    factor, series = rng.normal(size=300), rng.normal(size=(300, 30))
    series[:, 1:] += factor[:, None]
    series[2:, 0] += factor[:-2]
    forecasts = forecast_factor_model(make_window(series, 200))
    assert np.mean((forecasts[200:] - factor[199:-1]) ** 2) < 0.15


def test_ragged_end_decays_at_the_autocorrelation_of_each_series():
    noise = np.random.default_rng(0).normal(size=(1000, 2))
    series = np.column_stack([noise[:, 0], lfilter([1], [1, -0.9], noise[:, 1])])
    series[-2:] = np.nan
    panel = make_window(series, 900).panel
    np.testing.assert_allclose(panel[-2:] / panel[-3], [[0, 0.9], [0, 0.81]], atol=0.06)


def test_intervals_keep_their_coverage_as_volatility_changes():
    errors = np.random.default_rng(0).standard_t(4, 3000) * np.repeat([1, 5, 0.5], 1000)
    is_covered = abs(errors) <= compute_half_widths(errors, 3, 0.9)
    np.testing.assert_allclose(is_covered.reshape(3, -1).mean(axis=1), 0.9, atol=0.04)


def test_intervals_recover_their_coverage_after_the_tails_become_heavy():
    rng = np.random.default_rng(0)
    errors = np.append(rng.uniform(-1, 1, 2000), rng.laplace(0, 0.5, 600))
    is_covered = abs(errors) <= compute_half_widths(errors, 1, 0.9)
    assert is_covered[2000:].mean() == pytest.approx(0.9, abs=0.02)


def test_weights_follow_the_candidate_that_is_currently_better():
    scales = np.repeat([[1, 2], [2, 1]], 300, axis=0)
    weights = compute_weights(np.random.default_rng(0).normal(size=(600, 1)) * scales, 1)
    np.testing.assert_allclose(weights[[0, 299, -1], 0], [0.5, 1, 0], atol=0.01)
