"""Regularisation paths of the lasso, elastic net, SCAD and their group forms, for GLMs.

A path advances one penalty strength (alpha) at a time, so that its caller can stop early.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featscreen.stats.columns import standardize
from featscreen.stats.coordinate_descent import solve_penalized_glm
from featscreen.stats.splits import assign_folds

# Cross-validation stops once alpha is this many times smaller than the best alpha so far.
EARLY_STOPPING_RATIO = 4.0
# SCAD also stops at this multiple of the least held-out loss. It leaves large coefficients
# unshrunk, so its later fits nearly interpolate, and take most of the time.
MAX_SCAD_LOSS_RATIO = 1.4


@dataclass(frozen=True)
class Penalty:
    """A penalty function and its log-spaced grid of `alpha_count` strengths.

    `a` is the SCAD parameter, and is infinite for the lasso. `alpha_min_ratio` is the last alpha
    divided by the first. `tolerance` is the allowed gradient error, relative to alpha.
    """

    l1_ratio: float = 1.0
    a: float = np.inf
    alpha_count: int = 100
    alpha_min_ratio: float = 1e-3
    tolerance: float = 1e-3


LASSO = Penalty()


def build_linear_design(X: np.ndarray) -> np.ndarray:
    """Return the standardised columns of X as a float32 design of shape (features, 1, rows)."""
    return np.ascontiguousarray(standardize(X, np.float32).T)[:, None]


@dataclass(frozen=True)
class PenalizedGLM:
    """A penalised GLM. Each feature's coefficients, over basis and classes, form one group.

    `design` is centred float32 with shape (features, basis, rows). `y` holds class codes if
    `n_classes` is not 0. `rng` draws the folds and the coordinate order.
    """

    design: np.ndarray
    y: np.ndarray
    n_classes: int
    rng: np.random.Generator
    penalty: Penalty = LASSO

    @cached_property
    def targets(self) -> np.ndarray:
        """The response as (outputs, rows): one-hot for three or more classes, else one row."""
        if self.n_classes > 2:
            return np.eye(self.n_classes).take(self.y, axis=1)
        return self.y[None].astype(np.float64)

    @cached_property
    def order(self) -> np.ndarray:
        """The coordinate order. It is random, since the first of two duplicates gets all weight."""
        return self.rng.permutation(len(self.design))

    @cached_property
    def null_gradient_norms(self) -> np.ndarray:
        """Each feature's gradient norm at the intercept-only model."""
        centred = self.targets - self.targets.mean(axis=1, keepdims=True)
        products = self.design.reshape(-1, len(self.y)) @ centred.T.astype(np.float32)
        return _compute_row_norms(products.astype(np.float64).reshape(len(self.design), -1)) / len(
            self.y
        )

    @cached_property
    def alphas(self) -> np.ndarray:
        """The decreasing L1 weights, starting just above the entry of the first feature."""
        alpha_max = max(self.null_gradient_norms.max() * (1 + 1e-5), 1e-12)
        return alpha_max * np.geomspace(1, self.penalty.alpha_min_ratio, self.penalty.alpha_count)


class RegularizationPath:
    """The fits of `model` at successive alphas, on the rows outside the mask `held_out`.

    Attributes
    ----------
    step : the index of the current fit in `model.alphas`; -1 before the first fit.
    losses : each row's loss, including held-out rows.
    has_entered : whether each feature has been active. Tracked only without `held_out`.
    entry_alphas : the alpha at which each feature entered, interpolated between steps. For other
        features it is the gradient norm, which is smaller and predicts the order of entry.
    """

    def __init__(self, model: PenalizedGLM, held_out: np.ndarray | None = None) -> None:
        self.model, self.step = model, -1
        feature_count, basis_size, n = model.design.shape
        is_training = np.ones(n) if held_out is None else ~held_out
        self._sample_weight, self._kkt_scores = (
            is_training / is_training.sum(),
            model.null_gradient_norms.copy(),
        )
        self.coef = np.zeros((feature_count, basis_size, len(model.targets)))
        self.intercept = np.zeros(len(model.targets))
        self.has_entered, self.entry_alphas = (
            np.zeros(feature_count, bool),
            model.null_gradient_norms.copy(),
        )
        self._tracks_entries = held_out is None

    @property
    def coef_norms(self) -> np.ndarray:
        """The Euclidean norm of each feature's coefficients."""
        return _compute_row_norms(self.coef.reshape(len(self.coef), -1))

    def fit_next_alpha(self) -> bool:
        """Fit at the next alpha and return True, or return False at the end of the grid."""
        model, penalty = self.model, self.model.penalty
        if self.step + 1 == penalty.alpha_count:
            return False
        self.step += 1
        l1 = model.alphas[self.step]
        self.losses = solve_penalized_glm(
            model.design,
            model.targets,
            model.n_classes > 0,
            self._sample_weight,
            model.order,
            l1,
            l1 * (1 / penalty.l1_ratio - 1),
            1 / (penalty.a - 1),
            l1 * penalty.tolerance,
            self.coef,
            self.intercept,
            self._kkt_scores,
        )
        if self.step and self._tracks_entries:
            self._record_entries(model.alphas[self.step - 1], l1)
        return True

    def fit_until_entered(self, entry_count: int) -> None:
        """Advance until `entry_count` features, or all of them, have entered or the grid ends."""
        target_count = min(entry_count, len(self.has_entered))
        while np.count_nonzero(self.has_entered) < target_count and self.fit_next_alpha():
            pass

    def _record_entries(self, previous: float, current: float) -> None:
        entering = np.flatnonzero(~self.has_entered & (self._kkt_scores > current))
        shortfall, excess = (
            previous - self.entry_alphas[entering],
            self._kkt_scores[entering] - current,
        )
        np.copyto(self.entry_alphas, self._kkt_scores, where=~self.has_entered)
        self.entry_alphas[entering] = current + (previous - current) * excess / (shortfall + excess)
        self.has_entered[entering] = True


class CrossValidatedFit(NamedTuple):
    """Each feature's coefficient norm at the selected alpha, and its entry alpha on the path."""

    coef_norms: np.ndarray
    entry_alphas: np.ndarray


def fit_cross_validated(model: PenalizedGLM, fold_count: int) -> CrossValidatedFit:
    """Return the fit at the alpha that minimises the `fold_count`-fold cross-validated loss."""
    n, path = len(model.y), RegularizationPath(model)
    strata = model.y if model.n_classes else np.zeros(n, int)
    for _ in range(find_best_alpha_index(model, assign_folds(strata, fold_count, model.rng)) + 1):
        path.fit_next_alpha()
    coef_norms = path.coef_norms
    # Beyond n / 2 active features the model fits noise, so the entry order is uninformative.
    path.fit_until_entered(n // 2)
    return CrossValidatedFit(coef_norms, path.entry_alphas)


def find_best_alpha_index(model: PenalizedGLM, fold_indices: np.ndarray) -> int:
    """Return the index in `model.alphas` with the smallest total held-out loss."""
    masks = [fold_indices == fold for fold in np.unique(fold_indices)]
    paths = [RegularizationPath(model, held_out) for held_out in masks]
    best_index, min_loss = 0, np.inf
    for step, alpha in enumerate(model.alphas):
        if alpha * EARLY_STOPPING_RATIO < model.alphas[best_index]:
            break
        for path in paths:
            path.fit_next_alpha()
        loss = sum(path.losses @ held_out for path, held_out in zip(paths, masks, strict=True))
        if loss < min_loss * (1 - 1e-9):
            best_index, min_loss = step, loss
        if np.isfinite(model.penalty.a) and loss > MAX_SCAD_LOSS_RATIO * min_loss:
            break
    return best_index


def _compute_row_norms(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
