import numpy as np

from featscreen import CAE


def test_unsupervised_selects_one_column_per_correlated_group():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4)).repeat(10, axis=1) + 0.1 * rng.normal(size=(100, 40))
    assert list(CAE(k=4, epochs=400).fit(X).get_support(indices=True) // 10) == [0, 1, 2, 3]


def test_nodes_converge_to_columns_with_nonlinear_effects():
    X = np.random.default_rng(0).normal(size=(250, 12))
    selector = CAE(k=2).fit(X, np.abs(X[:, 3]) + X[:, 8] ** 2 / 2)
    assert list(selector.get_support(indices=True)) == [3, 8]
    assert selector.scores_[[3, 8]].min() > 1.99
