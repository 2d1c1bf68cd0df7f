"""Sparse and packed input gives the results of its dense copy, and is never expanded whole."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from featscreen import CSIS, MarginalTest, Sieve
from featscreen.selectors.base import Problem
from featscreen.selectors.problem_structure import average_groups
from featscreen.selectors.response import read_response
from featscreen.sieve import backend, interactions
from featscreen.sieve.predictive import candidates
from featscreen.sieve.predictive.model import GrowingModel
from featscreen.stats import lazy_matrix, packed_genotypes
from featscreen.stats.ridge import create_loss


def draw_data(kind, monkeypatch, has_nan=True):
    """Return X as an array and in compressed form, and y, with the true features 3, 10 and 20."""
    monkeypatch.setattr(lazy_matrix, "SPARSE_BLOCK_CELLS", 4000)
    monkeypatch.setattr(packed_genotypes, "MAX_BLOCK_WIDTH", 22)
    rng = np.random.default_rng(0)
    if kind == "sparse":
        X = rng.normal(1, size=(300, 60)) * (rng.random((300, 60)) < np.linspace(0.2, 1.1, 60))
    else:
        X = rng.binomial(2, np.linspace(0.3, 0.02, 60), (300, 60)).astype(np.float32)
    y = X[:, 3] + X[:, 10] * (X[:, 20] - X[:, 20].mean()) + 0.3 * rng.normal(size=300)
    X[:, 7] = 0
    if has_nan:
        X[rng.random(X.shape) < np.resize([0, 0.05, 0], 60)] = np.nan
    if kind == "sparse":
        return X, sparse.csr_matrix(X), y
    with monkeypatch.context() as context:
        context.setattr(lazy_matrix, "MAX_COPIED_CELLS", 0)
        return X, lazy_matrix.compress_matrix(X), y


@pytest.mark.parametrize(
    ("kind", "target"),
    [("sparse", "numbers"), ("packed", "classes"), ("packed", "grouped"), ("sparse", "series")],
)
def test_sieve_agrees_with_the_dense_copy(kind, target, monkeypatch):
    X, compressed, y = draw_data(kind, monkeypatch)
    monkeypatch.setattr(interactions, "MAX_PARTNER_CELLS", 0)
    monkeypatch.setattr(backend.Backend, "compute_block_size", lambda *_: 25)
    # 28 groups of 10 rows, and 20 single rows.
    groups = np.r_[np.arange(280) // 10, 28:48] if target == "grouped" else None
    if target == "classes":
        y = np.array(["a", "b", "c"])[np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))]
    elif target == "grouped":
        y = y + np.random.default_rng(1).normal(size=48)[groups]
    elif target == "series":
        y = y + np.sin(np.arange(300) / 5)
    sieve = Sieve(given=[2], time_ordered=target == "series")
    expected, actual = (clone(sieve).fit(each, y, groups) for each in (X, compressed))
    assert {3, 20} <= set(actual.get_support(indices=True))
    assert_array_equal(actual.support_, expected.support_)
    assert_allclose(actual.inclusion_probabilities_, expected.inclusion_probabilities_, atol=0.02)
    assert_allclose(actual.scores_, expected.scores_, rtol=1e-3, atol=1e-3)
    assert_allclose(actual.pvalues_, expected.pvalues_, atol=1e-3)


@pytest.mark.parametrize("kind", ["sparse", "packed"])
@pytest.mark.parametrize("has_nan", [False, True])
@pytest.mark.parametrize("selector", [MarginalTest(), CSIS(given=[1, 2])], ids=repr)
@pytest.mark.filterwarnings("ignore:.* rows have NaN in a given column")
def test_marginal_tests_agree_with_the_dense_copy(kind, has_nan, selector, monkeypatch):
    X, compressed, y = draw_data(kind, monkeypatch, has_nan)
    levels = np.digitize(y, np.quantile(y, np.arange(1, 12) / 12))
    survival = np.rec.fromarrays([y < 1, np.exp(y)], names="event,time")
    for target, groups in [
        (y, None),
        (y > 0, None),
        (survival, None),
        (levels, None),
        (y, np.arange(300) // 3),
    ]:
        expected = selector.fit(X, target, groups).pvalues_
        assert_allclose(selector.fit(compressed, target, groups).pvalues_, expected, rtol=1e-6)


@pytest.mark.parametrize("kind", ["sparse", "packed"])
def test_screening_for_prediction_agrees_with_the_dense_copy(kind, monkeypatch):
    X, compressed, y = draw_data(kind, monkeypatch, has_nan=False)
    compressed = lazy_matrix.wrap_sparse(compressed) if kind == "sparse" else compressed
    monkeypatch.setattr(candidates, "MAX_CELL_COUNT", 0)
    monkeypatch.setattr(candidates, "MIN_COLUMN_COUNT", 20)
    model = GrowingModel(create_loss(y / y.std(), 0), np.empty((0, len(y))))
    expected, actual = (
        candidates.screen_columns(each, model, 1, np.array([5]), np.random.default_rng(0))
        for each in (X, compressed)
    )
    assert len(actual) == 21
    assert_array_equal(actual, expected)


def test_group_means_of_a_sparse_matrix_are_sparse(monkeypatch):
    X, compressed, _ = draw_data("sparse", monkeypatch)
    groups = np.arange(300) // 2
    y = read_response(groups % 2, 300, "auto")
    expected, actual = (
        average_groups(Problem(each, y, X[:, :0], np.arange(60), 1, None), groups)[0].X
        for each in (X, lazy_matrix.wrap_sparse(compressed))
    )
    assert lazy_matrix.is_sparse(actual)
    assert_array_equal(actual, expected)


def test_a_sparse_matrix_is_not_expanded():
    rng = np.random.default_rng(0)
    X = sparse.random_array((2000, 20_000), density=0.002, rng=rng)
    tracemalloc.start()
    MarginalTest(assume_independent=True).fit(X, rng.normal(size=2000))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2000 * 20_000 / 4
