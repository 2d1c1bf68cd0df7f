import numpy as np
from scipy.stats import norm, rankdata, zscore

from featscreen.stats.column_ranks import (
    compute_mid_ranks,
    compute_normal_scores,
    compute_ordinal_ranks,
)

X = np.random.default_rng(0).integers(0, [3, 10, 10**6], size=(41, 3)).astype(float)


def test_mid_ranks_match_centered_scipy_ranks():
    np.testing.assert_array_equal(compute_mid_ranks(X.T.copy())[0].T + 21, rankdata(X, axis=0))


def test_ordinal_ranks_break_ties_by_the_permutation():
    permutation = np.random.default_rng(1).permutation(41)
    ranks, _ = compute_ordinal_ranks(permutation, X.T.copy())
    np.testing.assert_array_equal(
        ranks.T[permutation] + 1, rankdata(X[permutation], "ordinal", axis=0)
    )


def test_normal_scores_follow_their_definition():
    expected = zscore(norm.ppf(rankdata(X, axis=0) / 42))
    np.testing.assert_allclose(compute_normal_scores(X), expected, atol=1e-6)
    assert not compute_normal_scores(np.ones((5, 1))).any()


def test_normal_scores_keep_ties_and_are_invariant_to_monotone_transforms():
    X = np.random.default_rng(0).integers(0, 4, (50, 2))
    np.testing.assert_array_equal(compute_normal_scores(X), compute_normal_scores(np.exp(X)))
    assert len(np.unique(compute_normal_scores(X)[:, 0])) == 4
