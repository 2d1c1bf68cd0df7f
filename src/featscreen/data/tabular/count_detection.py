"""Recognize a matrix of raw sequencing counts, and the clinical columns beside it."""

import re

import numpy as np
import pandas as pd
from scipy.special import xlogy

from featscreen.data.tabular.features import FeatureMatrix
from featscreen.data.tabular.readers.signatures import mask_read_counters
from featscreen.data.tabular.request import InputError, format_count, format_names
from featscreen.data.tabular.table import Table
from featscreen.stats.column_blocks import ColumnBlock
from featscreen.stats.lazy_matrix import Matrix, is_packed, map_column_blocks, select_submatrix

MIN_GENES, PREVIEW_ROWS = 50, 5
# Word counts of documents are as sparse as single-cell counts, but their rows sum to less.
MIN_MEDIAN_DEPTH = 500
MAX_GENOTYPE, MAX_RATING, MAX_PIXEL_VALUE = 2, 20, 255
# Values are bounded if this fraction of the columns come within 10% of the largest value.
MIN_SATURATED_FRACTION = 0.05
# Abundances are skewed if the top tenth of the columns holds this fraction of the total.
MIN_TOP_DECILE_SHARE = 0.25
# Clinical columns precede or follow the genes, so only this many at each end are tested.
MAX_EDGE_COLUMNS = 50
MIN_DEVIANCE_GAIN = 10

_GENE_ID = re.compile(r"(?i)ENS[A-Z]*[GT]\d+.*|FBgn\d+|WBGene\d+|(gene|otu|asv)[ _.-]?\d+")
_CLINICAL_NAME = re.compile(
    r"(?i)(.*[ _.])?(age|sex|gender|male|female|bmi|stage|grade|weight|height|years?|months?|days?"
    r"|weeks?|time|visit|smok\w*|batch|lane|plate|site|dose|score|status|race|ecog|[sd]bp"
    r"|(lib(rary)?[ _.]?size)|depth|total|n_?(counts?|genes|features?))([ _.].*)?"
)


def find_count_columns(
    table: Table,
    features: FeatureMatrix,
    candidates: np.ndarray,
    messages: list[str],
    *,
    is_declared: bool,
) -> np.ndarray:
    """Return the indices among `candidates` of the columns of `features` that hold read counts.

    The result is empty if they are not a count matrix. With `is_declared`, they are taken to be
    one, and may be fractional, as the estimated counts of RSEM and Salmon are.
    """
    X, names = features.X, features.names
    if not is_declared and not _may_hold_counts(X, candidates):
        return candidates[:0]
    summary = _summarize_columns(X)
    is_valid = (summary["minimum"] >= 0) & (summary["is_whole"] | is_declared)
    columns = candidates[is_valid.to_numpy()[candidates]]
    if not is_declared and (len(columns) < MIN_GENES or 2 * len(columns) < len(candidates)):
        return candidates[:0]
    columns = columns[~_mask_clinical_names(names[columns])]
    if not summary["total"].iloc[columns].any():
        if is_declared:
            raise InputError(f"--counts yes needs counts, but {table.file_name} has none above 0.")
        return candidates[:0]
    depths = _sum_rows(X, columns)
    if not is_declared:
        is_gene_id = [bool(_GENE_ID.fullmatch(name)) for name in names[columns[:1000]]]
        has_gene_names = bool(mask_read_counters(table.names).any() or np.mean(is_gene_id) > 0.5)
        if not _is_count_matrix(summary.iloc[columns], depths, has_gene_names=has_gene_names):
            return candidates[:0]
    if not table.is_transposed and table.is_text is not None:
        columns = _trim_clinical_columns(X, columns, depths)
    override = "" if is_declared else " (pass --counts no if they are not)"
    messages.append(f"Read {format_count(len(columns), 'column')} as sequencing counts{override}.")
    if len(unchanged := np.setdiff1d(candidates, columns)):
        messages.append(
            f"These are not counts, and stay unchanged: {format_names(names[unchanged])}."
        )
    return columns


def _may_hold_counts(X: Matrix, columns: np.ndarray) -> bool:
    """Rule out measurements and genotypes from a few rows, without a pass over the matrix."""
    if is_packed(X):
        return False
    rows = select_submatrix(X, np.arange(len(X))[:PREVIEW_ROWS], columns)[:, :]
    if rows.shape[1] < MIN_GENES or not (rows > MAX_GENOTYPE).any():
        return False
    return bool(np.mean((rows < 0) | (rows % 1 > 0)) <= 0.5)


def _summarize_columns(X: Matrix) -> pd.DataFrame:
    """Return each column's minimum, maximum, total and `is_whole`, with NaN counted as 0."""

    def summarize_block(block: ColumnBlock, _: slice) -> pd.DataFrame:
        values = np.nan_to_num(block.values)
        return pd.DataFrame(
            {
                "minimum": block.reduce(np.minimum, values),
                "maximum": block.reduce(np.maximum, values),
                "total": block.sum_rows(values),
                "is_whole": block.reduce(np.logical_and, values == np.floor(values)),
            }
        )

    return pd.concat(map_column_blocks(summarize_block, X, "Checking"), ignore_index=True)


def _sum_rows(X: Matrix, columns: np.ndarray) -> np.ndarray:
    weights = np.isin(np.arange(X.shape[1]), columns).astype(float)[:, None]
    parts = map_column_blocks(
        lambda block, part: block.combine(np.nan_to_num(block.values), weights[part]), X, "Checking"
    )
    return np.ravel(sum(parts))


def _is_count_matrix(summary: pd.DataFrame, depths: np.ndarray, *, has_gene_names: bool) -> bool:
    """Return whether the integer columns in `summary`, with the row sums `depths`, are counts."""
    maxima = summary["maximum"].to_numpy(float)
    is_bounded = np.mean(maxima >= 0.9 * maxima.max()) >= MIN_SATURATED_FRACTION
    # The quantile disregards a few clinical columns beside genotypes.
    if np.quantile(maxima, 0.98) <= MAX_GENOTYPE or maxima.max() <= MAX_RATING or is_bounded:
        return False
    if has_gene_names:
        return True
    totals = np.sort(summary["total"])
    is_skewed = totals[-(len(totals) // 10) :].sum() >= MIN_TOP_DECILE_SHARE * totals.sum()
    return bool(
        np.median(depths) >= MIN_MEDIAN_DEPTH and (is_skewed or np.median(maxima) > MAX_PIXEL_VALUE)
    )


def _mask_clinical_names(names: pd.Index) -> np.ndarray:
    """Return a mask of the `names` that are clinical terms, or lowercase among gene symbols."""
    is_lowercase = names.str.fullmatch(r"[a-z_. ]+")
    is_clinical = np.array([bool(_CLINICAL_NAME.fullmatch(name)) for name in names], bool)
    return is_clinical | (is_lowercase & (is_lowercase.sum() < 0.1 * len(names)))


def _trim_clinical_columns(X: Matrix, columns: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Return `columns` without the leading and trailing ones that do not scale with `depths`.

    Such a column has a much lower Poisson deviance with a constant mean than with an offset.
    """

    def count_clinical_columns(edge_columns: np.ndarray) -> int:
        counts = np.nan_to_num(X[np.ix_(depths > 0, edge_columns)]).astype(np.float64)
        constant, scaled = (
            np.sum(xlogy(counts, counts) - xlogy(counts, np.outer(shares, counts.sum(axis=0))), 0)
            for shares in (np.full(len(counts), 1 / len(counts)), depths[depths > 0] / depths.sum())
        )
        is_clinical = len(counts) * (scaled - constant) > MIN_DEVIANCE_GAIN * constant
        return int(np.argmin(np.r_[is_clinical, False]))

    width = min(MAX_EDGE_COLUMNS, len(columns) // 4)
    start, end = map(count_clinical_columns, (columns[:width], columns[::-1][:width]))
    return columns[start : len(columns) - end]
