"""Forward selection of the features that predict best together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from featscreen.sieve.predictive.candidates import (
    NONLINEAR_DISCOUNT,
    SHAPE_COSTS,
    SHAPE_DISCOUNTS,
    compute_column_costs,
    estimate_shape_gains,
    evaluate_shapes,
    find_partners,
    screen_columns,
)
from featscreen.sieve.predictive.discriminant import Discriminant
from featscreen.sieve.predictive.model import GrowingModel
from featscreen.sieve.predictive.terms import SHAPE_NAMES, Term, evaluate_term, standardize_rows
from featscreen.stats.ridge import Loss, MultinomialLoss, SquaredLoss
from featscreen.stats.row_structure import RowStructure

# Each step computes the exact gains of this many linear terms, and of this many columns' curves.
LINEAR_COUNT, CURVE_COUNT = 256, 12
# The number of candidate pairs that one search adds.
PAIR_COUNT = 8
# Limits on the columns and the multiplications in one search of all pairs.
MAX_PAIRED_COUNT, MAX_PAIR_SEARCH_COST = 1000, 2**28
MAX_TERMS_PER_COLUMN = 4
ITERATIONS_PER_STEP = 4
# The log prior odds against an interaction, and against a further term of a selected column.
PAIR_COST, EXTRA_TERM_COST = 5.0, 1.0
# The expected gain of a null column under the squared loss.
REFERENCE_NOISE_GAIN = 0.25
INDEPENDENT_ROWS = RowStructure()


class PredictiveSelection(NamedTuple):
    """The result of forward selection. Columns are numbered in the order X, Z.

    features : the selected columns of X, in order of entry.
    terms : the model's terms in order of entry, starting with each covariate's linear term.
    """

    features: np.ndarray
    terms: list[Term]


def select_predictive_features(
    X: np.ndarray,
    loss: Loss,
    Z: np.ndarray,
    k: int,
    rng: np.random.Generator,
    leading: ArrayLike = (),
    structure: RowStructure = INDEPENDENT_ROWS,
) -> PredictiveSelection:
    """Add the term that most improves a ridge regression, until it has `k` columns of X.

    Parameters
    ----------
    X : the candidates, with at least `k` columns. NaN is replaced by the column's median.
    loss : the response, from `stats.ridge.create_loss`. Numbers must be standardised.
    Z : the covariates, which are in the model from the start.
    leading : distinct columns of X, the first `k` of which are selected first, in this order.
    structure : the dependence between rows, whose design effect discounts linear terms' gains.
    """
    leading, covariate_count = np.asarray(leading, int)[:k], Z.shape[1]
    covariate_shapes = evaluate_shapes(Z)
    model = GrowingModel(loss, covariate_shapes[0])
    columns = screen_columns(X, model, k, leading, rng)
    shapes = np.concatenate([covariate_shapes, evaluate_shapes(X[:, columns])], axis=1)
    search = _ForwardSearch(shapes, structure, loss, model, covariate_count)
    leading_end = covariate_count + len(leading)
    if len(leading):
        search.add_terms(leading_end, leading_end)
    search.add_terms(covariate_count + k, shapes.shape[1])

    indices = np.concatenate([X.shape[1] + np.arange(covariate_count), columns])
    return PredictiveSelection(
        np.concatenate([leading, indices[search.selected[leading_end:]]]),
        [Term(tuple(indices[list(each.columns)].tolist()), each.shape) for each in search.terms],
    )


class _ForwardSearch:
    """The state of forward selection. Columns are indices into `shapes`, covariates first."""

    def __init__(
        self,
        shapes: np.ndarray,
        structure: RowStructure,
        loss: Loss,
        model: GrowingModel,
        covariate_count: int,
    ) -> None:
        self.selected = list(range(covariate_count))
        self.terms = [Term((column,), "linear") for column in self.selected]
        self._shapes, self._structure, self._model = shapes, structure, model
        self._costs = compute_column_costs(shapes[0], model)
        self._has_fitted_variance, self._insignificant_count = isinstance(loss, SquaredLoss), 0
        self._pairs: dict[Term, np.ndarray] = {}
        self._discriminant = None
        if isinstance(loss, MultinomialLoss):
            self._discriminant = Discriminant(loss.codes, loss.output_count)
            for values in shapes[0, :covariate_count]:
                self._discriminant.add_term(values)

    def add_terms(self, size: int, column_count: int) -> None:
        """Select up to `size` of the first `column_count` columns, and their significant terms."""
        shapes = self._shapes[:, :column_count]
        # The bound on the terms stops a noiseless response from taking all of them.
        for step in range(MAX_TERMS_PER_COLUMN * size):
            # Steps 0 to 4, 6, 8, 12, 16, 24 and so on scan all shapes, and the others only one.
            if step.bit_count() <= 1 or (step % 3 == 0 and (step // 3).bit_count() == 1):
                gains = estimate_shape_gains(shapes, self._model)
                self._search_all_pairs(shapes[1], gains.max(axis=0), step)
            else:
                gains[0] = estimate_shape_gains(shapes[:1], self._model)
                self._search_pairs(shapes[1], self.selected[-1:])
            has_spare_term = len(self.terms) < MAX_TERMS_PER_COLUMN * len(self.selected)
            if not (term := self._choose_term(gains, size - len(self.selected), has_spare_term)):
                return
            self.terms.append(term)
            self.selected += [column for column in term.columns if column not in self.selected]
            values = self._evaluate_term(term)
            # Relaxing the penalty of insignificant terms would fit the noise that selected them.
            (gain,) = self._model.compute_gains(values[None])
            is_significant = gain > np.log(self._shapes.shape[1])
            self._insignificant_count += not is_significant
            self._model.add_terms(values[None], ITERATIONS_PER_STEP, has_heavy_tails=is_significant)
            if self._discriminant:
                self._discriminant.add_term(values)

    def _evaluate_term(self, term: Term) -> np.ndarray:
        return standardize_rows(evaluate_term(term, self._shapes[0], self._shapes[1]))

    def _search_all_pairs(self, scores: np.ndarray, gains: np.ndarray, step: int) -> None:
        """Search the partners of each selected column, and the pairs of the most promising ones."""
        self._search_pairs(scores, self.selected)
        if step.bit_count() > 1:
            return
        # The factors of an interaction without main effects still change the residual variance.
        residuals = self._model.residuals
        variances = standardize_rows(np.square(residuals).sum(axis=1))
        priorities = gains + np.square(np.square(scores) @ variances) / (4 * len(variances))
        count = min(MAX_PAIRED_COUNT, int(np.sqrt(MAX_PAIR_SEARCH_COST / len(variances))))
        columns = np.argsort(-priorities, kind="stable")[:count]
        self._add_pairs(columns[find_partners(scores[columns], np.arange(len(columns)), residuals)])

    def _search_pairs(self, scores: np.ndarray, anchors: list[int]) -> None:
        self._add_pairs(find_partners(scores, np.array(anchors, int), self._model.residuals))

    def _add_pairs(self, pairs: np.ndarray) -> None:
        for first, second in np.sort(pairs[:PAIR_COUNT]).tolist():
            term = Term((first, second), "rank")
            if first != second and term not in self._pairs and term not in self.terms:
                self._pairs[term] = self._evaluate_term(term)

    def _choose_term(self, gains: np.ndarray, free_count: int, has_spare_term: bool) -> Term | None:
        """Return the best term with at most `free_count` new columns, or None if there is none.

        A term without a new column needs a positive net gain, and `has_spare_term`.
        """
        is_new = np.ones(gains.shape[1], bool)
        is_new[self.selected] = False
        cost_scale = self._compute_cost_scale()
        costs = cost_scale * self._costs[: len(is_new)]
        linear_columns, shape_indices, columns = self._shortlist_main_effects(gains, costs, is_new)
        pairs = list(self._pairs)
        values = np.vstack([self._shapes[shape_indices, columns], *self._pairs.values()])
        main_gains, pair_gains = np.split(self._model.compute_gains(values), [len(columns)])
        for index in np.argsort(-pair_gains)[2 * PAIR_COUNT :]:
            del self._pairs[pairs[index]]
        net_gains = np.append(
            main_gains * SHAPE_DISCOUNTS[shape_indices] - SHAPE_COSTS[shape_indices],
            pair_gains * NONLINEAR_DISCOUNT - PAIR_COST,
        )
        pair_columns = np.array([each.columns for each in pairs], int).reshape(-1, 2)
        new_counts = np.append(is_new[columns], is_new[pair_columns].sum(axis=1))
        # Each new column pays for the number of columns that it is the best of.
        net_gains -= np.where(new_counts, new_counts * np.log(len(is_new)), EXTRA_TERM_COST)
        is_allowed = np.where(
            new_counts, new_counts <= free_count, has_spare_term & (net_gains > 0)
        )
        for index in np.flatnonzero(is_allowed)[np.argsort(-net_gains[is_allowed], kind="stable")]:
            if index >= len(columns):
                self._pairs.pop(term := pairs[index - len(columns)], None)
            elif index < (count := len(linear_columns)):
                if self._discriminant:
                    linear_gains = self._discriminant.adjust_gains(
                        values[:count], main_gains[:count]
                    )
                else:
                    # A determinantal prior, since copies of a selected column share its high rank.
                    dilution = cost_scale * self._model.compute_redundancy(values[:count])
                    linear_gains = main_gains[:count] - costs[linear_columns] - dilution
                term = Term((int(linear_columns[linear_gains.argmax()]),), "linear")
            else:
                term = Term((int(columns[index]),), SHAPE_NAMES[shape_indices[index]])
            if term not in self.terms:
                return term
        return None

    def _compute_cost_scale(self) -> float:
        """Return the multiplier of the columns' costs, which rank the linear terms.

        It follows the gains of null columns. Those vanish as classes become separable, so that
        unscaled costs alone would choose. Dependence between rows inflates them, and so does a
        residual variance that insignificant terms have overfitted.
        """
        structure, residuals = self._structure, self._model.residuals
        scale = min(self._model.estimate_noise_gain() / REFERENCE_NOISE_GAIN, 1)
        if self._has_fitted_variance:
            # Akaike's final prediction error, with Kish's effective sample size.
            size = len(residuals) / max(
                structure.estimate_design_effect(np.ones_like(residuals)), 1
            )
            scale *= (size + self._insignificant_count) / max(size - self._insignificant_count, 1)
        return scale * max(structure.estimate_design_effect(residuals), 1)

    def _shortlist_main_effects(
        self, gains: np.ndarray, costs: np.ndarray, is_new: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the best new linear columns, and the shapes and columns of the whole shortlist.

        The shortlist has those linear terms, the best new curves and the selected columns' shapes.
        """
        new_columns = np.flatnonzero(is_new)
        linear_columns = new_columns[_find_largest((gains[0] - costs)[new_columns], LINEAR_COUNT)]
        curved_columns = new_columns[_find_largest(gains[1:].max(axis=0)[new_columns], CURVE_COUNT)]
        other_columns = np.append(curved_columns, self.selected).astype(int)
        shape_indices = np.tile(np.arange(len(gains)), len(other_columns))
        return (
            linear_columns,
            np.append(np.zeros_like(linear_columns), shape_indices),
            np.append(linear_columns, other_columns.repeat(len(gains))),
        )


def _find_largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the sorted indices of the `count` largest values."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.sort(np.argpartition(-values, count)[:count])
