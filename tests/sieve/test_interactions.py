from types import SimpleNamespace

import numpy as np
import pytest
import torch

from featscreen import Sieve
from featscreen.sieve import backend, interactions
from featscreen.sieve.basis import (
    DOMINANCE,
    RANK,
    TermBasis,
    get_columns,
    make_factors,
    make_terms,
    merge_terms,
)
from featscreen.sieve.dependence import RowDependence
from featscreen.sieve.interactions import scan_interactions
from featscreen.study.code_digest import summarize_code

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
)


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    monkeypatch.setattr(backend.Backend, "compute_block_size", lambda *_: 64)


def compute_interaction_scores(basis, test, factors, partners):
    """Return each product's absolute score, normalised as if the factor had unit magnitude."""
    left, right = basis.evaluate_factors(factors), basis.evaluate_factors(partners)
    residuals = test.dependence.whiten(np.eye(basis.row_count)) @ test.residuals[0]
    scores = np.abs(np.einsum("in,jn,n->ij", left, right, residuals))
    scores[get_columns(factors)[:, None] == get_columns(partners)] = 0
    return scores / np.linalg.norm(right * residuals, axis=1)


def test_the_anchored_interaction_scan_matches_brute_force(scan_problem):
    basis, test = scan_problem
    factors = make_factors(np.c_[: basis.feature_count], [RANK, DOMINANCE]).ravel()
    partners = make_factors([[0], [80]], [RANK, DOMINANCE]).ravel()
    scores = compute_interaction_scores(basis, test, factors, partners)
    expected = make_terms(factors, partners[scores.argmax(axis=1)])[np.argsort(-scores.max(axis=1))]
    actual = scan_interactions(basis, test, np.array([0, 80]))
    np.testing.assert_array_equal(actual[:20], expected[:20])
    np.testing.assert_array_equal(merge_terms(actual), merge_terms(expected))


@pytest.mark.parametrize("max_product_count", [10**6, 1])
def test_the_unanchored_scan_ranks_a_pure_interaction_first(
    scan_problem, monkeypatch, max_product_count
):
    monkeypatch.setattr(interactions, "MAX_PRODUCT_COUNT", max_product_count)
    monkeypatch.setattr(interactions, "MIN_PARTNER_COUNT", 5)
    basis, test = scan_problem
    terms = scan_interactions(basis, test, None)
    assert terms[0].tolist() == make_factors([80, 5], RANK).tolist()
    assert np.not_equal(*get_columns(terms).T).all()


def test_torch_matches_numpy(scan_problem):
    expected = scan_interactions(*scan_problem, None)
    actual = scan_interactions(*scan_problem, None, "cpu")
    np.testing.assert_array_equal(actual[:20], expected[:20])
    np.testing.assert_array_equal(merge_terms(actual), merge_terms(expected))


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_padded_half_precision_keeps_the_strongest_pairs(scan_problem, monkeypatch, device):
    monkeypatch.setattr(interactions, "MAX_PRODUCT_COUNT", 1)
    expected = scan_interactions(*scan_problem, None, "cpu")
    half_backend = backend.Backend(torch, device, torch.float16, alignment=backend.GPU_ALIGNMENT)
    monkeypatch.setattr(interactions, "create_backend", lambda _: half_backend)
    actual = scan_interactions(*scan_problem, None, device)
    np.testing.assert_array_equal(merge_terms(actual[:20]), merge_terms(expected[:20]))


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_only_a_device_finds_a_pure_interaction_past_the_limit(monkeypatch, device):
    monkeypatch.setattr(interactions, "MAX_PRODUCT_COUNT", 1)
    monkeypatch.setattr(interactions, "MIN_PARTNER_COUNT", 5)
    rng = np.random.default_rng(0)
    # The residuals' size does not vary along a balanced binary factor.
    X = rng.permuted(np.resize([-1.0, 1.0], (301, 200)), axis=1).T
    y = X[:, 17] * X[:, 290] + rng.standard_normal(len(X))
    assert not Sieve().fit(X, y).support_.any()
    assert Sieve(device=device).fit(X, y).get_support(indices=True).tolist() == [17, 290]


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_rare_genotypes_do_not_fill_the_shortlist_past_the_limit(monkeypatch, device):
    rng = np.random.default_rng(0)
    X = rng.binomial(2, np.r_[0.5, 0.5, np.full(600, 0.05)], (1000, 602)).astype(float)
    y = 0.45 * (X[:, 0] - 1) * (X[:, 1] - 1) + rng.standard_normal(len(X))
    basis = TermBasis(X, X[:, :0], rng)
    test = SimpleNamespace(dependence=RowDependence(), residuals=y[None] - y.mean())
    expected = make_factors([1, 0], RANK).tolist()
    assert expected not in scan_interactions(basis, test, None, device)[:10].tolist()
    monkeypatch.setattr(interactions, "MAX_PRODUCT_COUNT", 1)
    assert scan_interactions(basis, test, None, device)[0].tolist() == expected


def test_the_study_does_not_plan_sieve_as_a_neural_method():
    assert "torch" not in summarize_code("featscreen.selectors.sieve").libraries
