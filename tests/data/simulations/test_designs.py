"""Properties that every simulation design must have."""

import pickle
from functools import partial

import numpy as np
import pytest

from featscreen.data.simulations import dcfs, deepfs, deepvib
from featscreen.data.simulations.model import sum_terms

DESIGNS = {
    "genotypes": partial(deepfs.genotypes, rho=0.5),
    "cauchy": partial(deepfs.cauchy, rho=0.5),
    "two_classes": deepfs.two_classes,
    "example_1": deepvib.example_1,
    "example_2": deepvib.example_2,
    "example_3": partial(deepvib.example_3, correlated=True),
    "example_4": partial(deepvib.example_4, eta=0.2),
    "scenario_1": partial(dcfs.scenario_1, decoy_correlation=0.5),
    "scenario_2": dcfs.scenario_2,
    "scenario_3": dcfs.scenario_3,
}
pytestmark = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def draw_sample(design, seed):
    return design(np.random.default_rng(seed), n=40, p=30)


def test_small_sample_is_consistent_and_picklable(design):
    sample = draw_sample(design, 0)
    assert sample.X.shape == (len(sample.y), 30 + len(sample.given))
    assert sample.X.flags.c_contiguous
    assert len(set(sample.names)) == sample.X.shape[1]
    term_columns = {j for columns, _ in sample.terms for j in columns}
    assert term_columns - set(sample.given) == set(sample.truth)
    terms = pickle.loads(pickle.dumps(sample.terms))
    np.testing.assert_array_equal(sum_terms(terms, sample.X), sum_terms(sample.terms, sample.X))


def test_sample_is_determined_by_seed(design):
    first, repeated, other = (draw_sample(design, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.X, repeated.X)
    np.testing.assert_array_equal(first.y, repeated.y)
    assert not np.array_equal(first.X, other.X)


def test_true_feature_index_is_random(design):
    true_indices = [draw_sample(design, seed).truth[0] for seed in range(100)]
    assert len(set(true_indices)) > 22


def test_too_few_columns_raise_value_error(design):
    with pytest.raises(ValueError, match="needs p of at least"):
        design(np.random.default_rng(0), n=40, p=1)
