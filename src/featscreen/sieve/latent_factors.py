"""Principal components that many columns share.

Several true features that load on one component add up to something like that component, which a
null column may then fit better than any one of them. The posterior's mass on such sums is spread
over too many models to sample, so a term for the component stands in for them.
"""

import numpy as np

from featscreen.sieve.store import ColumnStore

MAX_FACTOR_COUNT = 6
POWER_ITERATION_COUNT = 2
# A component's variance must be this multiple of the largest that independent columns would give.
MIN_VARIANCE_RATIO = 2.0
# With fewer columns than this behind a component, the sampler can visit their sums itself.
MIN_SHARING_COUNT = 25
MIN_VARIANCE_FRACTION = 0.1
# A component with a higher mean squared correlation with its columns is a block of near-duplicates,
# which a credible set describes better.
MAX_COMMUNALITY = 0.85


def find_latent_factors(
    scores: ColumnStore, column_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors as standardised rows, and the fraction of variance that each explains."""
    row_count, description = scores.row_count, "Finding factors"
    axes = rng.standard_normal((row_count, MAX_FACTOR_COUNT), np.float32)

    def project_columns(columns: slice) -> np.ndarray:
        block, entries = scores.read_block(columns)
        return block.multiply(entries, axes)

    def apply_gram_matrix(columns: slice) -> np.ndarray:
        block, entries = scores.read_block(columns)
        return block.combine(entries, block.multiply(entries, axes))

    for _ in range(POWER_ITERATION_COUNT):
        axes = np.linalg.qr(sum(scores.map_blocks(apply_gram_matrix, column_count, description)))[0]
    projections = scores.map_blocks(project_columns, column_count, description)
    loadings, norms, rotation = np.linalg.svd(np.vstack(list(projections)), full_matrices=False)
    is_kept = norms**2 > MIN_VARIANCE_RATIO * (np.sqrt(row_count) + np.sqrt(column_count)) ** 2
    concentrations = np.sum(loadings**4, axis=0)
    is_kept &= concentrations < 1 / MIN_SHARING_COUNT
    is_kept &= concentrations * norms**2 / row_count < MAX_COMMUNALITY
    fractions = norms**2 / (row_count * column_count)
    is_kept &= fractions >= MIN_VARIANCE_FRACTION
    factors = np.sqrt(row_count) * (rotation @ axes.T)[is_kept]
    return factors, fractions[is_kept]
