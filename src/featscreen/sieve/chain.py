"""One Markov chain over models, coefficients and hyperparameters."""

import math
from collections import deque

import numpy as np

from featscreen._utils.progress import create_progress_bar
from featscreen.sieve.families.base import CoefficientPrior, ResponseFamily
from featscreen.sieve.families.likelihoods import Likelihood
from featscreen.sieve.moves import (
    Approximation,
    State,
    compute_correction,
    exchange_terms,
    substitute_features,
)
from featscreen.sieve.prior import (
    MIN_SLAB_SCALE,
    MOMENT_DIMENSION,
    ModelPrior,
    compute_log_moment,
    sample_slab,
    sample_slab_variances,
)
from featscreen.sieve.regression import MIN_CURVATURE, Model, fit_mode, invert_cholesky_factor
from featscreen.sieve.weighing import Regression
from featscreen.sieve.working_set import WorkingSet

DRAWS_PER_SWEEP = 16
# Between two draws, a chain takes this many steps, or one for every few terms if that is more.
MIN_STEPS_PER_DRAW, TERMS_PER_STEP = 5, 6
# The approximation is fitted to the states after this many recent sweeps.
RECENT_SWEEP_COUNT = 8
# The spacing of the slab's possible scales, on the log scale.
SLAB_GRID_STEP = 0.12
MAX_SHRINK_COUNT = 30


class Chain:
    """Samples the posterior on a working set. Call `start_from`, and then `run_chains`.

    Attributes
    ----------
    indices : the current model's terms in the working set, the fixed ones first.
    prior, max_size : the prior over models and their limit, which may be replaced between runs.
    likelihood : the likelihood with the current nuisance parameters.
    """

    def __init__(
        self,
        terms: WorkingSet,
        family: ResponseFamily,
        prior: ModelPrior,
        max_size: int,
        rng: np.random.Generator,
    ) -> None:
        self._terms, self._family, self.prior = terms, family, prior
        self.max_size, self._rng = max_size, rng
        max_scale = max(family.max_effect * np.sqrt(family.information) / 2, MIN_SLAB_SCALE)
        log_limits = np.log(MIN_SLAB_SCALE), np.log(max_scale) + SLAB_GRID_STEP / 2
        self._slab_grid = np.exp(np.arange(*log_limits, SLAB_GRID_STEP))
        self._recent: deque[tuple[Likelihood, np.ndarray]] = deque(maxlen=RECENT_SWEEP_COUNT)

    def start_from(self, optional_indices: np.ndarray, likelihood: Likelihood) -> None:
        """Start at the mode of the model with these terms, with hyperparameters drawn to match."""
        self.indices = np.append(np.arange(self._terms.fixed_count), optional_indices)
        self.likelihood, self._has_moment = likelihood, False
        self._precisions = np.full(len(self.indices), self._family.max_effect**-2)
        self._coefficients = np.zeros((self._family.output_count, len(self.indices)))
        for _ in range(2):
            model = fit_mode(self._family, self.get_model())
            self._coefficients = model.coefficients
            self._predictor = model.coefficients @ model.design
            self.likelihood = self._family.fit_nuisance(
                self.likelihood, self._predictor, self._summarize_coefficients()
            )
            self._sample_hyperparameters()

    def get_model(self) -> Model:
        """Return the current model, with normal priors of the same variances as its own."""
        design, precisions = self._terms.design[self.indices], self._precisions.copy()
        output_count = self._family.output_count
        precisions[self._terms.fixed_count :] *= output_count / self._dimension
        return Model(design, precisions, self._coefficients, self.likelihood)

    def differentiate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the mean gradient, curvature and linear predictor over the recent sweeps."""
        points = self._recent or [(self.likelihood, self._predictor)]
        states = [(*self._family.differentiate(*point), point[1]) for point in points]
        return tuple(np.mean(states, axis=0))

    def set_approximation(self, approximation: Approximation, norms: np.ndarray) -> None:
        """Use `approximation`, under which the terms have the squared `norms`, from now on."""
        self._approximation, self._norms = approximation, norms
        self._scores = approximation.targets @ self._terms.design.T

    def take_sweep(self) -> np.ndarray:
        """Update every part of the state. Return which candidate columns each draw included."""
        terms, rng, size = self._terms, self._rng, len(self.indices)
        output_count, optional_count = self._family.output_count, size - terms.fixed_count
        step_count = DRAWS_PER_SWEEP * max(MIN_STEPS_PER_DRAW, optional_count // TERMS_PER_STEP)
        capacity = max(size, min(size + DRAWS_PER_SWEEP + optional_count, self.max_size))
        state = State(
            np.zeros(capacity, int),
            np.zeros(capacity),
            np.zeros((output_count, capacity)),
            self._predictor.copy(),
        )
        state.indices[:size], state.precisions[:size] = self.indices, self._precisions
        state.coefficients[:, :size] = self._coefficients
        if optional_count and terms.candidate_count > 1:
            substitute_features(
                terms, self.likelihood, state, size, rng.random((step_count // 2, 3))
            )
        self.indices = state.indices[:size]
        regression, root = self._regress(self._precisions, capacity)
        self._sample_coefficients(state, regression.means[:, :size], root)

        variances = sample_slab_variances(self._slab_scale, np.zeros(step_count), 0, rng)
        inclusions = np.empty((DRAWS_PER_SWEEP, terms.candidate_count), bool)
        size = exchange_terms(
            terms,
            self.prior,
            self.likelihood,
            self._approximation,
            regression,
            state,
            size,
            rng.random((step_count, 3)),
            rng.standard_normal((step_count, output_count)),
            self._family.information / variances,
            self._has_moment,
            inclusions,
        )
        self.indices, self._precisions = state.indices[:size], state.precisions[:size]
        self._coefficients, self._predictor = state.coefficients[:, :size], state.predictor
        self._sample_hyperparameters()
        self._recent.append((self.likelihood, self._predictor))
        return inclusions

    def draw_coefficients(self, count: int) -> np.ndarray:
        """Return (count, output_count, k) draws for the current terms, from the approximation."""
        regression, root = self._regress(self.get_model().precisions, len(self.indices))
        normals = self._rng.standard_normal((len(root), count, len(self.indices)))
        return regression.means + self.likelihood.scale * (normals @ root).transpose(1, 0, 2)

    def _regress(self, precisions: np.ndarray, capacity: int) -> tuple[Regression, np.ndarray]:
        """Return the regression on the current terms, and the inverse of its Cholesky factor."""
        indices, design, size = self.indices, self._terms.design, len(self.indices)
        weights, _, gram, has_gram = self._approximation
        if len(missing := indices[~has_gram[indices]]):
            weighted = (design[missing, None] * weights).reshape(-1, design.shape[1])
            gram[missing] = (weighted @ design.T).reshape(len(missing), len(weights), -1)
            has_gram[missing] = True
        rows = gram[indices].transpose(1, 0, 2)
        root = invert_cholesky_factor(rows[..., indices], precisions)
        inverse, means = np.zeros((len(rows), capacity, capacity)), np.zeros((len(rows), capacity))
        inverse[:, :size, :size] = root.mT @ root
        means[:, :size] = (root.mT @ (root @ self._scores[:, indices, None]))[..., 0]
        projections = np.empty((len(rows), capacity, len(design)))
        np.matmul(inverse[:, :size, :size], rows, out=projections[:, :size])
        norms = self._norms - np.einsum("ckm,ckm->cm", rows, projections[:, :size])
        scores = self._scores - (means[:, None, :size] @ rows)[:, 0]
        return Regression(inverse, means, projections, norms, scores), root

    def _sample_coefficients(self, state: State, means: np.ndarray, root: np.ndarray) -> None:
        """Take one elliptical slice sampling step (Murray et al. 2010), in place."""
        rng, likelihood = self._rng, self.likelihood
        coefficients = state.coefficients[:, : len(self.indices)]
        noise = likelihood.scale * (rng.standard_normal(means.shape)[:, None] @ root)[:, 0]
        axes = np.array([means, coefficients - means, noise])
        predictors = axes @ self._terms.design[self.indices]
        weights, targets, *_ = self._approximation
        optional = self._terms.fixed_count, len(self.indices)

        def evaluate(angle: float) -> tuple[float, np.ndarray, np.ndarray]:
            cosine, sine = math.cos(angle), math.sin(angle)
            values, predictor = (a[0] + cosine * a[1] + sine * a[2] for a in (axes, predictors))
            log_ratio = self._has_moment * compute_log_moment(
                values, self._precisions, *optional, 1.0
            )
            log_ratio += compute_correction(likelihood, weights, targets, predictor)
            return log_ratio, values, predictor

        height = evaluate(0)[0] - rng.exponential()
        angle = rng.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        for _ in range(MAX_SHRINK_COUNT):
            log_ratio, values, predictor = evaluate(angle)
            if log_ratio >= height:
                coefficients[:], state.predictor[:] = values, predictor
                return
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = rng.uniform(low, high)

    @property
    def _dimension(self) -> int:
        return self._family.output_count + MOMENT_DIMENSION * self._has_moment

    def _summarize_coefficients(self) -> CoefficientPrior:
        optional_count = len(self.indices) - self._terms.fixed_count
        dimension = self._coefficients.size + MOMENT_DIMENSION * self._has_moment * optional_count
        # Discounting these degrees of freedom multiplies the noise variance by the inflation.
        discount = (1 - 1 / self._terms.inflation) * self._predictor.size
        return CoefficientPrior(
            dimension - discount,
            np.vdot(self._coefficients * self._precisions, self._coefficients),
        )

    def _sample_hyperparameters(self) -> None:
        family, rng, fixed_count = self._family, self._rng, self._terms.fixed_count
        self.likelihood = family.sample_nuisance(
            self.likelihood, self._predictor, self._summarize_coefficients(), rng
        )
        energies = np.square(self._coefficients[:, fixed_count:]).sum(axis=0)
        energies *= family.information / self.likelihood.scale**2
        self._slab_scale, self._has_moment = sample_slab(
            energies, family.output_count, self._slab_grid, rng
        )
        variances = sample_slab_variances(self._slab_scale, energies, self._dimension, rng)
        self._precisions = np.append(self._precisions[:fixed_count], family.information / variances)


def run_chains(chains: list[Chain], terms: WorkingSet, sweep_count: int) -> np.ndarray:
    """Refit the approximations and take sweeps. Return the (chain, draw, candidate) inclusions.

    The chains share their curvature, so each row of the Gram matrix is computed once.
    """
    gradients, curvatures, predictors = zip(*(c.differentiate() for c in chains), strict=True)
    weights, term_count = np.mean(curvatures, axis=0) + MIN_CURVATURE, len(terms.design)
    # Only the rows of terms that enter a model are ever written, and so take memory.
    gram, has_gram = np.empty((term_count, len(weights), term_count)), np.zeros(term_count, bool)
    norms, inclusions = weights @ terms.squared_design.T, []
    with create_progress_bar("Sampling", len(chains) * sweep_count, "sweeps") as progress_bar:
        for chain, gradient, predictor in zip(chains, gradients, predictors, strict=True):
            targets = gradient + weights * predictor
            chain.set_approximation(Approximation(weights, targets, gram, has_gram), norms)
            for _ in range(sweep_count):
                inclusions.append(chain.take_sweep())
                progress_bar.update()
    return np.reshape(
        inclusions, (len(chains), sweep_count * DRAWS_PER_SWEEP, terms.candidate_count)
    )
