"""Leave-one-out errors of ridge regressions, for every pair of a design and a target set.

Arrays have shape (variables, sets, rows). Each design is reduced to factor vectors with one entry
per row, so permuting its rows is an indexing operation and all pairs take one matrix product.
"""

import numpy as np


def compute_ridge_factors(designs: np.ndarray, penalty: float) -> np.ndarray:
    """Return the (2d + 1, sets, rows) factor vectors of `designs`, which have d variables each.

    With A the design whitened by its penalised Gram matrix, a centred target t is fitted by AA't.
    Leaving a row out divides its residual by 1 - leverage, which weights its square by w. The error
    reduction is then (A't)'(2wA - AA'wA)'t plus a weighted sum of the squares of t. The factors are
    A, 2wA - AA'wA and the weights of that sum.
    """
    d, _, n = designs.shape
    centred = _center_last_axis(designs.astype(np.float64)).swapaxes(0, 1)
    cholesky_factor = np.linalg.cholesky(centred @ centred.mT + penalty * np.eye(d))
    whitened = np.linalg.inv(cholesky_factor) @ centred
    weights = (1 - 1 / n - np.sum(whitened**2, axis=1, keepdims=True)) ** -2
    weighted = weights * whitened
    right_factors = 2 * weighted - (weighted @ whitened.mT) @ whitened
    factors = np.concatenate([whitened, right_factors, (1 - 1 / n) ** -2 - weights], axis=1)
    return np.ascontiguousarray(factors.swapaxes(0, 1), designs.dtype)


def compute_error_reduction(factors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the reduction in leave-one-out squared error, with shape (designs, target sets).

    The error is averaged over rows and summed over a set's targets. The baseline is the
    intercept-only model. `factors` holds the factor vectors of the designs.
    """
    (_, design_count, n), (target_count, set_count, _) = factors.shape, targets.shape
    centred = _center_last_axis(targets)
    products = factors[:-1].reshape(-1, n) @ centred.reshape(-1, n).T
    left_products, right_products = products.reshape(2, -1, design_count, target_count, set_count)
    squares = np.einsum("tsn,tsn->sn", centred, centred)
    return (np.einsum("vdts,vdts->ds", left_products, right_products) + factors[-1] @ squares.T) / n


def _center_last_axis(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=-1, keepdims=True)
