import numpy as np
import pytest
from scipy import stats

from featscreen.sieve import store
from featscreen.sieve.basis import (
    DOMINANCE,
    LINEAR,
    MIRRORS,
    RANK,
    SHAPE_COUNT,
    WEIGHTS,
    TermBasis,
    make_factors,
    make_terms,
)
from featscreen.sieve.latent_factors import find_latent_factors
from featscreen.sieve.store import QUANTUM, ColumnStore


def make_basis(*columns):
    X = np.column_stack(columns)
    return TermBasis(X, X[:, :0], np.random.default_rng(0))


@pytest.mark.parametrize("distribution", [stats.norm, stats.expon])
def test_mirrored_shapes_span_the_same_direction_for_a_negated_column(distribution):
    x = distribution.rvs(size=200, random_state=0)
    basis = make_basis(x, -x)
    original = basis.evaluate(make_terms(make_factors(0, np.arange(SHAPE_COUNT))))
    mirrored = basis.evaluate(make_terms(make_factors(1, MIRRORS)))
    np.testing.assert_allclose(np.abs(np.mean(original * mirrored, axis=1)), 1, atol=1e-6)
    np.testing.assert_array_equal(WEIGHTS[MIRRORS], WEIGHTS)


def test_a_skewed_column_has_a_raw_linear_term_and_a_rank_term():
    x = np.random.default_rng(0).lognormal(size=200)
    linear, rank = make_basis(x).evaluate(make_terms(make_factors(0, [LINEAR, RANK])))
    np.testing.assert_allclose(linear, stats.zscore(x), atol=1e-5)
    assert np.corrcoef(rank, stats.norm.ppf(stats.rankdata(x) / 201))[0, 1] > 0.999


def test_dominance_is_orthogonal_to_the_scores_and_marks_heterozygotes():
    genotypes = np.repeat([0.0, 1.0, 2.0], [100, 80, 20])
    terms = make_terms(make_factors(0, [RANK, DOMINANCE]))
    rank, dominance = make_basis(genotypes).evaluate(terms)
    assert np.mean(rank * dominance) == pytest.approx(0, abs=1e-5)
    np.testing.assert_array_equal(dominance < 0, genotypes == 1)


def test_each_shape_of_a_binary_column_is_the_column_or_zero():
    x = np.arange(100.0) % 2
    values = make_basis(x).evaluate(make_terms(make_factors(0, np.arange(SHAPE_COUNT))))
    is_constant = ~values.any(axis=1)
    assert 0 < is_constant.sum() < SHAPE_COUNT
    np.testing.assert_allclose(np.abs(values[~is_constant] @ stats.zscore(x)), 100)


@pytest.mark.parametrize("index", [3, slice(2, 5), [4, 0], np.array([], int)])
def test_the_quantized_store_rounds_and_saturates(monkeypatch, index):
    monkeypatch.setattr(store, "MAX_FLOAT_CELLS", 0)
    values = np.random.default_rng(0).normal(0, 5, (6, 50)).astype(np.float32)
    columns = ColumnStore(6, 50)
    columns[:] = values
    assert columns[index].dtype == np.float32
    expected = values[index].clip(-8 + QUANTUM, 8 - QUANTUM)
    np.testing.assert_allclose(columns[index], expected, rtol=0, atol=QUANTUM / 2)


def make_store(values):
    columns = ColumnStore(*values.shape)
    columns[:] = stats.zscore(values, axis=1)
    return columns


def test_latent_factors_match_the_singular_value_decomposition(monkeypatch):
    monkeypatch.setattr(store, "BLOCK_CELLS", 5000)
    rng = np.random.default_rng(0)
    shared = rng.choice([-1, 1], (300, 2)) * [1.2, 0.8] @ rng.standard_normal((2, 100))
    columns = make_store(shared + rng.standard_normal((300, 100)))
    factors, fractions = find_latent_factors(columns, 300, rng)
    _, singular_values, axes = np.linalg.svd(columns[:])
    np.testing.assert_allclose(np.abs(factors @ axes[:2].T) / np.sqrt(100), np.eye(2), atol=0.02)
    np.testing.assert_allclose(fractions, singular_values[:2] ** 2 / (300 * 100), rtol=0.02)


@pytest.mark.parametrize("sharing_count", [0, 15])
def test_a_component_that_few_columns_share_is_no_latent_factor(sharing_count):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((60, 400))
    values[:sharing_count] += 3 * rng.standard_normal(400)
    assert find_latent_factors(make_store(values), 60, rng)[0].shape == (0, 400)
