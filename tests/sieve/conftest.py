import math

import numpy as np
import pytest
from scipy.special import gammaln

from featscreen.sieve import store
from featscreen.sieve.basis import (
    LINEAR,
    TermBasis,
    get_columns,
    list_columns,
    make_factors,
    make_terms,
)
from featscreen.sieve.dependence import RowDependence
from featscreen.sieve.families.student import StudentFamily
from featscreen.sieve.prior import (
    CONCENTRATIONS,
    compute_log_weights,
    get_kinds,
)
from featscreen.sieve.regression import Model, ScoreTest
from featscreen.stats.row_covariance import build_serial_covariance


@pytest.fixture
def compute_joint_log_prior():
    """The unnormalised log prior probability of a whole model, with no incremental update."""

    def compute_log_prior(basis, prior, terms):
        active_count = np.count_nonzero(list_columns(terms) < basis.feature_count)
        has_feature = np.isin(get_columns(terms), range(basis.feature_count)).any(axis=1)
        counts = np.bincount(get_kinds(basis, terms[has_feature]), minlength=3)
        return (
            active_count * math.log(prior.size_ratio)
            - math.log(math.comb(prior.feature_count, active_count))
            + (counts.sum() - active_count) * math.log(prior.extra_term_odds)
            + gammaln(counts + CONCENTRATIONS).sum()
            - gammaln(counts.sum() + sum(CONCENTRATIONS))
            - counts[2] * math.log(active_count + prior.covariate_count + 1)
            + compute_log_weights(basis, terms).sum()
        )

    return compute_log_prior


@pytest.fixture
def scan_problem(monkeypatch):
    """A basis that is scanned in several blocks, and a test against a model of column 0."""
    monkeypatch.setattr(store, "BLOCK_CELLS", 1)
    row_count, feature_count = 300, 90
    rng = np.random.default_rng(0)
    X = rng.standard_normal((row_count, feature_count))
    y = X[:, 0] + 0.5 * np.abs(X[:, 1]) + 2 * X[:, 5] * X[:, 80] + rng.standard_normal(row_count)
    X[:, ::3] = np.exp(X[:, ::3])
    basis, family = TermBasis(X, X[:, :0], rng), StudentFamily(y)
    covariance = build_serial_covariance(np.array([0.2]), None)
    dependence = RowDependence(covariance, rng.uniform(0.8, 1.2, row_count - 1))
    design = np.vstack([np.ones(row_count), basis.evaluate(make_terms(make_factors(0, LINEAR)))])
    likelihood = family.initial._replace(data=dependence.whiten(family.initial.data), scale=0.7)
    model = Model(dependence.whiten(design), np.full(2, 1e-8), np.zeros((1, 2)), likelihood)
    return basis, ScoreTest(family, model, 1, dependence)
