"""Sequential permutation p-values, with a separate null distribution for each column."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

FIRST_STAGE_DRAWS = 64
STAGE_GROWTH_FACTOR = 8
# A column stops once this many null scores reach its own: the relative standard error is then 1/3.
MIN_EXCEEDANCES = 10
# Scores within this relative tolerance are tied, as is common for a column with few values.
TIE_TOLERANCE = 1e-4
MIN_STRATUM_SIZE, MAX_STRATA = 10, 64

NullScores = Callable[[np.ndarray, int], Iterable[np.ndarray]]
"""Maps (column indices, draw count) to arrays of shape (columns, draws), with at least that many
draws in total. Draws are exchangeable under the null; the first is the observed score."""


def compute_staged_pvalues(null_scores: NullScores, n_columns: int, max_draws: int) -> np.ndarray:
    """Return each column's p-value from up to `max_draws` draws; large p-values stop earlier.

    Each stage uses new draws, so its p-value is exact. The continuation thresholds decrease by
    stage, so the final p-value is below a level only if that of one fixed stage is. It is therefore
    valid.
    """
    pvalues = np.ones(n_columns)
    active_columns = np.arange(n_columns)
    for count in _plan_stages(max_draws):
        pvalues[active_columns] = _compute_exceedance_fractions(null_scores(active_columns, count))
        active_columns = active_columns[pvalues[active_columns] < MIN_EXCEEDANCES / count]
        if not len(active_columns):
            break
    return pvalues


def draw_permutations(
    strata: Sequence[np.ndarray], count: int, rng: np.random.Generator, *, keep_first: bool
) -> np.ndarray:
    """Return `count` permutations of the rows within `strata`, with shape (count, rows).

    With `keep_first`, the first is the identity.
    """
    permutations = np.tile(np.arange(sum(map(len, strata))), (count, 1))
    shuffled = permutations[int(keep_first) :]
    for stratum in strata:
        shuffled[:, stratum] = rng.permuted(shuffled[:, stratum], axis=1)
    return permutations


def build_strata(keys: np.ndarray, rows: np.ndarray | None = None) -> list[np.ndarray]:
    """Partition `rows` into strata by recursive median splits on the most variable key.

    `keys` has shape (n, d), and `rows` defaults to all n rows. Rows with equal keys share a
    stratum.
    """
    rows = np.arange(len(keys)) if rows is None else rows
    deviations = keys[rows].std(axis=0)
    if len(rows) < 2 * max(MIN_STRATUM_SIZE, len(keys) / MAX_STRATA) or not np.any(deviations > 0):
        return [rows]
    values = keys[rows, deviations.argmax()]
    median = np.median(values)
    is_lower = values < median if median == values.max() else values <= median
    return build_strata(keys, rows[is_lower]) + build_strata(keys, rows[~is_lower])


def _plan_stages(max_draws: int) -> list[int]:
    """Return the number of draws in each stage."""
    stages = [FIRST_STAGE_DRAWS]
    while 2 * stages[-1] < max_draws:
        stages.append(STAGE_GROWTH_FACTOR * stages[-1])
    return [*stages[:-1], max_draws]


def _compute_exceedance_fractions(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """Return the fraction of each column's draws that reach its first, observed score."""
    exceedances, draw_count = np.zeros(1), 0
    for scores in chunks:
        if not draw_count:
            threshold = scores[:, :1] - TIE_TOLERANCE * (np.abs(scores[:, :1]) + 1e-3)
        exceedances = exceedances + np.sum(scores >= threshold, axis=1)
        draw_count += scores.shape[1]
    return exceedances / draw_count
