"""DeepVIB's Examples 1-4. Each response has additive normal noise with SD `NOISE_SD`."""

import numpy as np

from featscreen.data.sample import Sample, SignalTerm
from featscreen.data.simulations.model import (
    apply_identity,
    create_term,
    draw_ar1_normal,
    generate_names,
    require_minimum,
    sum_terms,
)

NOISE_SD = 0.05
AR1_CORRELATION = 0.5


def example_1(rng: np.random.Generator, n: int, p: int) -> Sample:
    """Draw y = x1 x2 + (2 x3 - 0.5)^2 + x4 + x5, on independent U(0, 1) features."""
    terms = (
        create_term(np.multiply, 0, 1),
        create_term(_compute_parabola, 2),
        create_term(apply_identity, 3),
        create_term(apply_identity, 4),
    )
    return _build_sample(rng, rng.random((n, p)), terms)


def example_2(rng: np.random.Generator, n: int, p: int) -> Sample:
    """Draw y = x1 / (0.5 + (1.5 + x2)^2), on AR(1) normal features."""
    X = draw_ar1_normal(rng, n, p, AR1_CORRELATION)
    return _build_sample(rng, X, (create_term(_compute_ratio, 0, 1),))


def example_3(rng: np.random.Generator, n: int, p: int, correlated: bool) -> Sample:
    """Draw y = -2 tan(x1 / 2) + x2 + x3 + exp(-x4), on normal features, AR(1) if `correlated`."""
    X = draw_ar1_normal(rng, n, p, AR1_CORRELATION if correlated else 0)
    terms = (
        create_term(_compute_half_angle_tangent, 0, weight=-2),
        create_term(apply_identity, 1),
        create_term(apply_identity, 2),
        create_term(_compute_exponential_decay, 3),
    )
    return _build_sample(rng, X, terms)


def example_4(rng: np.random.Generator, n: int, p: int, eta: float) -> Sample:
    """Draw y = (2 x1 - 1)(2 x2 - 1), on normal features with a common factor of weight `eta`."""
    if eta < 0:
        raise ValueError(f"eta must not be negative, but got {eta}.")
    X = (rng.standard_normal((n, p)) + eta * rng.standard_normal((n, 1))) / (1 + eta)
    terms = (
        create_term(np.multiply, 0, 1, weight=4),
        create_term(apply_identity, 0, weight=-2),
        create_term(apply_identity, 1, weight=-2),
    )
    return _build_sample(rng, X, terms, intercept=1)


def _build_sample(
    rng: np.random.Generator, X: np.ndarray, terms: tuple[SignalTerm, ...], intercept: float = 0
) -> Sample:
    n, p = X.shape
    truth = np.unique([j for columns, _ in terms for j in columns])
    require_minimum("p", p, len(truth))
    y = intercept + sum_terms(terms, X) + rng.normal(0, NOISE_SD, n)
    sample = Sample(X, y, generate_names("x", p), "continuous", truth=truth, terms=terms)
    return sample.permute_columns(rng.permutation(p))


def _compute_parabola(x: np.ndarray) -> np.ndarray:
    return (2 * x - 0.5) ** 2


def _compute_ratio(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    return x1 / (0.5 + (1.5 + x2) ** 2)


def _compute_half_angle_tangent(x: np.ndarray) -> np.ndarray:
    return np.tan(x / 2)


def _compute_exponential_decay(x: np.ndarray) -> np.ndarray:
    return np.exp(-x)
