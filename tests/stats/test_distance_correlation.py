import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featscreen._utils import parallel
from featscreen.stats import distance_correlation as module
from featscreen.stats.distance_correlation import MAX_PAIRWISE_ROWS, compute_distance_correlation


def compute_by_definition(x, Y):
    centring = np.eye(len(x)) - 1 / len(x)
    A, B = (centring @ cdist(rows, rows) @ centring for rows in (x[:, None], Y))
    return np.sqrt(np.vdot(A, B) / np.linalg.norm(A) / np.linalg.norm(B))


def make_responses(x, rng):
    y = x + rng.normal(size=len(x))
    return {
        "one column": y[:, None],
        "tied": y.round()[:, None],
        "classes": np.eye(4)[np.argsort(y) % 3],
        "overlapping indicators": np.column_stack([y > 0, y > 1]).astype(float),
        "several columns": np.column_stack([y, rng.standard_cauchy((len(x), 2))]),
    }


@pytest.mark.parametrize("n", [5, 32, 33, 129])
def test_every_kernel_follows_the_definition(n):
    rng = np.random.default_rng(n)
    draws = rng.normal(size=n), rng.standard_cauchy(n) ** 3, np.arange(n) % 3
    X = np.column_stack([*draws, 1e9 + draws[0], 1e-9 * draws[0]])
    for kind, Y in make_responses(X[:, 0], rng).items():
        expected = [compute_by_definition(x, Y) for x in X.T]
        np.testing.assert_allclose(
            compute_distance_correlation(X, Y), expected, atol=1e-5, err_msg=kind
        )


def test_a_constant_on_either_side_scores_zero():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.full(30, 0.1), rng.normal(size=30)])
    for Y in make_responses(X[:, 1], rng).values():
        assert compute_distance_correlation(X, Y)[0] == 0
        assert not compute_distance_correlation(X, Y[[0] * 30]).any()


def test_result_does_not_depend_on_block_size_or_thread_count(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 23))
    targets = make_responses(X[:, 0], rng).values()
    expected = [compute_distance_correlation(X, Y) for Y in targets]
    monkeypatch.setattr(module, "CACHE_BLOCK_CELLS", 1)
    monkeypatch.setattr(parallel, "MIN_PARALLEL_CELLS", 0)
    monkeypatch.setattr(parallel.numba, "get_num_threads", lambda: 3)
    np.testing.assert_array_equal([compute_distance_correlation(X, Y) for Y in targets], expected)


def test_row_limit_applies_only_to_a_multivariate_response():
    X = np.random.default_rng(0).normal(size=(10 * MAX_PAIRWISE_ROWS, 2))
    np.testing.assert_allclose(compute_distance_correlation(X, 3 * X[:, :1]), [1, 0], atol=0.01)
    with pytest.raises(ValueError, match="random sample of the rows"):
        compute_distance_correlation(X, X)
