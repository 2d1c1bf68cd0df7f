"""DCFS's Scenarios 1-3: p standard normal candidate features and five covariates Z."""

import numpy as np

from featscreen.data.sample import Sample, SignalTerm
from featscreen.data.simulations.model import (
    apply_identity,
    correlate_noise,
    create_term,
    generate_names,
    require_minimum,
    sum_terms,
)

COVARIATE_COUNT = 5


def scenario_1(
    rng: np.random.Generator, n: int, p: int, signal: float = 1.0, decoy_correlation: float = 0.0
) -> Sample:
    """Draw y = ten linear effects with U(-5, 5) coefficients + sum(Z) + N(0, 1) noise.

    `signal` scales the ten coefficients, to test the paper's condition C3. `decoy_correlation`
    correlates one null feature with each true feature, to test condition C8.
    """
    active_count = 10
    require_minimum("p", p, 2 * active_count if decoy_correlation else active_count)
    X = rng.standard_normal((n, p + COVARIATE_COUNT))
    if decoy_correlation:
        decoys = X[:, active_count : 2 * active_count]
        decoys[:] = correlate_noise(X[:, :active_count], decoys, decoy_correlation)
    beta = signal * rng.uniform(-5, 5, active_count)
    terms = [create_term(apply_identity, j, weight=beta[j]) for j in range(active_count)]
    return _build_sample(
        rng, X, terms, [create_term(apply_identity, p + z) for z in range(COVARIATE_COUNT)]
    )


def scenario_2(rng: np.random.Generator, n: int, p: int) -> Sample:
    """Draw y = sin(x1) + x2^2 / 2 + log(|x3| + 1) + f(Z) + N(0, 1) noise."""
    terms = [
        create_term(np.sin, 0),
        create_term(np.square, 1, weight=0.5),
        create_term(_compute_log1p_abs, 2),
    ]
    return _build_sample(
        rng, rng.standard_normal((n, p + COVARIATE_COUNT)), terms, _create_covariate_terms(p)
    )


def scenario_3(rng: np.random.Generator, n: int, p: int) -> Sample:
    """Draw y = x1 + x2 + x3^2 + sin(x4) + x5 x6 + f(Z) + N(0, 1) noise."""
    terms = [
        create_term(apply_identity, 0),
        create_term(apply_identity, 1),
        create_term(np.square, 2),
        create_term(np.sin, 3),
    ]
    terms.append(create_term(np.multiply, 4, 5))
    return _build_sample(
        rng, rng.standard_normal((n, p + COVARIATE_COUNT)), terms, _create_covariate_terms(p)
    )


def _create_covariate_terms(p: int) -> list[SignalTerm]:
    """Return the terms of f(Z) = z1 + z2^2 / 2, where z1 is column `p`."""
    return [create_term(apply_identity, p), create_term(np.square, p + 1, weight=0.5)]


def _build_sample(
    rng: np.random.Generator,
    X: np.ndarray,
    feature_terms: list[SignalTerm],
    covariate_terms: list[SignalTerm],
) -> Sample:
    n, p = len(X), X.shape[1] - COVARIATE_COUNT
    truth = np.unique([j for columns, _ in feature_terms for j in columns])
    require_minimum("p", p, len(truth))
    terms = (*feature_terms, *covariate_terms)
    y = sum_terms(terms, X) + rng.standard_normal(n)
    names = generate_names("x", p) + generate_names("z", COVARIATE_COUNT)
    sample = Sample(X, y, names, "continuous", p + np.arange(COVARIATE_COUNT), truth, terms)
    return sample.permute_columns(rng.permutation(p + COVARIATE_COUNT))


def _compute_log1p_abs(x: np.ndarray) -> np.ndarray:
    return np.log1p(np.abs(x))
