"""P-values for all candidates, and an order: the leads first, then the rest by evidence."""

import numpy as np
from scipy.special import logit

from featscreen.sieve.basis import get_columns
from featscreen.sieve.effects import LeadModel
from featscreen.sieve.prior import compute_log_shape_probabilities
from featscreen.sieve.regression import ScoreTest
from featscreen.sieve.scan import MainEffectScan
from featscreen.sieve.search import Search
from featscreen.stats.tails import compute_log_beta_tail, compute_log_chi2_tail

# A smaller inclusion probability is too noisy to rank by.
MIN_RANKED_PROBABILITY = 0.05
# A larger model is not refitted without each single term. One term then changes the fit so little
# that the test under the whole model's curvature is accurate.
MAX_REFITTED_SIZE = 40


def compute_conditional_evidence(
    search: Search, lead_model: LeadModel
) -> tuple[np.ndarray, np.ndarray]:
    """Return each candidate's -log p given the model's other columns, and its best term.

    The p-value is the score test's for the best term, divided by that term's prior probability.
    """
    basis, model, terms = search.basis, lead_model.model, lead_model.model_terms
    size, columns = len(model.design), get_columns(terms)
    scan = search.scan.scan_main_effects(
        ScoreTest(search.family, model, size, search.dependence), 1
    )
    evidence = _convert_scan(search, scan, size)
    values = basis.evaluate(terms)
    test = ScoreTest(search.family, model, size - len(terms), search.dependence)
    removal_statistics = test.compute_evidence(values)[1:].diagonal()
    for feature in np.unique(columns[(columns >= 0) & (columns < basis.feature_count)]):
        is_own = (columns == feature).any(axis=1)
        own, half_statistics = terms[is_own], removal_statistics[is_own]
        if len(terms) <= MAX_REFITTED_SIZE or len(own) > 1:
            reduced = model.select_terms(np.append(np.ones(size - len(terms), bool), ~is_own))
            test = ScoreTest(search.family, reduced, len(reduced.design), search.dependence)
            half_statistics = test.compute_evidence(values[is_own])[0]
        # An interaction is one of as many as there are columns.
        log_weights, is_main = np.full(len(own), -np.log(10 * basis.column_count)), own[:, 1] < 0
        log_weights[is_main] = compute_log_shape_probabilities(basis, own[is_main])
        evidence[feature] = np.max(_compute_tail(search, half_statistics, size) + log_weights)
    return evidence, scan.best_terms


def compute_ranking_scores(
    search: Search,
    conditional_evidence: np.ndarray,
    probabilities: np.ndarray,
    tiers: list[np.ndarray],
) -> np.ndarray:
    """Return positive scores on the scale of -log p, with each of `tiers` above all before it.

    Marginal evidence counts too: a column that repeats a lead is no discovery, but it is the
    likeliest alternative to it.
    """
    marginal_evidence = _convert_scan(
        search, search.marginal_scan, len(search.basis.covariates) + 1
    )
    scores = np.logaddexp(marginal_evidence, conditional_evidence) - 1
    # This ranks the factors of a probable interaction, which have no evidence of their own.
    is_probable = probabilities >= MIN_RANKED_PROBABILITY
    log_bayes_factors = logit(probabilities[is_probable].clip(max=0.99)) + np.log(len(scores))
    scores[is_probable] = np.logaddexp(scores[is_probable], log_bayes_factors)
    scores = np.logaddexp(scores, 0)
    scores[np.concatenate(tiers)] = 0
    for tier in tiers:
        scores[tier] = scores.max() + 1 + np.logaddexp(conditional_evidence[tier], 0)
    return scores


def _convert_scan(search: Search, scan: MainEffectScan, model_size: int) -> np.ndarray:
    log_weights = compute_log_shape_probabilities(search.basis, scan.best_terms)
    return _compute_tail(search, scan.best_evidence - log_weights, model_size) + log_weights


def _compute_tail(search: Search, half_statistics: np.ndarray, model_size: int) -> np.ndarray:
    """Return -log p for values of `ScoreTest.compute_evidence`."""
    family = search.family
    statistics = 2 * half_statistics.astype(float).clip(min=0) * family.rank / family.output_count
    if family.has_scale:
        df = family.rank * max(search.basis.row_count - model_size, 1)
        return -compute_log_beta_tail(df / (df + statistics), df / 2, family.rank / 2)
    return -compute_log_chi2_tail(statistics, family.rank)
