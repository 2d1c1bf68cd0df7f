"""The compiled proposal that weighs every term of the working set at once, and draws one.

The weights are in float32, with logarithms and exponentials that are accurate to a few percent.
The Metropolis-Hastings test uses them only as the proposal's probabilities, so it stays exact.
"""

import math
from typing import NamedTuple

import numpy as np

from featscreen._utils.kernels import compile_kernel
from featscreen.sieve.families.likelihoods import FAST

DEFENSIVE_MASS = 0.03
IMPOSSIBLE = -1e30
# The bits of a float32, read as an integer, are close to a linear function of its logarithm.
BITS_OF_ONE, BITS_PER_LOG = np.float32(126.95 * 2**23), np.float32(2**23 / math.log(2))
# The weights are summed in blocks, which the search for the drawn one can skip.
BLOCK_SIZE = 64


class Regression(NamedTuple):
    """The ridge regression on a model's terms under a Gaussian approximation, for each output.

    inverse, means : the inverse of the penalised Gram matrix, and the coefficients' means.
    projections : the (output_count, capacity, m) coefficients of every term on the model's terms.
    norms, scores : for every term, its squared norm and its inner product with the response,
        after both have been regressed on the model.
    """

    inverse: np.ndarray
    means: np.ndarray
    projections: np.ndarray
    norms: np.ndarray
    scores: np.ndarray


class Pivot(NamedTuple):
    """One term's entries in a `Regression` that includes it, for each output.

    loadings : its column of the inverse. `products` is its row of the projections.
    variances, means : its diagonal entry of the inverse, and its coefficient's mean.
    """

    loadings: np.ndarray
    products: np.ndarray
    variances: np.ndarray
    means: np.ndarray


@compile_kernel(fastmath=FAST)
def _approximate_log(x: np.float32) -> np.float32:
    return (np.float32(np.float32(x).view(np.int32)) - BITS_OF_ONE) / BITS_PER_LOG


@compile_kernel(fastmath=FAST)
def add_log_bayes_factors(
    regression: Regression,
    removal: Pivot,
    precision: float,
    variance: float,
    has_moment: bool,
    log_weights: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Add to `log_weights` each term's log Bayes factor, given the model less `removal`.

    The factor is that of a normal prior with `precision`. If `has_moment`, it is multiplied by the
    ratio of the posterior to the prior mean of the squared coefficients. It overwrites `moments`.
    """
    output_count, half, one = len(removal.means), np.float32(0.5), np.float32(1)
    prior_precision, noise_precision = np.float32(precision), np.float32(1 / variance)
    moments.fill(0.0)
    for output in range(output_count):
        norms, scores = regression.norms[output], regression.scores[output]
        products, shrinkage = removal.products[output], 1 / removal.variances[output]
        shift = removal.means[output] * shrinkage
        for term in range(len(norms)):
            norm = np.float32(norms[term] + shrinkage * products[term] ** 2)
            score = np.float32(scores[term] + shift * products[term])
            inverse = one / (max(norm, np.float32(0)) + prior_precision)
            statistic, ratio = score * score * inverse * noise_precision, prior_precision * inverse
            log_weights[term] += half * (statistic + _approximate_log(ratio))
            moments[term] += (statistic + one) * ratio
    for term in range(len(moments) * has_moment):
        log_weights[term] += _approximate_log(moments[term] * np.float32(1 / output_count))


@compile_kernel(fastmath=FAST)
def compute_log_bayes_factor(
    regression: Regression, removal: Pivot, precision: float, variance: float, term: int
) -> float:
    """Return one term's log Bayes factor under the normal prior, without rounding to float32."""
    total = 0.0
    for output in range(len(removal.means)):
        product = removal.products[output, term]
        ratio = product / removal.variances[output]
        norm = max(regression.norms[output, term] + ratio * product, 0.0) + precision
        score = regression.scores[output, term] + ratio * removal.means[output]
        total += score**2 / (variance * norm) + math.log(precision / norm)
    return total / 2


@compile_kernel(fastmath=FAST)
def draw_term(weights: np.ndarray, current: int, uniform: float) -> tuple[int, float]:
    """Draw an index, and return it with the log ratio of the reverse proposal to the forward one.

    `weights` holds logarithms, and is overwritten. Its last entry is for no term. The proposal
    gives part of its mass to that entry, and part to all entries equally. Without that, a chain
    could never leave a state that the approximation rules out.
    """
    count, largest, total = len(weights), weights[-1], np.float32(0)
    for index in range(count):
        largest = weights[index] if weights[index] > largest else largest
    for index in range(count):
        bits = max(weights[index] - largest, np.float32(-60)) * BITS_PER_LOG + BITS_OF_ONE
        weights[index] = np.int32(bits).view(np.float32)
        total += weights[index]
    weights[-1] += DEFENSIVE_MASS * total
    floor = DEFENSIVE_MASS * total / count
    drawn, remainder = 0, uniform * total * (1 + 2 * DEFENSIVE_MASS)
    while drawn + BLOCK_SIZE < count:
        subtotal = np.float32(0)
        for index in range(BLOCK_SIZE):
            subtotal += weights[np.uint64(drawn + index)]
        if remainder < subtotal + BLOCK_SIZE * floor:
            break
        drawn, remainder = drawn + BLOCK_SIZE, remainder - subtotal - BLOCK_SIZE * floor
    while drawn < count - 1 and remainder >= weights[drawn] + floor:
        drawn, remainder = drawn + 1, remainder - weights[drawn] - floor
    return drawn, math.log((weights[current] + floor) / (weights[drawn] + floor))
