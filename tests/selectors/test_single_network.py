import numpy as np
import pytest

from featscreen import CAE, TSFS, FsNet, LassoNet


@pytest.fixture
def skewed_data():
    """X and y. The active columns 7 and 31 have opposite skew, so their histograms are distinct."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 40))
    X[:, [7, 31]] = rng.exponential(size=(150, 2)) * [1, -1]
    return X, X[:, 7] + X[:, 31] + 0.2 * rng.normal(size=150)


def build_fast_selector(selector_class, **settings):
    return selector_class(epochs=selector_class.default_step_count // 3, **settings)


@pytest.mark.parametrize("selector_class", [CAE, FsNet, TSFS, LassoNet])
@pytest.mark.parametrize(
    "bin_edges", [None, [0], [-0.5, 0.5]], ids=["continuous", "binary", "multiclass"]
)
def test_recovers_active_columns(selector_class, bin_edges, skewed_data):
    X, y = skewed_data
    selector = build_fast_selector(selector_class, k=3).fit(
        X, y if bin_edges is None else np.digitize(y, bin_edges)
    )
    assert selector.support_[[7, 31]].all()


@pytest.mark.parametrize("selector_class", [CAE, FsNet, TSFS, LassoNet])
def test_unsupervised_ranks_a_correlated_column_first(selector_class):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 60))
    X[:, 20:26] += 4 * rng.exponential(size=(150, 1))
    assert 20 <= build_fast_selector(selector_class, k=1).fit(X).order_[0] < 26


@pytest.mark.parametrize("selector_class", [CAE, FsNet, TSFS, LassoNet])
def test_recovers_active_columns_with_minibatches(selector_class, skewed_data):
    selector = selector_class(
        k=3, batch_size=64, epochs=selector_class.default_step_count // 8
    ).fit(*skewed_data)
    assert selector.support_[[7, 31]].all()
