"""The scan for interactions: score tests of the products of two columns."""

from functools import partial

import numpy as np

from featscreen._utils.parallel import map_blocks, run_blocks
from featscreen.sieve.backend import Backend, create_backend
from featscreen.sieve.basis import DOMINANCE, RANK, TermBasis, get_columns, make_factors, make_terms
from featscreen.sieve.regression import ScoreTest
from featscreen.stats.columns import iter_column_slices

# Without a device, each factor is paired with as many partners as this many products allow.
MAX_PRODUCT_COUNT = 7_500**2
MIN_PARTNER_COUNT = 100
# Dominance factors are scanned for columns with this many levels, such as genotypes, and for all
# columns if there are few.
DOMINANCE_LEVEL_COUNTS = (3, 4, 5)
MAX_FEATURES_FOR_ALL_DOMINANCE = 500
MAX_INTERACTION_COUNT = 300
# Compressed factors are multiplied by dense partners of at most this many cells at a time.
MAX_PARTNER_CELLS = 2**23


def scan_interactions(
    basis: TermBasis, test: ScoreTest, anchors: np.ndarray | None, device: str | None = None
) -> np.ndarray:
    """Return the strongest interactions, at most one a factor, with the columns `anchors`.

    With None, the partners are all columns or, if those are too many, the ones along which
    the residuals' size varies most, as it does along a factor of an omitted interaction.
    On a torch `device`, no number of columns is too many.
    """
    residuals = test.dependence.apply_transpose(test.residuals)
    # Several outputs are reduced to their leading principal component.
    residuals = (np.linalg.eigh(residuals @ residuals.T)[1][:, -1] @ residuals).astype("f4")
    factors = _make_interaction_factors(basis, np.arange(basis.feature_count))
    if anchors is None and (device or len(factors) ** 2 <= MAX_PRODUCT_COUNT):
        partners = factors
    elif anchors is None:
        columns = _choose_partners(
            basis, residuals, MAX_PRODUCT_COUNT * basis.feature_count // len(factors) ** 2
        )
        partners = _make_interaction_factors(basis, columns)
    else:
        partners = make_factors(anchors[:, None], [RANK, DOMINANCE]).ravel()
    # A device multiplies dense factors faster than the CPU multiplies compressed ones.
    find_partners = (
        _find_compressed_partners if basis.is_compressed and not device else _find_best_partners
    )
    best_partners, sizes = find_partners(
        basis, factors, partners, residuals, create_backend(device)
    )
    best = np.argsort(-sizes)[: min(MAX_INTERACTION_COUNT, np.count_nonzero(sizes))]
    return make_terms(factors[best], best_partners[best])


def _find_best_partners(
    basis: TermBasis,
    factors: np.ndarray,
    partners: np.ndarray,
    residuals: np.ndarray,
    backend: Backend,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each factor's best partner in another column, and the pair's absolute score.

    If `partners` is `factors`, each pair is tested once. `partners` must be sorted.
    """
    # Two rare genotypes that share a row give a large score by chance. Past the limit, which only a
    # device exceeds, such pairs would outnumber the shortlist, so each gets its own standard error.
    is_studentized = partners is factors and len(factors) ** 2 > MAX_PRODUCT_COUNT
    weighted = backend.allocate_matrix(len(partners), basis.row_count)
    partner_columns = get_columns(partners)

    def weight_block(block: slice) -> None:
        weighted[block] = backend.copy_to_device(_weight_factors(basis, partners[block], residuals))

    def scan_block(block: slice) -> tuple[np.ndarray, np.ndarray]:
        stop = block.stop if partners is factors else len(partners)
        columns = get_columns(factors[block])
        start, end = np.searchsorted(partner_columns[:stop], [columns[0], columns[-1] + 1])
        is_same_column = columns[:, None] == partner_columns[start:end]
        values = backend.copy_to_device(basis.evaluate_factors(factors[block]))
        with backend.lock:
            products = values @ weighted[:stop].T
            backend.namespace.abs(products, out=products)
            products[:, start:end][is_same_column] = 0
            best = products.argmax(axis=1)
            sizes = products[np.arange(len(best)), best]
            del products
        if is_studentized:
            sizes /= backend.namespace.linalg.vector_norm(values * weighted[best], axis=1) + 1e-4
        return partners[backend.copy_to_host(best)], backend.copy_to_host(sizes)

    width, row_count = backend.compute_block_size(weighted.shape), basis.row_count
    run_blocks(weight_block, iter_column_slices(len(partners), width), row_count, "Weighting")
    parts = map_blocks(scan_block, iter_column_slices(len(factors), width), row_count, "Pairing")
    best_partners, sizes = map(np.concatenate, zip(*parts, strict=True))
    return best_partners, sizes


def _find_compressed_partners(
    basis: TermBasis,
    factors: np.ndarray,
    partners: np.ndarray,
    residuals: np.ndarray,
    backend: Backend,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `_find_best_partners` does, without expanding `factors` or all `partners`."""
    best_partners, sizes = np.full(len(factors), partners[0]), np.zeros(len(factors), np.float32)
    # If `partners` is `factors`, a factor is paired up to the end of its dense block.
    width = backend.compute_block_size((len(partners), basis.row_count))
    stops = (np.arange(len(factors)) // width + 1) * width

    def scan_block(part: slice, weighted: np.ndarray, block: slice) -> None:
        products = np.abs(basis.multiply_factors(factors[block], weighted))
        products[get_columns(factors[block, None]) == get_columns(partners[part])] = 0
        if partners is factors:
            products[stops[block, None] <= np.arange(part.start, part.stop)] = 0
        best = products.argmax(axis=1)
        largest = products[np.arange(len(best)), best]
        np.copyto(best_partners[block], partners[part][best], where=largest > sizes[block])
        sizes[block] = np.maximum(sizes[block], largest)

    for part in iter_column_slices(len(partners), max(MAX_PARTNER_CELLS // basis.row_count, 16)):
        weighted = np.ascontiguousarray(_weight_factors(basis, partners[part], residuals).T)
        blocks = basis.split_factors(factors)
        run_blocks(partial(scan_block, part, weighted), blocks, basis.row_count, "Pairing")
    return best_partners, sizes


def _weight_factors(basis: TermBasis, factors: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the products of `factors` and `residuals` as rows of length 1."""
    values = basis.evaluate_factors(factors) * residuals
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-30
    return values


def _make_interaction_factors(basis: TermBasis, columns: np.ndarray) -> np.ndarray:
    level_counts = basis.level_counts[columns]
    has_dominance = np.isin(level_counts, DOMINANCE_LEVEL_COUNTS)
    if basis.feature_count <= MAX_FEATURES_FOR_ALL_DOMINANCE:
        has_dominance = level_counts > 2
    factors = make_factors(columns, RANK), make_factors(columns[has_dominance], DOMINANCE)
    return np.sort(np.concatenate(factors))


def _choose_partners(basis: TermBasis, residuals: np.ndarray, count: int) -> np.ndarray:
    def sum_squares(columns: slice) -> np.ndarray:
        block, scores = basis.scores.read_block(columns)
        return block.multiply(np.square(scores), np.square(residuals)[:, None])[:, 0]

    parts = basis.scores.map_blocks(sum_squares, basis.feature_count, "Choosing partners")
    return np.argsort(-np.concatenate(list(parts)))[: max(MIN_PARTNER_COUNT, count)]
