"""A log-linear model of how the noise scale varies between rows."""

import numpy as np
from scipy.special import ndtri

MAX_COVARIATE_COUNT = 4
# No row's scale is below this fraction of the typical one, so that no few rows dominate a fit.
MIN_RELATIVE_SCALE = 0.25
# The chance that a constant scale is modelled as varying.
SIGNIFICANCE_LEVEL = 0.05


def fit_relative_scales(residuals: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Regress log |residuals| on forward-selected rows of the (d, n) `covariates`.

    Returns each row's fitted relative scale, which is 1 throughout if no covariate is significant.
    """
    sizes = np.abs(residuals)
    logs = np.log(sizes + 0.2 * _compute_typical_size(sizes))
    logs -= logs.mean()
    covariates = covariates - covariates.mean(axis=1, keepdims=True)
    fitted, threshold = np.zeros(len(logs)), ndtri(SIGNIFICANCE_LEVEL / 2 / len(covariates)) ** 2
    for _ in range(MAX_COVARIATE_COUNT):
        remainder = logs - fitted
        norms = np.einsum("ij,ij->i", covariates, covariates) + 1e-6
        products = covariates @ remainder
        best = np.argmax(products**2 / norms)
        if products[best] ** 2 / norms[best] <= threshold * remainder.var() + 1e-9:
            break
        fitted += products[best] / norms[best] * covariates[best]
        loadings = covariates @ covariates[best] / norms[best]
        covariates = covariates - np.outer(loadings, covariates[best])
    # The offset inside the logarithm attenuates every slope by about this factor.
    return np.exp(np.maximum(1.25 * fitted, np.log(MIN_RELATIVE_SCALE)))


def _compute_typical_size(sizes: np.ndarray) -> float:
    """Return the median or, if most sizes are near zero, a fraction of the upper decile."""
    ordered = np.sort(sizes)
    median, decile = ordered[len(sizes) // 2], ordered[len(sizes) * 9 // 10]
    return max(median, decile / 20, 1e-6 * ordered[-1], 1e-30)
