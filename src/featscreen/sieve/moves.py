"""The compiled Metropolis-Hastings moves between models.

Both moves leave the exact posterior invariant. `exchange_terms` proposes from a Gaussian
approximation of the likelihood, under which all terms of the working set can be weighed at once,
and corrects for the approximation when it accepts.
"""

import math
from typing import NamedTuple

import numpy as np

from featscreen._utils.kernels import compile_kernel
from featscreen.sieve.families.likelihoods import FAST, Likelihood, compute_log_likelihood
from featscreen.sieve.prior import (
    KIND_COUNT,
    ModelPrior,
    compute_log_moment,
    compute_log_prior_odds,
)
from featscreen.sieve.weighing import (
    IMPOSSIBLE,
    Pivot,
    Regression,
    add_log_bayes_factors,
    compute_log_bayes_factor,
    draw_term,
)
from featscreen.sieve.working_set import WorkingSet


class Approximation(NamedTuple):
    """The log-likelihood -sum(weights * eta**2 - 2 * targets * eta) / (2 * scale**2).

    weights, targets : of shape (output_count, n).
    gram : the (m, output_count, m) weighted inner products of terms, computed on first use.
    has_gram : for which terms `gram` has been computed.
    """

    weights: np.ndarray
    targets: np.ndarray
    gram: np.ndarray
    has_gram: np.ndarray


class State(NamedTuple):
    """A model, in arrays with spare capacity. Its k terms are `indices[:k]`, the fixed ones first.

    precisions : each term's prior precision, times scale**2.
    coefficients, predictor : of shapes (output_count, capacity) and (output_count, n).
    """

    indices: np.ndarray
    precisions: np.ndarray
    coefficients: np.ndarray
    predictor: np.ndarray


class _Counts(NamedTuple):
    """How many of a model's terms involve each candidate, and how many are of each kind.

    cases : for every term, its index in the table of `compute_log_prior_odds`.
    """

    owners: np.ndarray
    kinds: np.ndarray
    cases: np.ndarray


@compile_kernel(fastmath=FAST)
def _add_multiple(out: np.ndarray, factor: float, values: np.ndarray) -> None:
    for index in range(len(out)):
        out[index] += factor * values[index]


@compile_kernel(fastmath=FAST)
def _add_rows(out: np.ndarray, factors: np.ndarray, rows: np.ndarray, indices: np.ndarray) -> None:
    """Add `factors @ rows[indices]` to `out`, four rows at a time to save memory traffic."""
    for start in range(0, len(factors) - 3, 4):
        f0, f1, f2, f3 = factors[start], factors[start + 1], factors[start + 2], factors[start + 3]
        r0, r1 = rows[indices[start]], rows[indices[start + 1]]
        r2, r3 = rows[indices[start + 2]], rows[indices[start + 3]]
        for index in range(len(out)):
            out[index] += f0 * r0[index] + f1 * r1[index] + f2 * r2[index] + f3 * r3[index]
    for last in range(len(factors) // 4 * 4, len(factors)):
        _add_multiple(out, factors[last], rows[indices[last]])


@compile_kernel(fastmath=FAST)
def _compute_gram_row(design: np.ndarray, approximation: Approximation, term: int) -> None:
    weighted = np.zeros(approximation.weights.shape)
    for output in range(len(weighted)):
        for row in range(design.shape[1]):
            weighted[output, row] = approximation.weights[output, row] * design[term, row]
    for other in range(len(design)):
        for output in range(len(weighted)):
            total = 0.0
            for row in range(design.shape[1]):
                total += weighted[output, row] * design[other, row]
            approximation.gram[term, output, other] = total
    approximation.has_gram[term] = True


@compile_kernel(fastmath=FAST)
def compute_correction(
    likelihood: Likelihood, weights: np.ndarray, targets: np.ndarray, predictor: np.ndarray
) -> float:
    """Return the exact log-likelihood less the approximate one."""
    total = 0.0
    for output in range(len(predictor)):
        for row in range(predictor.shape[1]):
            value = predictor[output, row]
            total += value * (weights[output, row] * value - 2 * targets[output, row])
    return compute_log_likelihood(likelihood, predictor) + total / (2 * likelihood.scale**2)


@compile_kernel(fastmath=FAST)
def _count_term(owners: np.ndarray, kind: int, term: int, change: int, counts: _Counts) -> int:
    """Add `change` to the term's counts, and return the change in the number of features."""
    owner_counts, kind_counts, cases = counts
    kind_counts[kind] += change
    feature_change = 0
    for side in range(2):
        owner = owners[term, side]
        owner_counts[owner] += change
        if owner_counts[owner] == (change > 0):
            feature_change += change
            for other in range(len(cases)):
                is_shared = (owners[other, 0] == owner) | (owners[other, 1] == owner)
                cases[other] -= np.int32(change) if is_shared else np.int32(0)
    return feature_change


@compile_kernel(fastmath=FAST)
def _make_pivot(output_count: int, capacity: int, term_count: int) -> Pivot:
    return Pivot(
        np.zeros((output_count, capacity)),
        np.zeros((output_count, term_count)),
        np.zeros(output_count),
        np.zeros(output_count),
    )


@compile_kernel(fastmath=FAST)
def _compute_products(
    addition: Pivot, regression: Regression, gram_row: np.ndarray, indices: np.ndarray
) -> None:
    """Fill `addition.products` from the added term's `gram_row` and the model's `indices`."""
    factors, slots = np.zeros(len(indices)), np.arange(len(indices))
    for output in range(len(addition.means)):
        products, variance = addition.products[output], addition.variances[output]
        for slot in slots:
            factors[slot] = -variance * gram_row[output, indices[slot]]
        products.fill(0.0)
        _add_multiple(products, variance, gram_row[output])
        _add_rows(products, factors, regression.projections[output], slots)


@compile_kernel(fastmath=FAST)
def _update_regression(regression: Regression, pivot: Pivot, size: int, sign: float) -> None:
    """Apply the rank-one update that adds a term (`sign` 1) or removes it (`sign` -1)."""
    for output in range(len(pivot.means)):
        loadings, products = pivot.loadings[output], pivot.products[output]
        factor, mean = sign / pivot.variances[output], pivot.means[output]
        for slot in range(size):
            weight = factor * loadings[slot]
            _add_multiple(regression.inverse[output, slot, :size], weight, loadings)
            _add_multiple(regression.projections[output, slot], weight, products)
            regression.means[output, slot] += weight * mean
        norms, scores = regression.norms[output], regression.scores[output]
        for term in range(len(products)):
            norms[term] -= factor * products[term] ** 2
            scores[term] -= factor * products[term] * mean


@compile_kernel(fastmath=FAST)
def _describe_addition(
    addition: Pivot, removal: Pivot, regression: Regression, size: int, term: int, precision: float
) -> None:
    """Fill `addition`, apart from its products, for adding `term` to the model less `removal`."""
    for output in range(len(addition.means)):
        product = removal.products[output, term]
        ratio = product / removal.variances[output]
        variance = 1 / (max(regression.norms[output, term] + ratio * product, 0.0) + precision)
        score = regression.scores[output, term] + ratio * removal.means[output]
        addition.variances[output], addition.means[output] = variance, variance * score
        for slot in range(size):
            projection = regression.projections[output, slot, term]
            loading = ratio * removal.loadings[output, slot] - projection
            addition.loadings[output, slot] = variance * loading


@compile_kernel(fastmath=FAST)
def _copy(out: np.ndarray, values: np.ndarray) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = values[row, column]


@compile_kernel(fastmath=FAST)
def exchange_terms(
    terms: WorkingSet,
    prior: ModelPrior,
    likelihood: Likelihood,
    approximation: Approximation,
    regression: Regression,
    state: State,
    size: int,
    uniforms: np.ndarray,
    normals: np.ndarray,
    new_precisions: np.ndarray,
    has_moment: bool,
    inclusions: np.ndarray,
) -> int:
    """Take one step for each row of `uniforms`, in place, and return the model's new size.

    A step removes a random term or none, and then draws any term or none to add. Evenly spaced
    steps write to a row of `inclusions` which candidate columns are in the model.
    """
    indices, precisions, coefficients, predictor = state
    weights, targets, gram, has_gram = approximation
    output_count, term_count = regression.norms.shape
    capacity, design, owners = len(indices), terms.design, terms.owners
    owner_counts = np.zeros(len(terms.columns) + 1, np.int64)
    owner_counts[-1] = 2 * capacity
    kinds, fixed_count, cases = terms.kinds, terms.fixed_count, np.zeros(term_count, np.int32)
    for term in range(term_count):
        cases[term] = 3 * kinds[term] + (owners[term, 0] < len(terms.columns))
        cases[term] += owners[term, 1] < len(terms.columns)
    counts, active_count = _Counts(owner_counts, np.zeros(KIND_COUNT, np.int64), cases), 0
    for term in indices[fixed_count:size]:
        active_count += _count_term(owners, kinds[term], term, 1, counts)
    removal = _make_pivot(output_count, capacity, term_count)
    addition = _make_pivot(output_count, capacity, term_count)
    log_odds = np.zeros(3 * KIND_COUNT)
    proposal, moments = np.zeros(term_count + 1, np.float32), np.zeros(term_count, np.float32)
    new_coefficients = np.zeros((output_count, capacity))
    new_predictor = np.zeros((output_count, design.shape[1]))
    correction = compute_correction(likelihood, weights, targets, predictor)
    variance = likelihood.scale**2
    log_moment = compute_log_moment(coefficients, precisions, fixed_count, size, variance)
    stride = len(uniforms) // len(inclusions)

    for step in range(len(uniforms)):
        if step % stride == 0:
            for owner in range(terms.candidate_count):
                inclusions[step // stride, owner] = owner_counts[owner] > 0

        # Of k optional terms, each is removed with weight 1, and none with weight 1 + k / 2.
        optional_count = size - fixed_count
        slot = min(fixed_count + int(uniforms[step, 0] * (1 + 1.5 * optional_count)), size)
        if slot == capacity:
            continue
        removed = indices[slot] if slot < size else -1
        precision = precisions[slot] if removed >= 0 else new_precisions[step]
        for output in range(output_count):
            removal.variances[output], removal.means[output] = 1.0, 0.0
            removal.loadings[output, :size].fill(0.0)
            removal.products[output].fill(0.0)
            if removed >= 0:
                removal.variances[output] = regression.inverse[output, slot, slot]
                removal.means[output] = regression.means[output, slot]
                _add_multiple(
                    removal.loadings[output, :size], 1.0, regression.inverse[output, slot]
                )
                _add_multiple(removal.products[output], 1.0, regression.projections[output, slot])
        if removed >= 0:
            active_count += _count_term(owners, kinds[removed], removed, -1, counts)
            optional_count -= 1

        compute_log_prior_odds(prior, active_count, counts.kinds, log_odds)
        for term in range(term_count):
            proposal[term] = terms.log_weights[term] + log_odds[np.uint32(cases[term])]
        add_log_bayes_factors(
            regression, removal, precision, variance, has_moment, proposal, moments
        )
        for other in range(size):
            if other != slot:
                proposal[indices[other]] = IMPOSSIBLE
        # Detailed balance weighs each outcome by its chance of choosing this same removal.
        log_none = math.log((1 + optional_count / 2) * (1 + 1.5 / (1 + 1.5 * optional_count)))
        proposal[-1] = log_none
        added, log_ratio = draw_term(proposal, removed, uniforms[step, 1])
        added = added if added < term_count else -1
        is_present = added == removed
        for other in range(size):
            is_present |= indices[other] == added
        if is_present:
            if removed >= 0:
                active_count += _count_term(owners, kinds[removed], removed, 1, counts)
            continue
        for sign, term in ((1, added), (-1, removed)):
            log_posterior = log_none
            if term >= 0:
                log_posterior = terms.log_weights[term] + log_odds[cases[term]]
                log_posterior += compute_log_bayes_factor(
                    regression, removal, precision, variance, term
                )
            log_ratio += sign * log_posterior

        # The other coefficients move along their regressions on the removed and added ones.
        if added >= 0:
            _describe_addition(addition, removal, regression, size, added, precision)
        for output in range(output_count):
            row = new_coefficients[output]
            row[:size].fill(0.0)
            _add_multiple(row[:size], 1.0, coefficients[output])
            if removed >= 0:
                factor = -coefficients[output, slot] / removal.variances[output]
                _add_multiple(row[:size], factor, removal.loadings[output])
                row[slot] = 0.0
            new_predictor[output].fill(0.0)
            if added >= 0:
                noise = normals[step, output] * math.sqrt(variance * addition.variances[output])
                value = addition.means[output] + noise
                _add_multiple(
                    row[:size], value / addition.variances[output], addition.loadings[output]
                )
                row[slot] = 0.0
            _add_rows(new_predictor[output], row[:size], design, indices)
            if added >= 0:
                _add_multiple(new_predictor[output], value, design[added])
                row[slot] = value
        new_correction = compute_correction(likelihood, weights, targets, new_predictor)
        # The slot's precision is needed only if it gains a term, and is unchanged if it had one.
        precisions[slot] = precision
        new_log_moment = compute_log_moment(
            new_coefficients, precisions, fixed_count, size + (removed < 0), variance
        )
        log_ratio += new_correction - correction + has_moment * (new_log_moment - log_moment)
        is_accepted = math.log(uniforms[step, 2]) < log_ratio
        kept = added if is_accepted else removed
        if kept >= 0:
            active_count += _count_term(owners, kinds[kept], kept, 1, counts)
        if is_accepted:
            correction, log_moment = new_correction, new_log_moment
            _copy(predictor, new_predictor)
            _copy(coefficients, new_coefficients)
        if kept == removed:
            continue

        if removed >= 0:
            _update_regression(regression, removal, size, -1.0)
        inverse, means, projections = regression.inverse, regression.means, regression.projections
        if added < 0:
            # The last term fills the vacated slot.
            size -= 1
            indices[slot], precisions[slot] = indices[size], precisions[size]
            for output in range(output_count):
                means[output, slot] = means[output, size]
                coefficients[output, slot] = coefficients[output, size]
                for term in range(term_count):
                    projections[output, slot, term] = projections[output, size, term]
                for other in range(size):
                    entry = inverse[output, size, size if other == slot else other]
                    inverse[output, slot, other] = inverse[output, other, slot] = entry
            continue
        size += removed < 0
        indices[slot] = added
        if not has_gram[added]:
            _compute_gram_row(design, approximation, added)
        for output in range(output_count):
            addition.loadings[output, slot], means[output, slot] = addition.variances[output], 0.0
            for other in range(size):
                inverse[output, slot, other] = inverse[output, other, slot] = 0.0
            projections[output, slot].fill(0.0)
        _compute_products(addition, regression, gram[added], indices[:size])
        _update_regression(regression, addition, size, 1.0)
    return size


@compile_kernel(fastmath=FAST)
def _search_sorted(values: np.ndarray, value: float) -> int:
    """Return the first index whose entry is at least `value`, or else the last index."""
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < value else (low, middle)
    return low


@compile_kernel(fastmath=FAST)
def substitute_features(
    terms: WorkingSet, likelihood: Likelihood, state: State, size: int, uniforms: np.ndarray
) -> None:
    """For each row of `uniforms`, propose to replace a feature by a correlated one, in place.

    All the feature's terms move together and keep their coefficients, which `exchange_terms`
    cannot do. This move needs no approximation, so it also mixes when classes are separable.
    """
    indices, _, coefficients, predictor = state
    output_count, row_count = predictor.shape
    proposed_predictor = np.zeros((output_count, row_count))
    substitutes, signs = np.zeros(size, np.int64), np.zeros(size)
    shape_count = len(terms.mirrors)
    current = compute_log_likelihood(likelihood, predictor)
    for step in range(len(uniforms)):
        slot, side = divmod(int(uniforms[step, 0] * 2 * (size - terms.fixed_count)), 2)
        term = indices[terms.fixed_count + slot]
        old = terms.owners[term, side if terms.factors[term, 1] >= 0 else 0]
        if old >= terms.candidate_count:
            continue
        totals = terms.proposal_totals
        new = _search_sorted(totals[old], uniforms[step, 1] * totals[old, -1])
        log_ratio, is_valid = math.log(totals[old, -1] / totals[new, -1]), True
        for slot in range(terms.fixed_count, size):
            term = substitutes[slot] = indices[slot]
            for side in range(2):
                is_valid &= terms.factors[term, side] // shape_count != new
                if terms.owners[term, side] == old:
                    shape = terms.factors[term, side] % shape_count
                    shape = terms.mirrors[shape] if terms.correlations[old, new] < 0 else shape
                    factor, other = new * shape_count + shape, terms.factors[term, 1 - side]
                    key = (max(factor, other) << 32) + min(factor, other) + 1
                    substitutes[slot] = _search_sorted(terms.keys, key)
                    is_valid &= terms.keys[substitutes[slot]] == key
        if not is_valid:
            continue
        _copy(proposed_predictor, predictor)
        for slot in range(terms.fixed_count, size):
            term, substitute = indices[slot], substitutes[slot]
            signs[slot] = 1.0
            if term != substitute:
                product = 0.0
                for row in range(row_count):
                    product += terms.design[term, row] * terms.design[substitute, row]
                signs[slot] = -1.0 if product < 0 else 1.0
                log_ratio += terms.log_weights[substitute] - terms.log_weights[term]
                for output in range(output_count):
                    value = coefficients[output, slot]
                    _add_multiple(proposed_predictor[output], -value, terms.design[term])
                    _add_multiple(
                        proposed_predictor[output], signs[slot] * value, terms.design[substitute]
                    )
        proposed = compute_log_likelihood(likelihood, proposed_predictor)
        if math.log(uniforms[step, 2]) < log_ratio + proposed - current:
            current = proposed
            for slot in range(terms.fixed_count, size):
                indices[slot] = substitutes[slot]
                for output in range(output_count):
                    coefficients[output, slot] *= signs[slot]
            _copy(predictor, proposed_predictor)
