import numpy as np
import pytest
from lassonet import LassoNetRegressor
from sklearn.linear_model import lars_path

from featscreen import LassoNet
from featscreen.stats.columns import standardize


@pytest.fixture
def linear_data():
    rng = np.random.default_rng(0)
    X = standardize(rng.normal(size=(300, 6)))
    y = X @ [0, 1, -8, 0, 4, -2] + 0.5 * rng.normal(size=300)
    return X, (y - y.mean()) / y.std()


def test_zero_hierarchy_matches_the_lasso_path(linear_data):
    alphas, entry_order, _ = lars_path(*linear_data, method="lasso")
    exit_penalties = LassoNet(hierarchy=0, path_multiplier=1.1, epochs=40).fit(*linear_data).scores_
    # scikit-learn's lasso objective has a factor of 1/2 on the squared error.
    np.testing.assert_allclose(exit_penalties[entry_order[:4]], 2 * alphas[:4], rtol=0.12)


@pytest.mark.filterwarnings("ignore:lambda_start")
def test_ranking_matches_the_lassonet_package(linear_data):
    reference = LassoNetRegressor(
        hidden_dims=(8,),
        lambda_start=0.5,
        path_multiplier=1.2,
        n_iters=(300, 30),
        random_state=0,
        torch_seed=0,
        verbose=0,
    )
    reference.path(*linear_data)
    expected = reference.feature_importances_.argsort(descending=True)[:4].tolist()
    assert list(LassoNet().fit(*linear_data).order_[:4]) == expected == [2, 4, 5, 1]


def test_recovers_an_interaction():
    X = np.random.default_rng(0).normal(size=(200, 20))
    assert set(LassoNet().fit(X, X[:, 4] * X[:, 9]).order_[:2]) == {4, 9}


def test_is_stable_under_a_strong_common_factor_and_heavy_tails():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(80, 600)) + 3 * rng.normal(size=(80, 1))) / rng.normal(size=(80, 1))
    X[:, 5] = rng.normal(size=80)
    assert LassoNet(epochs=15).fit(X, X[:, 5]).order_[0] == 5
