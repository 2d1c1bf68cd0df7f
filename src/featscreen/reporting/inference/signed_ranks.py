"""The Wilcoxon signed-rank test, exact in the presence of ties, which are common in recalls.

SciPy's test is exact under ties only up to 13 pairs, because it enumerates the sign patterns.
"""

import numpy as np
from scipy.special import ndtr

MAX_EXACT_PAIR_COUNT = 50


def compute_signed_rank_p_values(differences: np.ndarray) -> tuple[float, float]:
    """Return the one-sided p-values for `differences` above zero and below zero.

    Zeros are dropped. Above `MAX_EXACT_PAIR_COUNT` pairs the normal approximation is used.
    """
    # Round so that 0.3 - 0.2 and 0.2 - 0.1 are tied despite floating-point error.
    rounded = differences.round(12)
    nonzero = rounded[rounded != 0]
    _, tie_group_indices, tie_counts = np.unique(
        np.abs(nonzero), return_inverse=True, return_counts=True
    )
    doubled_ranks = (2 * tie_counts.cumsum() - tie_counts + 1)[tie_group_indices]
    observed, total = doubled_ranks[nonzero > 0].sum(), doubled_ranks.sum()
    if len(nonzero) > MAX_EXACT_PAIR_COUNT:
        z = (2 * observed - total) / np.sqrt(np.sum(doubled_ranks**2))
        return float(ndtr(-z)), float(ndtr(z))
    null_probabilities = np.zeros(total + 1)
    null_probabilities[0] = 1
    for rank in doubled_ranks:
        null_probabilities = (null_probabilities + np.roll(null_probabilities, rank)) / 2
    return float(null_probabilities[observed:].sum()), float(
        null_probabilities[: observed + 1].sum()
    )
