"""LassoNet's hierarchical proximal operator (Hier-Prox)."""

import numpy as np
from torch import Tensor

from featscreen._utils.kernels import compile_kernel

# The number of features per block. The inner loops over a block are vectorized (SIMD).
BLOCK_SIZE = 128


def apply_hierarchical_prox(
    weights: Tensor, output_size: int, shrinkage: float, hierarchy: float
) -> None:
    """Apply the proximal operator of `shrinkage` * ||s|| to each column of `weights`, in place.

    A column holds one feature's `output_size` skip weights s, followed by its hidden-layer weights
    w. The minimization is subject to max|w| <= `hierarchy` * ||s||.
    """
    cpu_weights = weights.cpu()
    _solve_hierarchical_prox(
        cpu_weights.numpy(), output_size, np.float32(shrinkage), np.float32(hierarchy)
    )
    if not weights.is_cpu:
        weights.copy_(cpu_weights)


@compile_kernel(fastmath=True)
def _solve_hierarchical_prox(
    weights: np.ndarray, output_size: int, shrinkage: np.float32, hierarchy: np.float32
) -> None:
    """Solve for each column's new skip norm r, then rescale s and clip w in place.

    r is the root of r - ||s|| + shrinkage - hierarchy * sum(max(|w| - hierarchy * r, 0)). That
    function is concave and piecewise linear, so Newton's method from below converges exactly, in a
    few iterations and without sorting.
    """
    zero, one = np.float32(0), np.float32(1)
    norms, roots = np.empty(BLOCK_SIZE, np.float32), np.empty(BLOCK_SIZE, np.float32)
    clipped_sums, clipped_counts = (
        np.empty(BLOCK_SIZE, np.float32),
        np.empty(BLOCK_SIZE, np.float32),
    )
    for start in range(0, weights.shape[1], BLOCK_SIZE):
        block_size = min(BLOCK_SIZE, weights.shape[1] - start)
        norms[:] = 0
        for unit in range(output_size):
            skip = weights[unit, start:]
            for j in range(block_size):
                norms[j] += skip[j] * skip[j]
        for j in range(block_size):
            norms[j] = np.sqrt(norms[j])
            roots[j] = max(norms[j] - shrinkage, zero)

        previous_total, clipped_total = weights.size + 1, weights.size
        while 0 < clipped_total < previous_total:
            clipped_sums[:] = clipped_counts[:] = 0
            for unit in range(output_size, len(weights)):
                hidden = weights[unit, start:]
                for j in range(block_size):
                    is_clipped = one if abs(hidden[j]) > hierarchy * roots[j] else zero
                    clipped_sums[j] += is_clipped * abs(hidden[j])
                    clipped_counts[j] += is_clipped
            previous_total, clipped_total = clipped_total, 0
            for j in range(block_size):
                slope = one + clipped_counts[j] * hierarchy * hierarchy
                roots[j] = max(
                    (norms[j] - shrinkage + hierarchy * clipped_sums[j]) / slope, roots[j]
                )
                clipped_total += int(clipped_counts[j])

        for unit in range(len(weights)):
            row = weights[unit, start:]
            for j in range(block_size):
                bound = hierarchy * roots[j] if norms[j] > 0 else zero
                scaled = row[j] * roots[j] / norms[j] if norms[j] > 0 else zero
                row[j] = scaled if unit < output_size else min(max(row[j], -bound), bound)
