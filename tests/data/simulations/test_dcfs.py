import numpy as np
import pytest
from scipy import stats

from featscreen.data.simulations.dcfs import scenario_1, scenario_2, scenario_3
from featscreen.data.simulations.model import sum_terms


def get_true_features_and_covariates(sample):
    return sample.X[:, sample.truth].T, sample.X[:, sample.given].T


def estimate_coefficients(sample):
    x, z = get_true_features_and_covariates(sample)
    return np.linalg.lstsq(x.T, sum_terms(sample.terms, sample.X) - z.sum(axis=0))[0]


def compute_linear_mean(sample):
    x, z = get_true_features_and_covariates(sample)
    return estimate_coefficients(sample) @ x + z.sum(axis=0)


def compute_nonlinear_mean(sample):
    (x1, x2, x3), z = get_true_features_and_covariates(sample)
    return np.sin(x1) + 0.5 * x2**2 + np.log(np.abs(x3) + 1) + z[0] + 0.5 * z[1] ** 2


def compute_hybrid_mean(sample):
    (x1, x2, x3, x4, x5, x6), z = get_true_features_and_covariates(sample)
    return x1 + x2 + x3**2 + np.sin(x4) + x5 * x6 + z[0] + 0.5 * z[1] ** 2


@pytest.mark.parametrize(
    ("design", "formula"),
    [
        (scenario_1, compute_linear_mean),
        (scenario_2, compute_nonlinear_mean),
        (scenario_3, compute_hybrid_mean),
    ],
)
def test_a_scenario_follows_its_formula(design, formula):
    sample = design(np.random.default_rng(0), 5000, 20)
    np.testing.assert_allclose(sum_terms(sample.terms, sample.X), formula(sample), atol=1e-9)
    assert stats.kstest(sample.y - formula(sample), "norm").pvalue > 0.001
    np.testing.assert_allclose(np.cov(sample.X.T), np.eye(25), atol=0.07)
    assert [sample.names[j] for j in sample.given] == ["z1", "z2", "z3", "z4", "z5"]


@pytest.mark.parametrize("signal", [1, 0.2])
def test_coefficients_are_uniform_and_scale_with_the_signal(signal):
    rng = np.random.default_rng(0)
    beta = np.ravel([estimate_coefficients(scenario_1(rng, 20, 10, signal)) for _ in range(50)])
    assert stats.kstest(beta / signal, stats.uniform(-5, 10).cdf).pvalue > 0.01


def test_each_true_column_has_one_decoy():
    sample = scenario_1(np.random.default_rng(0), 5000, 30, decoy_correlation=0.7)
    null_covariances = np.delete(np.cov(sample.X.T)[sample.truth], sample.truth, axis=1)
    assert len(set(null_covariances.argmax(axis=1))) == 10
    np.testing.assert_allclose(np.sort(null_covariances), [[0] * 24 + [0.7]] * 10, atol=0.07)
