import numpy as np
import pytest

from featscreen.stats.adjustment import (
    compute_adjusted_scores,
    compute_principal_basis,
    compute_residuals,
    compute_significant_projection,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_residuals_match_least_squares_on_collinear_covariates(rng):
    Z, X = rng.normal(2, size=(40, 3)), rng.normal(5, size=(40, 2))
    basis = compute_principal_basis(np.column_stack([Z, Z[:, 0] - Z[:, 1]]))
    design = np.column_stack([np.ones(40), Z])
    assert basis.shape == (40, 3)
    np.testing.assert_allclose(
        compute_residuals(X, basis), X - design @ np.linalg.lstsq(design, X)[0]
    )


def test_only_dependent_columns_are_adjusted_and_retain_a_null_sized_projection(rng):
    basis, X = compute_principal_basis(rng.normal(size=(100, 10))), rng.normal(size=(100, 2000))
    assert compute_significant_projection(X, basis).any(axis=0).mean() < 0.004
    X += 20 * basis[:, :1]
    adjusted = X - compute_significant_projection(X, basis)
    assert np.mean((basis.T @ adjusted) ** 2) == pytest.approx(1, abs=0.02)
    np.testing.assert_allclose(
        compute_residuals(adjusted, basis), compute_residuals(X, basis), atol=1e-10
    )


def test_adjusted_scores_recover_the_independent_noise(rng):
    z, noise = rng.uniform(-1, 1, (2000, 1)), rng.normal(size=(2000, 1))
    X = np.hstack([np.exp(z + noise), z + 1e-3 * noise, 3 * z])
    scores = compute_adjusted_scores(X, compute_principal_basis(z))
    assert (np.corrcoef(noise.T, scores[:, :2].T)[0] > 0.98).all()
    assert not scores[:, 2].any()
