"""Regression on a fixed set of terms: the posterior mode, and score tests of further terms."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featscreen.sieve.dependence import RowDependence
from featscreen.sieve.families.base import ResponseFamily
from featscreen.sieve.families.likelihoods import Likelihood, compute_log_likelihood

MIN_CURVATURE = 1e-6
MAX_NEWTON_STEPS = 12
# Newton's method stops when a step gains less log posterior density than this.
CONVERGENCE_TOLERANCE = 0.05
# Rounding in float32 leaves a term that the model spans with about this fraction of its norm.
MIN_RELATIVE_NORM = 1e-4


class Model(NamedTuple):
    """Coefficients for some whitened terms.

    design, precisions : the (k, n) terms, and the prior precision of each times scale**2.
    coefficients : of shape (output_count, k).
    """

    design: np.ndarray
    precisions: np.ndarray
    coefficients: np.ndarray
    likelihood: Likelihood

    def select_terms(self, mask: np.ndarray) -> Model:
        coefficients = self.coefficients[:, mask]
        return Model(self.design[mask], self.precisions[mask], coefficients, self.likelihood)


def approximate_likelihood(
    family: ResponseFamily, likelihood: Likelihood, predictor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and targets of the `moves.Approximation` around `predictor`."""
    gradient, curvature = family.differentiate(likelihood, predictor)
    weights = curvature + MIN_CURVATURE
    return weights, gradient + weights * predictor


def invert_cholesky_factor(gram: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Return the inverse Cholesky factor of each output's (k, k) penalised Gram matrix."""
    return np.linalg.inv(np.linalg.cholesky(gram + np.diag(precisions)))


def fit_mode(family: ResponseFamily, model: Model) -> Model:
    """Maximise the posterior over the coefficients, by Newton's method with step halving."""
    design, precisions, coefficients, likelihood = model

    def compute_log_posterior(values: np.ndarray) -> float:
        penalty = np.sum(precisions * values**2) / (2 * likelihood.scale**2)
        return compute_log_likelihood(likelihood, values @ design) - penalty

    current = compute_log_posterior(coefficients)
    for _ in range(MAX_NEWTON_STEPS):
        weights, targets = approximate_likelihood(family, likelihood, coefficients @ design)
        gram = (design * weights[:, None]) @ design.T + np.diag(precisions)
        step = np.linalg.solve(gram, (targets @ design.T)[..., None])[..., 0] - coefficients
        while (gain := compute_log_posterior(coefficients + step) - current) < -1e-6:
            step /= 2
        coefficients, current = coefficients + step, current + gain
        if gain < CONVERGENCE_TOLERANCE:
            break
    return model._replace(coefficients=coefficients)


class ScoreTest:
    """Tests terms against a model at its mode, whose first `fixed_count` terms are never removed.

    Attributes
    ----------
    model : the model at its mode.
    weights, residuals : the (output_count, n) curvature and gradient of the log-likelihood.
    """

    def __init__(
        self, family: ResponseFamily, model: Model, fixed_count: int, dependence: RowDependence
    ) -> None:
        self.model, self.dependence = fit_mode(family, model), dependence
        design, precisions, coefficients, likelihood = self.model
        self.weights, targets = approximate_likelihood(family, likelihood, coefficients @ design)
        weighted = design * self.weights[:, None]
        root = invert_cholesky_factor(weighted @ design.T, precisions)
        means = (root.mT @ root @ (targets @ design.T)[..., None])[..., 0]
        self.residuals = (targets - self.weights * (means @ design)) / likelihood.scale
        probes = np.concatenate([self.residuals[:, None], root @ weighted], axis=1)
        self._probes = probes.astype(np.float32)
        deviations = np.linalg.norm(root, axis=1)
        self._removals = (root / deviations[:, None])[..., fixed_count:].astype(np.float32)
        z_scores = means / deviations / likelihood.scale
        self._z_scores = z_scores[:, fixed_count:, None].astype(np.float32)

    def compute_evidence(self, values: np.ndarray) -> np.ndarray:
        """Return half the score statistic, summed over outputs, for each row of `values`.

        The result has shape (1 + k, len(values)) for a model with k optional terms. Row 0 tests
        against the whole model, and row 1 + i against the model without optional term i.
        """
        values = self.dependence.whiten(values.astype(np.float32, copy=False))
        totals = self.weights.astype(np.float32) @ np.square(values).T
        return self._combine_products(totals, (values @ probes.T for probes in self._probes))

    def compute_implicit_evidence(
        self,
        multiply: Callable[[np.ndarray], np.ndarray],
        multiply_squares: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Return `compute_evidence(values)`, given only products with `values` and their squares.

        `multiply(matrix)` is `values @ matrix`. The rows may be correlated only within groups.
        """
        diagonals, lefts, rights = zip(*self._norm_factors, strict=True)
        # These sums are in float64, because they can cancel.
        totals = multiply_squares(np.column_stack(diagonals)).T
        for total, left, right in zip(totals, lefts, rights, strict=True):
            if left.size:
                total -= np.vecdot(multiply(left), multiply(right))
        products = (
            multiply(self.dependence.apply_transpose(each).T.astype("f4")) for each in self._probes
        )
        return self._combine_products(totals.clip(min=0).astype(np.float32), products)

    @cached_property
    def _norm_factors(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        covariance, scales, _ = self.dependence
        weights = self.weights if scales is None else self.weights * scales**2
        return [covariance.factor_norm(each) for each in weights]

    def _combine_products(
        self, totals: np.ndarray, all_products: Iterable[np.ndarray]
    ) -> np.ndarray:
        evidence = np.zeros((1 + self._removals.shape[2], totals.shape[1]), np.float32)
        for output, products in enumerate(all_products):
            scores, coordinates = products.T[0], products.T[1:]
            norms = totals[output] - np.einsum("ij,ij->j", coordinates, coordinates)
            norms = norms.clip(min=0) + MIN_RELATIVE_NORM * totals[output] + 1e-20
            shared = self._removals[output].T @ coordinates
            evidence[0] += scores**2 / norms
            evidence[1:] += (scores + shared * self._z_scores[output]) ** 2 / (norms + shared**2)
        return evidence / 2
