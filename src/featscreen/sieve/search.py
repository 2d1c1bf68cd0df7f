"""The driver: find a working set that holds the posterior's mass, and sample the posterior on it.

All terms together are too many to sample from. So each round runs a short chain on the working
set, re-estimates the row dependence from that chain's model, and scans every term for those that
could join the model or replace one of its terms. Once no such term is new, several independent
chains sample the posterior. The prior counts all terms, whether in the working set or not.
"""

from dataclasses import replace
from typing import Self

import numpy as np

from featscreen._utils.progress import track_progress
from featscreen.sieve.basis import (
    LINEAR,
    SHAPE_COUNT,
    TermBasis,
    encode_terms,
    list_columns,
    make_factors,
    make_terms,
    merge_terms,
)
from featscreen.sieve.beam_search import search_models
from featscreen.sieve.chain import Chain, run_chains
from featscreen.sieve.covariates import is_significant, make_free_form
from featscreen.sieve.dependence import RowDependence, add_genomic_control, estimate_dependence
from featscreen.sieve.families.base import ResponseFamily
from featscreen.sieve.families.linear_score import LinearScoreFamily
from featscreen.sieve.interactions import scan_interactions
from featscreen.sieve.posterior import Posterior, draw_posterior
from featscreen.sieve.prior import ModelPrior
from featscreen.sieve.regression import ScoreTest
from featscreen.sieve.scan import DenseScan
from featscreen.sieve.shortlist import MAX_SUBSTITUTE_COUNT, extend_terms, propose_terms
from featscreen.sieve.working_set import WorkingSet, build_working_set
from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.columns import standardize
from featscreen.stats.grouping import Grouping
from featscreen.stats.row_covariance import fit_variance_ratio
from featscreen.stats.row_structure import RowStructure, follows_structure

ROWS_PER_TERM = 2
MAX_ROUND_COUNT = 12
# The log prior odds against a random group effect, including the width of its variance's prior.
RANDOM_EFFECT_PENALTY = 5.0
# Many weak effects hide each other, so a chain can stall far below their model. From this many
# features on, a round takes further sweeps, first with each feature's prior odds multiplied and
# then without, and the rounds continue while the model grows by MIN_GROWTH.
MIN_DENSE_SIZE, DENSE_SWEEP_COUNT, DENSE_ODDS_FACTOR, MIN_GROWTH = 8, 6, 2.0, 1.1
# Those sweeps are limited to smaller models, as a chain that nears interpolation freezes there.
DENSE_ROWS_PER_TERM = 5
# Each chain starts without a random part of the last model's terms: this fraction, within limits.
DROPPED_FRACTION, MAX_DROPPED_COUNT = 0.3, 6
CHAIN_COUNT = 6
# Among columns with latent factors, many sums of improbable columns compete with each feature, and
# most are outside the working set. A noise scale absorbs them. Without one, as for classes, a set's
# error is understated by about this factor, as measured with effects planted in real matrices.
LATENT_ERROR_FACTOR = 1.5
# The lengths, in sweeps, of the runs between which a chain updates its approximation.
WARM_UP_SCHEDULE = (1, 2)


def compute_max_covariate_count(row_count: int) -> int:
    """Return how many covariates leave room for the intercept and a few terms."""
    return max((row_count - 1) // ROWS_PER_TERM - 4, 0)


class Search:
    """Holds what the rounds have found. Call `explore`, and then `sample_posterior`.

    Attributes
    ----------
    marginal_scan : the scan against the intercept and the covariates alone; set by `explore`.
    """

    def __init__(
        self,
        basis: TermBasis,
        family: ResponseFamily,
        structure: RowStructure,
        rng: np.random.Generator,
        device: str | None = None,
    ) -> None:
        self.basis, self.family, self.scan = basis, family, DenseScan(basis)
        self.dependence, self._likelihood = RowDependence(), family.initial
        self._prior = ModelPrior(basis.feature_count, len(basis.covariates))
        self._structure, self._rng, self._device = structure, rng, device
        self._max_size = basis.row_count // ROWS_PER_TERM
        linear_terms = make_terms(make_factors(basis.covariates, LINEAR))
        self._covariate_values = np.vstack([np.ones(basis.row_count), basis.evaluate(linear_terms)])
        self._parametric_covariates = basis.covariates.tolist()
        main_effects = basis.make_main_effects(basis.covariates)
        self._terms = main_effects[main_effects[:, 0] % SHAPE_COUNT != LINEAR]
        self._model_terms = self._terms[:0]
        self._is_dense = self._has_scanned_pairs = False

    def explore(self) -> Self:
        """Find the working set, the row dependence and a model to start from."""
        basis = self.basis
        self._initialize_dependence()
        test = self._fit_model()
        if self._add_free_forms(test):
            test = self._fit_model()
        self.marginal_scan, proposed = propose_terms(basis, self.scan, test, self._model_terms)
        self._terms = merge_terms(
            self._terms, make_terms(make_factors(basis.latent_columns, LINEAR))
        )
        self._extend(test, proposed)
        if self.family.output_count == 1:
            beam = search_models(basis, self._prior, test, self.marginal_scan, self._terms)
            best = beam.models[beam.log_posteriors.argmax()]
            self._model_terms = merge_terms(self._model_terms, best)
            self._terms = merge_terms(self._terms, beam.close_terms)
        self._run_rounds()
        return self

    def sample_posterior(self) -> Posterior:
        posterior = self._sample()
        # The rounds' short chains can miss that the signal is dense, which the long ones then show.
        if not self._is_dense and self._count_features(posterior.model_terms) >= MIN_DENSE_SIZE:
            self._model_terms, self._is_dense = posterior.model_terms, True
            self._run_rounds()
            posterior = self._sample()
        if len(self.basis.latent_columns) and not self.family.has_scale:
            return replace(posterior, error_factor=LATENT_ERROR_FACTOR)
        return posterior

    def start_chains(self, working_set: WorkingSet, models: list[np.ndarray]) -> list[Chain]:
        """Return one warmed-up chain for each model, which is an array of optional terms."""
        chains, keys = [], encode_terms(self._terms)
        for terms in models:
            chain = Chain(working_set, self.family, self._prior, self._max_size, self._rng)
            indices = working_set.fixed_count + np.searchsorted(keys, encode_terms(terms))
            chain.start_from(indices, self._likelihood)
            chains.append(chain)
        for sweep_count in WARM_UP_SCHEDULE if len(self._terms) else ():
            run_chains(chains, working_set, sweep_count)
        return chains

    def condition_on_missingness(self, columns: np.ndarray) -> WorkingSet:
        """Fix the columns' missingness indicators in the model, and return the new working set."""
        is_missing = self.basis.find_missing(columns[self.basis.has_missing[columns]])
        self._covariate_values = np.vstack([self._covariate_values, standardize(is_missing.T).T])
        return self._build_working_set()

    def _run_rounds(self) -> None:
        largest_size = 0
        for _ in track_progress(range(MAX_ROUND_COUNT), "Searching", "rounds"):
            test = self._fit_model()
            _, proposed = propose_terms(self.basis, self.scan, test, self._model_terms)
            has_changed = self._extend(test, proposed)
            # The scan of all pairs costs the most, so it waits until the main effects are found.
            if not has_changed and not self._has_scanned_pairs:
                pairs = scan_interactions(self.basis, test, None, self._device)
                has_changed = self._extend(test, pairs)
                self._has_scanned_pairs = True
            has_changed |= self._is_dense and len(self._model_terms) >= MIN_GROWTH * largest_size
            largest_size = max(largest_size, len(self._model_terms), 1)
            self._update_dependence(test)
            if not (self._add_free_forms(test) or has_changed):
                break

    def _count_features(self, terms: np.ndarray) -> int:
        return int(np.count_nonzero(list_columns(terms) < self.basis.feature_count))

    def _build_working_set(self) -> WorkingSet:
        return build_working_set(self.basis, self._covariate_values, self._terms, self.dependence)

    def _fit_model(self) -> ScoreTest:
        """Draw a model from the working set's posterior, and return the test against it."""
        working_set = self._build_working_set()
        (chain,) = self.start_chains(working_set, [self._model_terms])
        self._is_dense |= (
            self._count_features(working_set.get_terms(chain.indices)) >= MIN_DENSE_SIZE
        )
        if self._is_dense:
            chain.prior = self._prior._replace(
                size_ratio=DENSE_ODDS_FACTOR * self._prior.size_ratio
            )
            chain.max_size = self.basis.row_count // DENSE_ROWS_PER_TERM
            run_chains([chain], working_set, DENSE_SWEEP_COUNT)
            chain.prior = self._prior
            run_chains([chain], working_set, DENSE_SWEEP_COUNT)
        self._model_terms = working_set.get_terms(chain.indices)
        self._likelihood = chain.likelihood
        return ScoreTest(self.family, chain.get_model(), working_set.fixed_count, self.dependence)

    def _extend(self, test: ScoreTest, proposed: np.ndarray) -> bool:
        self._terms, has_changed = extend_terms(
            self.basis, self._prior, test, self._model_terms, self._terms, proposed
        )
        return has_changed

    def _initialize_dependence(self) -> None:
        """Estimate the row dependence, given any features that explain the groups' differences.

        Whitening hides the features that vary mostly between groups, whose effects would then pass
        for random ones. So each model of a beam search competes with its own variance ratio.
        """
        basis, family, groups = self.basis, self.family, self._structure.groups
        test = self._fit_model()
        terms, model_terms = self._terms, self._model_terms
        if groups is not None and family.has_additive_noise and family.output_count == 1:
            scan = self.scan.scan_main_effects(test, MAX_SUBSTITUTE_COUNT)
            beam = search_models(basis, self._prior, test, scan, scan.shortlist)
            grouping = Grouping(groups)
            designs = (np.vstack([test.model.design, basis.evaluate(each)]) for each in beam.models)
            statistics = [fit_variance_ratio(grouping, family.initial.data, d)[1] for d in designs]
            gains = np.maximum(np.divide(statistics, 2) - RANDOM_EFFECT_PENALTY, 0)
            best = beam.models[np.argmax(beam.log_posteriors + gains)]
            self._terms = merge_terms(terms, best)
            self._model_terms = merge_terms(model_terms, best)
            test = self._fit_model()
        self._update_dependence(test)
        self._terms, self._model_terms = terms, model_terms

    def _update_dependence(self, test: ScoreTest) -> None:
        """Re-estimate the row dependence from the residuals of the test's model."""
        if not self.family.has_additive_noise:
            return
        basis, y, scores = self.basis, self.family.initial.data, None
        values = self._evaluate_model()
        predictor = test.model.coefficients @ values
        if self.family.has_variance_function:
            scores = basis.scores[np.union1d(list_columns(self._model_terms), basis.covariates)]
            scores = np.vstack([scores, compute_normal_scores(predictor.T).T])
            scores = np.vstack([scores, np.abs(scores)])
        self.dependence = estimate_dependence(self._structure, y - predictor, values, scores)
        self._likelihood = self._likelihood._replace(data=self.dependence.whiten(y))

    def _evaluate_model(self) -> np.ndarray:
        return np.vstack([self._covariate_values, self.basis.evaluate(self._model_terms)])

    def _add_free_forms(self, test: ScoreTest) -> bool:
        """Give a free form to each covariate that needs one, and return whether any did."""
        basis, fixed_count = self.basis, len(self._covariate_values)
        for covariate in list(self._parametric_covariates):
            values = make_free_form(basis, covariate)
            spare_count = self._max_size - len(self._covariate_values) - len(self._model_terms)
            if 0 < len(values) <= spare_count / 2 and is_significant(test, values):
                self._parametric_covariates.remove(covariate)
                self._covariate_values = np.vstack([self._covariate_values, values])
        return len(self._covariate_values) > fixed_count

    def _sample(self) -> Posterior:
        """Run chains from random parts of the last model."""
        # Before the true features are in the model, their correlates would pass for inflation.
        self.dependence = add_genomic_control(
            self.dependence,
            self._structure,
            self.basis,
            self.family.initial.data,
            self._evaluate_model(),
        )
        working_set, terms = self._build_working_set(), self._model_terms
        drop_rate = min(DROPPED_FRACTION, MAX_DROPPED_COUNT / max(len(terms), 1))
        models = [terms[self._rng.random(len(terms)) >= drop_rate] for _ in range(CHAIN_COUNT)]
        return draw_posterior(self.start_chains(working_set, models), working_set)


def start_search(
    basis: TermBasis,
    family: ResponseFamily,
    structure: RowStructure,
    rng: np.random.Generator,
    device: str | None = None,
) -> Search:
    """Return an explored search, on linear scores if `family` cannot model dependent noise."""
    covariates = basis.scores[basis.covariates].T.astype(np.float64)
    if not family.has_additive_noise and follows_structure(
        structure, family.compute_null_scores().T, covariates
    ):
        search = Search(basis, LinearScoreFamily(family), structure, rng, device).explore()
        # The dependence may have been that of the true features alone.
        if not search.dependence.covariance.is_identity:
            return search
    return Search(basis, family, structure, rng, device).explore()
