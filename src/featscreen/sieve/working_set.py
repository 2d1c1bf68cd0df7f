"""The terms that the sampler considers, laid out as arrays for the compiled moves."""

from typing import NamedTuple

import numpy as np

from featscreen.sieve.basis import (
    MIRRORS,
    NO_FACTOR,
    RANK,
    SHAPE_COUNT,
    TermBasis,
    encode_terms,
    get_columns,
    list_columns,
)
from featscreen.sieve.dependence import RowDependence
from featscreen.sieve.missing_values import predict_missing_values
from featscreen.sieve.prior import compute_log_weights, get_kinds


class WorkingSet(NamedTuple):
    """`fixed_count` terms that every model has, and then m optional terms sorted by key.

    design : the (fixed_count + m, n) whitened values; `squared_design` holds their squares.
    columns : the f columns that the optional terms involve, sorted, so with covariates last.
    candidate_count : how many of `columns` are not covariates.
    factors, keys : the terms and their keys, with columns numbered by their index in `columns`.
    owners : the (fixed_count + m, 2) indices of each term's candidate columns; f stands for none.
    mirrors : `basis.MIRRORS`, passed as data because cached kernels would embed a constant.
    kinds, log_weights : see `prior`.
    correlations : the (candidate_count, candidate_count) correlations between the columns' scores.
    proposal_totals : along each row, the cumulative weights with which a substitute is proposed.
    inflation : see `RowDependence`.
    """

    fixed_count: int
    design: np.ndarray
    squared_design: np.ndarray
    columns: np.ndarray
    candidate_count: int
    factors: np.ndarray
    keys: np.ndarray
    owners: np.ndarray
    mirrors: np.ndarray
    kinds: np.ndarray
    log_weights: np.ndarray
    correlations: np.ndarray
    proposal_totals: np.ndarray
    inflation: float

    def get_terms(self, indices: np.ndarray) -> np.ndarray:
        """Return the optional terms among `indices`, in the basis's numbering of columns."""
        factors = self.factors[indices[indices >= self.fixed_count]]
        terms = self.columns[get_columns(factors)] * SHAPE_COUNT + factors % SHAPE_COUNT
        return np.where(factors == NO_FACTOR, NO_FACTOR, terms)


def build_working_set(
    basis: TermBasis, fixed_values: np.ndarray, terms: np.ndarray, dependence: RowDependence
) -> WorkingSet:
    """Evaluate the sorted `terms`, and put them after the rows of `fixed_values`."""
    fixed_count, is_factor = len(fixed_values), terms != NO_FACTOR
    columns = list_columns(terms)
    candidates = columns[columns < basis.feature_count]
    indices = np.searchsorted(columns, get_columns(terms))
    factors = np.where(is_factor, indices * SHAPE_COUNT + terms % SHAPE_COUNT, NO_FACTOR)
    owners = np.where(is_factor & (indices < len(candidates)), indices, len(columns))

    scores = basis.scores[candidates]
    correlations = scores @ scores.T / np.float32(basis.row_count)
    proposal_weights = np.square(np.square(np.square(correlations))) + np.float32(1e-6)
    np.fill_diagonal(proposal_weights, 0)

    def pad(array: np.ndarray, value: int) -> np.ndarray:
        return np.concatenate([np.full((fixed_count, *array.shape[1:]), value, array.dtype), array])

    values = basis.evaluate(terms)
    is_linear = (terms[:, 1] == NO_FACTOR) & (terms[:, 0] % SHAPE_COUNT <= RANK)
    if (is_incomplete := is_linear & basis.has_missing[get_columns(terms[:, 0])]).any():
        owner_indices = indices[is_incomplete, 0]
        is_missing = basis.find_missing(columns[owner_indices])
        values[is_incomplete] = predict_missing_values(
            values[is_incomplete], is_missing, owner_indices, scores, correlations
        )
    design = np.vstack([fixed_values, values])
    del values, scores
    design = dependence.whiten(design)
    return WorkingSet(
        fixed_count,
        design,
        np.square(design),
        columns,
        len(candidates),
        pad(factors, NO_FACTOR),
        pad(encode_terms(factors), -1),
        pad(owners.astype(np.uint32), len(columns)),
        MIRRORS,
        pad(get_kinds(basis, terms), 0),
        pad(compute_log_weights(basis, terms), 0),
        correlations,
        proposal_weights.cumsum(axis=1, dtype=np.float64),
        dependence.inflation,
    )
