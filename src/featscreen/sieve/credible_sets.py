"""Error control: disjoint sets of features whose mean posterior error is within a level.

The sets maximise resolution-adjusted power, as in BLiP (Spector and Janson 2025): a set of s
features that contains a true one counts 1 / s.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featscreen.sieve.posterior import MIN_CERTAIN_PROBABILITY, Posterior

MAX_SET_SIZE = 200
# Every member's absolute correlation with the column that the set grew from is at least this, both
# marginally and given the certain features. The ridge allows for duplicates among those.
MIN_CORRELATION, RIDGE = 0.2, 1e-3
MAX_SET_ERROR = 0.3
# A set's probability is lowered by this many Monte Carlo standard errors, because the set was
# chosen for covering these very draws, and because chains that disagree have not converged.
STANDARD_ERROR_COUNT = 0.5
# Sets grow from every column above the second inclusion probability, and from every column above
# the first that no earlier set has absorbed.
SEED_PROBABILITIES = (0.01, 0.2)
# A set stops growing at this error. Before that, each candidate must cut the error by this factor.
MIN_SET_ERROR, ERROR_STEP = 0.005, 0.8
MIN_EXCESS_DRAWS = 0.1
# Columns this strongly correlated are near-duplicates, unless the posterior is this sure of one.
MIN_DUPLICATE_CORRELATION, MAX_DUPLICATE_PROBABILITY = 0.98, 0.9
# The power that one expected false set is worth. Without a price, spare allowance would be spent
# on dropping arbitrary members from a set of indistinguishable columns.
ERROR_PRICE = 0.3
BEAM_WIDTH = 100


@dataclass(frozen=True)
class CredibleSet:
    """Column indices, the most probable first, and the probability that none of them is true."""

    members: np.ndarray
    error: float


def find_credible_sets(
    posterior: Posterior, level: float, max_size: int | None, rng: np.random.Generator
) -> tuple[list[CredibleSet], list[CredibleSet]]:
    """Return the sets to report at `level`, and those of the probable signals that they omit."""
    working_set = posterior.working_set
    inclusions = thin_duplicates(posterior.inclusions, working_set.correlations, rng)
    counts, candidates, factor = posterior.inclusions.sum(axis=(0, 1)), [], posterior.error_factor
    for candidate in grow_candidates(inclusions, working_set.correlations, level, rng, factor):
        members = candidate.members[np.argsort(-counts[candidate.members], kind="stable")]
        candidates.append(CredibleSet(working_set.columns[members], candidate.error))
    selected = select_sets([c for c in candidates if len(c.members) <= (max_size or np.inf)], level)

    # The smallest sets with an error within the level come first, and then the most probable.
    used, unresolved = {member for chosen in selected for member in chosen.members}, []
    for candidate in sorted(candidates, key=lambda c: (max(c.error, level), len(c.members))):
        if used.isdisjoint(candidate.members):
            used.update(candidate.members)
            unresolved.append(candidate)
    return selected, unresolved


def thin_duplicates(
    inclusions: np.ndarray, correlations: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the draws with a random one of each group of near-duplicates that a draw includes.

    The likelihood cannot object to splitting one effect over several copies of a column. A part of
    the copies would then cover most draws, though the true column could be any of them.
    """
    draws = inclusions.reshape(inclusions.shape[0] * inclusions.shape[1], -1).copy()
    is_duplicate = np.abs(correlations) >= MIN_DUPLICATE_CORRELATION
    is_uncertain = draws.mean(axis=0) <= MAX_DUPLICATE_PROBABILITY
    columns = np.flatnonzero((is_duplicate.sum(axis=1) > 1) & is_uncertain)
    draw_indices, members = np.nonzero(draws[:, columns])
    members, priorities = columns[members], rng.random(len(members))
    for offset in range(1, np.bincount(draw_indices).max(initial=0)):
        first = np.flatnonzero(draw_indices[offset:] == draw_indices[:-offset])
        first = first[is_duplicate[members[first], members[first + offset]]]
        dropped = first + offset * (priorities[first + offset] < priorities[first])
        draws[draw_indices[dropped], members[dropped]] = False
    return draws.reshape(inclusions.shape)


def find_substitutes(correlations: np.ndarray, is_certain: np.ndarray) -> np.ndarray:
    """Return the (f, f) mask of the pairs of columns that may share a set.

    Columns that are correlated only through the certain features cannot replace each other. A set
    of many such columns would cover most draws merely because the prior expects further features.
    """
    loadings = correlations[is_certain].astype(np.float64)
    gram = loadings[:, is_certain] + RIDGE * np.eye(len(loadings))
    partial = correlations - loadings.T @ np.linalg.solve(gram, loadings)
    # A pair with a certain column has no partial correlation, and so no limit on it.
    deviations = np.sqrt(partial.diagonal().clip(min=0)) * ~is_certain
    is_close = np.abs(partial) >= MIN_CORRELATION * np.outer(deviations, deviations)
    return is_close & (np.abs(correlations) >= MIN_CORRELATION)


def grow_candidates(
    inclusions: np.ndarray,
    correlations: np.ndarray,
    level: float,
    rng: np.random.Generator,
    error_factor: float = 1.0,
) -> list[CredibleSet]:
    """Grow nested sets greedily around each probable column.

    `inclusions` has shape (chain_count, draw_count, f), and `draw_count` is a multiple of 64.
    `error_factor` multiplies each candidate's error.
    """
    chain_count, total = len(inclusions), inclusions.shape[0] * inclusions.shape[1]
    draws = inclusions.reshape(total, -1)
    counts, order = draws.sum(axis=0), rng.permutation(draws.shape[1])
    order = order[np.argsort(-counts[order], kind="stable")][: np.count_nonzero(counts)]
    counts, correlations = counts[order], correlations[np.ix_(order, order)]
    is_substitute = find_substitutes(correlations, counts >= MIN_CERTAIN_PROBABILITY * total)
    bits = np.ascontiguousarray(np.packbits(draws.T[order], axis=1)).view(np.uint64)
    is_absorbed, candidates = np.zeros(len(order), bool), []
    for seed in np.flatnonzero(counts >= SEED_PROBABILITIES[0] * total):
        if is_absorbed[seed] and counts[seed] < SEED_PROBABILITIES[1] * total:
            continue
        pool = np.flatnonzero(is_substitute[seed])
        # The correlations of a mostly missing column, even with itself, are shrunk toward zero.
        pool = np.union1d(pool, seed)
        pool_bits, pool_counts = bits[pool], counts[pool]
        members, missed, max_error = [seed], ~bits[seed], max(MAX_SET_ERROR, level)
        miss_rate = 1 - counts[seed] / total
        while True:
            if miss_rate <= max_error:
                rates = np.bitwise_count(missed).reshape(chain_count, -1).mean(axis=1) / 64
                margin = STANDARD_ERROR_COUNT * rates.std(ddof=1) / np.sqrt(chain_count)
                if (error := error_factor * (rates.mean() + margin)) <= max_error:
                    candidates.append(CredibleSet(order[np.sort(members)], error))
                    max_error = max(ERROR_STEP * error, level if error > level else 0)
            if len(members) == MAX_SET_SIZE or miss_rate <= min(MIN_SET_ERROR, level / 2):
                break
            gains = np.bitwise_count(pool_bits & missed).sum(axis=1)
            # A substitute is in the model when the set is not. A column of another signal covers
            # only as many of those draws as independence predicts.
            exclusivity, excess = gains / pool_counts, gains - miss_rate * pool_counts
            best = np.argmax(merits := exclusivity * excess * (excess > MIN_EXCESS_DRAWS))
            if not merits[best]:
                break
            members.append(pool[best])
            is_absorbed[pool[best]] |= exclusivity[best] > miss_rate
            missed, miss_rate = missed & ~pool_bits[best], miss_rate - gains[best] / total
    return candidates


class _Solution(NamedTuple):
    """Disjoint sets, with their summed error less its allowance, utility and members."""

    excess: float = 0.0
    utility: float = 0.0
    members: frozenset[int] = frozenset()
    sets: tuple[CredibleSet, ...] = ()


def compute_utility(candidate: CredibleSet, level: float) -> float:
    """Return the set's expected power, less a price on its error relative to `level`."""
    return (1 - candidate.error) / len(candidate.members) - ERROR_PRICE * (candidate.error - level)


def select_sets(candidates: list[CredibleSet], level: float) -> list[CredibleSet]:
    """Return disjoint candidates of high total utility whose mean error is at most `level`.

    This is a beam search over the groups of candidates that share a lead. `scipy.optimize.milp`
    gains under 1% in power, takes ten times as long, and can write to standard output.
    """
    groups: dict[int, list[_Solution]] = {}
    for each in sorted(candidates, key=lambda candidate: candidate.error):
        members = frozenset(each.members.tolist())
        option = _Solution(each.error - level, compute_utility(each, level), members, (each,))
        groups.setdefault(each.members[0], []).append(option)
    beam = [_Solution()]
    for options in groups.values():
        beam += [
            _Solution(
                a.excess + b.excess, a.utility + b.utility, a.members | b.members, a.sets + b.sets
            )
            for a in beam
            for b in options
            if a.members.isdisjoint(b.members)
        ]
        # Keep the solutions that no other beats on both counts, thinned evenly between the ends.
        beam.sort(key=lambda solution: (solution.excess, -solution.utility))
        utilities = np.array([solution.utility for solution in beam])
        front = np.flatnonzero(utilities >= np.maximum.accumulate(utilities))
        kept = np.linspace(0, len(front) - 1, min(len(front), BEAM_WIDTH)).round().astype(int)
        beam = [beam[index] for index in front[kept]]
    return list(
        max((each for each in beam if each.excess <= 0), key=lambda each: each.utility).sets
    )
