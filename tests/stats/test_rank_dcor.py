import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import rankdata

from featscreen import rank_distance_correlation
from featscreen.stats.ranks import compute_multivariate_ranks


@pytest.fixture
def X():
    return np.random.default_rng(0).integers(0, [2, 3, 100, 100, 100, 100], size=(90, 6))


@pytest.fixture
def Y(X):
    return X[:, 1:4] / [1, 30, 30] + np.random.default_rng(1).normal(size=(90, 3))


@pytest.mark.parametrize("grid", ["sobol", "halton"])
@pytest.mark.parametrize("h", [1, 3])
def test_agrees_with_dcor_on_the_ranks(X, Y, grid, h):
    import dcor  # Imported here because it compiles its kernels on import.

    ranks = compute_multivariate_ranks(Y[:, :h], np.random.default_rng(4), grid)
    expected = [dcor.distance_correlation(rankdata(x)[:, None], ranks, method="naive") for x in X.T]
    actual = rank_distance_correlation(X, Y[:, :h], grid=grid, random_state=4)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float16, np.float32, ">f8", object])
def test_takes_any_numeric_dtype(X, Y, dtype):
    expected = rank_distance_correlation(X, Y)
    np.testing.assert_array_equal(rank_distance_correlation(X.astype(dtype), Y), expected)


def test_takes_frames_sparse_matrices_booleans_and_read_only_files(X, Y, tmp_path):
    expected = rank_distance_correlation(X, Y)
    np.save(tmp_path / "X.npy", X.astype(float))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for features in (pd.DataFrame(X), sparse.csr_array(X), np.asfortranarray(X), mapped):
        np.testing.assert_array_equal(rank_distance_correlation(features, Y), expected)
    assert rank_distance_correlation(X[:, 0] > 0, Y) == expected[:1]


def test_invariant_to_monotone_transforms_of_a_column(X, Y):
    transformed = rank_distance_correlation(np.exp(X), Y)
    np.testing.assert_array_equal(transformed, rank_distance_correlation(X, Y))


def test_mid_ranks_do_not_depend_on_the_order_of_the_rows(X, Y):
    for target in (Y, Y.round() > 1, Y[:, 0] > 1):
        reversed_rows = rank_distance_correlation(X[::-1], target[::-1])
        np.testing.assert_allclose(reversed_rows, rank_distance_correlation(X, target), atol=1e-6)


@pytest.mark.parametrize("ties", ["average", "random"])
@pytest.mark.parametrize("h", [1, 2])
def test_rows_sorted_by_class_do_not_inflate_tied_null_columns(ties, h):
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 100)
    X = (rng.random((200, 100)) < 0.05).astype(int)
    X[:, 0], X[:, 1], X[:, 2] = labels, 1, X[:, 3]
    scores = rank_distance_correlation(X, np.eye(2)[labels, :h], ties=ties)
    assert scores[0] > 0.5
    assert scores[1] == 0
    assert scores[2] == scores[3]
    assert scores[2:].max() < 0.25


def test_finds_dependence_that_correlation_misses():
    X = np.random.default_rng(0).normal(size=(300, 200))
    scores = rank_distance_correlation(X, np.abs(X[:, :2]))
    assert set(np.argsort(scores)[-2:]) == {0, 1}


@pytest.mark.parametrize(
    ("features", "target", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], [1, 2], {}, "X contains NaN in row 1 of column 1"),
        ([1, 2], [-np.inf, 2], {}, "Y contains infinity in row 0"),
        ([1, 2, 3], [1, 2], {}, "X has 3 rows but Y has 2"),
        ([1], [1], {}, "two or more rows"),
        (np.ones((2, 2, 2)), [1, 2], {}, "shape"),
        (np.ones((2, 0)), [1, 2], {}, "shape"),
        ([1, 2], [5, 5], {}, "Y has only one value"),
        ([1, 2], ["ill", "well"], {}, "Y must hold real numbers"),
        (pd.DataFrame({"a": ["x", "y"]}), [1, 2], {}, "X must hold real numbers"),
        ([1j, 2], [1, 2], {}, "X must hold real numbers"),
        ([1, 2], [1, 2], {"grid": "sobel"}, "grid must be one of"),
        ([1, 2], [1, 2], {"ties": "first"}, "ties must be one of"),
    ],
)
def test_invalid_input_raises_a_specific_error(features, target, options, message):
    with pytest.raises(ValueError, match=message):
        rank_distance_correlation(features, target, **options)
