import numpy as np

from featscreen.stats.splits import assign_folds, draw_stratified_order, split_holdout

STRATA = np.random.default_rng(0).permutation(np.repeat([0, 1, 3], [40, 7, 1]))


def test_folds_are_balanced_overall_and_in_each_stratum():
    folds = assign_folds(STRATA, 5, np.random.default_rng(1))
    for subset in (folds, *(folds[label == STRATA] for label in (0, 1, 3))):
        assert np.ptp(np.bincount(subset, minlength=5)) <= 1
    assert (folds != assign_folds(STRATA, 5, np.random.default_rng(2))).any()


def test_holdout_takes_at_least_one_row_of_a_stratum_but_never_all():
    for fraction, expected in [(0.2, [8, 1, 0, 0]), (0.01, [1, 1, 0, 0]), (0.99, [39, 6, 0, 0])]:
        training, held_out = split_holdout(STRATA, fraction, np.random.default_rng(1))
        assert np.bincount(STRATA[held_out], minlength=4).tolist() == expected
        assert sorted([*training, *held_out]) == list(range(48))


def test_every_slice_of_a_stratified_order_has_the_strata_in_proportion():
    strata = np.repeat([0, 1], [30, 10])
    order = draw_stratified_order(strata, np.random.default_rng(1))
    assert sorted(order) == list(range(40))
    assert set(np.convolve(strata[order], np.ones(8), "valid")) == {2}
