import numpy as np
import pytest
from scipy.linalg import block_diag
from sklearn.covariance import ledoit_wolf

from featscreen.stats.columns import standardize
from featscreen.stats.knockoffs import (
    compute_maximum_entropy_diagonal,
    draw_fixed_x_knockoffs,
    draw_model_x_knockoffs,
)


def make_correlated_features(n, p):
    rng = np.random.default_rng(0)
    return standardize(rng.normal(size=(n, p)) + rng.normal(size=(n, 1)))


def test_fixed_x_knockoffs_have_the_required_gram_matrix():
    X = make_correlated_features(21, 10)
    knockoffs, G = draw_fixed_x_knockoffs(X, np.random.default_rng(1)), X.T @ X / 21
    np.testing.assert_allclose(knockoffs.mean(axis=0), 0, atol=1e-10)
    np.testing.assert_allclose(knockoffs.T @ knockoffs / 21, G, atol=1e-10)
    np.testing.assert_allclose(
        X.T @ knockoffs / 21, G - np.diag(compute_maximum_entropy_diagonal(G)), atol=1e-10
    )


@pytest.mark.parametrize("shape", [(12, 6), (8, 14)])
def test_model_x_knockoffs_follow_the_conditional_normal_distribution(shape):
    X, rng = make_correlated_features(*shape), np.random.default_rng(1)
    G, shrinkage = ledoit_wolf(X)
    is_wide = shape[1] > shape[0]
    S = np.diag(
        np.full(len(G), min(1, 1.99 * shrinkage))
        if is_wide
        else compute_maximum_entropy_diagonal(G)
    )
    shrinkage_matrix = np.linalg.solve(G, S)
    noise = np.array([draw_model_x_knockoffs(X, rng) for _ in range(600)]) - (
        X - X @ shrinkage_matrix
    )
    np.testing.assert_allclose(noise.mean(axis=0), 0, atol=0.16)
    np.testing.assert_allclose(np.cov(np.vstack(noise).T), 2 * S - S @ shrinkage_matrix, atol=0.06)


def test_a_collinear_pair_does_not_shrink_s_of_an_independent_column():
    s = compute_maximum_entropy_diagonal(block_diag([[1, 0.999], [0.999, 1]], 1))
    # The pair's s nearly maximises log(0.002 - s) + 2 log s.
    np.testing.assert_allclose(s, [0.004 / 3, 0.004 / 3, 1], rtol=0.01)
