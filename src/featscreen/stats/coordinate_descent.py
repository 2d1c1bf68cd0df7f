"""Compiled proximal Newton solver for one penalised GLM, from a warm start.

Each Newton step approximates the loss by a weighted sum of squares and the penalty by its tangent
(local linear approximation), then runs block coordinate descent over a working set of features.

Shapes: X (features, basis, rows); coef (features, basis, outputs); Y and eta (outputs, rows).
`sample_weight` sums to 1, and is 0 for held-out rows.
"""

import numpy as np

from featscreen._utils.kernels import compile_kernel

MAX_NEWTON_STEPS = 50
MAX_SWEEPS = 20
MAX_STEP_HALVINGS = 20
# A feature joins the working set when its KKT score exceeds this fraction of l1.
WORKING_SET_RATIO = 0.93
MIN_NEWTON_WEIGHT = 1e-5

_jit = compile_kernel(fastmath={"reassoc", "contract"})


@_jit
def solve_penalized_glm(
    X: np.ndarray,
    Y: np.ndarray,
    logistic: bool,
    sample_weight: np.ndarray,
    order: np.ndarray,
    l1: float,
    l2: float,
    concavity: float,
    tolerance: float,
    coef: np.ndarray,
    intercept: np.ndarray,
    kkt_scores: np.ndarray,
) -> np.ndarray:
    """Update `coef`, `intercept` and `kkt_scores` in place, and return each row's loss.

    A feature's KKT score is its gradient norm plus its coefficient norm times its curvature, so the
    feature is active exactly when the score exceeds `l1`. `concavity` is 1 / (a - 1) for SCAD, and
    otherwise 0. Features are visited in `order`.
    """
    output_count, n = Y.shape
    residuals, weights, losses = np.empty((output_count, n)), np.empty(n), np.empty(n)
    # A curvature of 0 marks a feature outside the working set, and -1 one that has just joined.
    curvatures, penalty_slopes, scaled_norms = np.zeros(len(X)), np.zeros(len(X)), np.zeros(len(X))
    gradient = np.empty(coef.shape[1:])
    working_buffer = np.empty(len(X), np.int64)
    working_count, violated = 0, True
    while violated:
        for j in order:
            if curvatures[j] == 0 and kkt_scores[j] > WORKING_SET_RATIO * l1:
                working_buffer[working_count], curvatures[j] = j, -1.0
                working_count += 1
        working_set = working_buffer[:working_count]
        _evaluate_loss(
            X, Y, logistic, sample_weight, working_set, coef, intercept, residuals, weights, losses
        )
        for _ in range(MAX_NEWTON_STEPS):
            for j in working_set:
                if logistic or curvatures[j] < 0:
                    curvatures[j] = _compute_curvature(X[j], weights)
                # SCAD is applied to curvature-scaled coefficients, so a logistic step is convex.
                excess = float(curvatures[j] * _compute_norm(coef[j])) - l1
                penalty_slopes[j] = min(l1, max(0.0, l1 - concavity * excess))
            old_coef, old_intercept = coef[working_set], intercept.copy()
            old_objective = _compute_objective(
                losses, sample_weight, working_set, coef, penalty_slopes, l2
            )
            converged = _run_sweeps(
                X,
                working_set,
                weights,
                curvatures,
                penalty_slopes,
                l2,
                tolerance,
                coef,
                intercept,
                residuals,
            )
            for _ in range(MAX_STEP_HALVINGS):
                _evaluate_loss(
                    X,
                    Y,
                    logistic,
                    sample_weight,
                    working_set,
                    coef,
                    intercept,
                    residuals,
                    weights,
                    losses,
                )
                if _compute_objective(
                    losses, sample_weight, working_set, coef, penalty_slopes, l2
                ) <= old_objective * (1 + 1e-9):
                    break
                _shrink_step(intercept, old_intercept)
                for index, j in enumerate(working_set):
                    _shrink_step(coef[j].ravel(), old_coef[index].ravel())
            if converged:
                break
        for j in working_set:
            scaled_norms[j] = curvatures[j] * _compute_norm(coef[j])
        violated = False
        for j in range(len(X)):
            _compute_gradient(X[j], residuals, gradient)
            norm = _compute_norm(gradient)
            kkt_scores[j] = max(norm, l1) + scaled_norms[j] if scaled_norms[j] else norm
            violated |= curvatures[j] == 0 and norm > l1
    return losses


@_jit
def _run_sweeps(
    X: np.ndarray,
    working_set: np.ndarray,
    weights: np.ndarray,
    curvatures: np.ndarray,
    penalty_slopes: np.ndarray,
    l2: float,
    tolerance: float,
    coef: np.ndarray,
    intercept: np.ndarray,
    residuals: np.ndarray,
) -> bool:
    """Run coordinate descent on the weighted group lasso, in place.

    Return whether the first sweep already met `tolerance`.
    """
    (output_count, n), basis = residuals.shape, X.shape[1]
    target, total_weight = np.empty((basis, output_count)), weights.sum()
    for sweep in range(MAX_SWEEPS):
        max_change = 0.0
        for k in range(output_count):
            residual_sum = residuals[k].sum()
            intercept[k] += residual_sum / total_weight
            max_change = max(max_change, abs(residual_sum))
            for i in range(n):
                residuals[k, i] -= residual_sum / total_weight * weights[i]
        for j in working_set:
            if sweep and _compute_norm(coef[j]) == 0:
                continue
            _compute_gradient(X[j], residuals, target)
            for b in range(basis):
                for k in range(output_count):
                    target[b, k] += curvatures[j] * coef[j, b, k]
            norm = _compute_norm(target)
            shrinkage = (
                (1 - penalty_slopes[j] / norm) / (curvatures[j] + l2)
                if norm > penalty_slopes[j]
                else 0.0
            )
            for b in range(basis):
                for k in range(output_count):
                    change = shrinkage * target[b, k] - coef[j, b, k]
                    if change:
                        coef[j, b, k] = shrinkage * target[b, k]
                        max_change = max(max_change, curvatures[j] * abs(change))
                        for i in range(n):
                            residuals[k, i] -= change * weights[i] * X[j, b, i]
        if max_change < tolerance:
            return sweep == 0
    return False


@_jit
def _evaluate_loss(
    X: np.ndarray,
    Y: np.ndarray,
    logistic: bool,
    sample_weight: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    intercept: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    losses: np.ndarray,
) -> None:
    """Write each row's loss, weighted residual and Newton weight to the last three arguments."""
    output_count, n = Y.shape
    eta = np.zeros((output_count, n))
    for k in range(output_count):
        for j in working_set:
            for b in range(X.shape[1]):
                coefficient = coef[j, b, k]
                if coefficient != 0:
                    for i in range(n):
                        eta[k, i] += coefficient * X[j, b, i]
        for i in range(n):
            eta[k, i] += intercept[k]
    if not logistic:
        for i in range(n):
            error = Y[0, i] - eta[0, i]
            losses[i], residuals[0, i], weights[i] = (
                error**2 / 2,
                sample_weight[i] * error,
                sample_weight[i],
            )
        return
    # With one output, the other class has log odds 0.
    binary = output_count == 1
    # Twice the largest variance bounds the multinomial covariance matrix.
    bound = 1.0 if binary else 2.0
    for i in range(n):
        max_logit = 0.0 if binary else -np.inf
        observed_logit, max_variance = 0.0, MIN_NEWTON_WEIGHT
        for k in range(output_count):
            max_logit = max(max_logit, eta[k, i])
            observed_logit += Y[k, i] * eta[k, i]
        total = np.exp(-max_logit) if binary else 0.0
        for k in range(output_count):
            eta[k, i] = np.exp(eta[k, i] - max_logit)
            total += eta[k, i]
        for k in range(output_count):
            probability = eta[k, i] / total
            residuals[k, i] = sample_weight[i] * (Y[k, i] - probability)
            max_variance = max(max_variance, probability * (1 - probability))
        losses[i] = max_logit + np.log(total) - observed_logit
        weights[i] = sample_weight[i] * max_variance * bound


@_jit
def _compute_objective(
    losses: np.ndarray,
    sample_weight: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    penalty_slopes: np.ndarray,
    l2: float,
) -> float:
    total = 0.0
    for i in range(len(losses)):
        total += sample_weight[i] * losses[i]
    for j in working_set:
        coef_norm = _compute_norm(coef[j])
        total += coef_norm * (penalty_slopes[j] + l2 * coef_norm / 2)
    return total


@_jit
def _compute_gradient(basis: np.ndarray, residuals: np.ndarray, out: np.ndarray) -> None:
    for b in range(len(basis)):
        for k in range(len(residuals)):
            total = 0.0
            for i in range(residuals.shape[1]):
                total += basis[b, i] * residuals[k, i]
            out[b, k] = total


@_jit
def _compute_curvature(basis: np.ndarray, weights: np.ndarray) -> float:
    """Return Gershgorin's bound on the top eigenvalue of one feature's weighted Gram matrix."""
    bound = 1e-12
    for a in range(len(basis)):
        row_sum = 0.0
        for b in range(len(basis)):
            total = 0.0
            for i in range(len(weights)):
                total += weights[i] * basis[a, i] * basis[b, i]
            row_sum += abs(total)
        bound = max(bound, row_sum)
    return bound


@_jit
def _compute_norm(block: np.ndarray) -> float:
    total = 0.0
    for value in block.flat:
        total += value * value
    return np.sqrt(total)


@_jit
def _shrink_step(new: np.ndarray, old: np.ndarray) -> None:
    """Move `new` halfway back to `old`, in place."""
    for i in range(len(new)):
        new[i] = (new[i] + old[i]) / 2
