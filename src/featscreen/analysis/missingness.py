"""Test whether the pattern of missing values is associated with the target."""

from dataclasses import dataclass, field

import numpy as np

from featscreen.analysis.row_dependence import detect_shared_structure
from featscreen.data.tabular.prepared import PreparedData
from featscreen.data.tabular.strata import compute_rank_pvalue, stratify_target
from featscreen.selectors.response import Response
from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.lazy_matrix import map_column_blocks

MISSINGNESS_FDR = 0.05
# The level of the test of each row's total, which detects weak differences in many columns.
TOTAL_MISSINGNESS_LEVEL = 0.001


@dataclass(frozen=True)
class Missingness:
    """`columns` are the features whose missingness is associated with the target, strongest first.

    `is_informative` is also true if only the number of missing values in a row is associated.
    """

    columns: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    is_informative: bool = False


def find_informative_missingness(data: PreparedData, response: Response) -> Missingness:
    """Test each column's missingness indicator against the target, at MISSINGNESS_FDR.

    The tests need independent rows, so they use one row of each group, and skip a time series.
    Both may be declared or inferred.
    """
    if data.y is None or not data.has_missing_values or data.times is not None:
        return Missingness()
    structure = detect_shared_structure(data, response)
    if structure.is_serial:
        return Missingness()
    # Imported here because scipy.stats is slow to load.
    from scipy.stats import false_discovery_control

    rows = np.arange(len(data.X))
    if (groups := structure.groups if data.groups is None else data.groups) is not None:
        rows = np.unique(groups, return_index=True)[1]
    strata = stratify_target(data.y[rows])
    stratum_sizes = np.bincount(strata)
    missing_counts = np.empty((len(stratum_sizes), data.X.shape[1]), int)
    indicators = np.zeros((len(data.X), len(stratum_sizes)), np.float32)
    indicators[rows, strata] = 1

    def count_block(block: ColumnBlock, columns: slice) -> np.ndarray:
        is_missing = np.isnan(block.values).astype(np.float32)
        missing_counts[:, columns] = block.multiply(is_missing, indicators).T
        return block.combine(is_missing, np.ones((columns.stop - columns.start, 1), np.float32))

    row_totals = np.ravel(sum(map_column_blocks(count_block, data.X, "Checking")))[rows]
    columns = np.flatnonzero(missing_counts.any(axis=0))
    pvalues = _compute_exact_pvalues(missing_counts[:, columns], stratum_sizes)
    order = np.argsort(pvalues, kind="stable")
    columns = columns[order[false_discovery_control(pvalues[order]) <= MISSINGNESS_FDR]]
    is_total_associated = compute_rank_pvalue(row_totals, strata) < TOTAL_MISSINGNESS_LEVEL
    return Missingness(columns, bool(len(columns)) or is_total_associated)


def _compute_exact_pvalues(missing_counts: np.ndarray, stratum_sizes: np.ndarray) -> np.ndarray:
    """Return for each column the smallest one-sided Fisher p-value of a stratum, times their count.

    `missing_counts` has a row for each stratum.
    """
    from scipy.stats import hypergeom

    patterns, indices = np.unique(missing_counts, axis=1, return_inverse=True)
    pvalues = hypergeom.sf(
        patterns - 1, stratum_sizes.sum(), patterns.sum(axis=0), stratum_sizes[:, None]
    )
    return np.minimum(len(stratum_sizes) * pvalues.min(axis=0), 1)[indices.ravel()]
