"""The ridge regression that forward selection extends, and the gain from adding a term to it."""

import numpy as np

from featscreen.stats.ridge import (
    INTERCEPT_PENALTY,
    LogisticLoss,
    Loss,
    MultinomialLoss,
    SquaredLoss,
    compute_whitener,
    fit_ridge,
)

# The prior precision of a standardised term's coefficient on the log-odds scale.
LOGISTIC_PENALTY, MULTINOMIAL_PENALTY = 10.0, 2.0
# A coefficient b has a penalty of at most TAIL_EXPONENT / b**2, as under a prior with polynomial
# tails. Otherwise the part of a strong effect that shrinkage leaves would attract its correlates.
TAIL_EXPONENT = 4.0
# The multiplier of the penalty of a covariate's linear term.
COVARIATE_PENALTY_FACTOR = 0.05
MIN_DISPERSION, MIN_INFORMATION = 1e-4, 1e-2
MAX_ITERATIONS, MAX_REWEIGHTING_COUNT = 40, 6


def compute_base_penalty(loss: Loss, row_count: int) -> float:
    """Return the ridge penalty of a weak standardised term.

    For numbers and survival times it equals the term's information, which halves its coefficient.
    """
    if isinstance(loss, LogisticLoss | MultinomialLoss):
        return LOGISTIC_PENALTY if loss.output_count == 1 else MULTINOMIAL_PENALTY
    return max(loss.differentiate(np.zeros((row_count, 1))).weights.sum(), 1.0)


class GrowingModel:
    """A ridge regression on an intercept and the standardised terms added so far.

    `covariates` has shape (covariate_count, n). `penalty_factor` multiplies the penalty of the
    terms that are added later.

    Attributes
    ----------
    coefficients : a row for the intercept, each covariate and each term; a column for each output.
    residuals : float32, with shape (n, output_count).
    """

    def __init__(self, loss: Loss, covariates: np.ndarray, penalty_factor: float = 1) -> None:
        covariate_count, row_count = covariates.shape
        penalty = compute_base_penalty(loss, row_count)
        self._loss, self._base_penalty = loss, penalty_factor * penalty
        self._design = np.vstack([np.ones(row_count), covariates])
        self._penalties = self._max_penalties = np.append(
            INTERCEPT_PENALTY, np.full(covariate_count, COVARIATE_PENALTY_FACTOR * penalty)
        )
        self._min_penalties = np.zeros(1 + covariate_count)
        self.coefficients = np.zeros((0, loss.output_count))
        self._fit_coefficients(MAX_ITERATIONS)

    def add_terms(
        self,
        values: np.ndarray,
        max_iterations: int = MAX_ITERATIONS,
        *,
        has_heavy_tails: bool = True,
    ) -> None:
        """Add the rows of `values`, and refit. Their penalty is fixed unless `has_heavy_tails`."""
        self._design = np.vstack([self._design, values])
        penalties = np.full(len(values), self._base_penalty)
        self._penalties = np.append(self._penalties, penalties)
        self._max_penalties = np.append(self._max_penalties, penalties)
        self._min_penalties = np.append(self._min_penalties, penalties * (not has_heavy_tails))
        self._fit_coefficients(max_iterations)

    def estimate_gains(self, gradients: np.ndarray) -> np.ndarray:
        """Return `compute_gains` for terms uncorrelated with the model, from their gradients."""
        squares = np.einsum("...m,...m->...", gradients, gradients)
        return squares / (2 * self._dispersion * (self._weights.sum() + self._base_penalty))

    def estimate_noise_gain(self) -> float:
        """Return the expected gain of a standardised term that is independent of the residuals."""
        return float(self.estimate_gains(np.linalg.norm(self.residuals, axis=0)))

    def compute_gains(self, values: np.ndarray) -> np.ndarray:
        """Return the Newton step's gain in penalised log-likelihood from each row of `values`."""
        information = self._compute_information(values)[1]
        squares = np.square(values @ self.residuals).sum(axis=1)
        return squares / (2 * self._dispersion * (information + self._base_penalty))

    def compute_redundancy(self, values: np.ndarray) -> np.ndarray:
        """Return -log(1 - R²) for the ridge regression of each row of `values` on the model."""
        total, unexplained = self._compute_information(values)
        return np.log((total + MIN_INFORMATION) / (unexplained + MIN_INFORMATION))

    def _compute_information(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the Fisher information of each row of `values`: alone, and given the model."""
        total = np.square(values) @ self._weights
        return total, (total - np.square(values @ self._projection.T).sum(axis=1)).clip(min=0)

    def _fit_coefficients(self, max_iterations: int) -> None:
        """Alternate between the coefficients and their penalties."""
        for _ in range(MAX_REWEIGHTING_COUNT):
            previous = self._penalties
            self.coefficients = fit_ridge(
                self._loss, self._design, previous, self.coefficients, max_iterations
            )
            _, residuals, weights = self._loss.differentiate(self._design.T @ self.coefficients)
            is_squared = isinstance(self._loss, SquaredLoss)
            self._dispersion = max(residuals.var(), MIN_DISPERSION) if is_squared else 1.0
            squares = np.square(self.coefficients).mean(axis=1) / self._dispersion
            self._penalties = np.clip(
                TAIL_EXPONENT / (squares + 1e-12), self._min_penalties, self._max_penalties
            )
            if np.all(np.abs(self._penalties - previous) < 0.2 * previous):
                break
        projection = compute_whitener(self._design, weights, self._penalties) @ self._design
        self._projection = (projection * weights).astype(np.float32)
        self.residuals, self._weights = residuals.astype(np.float32), weights.astype(np.float32)
