import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata

from featscreen.stats import lazy_matrix, packed_genotypes
from featscreen.stats.lazy_matrix import (
    LazyMatrix,
    compress_matrix,
    select_submatrix,
    summarize_columns,
    wrap_sparse,
)

COMPRESSED_KINDS = ["sparse", "packed"]


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(lazy_matrix, "MAX_COPIED_CELLS", 0)
    monkeypatch.setattr(lazy_matrix, "SPARSE_BLOCK_CELLS", 500)
    monkeypatch.setattr(packed_genotypes, "MAX_BLOCK_WIDTH", 7)


def create_matrices(kind):
    """Return 131 x 20 genotypes as an array and a LazyMatrix, with edge cases first."""
    rng = np.random.default_rng(0)
    X = rng.binomial(2, np.linspace(0.02, 0.98, 20), (131, 20)).astype(np.float32)
    X[rng.random(X.shape) < np.resize([0, 0.1], 20)] = np.nan
    X[:, :3], X[:, 3], X[:100, 4] = [0, 1, np.nan], rng.integers(1, 3, 131), np.nan
    if kind == "sparse":
        return X, wrap_sparse(sparse.csr_array(X))
    return X, compress_matrix(X) if kind == "packed" else LazyMatrix(X)


@pytest.mark.parametrize("kind", [*COMPRESSED_KINDS, "dense"])
def test_a_selection_with_appended_columns_is_indexed_like_its_array(kind):
    X, lazy = create_matrices(kind)
    rng = np.random.default_rng(1)
    rows, columns, extra = rng.permutation(131)[:90], np.r_[:5, 8:20], rng.normal(size=(90, 2))
    expected = np.hstack([X[np.ix_(rows, columns)], extra])[5:]
    lazy = select_submatrix(lazy, rows, columns).append_columns(extra)
    lazy = select_submatrix(lazy, np.arange(5, 90), np.arange(19))
    keys = np.s_[:, 3], np.s_[2, :], np.s_[:, [18, 2, 3]], np.s_[[4, 1], 17], np.s_[:4, 5:5]
    for key in (*keys, np.ix_([3, 0], [6, 5, 17])):
        assert_array_equal(lazy[key], expected[key], strict=True)
    assert_array_equal(np.asarray(lazy), expected, strict=True)
    summary = summarize_columns(lazy)
    assert_array_equal(summary.varies, np.fmin.reduce(expected) < np.fmax.reduce(expected))
    assert_array_equal(summary.has_nan, np.isnan(expected).any(axis=0))


@pytest.mark.parametrize("kind", COMPRESSED_KINDS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arithmetic_on_entries_equals_that_on_cells(kind, dtype):
    X, lazy = create_matrices(kind)
    rng = np.random.default_rng(1)
    rows = rng.permutation(131)[:100]
    X, block = X[rows], lazy.select(rows, slice(None)).read_block(slice(None))
    cells, entries = (np.nan_to_num(np.cos(each)).astype(dtype) for each in (X, block.values))
    matrix, coefficients = (rng.normal(size=(size, 19)).astype(dtype) for size in X.shape)
    products = block.multiply(np.array([entries, entries**2]), matrix)
    tolerance = 1000 * np.finfo(dtype).eps
    assert_allclose(products, [cells.T @ matrix, cells.T**2 @ matrix], atol=tolerance)
    assert_allclose(block.combine(entries, coefficients), cells @ coefficients, atol=tolerance)
    assert_allclose(block.sum_rows(entries), cells.sum(axis=0), atol=tolerance)
    assert_array_equal(block.observed_counts, np.sum(~np.isnan(X), axis=0))
    ranks, level_counts = block.compute_ranks()
    expected_ranks = rankdata(X, axis=0, nan_policy="omit")
    assert_array_equal(np.where(np.isnan(X), np.nan, block.expand(ranks)), expected_ranks)
    assert level_counts.tolist() == [len(np.unique(x[~np.isnan(x)])) for x in X.T]


def test_duplicate_cells_are_summed_without_modifying_the_input():
    matrix = sparse.csc_array(([1.0, 2.0], [1, 1], [0, 2]), (2, 1))
    assert np.asarray(wrap_sparse(matrix)).tolist() == [[0], [3]]
    assert matrix.data.tolist() == [1, 2]


@pytest.mark.parametrize("value", [3, 0.5, -1, np.inf])
def test_only_genotypes_are_packed(value):
    X, _ = create_matrices("dense")
    X[-1, -1] = value
    assert compress_matrix(X) is None


def test_part_of_a_large_array_is_not_copied():
    X, _ = create_matrices("dense")
    assert np.shares_memory(select_submatrix(X, np.arange(131), np.arange(1, 20))[:, 2:6], X)
