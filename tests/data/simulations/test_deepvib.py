import numpy as np
import pytest
from scipy import stats

from featscreen.data.simulations.deepvib import example_1, example_2, example_3, example_4

FEATURE_COUNT = 6
IDENTITY = np.eye(FEATURE_COUNT)
AR1_COVARIANCE = 0.5 ** np.abs(
    np.subtract.outer(np.arange(FEATURE_COUNT), np.arange(FEATURE_COUNT))
)


def compute_example_1_mean(x1, x2, x3, x4, x5):
    return x1 * x2 + (2 * x3 - 0.5) ** 2 + x4 + x5


def compute_example_2_mean(x1, x2):
    return x1 / (0.5 + (1.5 + x2) ** 2)


def compute_example_3_mean(x1, x2, x3, x4):
    return -2 * np.tan(0.5 * x1) + x2 + x3 + np.exp(-x4)


def compute_example_4_mean(x1, x2):
    return (2 * x1 - 1) * (2 * x2 - 1)


@pytest.mark.parametrize(
    ("design", "settings", "formula", "mean", "covariance"),
    [
        (example_1, {}, compute_example_1_mean, 0.5, IDENTITY / 12),
        (example_2, {}, compute_example_2_mean, 0, AR1_COVARIANCE),
        (example_3, {"correlated": False}, compute_example_3_mean, 0, IDENTITY),
        (example_3, {"correlated": True}, compute_example_3_mean, 0, AR1_COVARIANCE),
        (example_4, {"eta": 0}, compute_example_4_mean, 0, IDENTITY),
        (example_4, {"eta": 0.5}, compute_example_4_mean, 0, (IDENTITY + 0.25) / 2.25),
    ],
)
def test_an_example_follows_its_formula(design, settings, formula, mean, covariance):
    sample = design(np.random.default_rng(0), 20_000, FEATURE_COUNT, **settings)
    noise = sample.y - formula(*sample.X[:, sample.truth].T)
    assert stats.kstest(noise / 0.05, "norm").pvalue > 0.001
    X = sample.X[:, np.argsort(sample.names)]
    np.testing.assert_allclose(X.mean(axis=0), mean, atol=0.03)
    np.testing.assert_allclose(np.cov(X.T), covariance, atol=0.04 * covariance.max())
