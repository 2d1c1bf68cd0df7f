"""Sieve: credible sets of linear, smooth and interacting features at a false discovery rate."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from featscreen.selectors.ambiguous_levels import resolve_ambiguous_levels
from featscreen.selectors.base import ConditionalSelector, Evidence, Problem, UnresolvedWarning
from featscreen.selectors.device import Device
from featscreen.selectors.problem_structure import average_groups, detect_problem_structure
from featscreen.selectors.response import ONE_COLUMN, Response, ResponseKind
from featscreen.selectors.settings import Fraction
from featscreen.sieve.basis import RANK, SHAPE_COUNT, TermBasis
from featscreen.sieve.credible_sets import CredibleSet, find_credible_sets
from featscreen.sieve.effects import Effect, describe_effect, fit_lead_model
from featscreen.sieve.families import choose_numeric_family
from featscreen.sieve.families.base import ResponseFamily
from featscreen.sieve.families.cox import CoxFamily
from featscreen.sieve.families.cumulative_logit import CumulativeLogitFamily
from featscreen.sieve.families.multinomial import MultinomialFamily
from featscreen.sieve.predictive.selection import select_predictive_features
from featscreen.sieve.ranking import compute_conditional_evidence, compute_ranking_scores
from featscreen.sieve.search import compute_max_covariate_count, start_search
from featscreen.sieve.unsupervised import compute_correlation_scores
from featscreen.stats.ridge import create_loss
from featscreen.stats.row_structure import RowStructure

DEFAULT_LEVEL = 0.05
# With k, a feature outside the sets follows the leads if it is at least this probable.
MIN_LEADING_PROBABILITY = 0.3
SET_COLUMNS = ["set_index", "feature", "inclusion_probability"]
TERM_COLUMNS = ["feature", "acts", "partners", "stand_ins", "pvalue", "doubt"]
EFFECT_COLUMNS = ["feature", "output", "value", "partner_value", "effect", "lower", "upper"]


class Sieve(ConditionalSelector):
    """Finds small sets of features, each of which holds one that matters given all the others.

    It samples the posterior of a sparse regression on linear, smooth and interaction terms.
    `transform` keeps each set's lead, its most probable member, which need not be the true one.
    docs/methods/sieve.md states the model and the promise.

    Parameters
    ----------
    fdr : the bound on the expected fraction of reported sets that hold no true feature. With `k`,
        it only decides which columns rank first.
    max_set_size : the largest set to report. With 1, `fdr` is about single features.
    time_ordered : whether the rows are a time series. If False, X is examined for that.
    device : a torch device, such as "cuda", on which all pairs of columns are tested for an
        interaction. With None, NumPy tests all pairs of up to 7,500 columns, and some beyond that.

    Attributes
    ----------
    credible_sets_ : a row for each member of each set, the lead first.
    inclusion_probabilities_ : each column's posterior probability of being in the model.
    terms_ : a row for each set: its lead, how that acts, and the other members as `stand_ins`.
    unresolved_ : the same for probable signals whose sets are too uncertain or too large.
    effects_ : points on each lead's effect, with a 95% credible band, for `plot_effects`.
    row_structure_ : the dependence between rows that was declared, or found in X.
    """

    fdr: Fraction | None = DEFAULT_LEVEL
    max_set_size: PositiveInt | None = None
    time_ordered: bool = False
    device: Device | None = None

    responses = ONE_COLUMN | {ResponseKind.NONE, ResponseKind.SURVIVAL}
    accepts_nan = True
    reads_blocks = True
    min_rows = 10
    based_on = ("function",)

    def _score(self, problem: Problem) -> Evidence:
        structure, rng = RowStructure(), problem.rng
        if problem.y.kind is not ResponseKind.NONE:
            structure = detect_problem_structure(problem, self.time_ordered)
        self.row_structure_ = structure
        units, unit_indices = problem, np.arange(len(problem.X))
        if structure.groups is not None and structure.is_target_constant:
            units, unit_indices = average_groups(problem, structure.groups)
            structure = RowStructure()
        units = resolve_ambiguous_levels(units)
        basis, y = _create_basis(units), units.y
        self._positions = np.append(problem.columns, self._get_covariate_indices())
        if y.kind is ResponseKind.NONE:
            self._clear_tables()
            return Evidence(*compute_correlation_scores(basis, rng))

        search = start_search(basis, _choose_family(y), structure, rng, self.device)
        posterior = search.sample_posterior()
        probabilities = posterior.compute_inclusion_probabilities(basis.feature_count)
        self.inclusion_probabilities_ = np.zeros(self.n_features_in_)
        self.inclusion_probabilities_[self._positions] = 1
        self.inclusion_probabilities_[problem.columns] = probabilities
        sets, unresolved = find_credible_sets(
            posterior, self.fdr or DEFAULT_LEVEL, self.max_set_size, rng
        )
        tiers = [np.array([each.members[0] for each in tier], int) for tier in (unresolved, sets)]
        by_lead = {each.members[0]: each for each in sets + unresolved}

        lead_model = fit_lead_model(search, posterior, np.concatenate(tiers))
        evidence, best_terms = compute_conditional_evidence(search, lead_model)
        pvalues = np.exp(-evidence.clip(min=0))
        scores = compute_ranking_scores(search, evidence, probabilities, tiers)
        order = np.lexsort((rng.permutation(len(scores)), scores))[::-1]
        if self.k:
            # Predictions are for single rows, even if the posterior is for group means.
            all_rows = replace(problem, y=y.take(unit_indices))
            order = _extend_for_prediction(
                all_rows, self.row_structure_, order, probabilities, sets + unresolved
            )
            scores[order] = np.sort(scores)[::-1]

        leads = order[: len(by_lead)]
        effects = {lead: describe_effect(basis, lead_model, lead, search.family) for lead in leads}
        selected = order[: problem.k if self.k or not self.fdr else len(sets)]
        self.terms_, self.unresolved_ = (
            self._build_term_table(columns, by_lead, effects, pvalues, best_terms)
            for columns in (selected, leads[max(len(sets), len(selected)) :])
        )
        self._tabulate_sets([by_lead[lead] for lead in leads[: len(sets)]])
        self._tabulate_effects(effects, search.family.get_output_names(y.labels))
        if unresolved and not len(selected):
            warnings.warn(
                f"Sieve kept nothing, but y probably depends on X: {len(unresolved)} signal(s) "
                "are too uncertain, or spread over too many columns. See unresolved_, or set k.",
                UnresolvedWarning,
                stacklevel=3,
            )
        is_discovery = np.isin(np.arange(len(scores)), tiers[1])
        return Evidence(scores, pvalues, is_discovery, (-np.argsort(order),))

    def _clear_tables(self) -> None:
        """Set the attributes of a fit without a response, which has no posterior."""
        self.inclusion_probabilities_ = np.full(self.n_features_in_, np.nan)
        self.terms_ = self.unresolved_ = pd.DataFrame(columns=TERM_COLUMNS)
        self._tabulate_sets([])
        self._tabulate_effects({}, [])

    def _build_term_table(
        self,
        columns: np.ndarray,
        by_lead: dict[int, CredibleSet],
        effects: dict[int, Effect],
        pvalues: np.ndarray,
        best_terms: np.ndarray,
    ) -> pd.DataFrame:
        def make_row(column: int) -> tuple:
            (name,), pvalue = self._get_names([column]), pvalues[column]
            if column not in by_lead:
                is_linear = best_terms[column, 0] % SHAPE_COUNT <= RANK
                return name, "linear" if is_linear else "smooth", (), (), pvalue, np.nan
            effect, found = effects[column], by_lead[column]
            partners, others = self._get_names(effect.partners), self._get_names(found.members[1:])
            return name, effect.effect_type, partners, others, pvalue, found.error

        return pd.DataFrame(map(make_row, columns), columns=TERM_COLUMNS)

    def _get_names(self, columns: Iterable[int]) -> tuple[str, ...]:
        """Return the names of columns that are numbered as in `TermBasis`."""
        names, positions = getattr(self, "feature_names_in_", None), self._positions[list(columns)]
        return tuple(f"x{index}" if names is None else names[index] for index in positions)

    def _tabulate_sets(self, sets: list[CredibleSet]) -> None:
        rows = (
            (index, name, self.inclusion_probabilities_[self._positions[member]])
            for index, each in enumerate(sets)
            for member, name in zip(each.members, self._get_names(each.members), strict=True)
        )
        self.credible_sets_ = pd.DataFrame(rows, columns=SET_COLUMNS)

    def _tabulate_effects(self, effects: dict[int, Effect], output_names: list[str]) -> None:
        rows = (
            (name, output_names[int(output)], *values)
            for name, effect in zip(self._get_names(effects), effects.values(), strict=True)
            for output, *values in effect.points.tolist()
        )
        self.effects_ = pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def _create_basis(problem: Problem) -> TermBasis:
    row_count, covariate_count = problem.Z.shape
    if covariate_count > (limit := compute_max_covariate_count(row_count)):
        raise ValueError(
            f"With {row_count} independent rows, Sieve can condition on at most {limit} "
            f"columns, but given names {covariate_count}."
        )
    return TermBasis(problem.X, problem.Z, problem.rng)


def _choose_family(y: Response) -> ResponseFamily:
    if y.kind is ResponseKind.SURVIVAL:
        return CoxFamily(*y.values.T)
    if y.kind is ResponseKind.MULTICLASS:
        return MultinomialFamily(y.values)
    return (CumulativeLogitFamily if y.is_ordinal else choose_numeric_family)(y.values)


def _extend_for_prediction(
    problem: Problem,
    structure: RowStructure,
    order: np.ndarray,
    probabilities: np.ndarray,
    sets: list[CredibleSet],
) -> np.ndarray:
    """Return `order` with the leads and other probable columns first, then their complements."""
    is_leading = probabilities >= MIN_LEADING_PROBABILITY
    for each in sets:
        is_leading[each.members] = each.members == each.members[0]
    features = order[is_leading[order]]
    if len(features) < problem.k:
        loss = create_loss(problem.y.values, problem.y.n_classes)
        features, _ = select_predictive_features(
            problem.X, loss, problem.Z, problem.k, problem.rng, features, structure
        )
    return np.append(features, order[~np.isin(order, features)])
