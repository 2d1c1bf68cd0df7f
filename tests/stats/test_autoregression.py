import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.stattools import levinson_durbin

from featscreen.stats.autoregression import compute_innovations, fit_autoregression

LAGS = np.array([0.5, 0.3])


def simulate_series(*shape):
    shocks = np.random.default_rng(0).standard_normal(shape)
    return lfilter([1], [1, *-LAGS], shocks), shocks


def test_autoregression_finds_the_order_and_agrees_with_statsmodels():
    values, shocks = simulate_series(2000)
    np.testing.assert_allclose(fit_autoregression(values), levinson_durbin(values, 2)[1])
    assert len(fit_autoregression(shocks)) == 0


def test_the_true_lags_recover_the_shocks():
    values, shocks = simulate_series(3, 50)
    np.testing.assert_allclose(compute_innovations(values, LAGS)[:, 2:], shocks[:, 2:])
