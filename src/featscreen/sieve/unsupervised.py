"""Scores without a response: the columns that correlate with others come first."""

import numpy as np
from scipy.special import betainc

from featscreen._utils.parallel import map_blocks
from featscreen.sieve.backend import Backend
from featscreen.sieve.basis import TermBasis
from featscreen.sieve.interactions import MAX_PRODUCT_COUNT, MIN_PARTNER_COUNT
from featscreen.sieve.store import Index
from featscreen.stats.columns import iter_column_slices
from featscreen.stats.least_squares import compute_basis_with_intercept
from featscreen.stats.linalg import project_out


def compute_correlation_scores(
    basis: TermBasis, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each candidate's score and p-value, from its partial correlations with the others.

    The score sums the squared correlations' excess over log(p) / n. The p-value is Bonferroni's,
    for the largest of them. With very many columns, the others are a random sample.
    """
    n, p = basis.row_count, basis.feature_count
    span = compute_basis_with_intercept(basis.scores[basis.covariates].T).astype(np.float32)
    threshold = min(np.log(p) / n, 0.5)

    def compute_directions(columns: Index) -> np.ndarray:
        residuals = project_out(basis.scores[columns].T, span)
        return residuals / np.maximum(np.linalg.norm(residuals, axis=0), 0.01)

    partners = rng.permutation(p)[: max(MIN_PARTNER_COUNT, MAX_PRODUCT_COUNT // p)]
    partner_directions = compute_directions(partners)

    def score_block(block: slice) -> np.ndarray:
        squares = np.square(compute_directions(block).T @ partner_directions)
        squares[np.arange(block.start, block.stop)[:, None] == partners] = 0
        return np.array([(squares - threshold).clip(min=0).sum(axis=1), squares.max(axis=1)], float)

    blocks = iter_column_slices(p, Backend().compute_block_size(partner_directions.shape))
    sums, largest = np.hstack(list(map_blocks(score_block, blocks, n, "Correlating")))
    tails = betainc(max(n - span.shape[1] - 1, 1) / 2, 0.5, (1 - largest).clip(min=0))
    # The small second summand orders the columns that have no correlation above the threshold.
    return sums + 1e-3 * largest, (len(partners) * tails).clip(max=1)
