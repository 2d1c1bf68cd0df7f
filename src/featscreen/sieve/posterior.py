"""Posterior draws from several chains, which run until they agree."""

from dataclasses import dataclass

import numpy as np

from featscreen.sieve.chain import Chain, run_chains
from featscreen.sieve.working_set import WorkingSet

# The lengths of the runs, in sweeps.
SAMPLING_SCHEDULE = (4, 4, 8, 8)
# Sampling continues while some inclusion probability has a larger standard error between chains.
MAX_STANDARD_ERROR = 0.06
# The first run suffices if it leaves no room for a set of several features, which needs more draws:
# features below the first probability are then in at most the second fraction of the draws.
MIN_CERTAIN_PROBABILITY, MAX_UNCERTAIN_FRACTION = 0.95, 0.7
# The largest of many errors falls slowly, but the FDR averages them. So from this many certain
# features on, it suffices that the sum of the squared errors is at most this for each of those.
MIN_CERTAIN_COUNT, MAX_VARIANCE_PER_FEATURE = 10, 0.01


@dataclass(frozen=True)
class Posterior:
    """`inclusions[chain, draw, i]` is whether column `working_set.columns[i]` was in the model.

    `model_terms` are the optional terms of a draw of median size. `error_factor` is the factor by
    which the fraction of draws that miss a set understates the set's error.
    """

    working_set: WorkingSet
    inclusions: np.ndarray
    model_terms: np.ndarray
    error_factor: float = 1.0

    def compute_inclusion_probabilities(self, feature_count: int) -> np.ndarray:
        """Return one probability for each candidate; 0 outside the working set."""
        probabilities, columns = np.zeros(feature_count), self.working_set.columns
        probabilities[columns[columns < feature_count]] = self.inclusions.mean(axis=(0, 1))
        return probabilities


def draw_posterior(chains: list[Chain], working_set: WorkingSet) -> Posterior:
    """Run warmed-up chains until they agree, or the schedule ends."""
    runs = []
    for sweep_count in SAMPLING_SCHEDULE:
        runs.append(run_chains(chains, working_set, sweep_count))
        inclusions = np.concatenate(runs, axis=1)
        errors = inclusions.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(len(chains))
        is_certain = inclusions.mean(axis=(0, 1)) >= MIN_CERTAIN_PROBABILITY
        is_precise = errors.max(initial=0) <= MAX_STANDARD_ERROR or (
            (count := is_certain.sum()) >= MIN_CERTAIN_COUNT
            and errors @ errors <= MAX_VARIANCE_PER_FEATURE * count
        )
        uncertain_fraction = inclusions[..., ~is_certain].any(axis=2).mean()
        if is_precise and (len(runs) > 1 or uncertain_fraction <= MAX_UNCERTAIN_FRACTION):
            break
    median = sorted(chains, key=lambda chain: len(chain.indices))[len(chains) // 2]
    return Posterior(working_set, inclusions, working_set.get_terms(median.indices))
