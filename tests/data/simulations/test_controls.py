import numpy as np
from scipy.stats import kurtosis, spearmanr

from featscreen.data.dataset import Dataset
from featscreen.data.real import with_noise
from featscreen.data.simulations import controls, deepfs, deepvib
from featscreen.data.simulations.model import sum_terms


def create_rng():
    return np.random.default_rng(0)


DATASET = Dataset(create_rng().poisson(40, (50, 2)) * 1.0, np.arange(50) % 2, ("a", "b"), "classes")


def test_whole_genotypes_removes_jitter_and_preserves_response():
    rounded, jittered = (
        design(create_rng(), 200, 30, 0) for design in (controls.whole_genotypes, deepfs.genotypes)
    )
    assert set(np.unique(rounded.X)) == {0, 1, 2}
    assert abs(np.std(jittered.X - rounded.X) - 0.1) < 0.01
    np.testing.assert_array_equal(rounded.y, jittered.y)


def test_light_tails_are_normal_and_follow_the_same_formula():
    sample = controls.light_tails(create_rng(), 1000, 200, 0)
    assert abs(kurtosis(sample.X, axis=None)) < 0.1
    assert abs(np.std(sample.y - sum_terms(sample.terms, sample.X)) - 1) < 0.1


def test_equal_histograms_keep_each_columns_order():
    ranked, raw = (
        design(create_rng(), DATASET, 6) for design in (controls.equal_histograms, with_noise)
    )
    assert np.ptp(np.sort(ranked.X, axis=0), axis=1).max() < 1e-12
    assert spearmanr(ranked.X, raw.X).statistic.diagonal(6).min() > 0.99


def test_ranked_cauchy_keeps_the_order_of_every_column_and_of_y():
    ranked, raw = (
        design(create_rng(), 50, 8, 0) for design in (controls.ranked_cauchy, deepfs.cauchy)
    )
    np.testing.assert_array_equal(ranked.X.argsort(axis=0), raw.X.argsort(axis=0))
    np.testing.assert_array_equal(ranked.y.argsort(), raw.y.argsort())
    assert max(np.abs(ranked.X).max(), np.abs(ranked.y).max()) < 3


def test_one_known_moves_feature_from_truth_to_covariates():
    sample = controls.one_known(create_rng(), DATASET, 6, "b")
    assert [sample.names[j] for j in (*sample.given, *sample.truth)] == ["b", "a"]


def test_no_poles_removes_extreme_responses():
    truncated, original = (
        design(create_rng(), 5000, 5, False) for design in (controls.no_poles, deepvib.example_3)
    )
    assert len(truncated.y) == 5000
    assert np.abs(truncated.y).max() < 60 < np.abs(original.y).max()
