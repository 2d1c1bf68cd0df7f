"""Choosing the terms that join the working set, from scans against one model."""

import numpy as np

from featscreen.sieve.basis import (
    DOMINANCE,
    IS_REDUNDANT_IF_GAUSSIAN,
    LINEAR,
    MIRRORS,
    NO_FACTOR,
    RANK,
    SHAPE_COUNT,
    TermBasis,
    encode_terms,
    get_columns,
    list_columns,
    make_factors,
    make_terms,
    merge_terms,
)
from featscreen.sieve.interactions import scan_interactions
from featscreen.sieve.prior import ModelPrior, compute_entry_odds
from featscreen.sieve.regression import ScoreTest
from featscreen.sieve.scan import DenseScan, MainEffectScan
from featscreen.stats.columns import BLOCK_CELLS, iter_column_slices

# How many terms are kept as possible additions: a constant, and so many for each term of the model.
ENTRY_COUNT, ENTRIES_PER_TERM = 140, 5
# A term's possible substitutes are those within this range of log odds, and bounded in number.
SUBSTITUTE_RANGE = 10.0
MIN_SUBSTITUTE_COUNT, MAX_SUBSTITUTE_COUNT = 60, 300
# A further term for the model's own columns needs these log odds.
MIN_REFINEMENT_LOG_ODDS = -3.0
# For each output, about what a Bayes factor pays for the prior's width, on the log scale.
OCCAM_PENALTY = 1.5
# So many of the best candidates are tested in every shape, and of the anchors in every pair.
REFINED_COUNT = 20
# A column gets the terms of a model's column with which it is this strongly correlated.
MIN_PROXY_CORRELATION, MAX_PROXY_COUNT = 0.85, 100
# Proxies multiply the interactions in every round, so they get no terms beyond this many in all.
MAX_EXTENDED_TERM_COUNT = 5000


def propose_terms(
    basis: TermBasis, scan: DenseScan, test: ScoreTest, model_terms: np.ndarray
) -> tuple[MainEffectScan, np.ndarray]:
    """Return a scan, and the promising main effects and interactions with the model's columns."""
    anchors = np.union1d(list_columns(model_terms), basis.covariates)
    anchors = anchors[anchors < basis.column_count]
    count = max(MAX_SUBSTITUTE_COUNT, ENTRY_COUNT + ENTRIES_PER_TERM * len(model_terms))
    main_effects = scan.scan_main_effects(test, count)
    refined = np.union1d(anchors, np.argsort(-main_effects.best_evidence)[:REFINED_COUNT])
    parts = [
        main_effects.shortlist,
        basis.make_main_effects(np.append(refined, basis.latent_columns)),
    ]
    if len(anchors):
        parts.append(scan_interactions(basis, test, anchors))
        factors = make_factors(anchors[-REFINED_COUNT:, None], [RANK, DOMINANCE]).ravel()
        pairs = make_terms(factors[:, None], factors)
        parts.append(pairs[np.not_equal(*get_columns(pairs).T)])
    return main_effects, merge_terms(*parts)


def extend_terms(
    basis: TermBasis,
    prior: ModelPrior,
    test: ScoreTest,
    model_terms: np.ndarray,
    current: np.ndarray,
    proposed: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Add to `current` the `proposed` terms that could join the model, or replace a term of it.

    Returns the union, and whether some new term is likely to change the model.
    """
    columns = get_columns(proposed)
    is_ranked_pair = (proposed % SHAPE_COUNT == RANK).all(axis=1) & (columns[:, 1] >= 0)
    is_ranked_pair &= ~basis.is_gaussian[columns].all(axis=1)
    terms = merge_terms(proposed, proposed[is_ranked_pair] - RANK + LINEAR, model_terms)
    # The covariates' linear terms are in every model.
    fixed = make_terms(make_factors(basis.covariates, LINEAR))
    terms = terms[~np.isin(encode_terms(terms), encode_terms(fixed))]
    if not len(terms):
        return current, False

    blocks = iter_column_slices(len(terms), max(1, BLOCK_CELLS // basis.row_count))
    log_odds = np.hstack(
        [test.compute_evidence(basis.evaluate(terms[block], np.float32)) for block in blocks]
    )
    log_odds -= OCCAM_PENALTY * len(test.residuals)
    entry_odds, new_counts = compute_entry_odds(basis, prior, model_terms, terms)
    log_odds[0] += entry_odds[np.arange(len(terms)), new_counts]
    log_odds[1:] += entry_odds[np.arange(len(terms)), new_counts.clip(min=1)]
    log_odds[0, (new_counts == 0) & (log_odds[0] < MIN_REFINEMENT_LOG_ODDS)] = -np.inf

    ordered = -np.sort(-log_odds)
    entry_count = ENTRY_COUNT + ENTRIES_PER_TERM * len(model_terms)
    at_least, at_most, entry = ordered.take(
        [MIN_SUBSTITUTE_COUNT, MAX_SUBSTITUTE_COUNT, entry_count], axis=1, mode="clip"
    ).T
    thresholds = np.maximum(np.minimum(ordered[:, 0] - SUBSTITUTE_RANGE, at_least), at_most)
    thresholds = np.maximum(thresholds, entry[0])
    thresholds[0] = entry[0]
    # The margin keeps duplicate columns together, whatever their rounding errors.
    is_kept = (log_odds > thresholds[:, None] - 0.01).any(axis=0)

    is_new = ~np.isin(encode_terms(terms), encode_terms(current))
    to_beat = np.append(0, log_odds[1:, ~is_new].max(axis=1, initial=0) + 1)
    has_changed = (log_odds[:, is_new] > to_beat[:, None]).any()
    terms = merge_terms(current, terms[is_kept])
    return _add_proxy_terms(basis, terms, list_columns(model_terms)), bool(has_changed)


def _add_proxy_terms(basis: TermBasis, terms: np.ndarray, model_columns: np.ndarray) -> np.ndarray:
    """Give each close proxy of a model's feature the same terms, so that neither is favoured."""
    pool, features = (c[c < basis.feature_count] for c in (list_columns(terms), model_columns))
    correlations = basis.scores[features] @ basis.scores[pool].T / basis.row_count
    parts = [terms]
    for feature, row in zip(features, correlations, strict=True):
        closest = np.argsort(-np.abs(row))[:MAX_PROXY_COUNT]
        closest = closest[np.abs(row[closest]) > MIN_PROXY_CORRELATION, None]
        indices, sides = np.nonzero(get_columns(terms) == feature)
        shapes, partners = terms[indices, sides] % SHAPE_COUNT, terms[indices, 1 - sides]
        proxies, shapes = pool[closest], np.where(row[closest] < 0, MIRRORS[shapes], shapes)
        is_redundant = basis.is_gaussian[proxies] & IS_REDUNDANT_IF_GAUSSIAN[shapes]
        is_valid = np.where(partners == NO_FACTOR, ~is_redundant, proxies != get_columns(partners))
        parts.append(make_terms(make_factors(proxies, shapes), partners)[is_valid.ravel()])
    extended = merge_terms(*parts)
    return extended if len(extended) <= MAX_EXTENDED_TERM_COUNT else terms
