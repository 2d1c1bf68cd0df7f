"""Control designs: each changes one property of a paper's simulation, to isolate its effect."""

from dataclasses import replace

import numpy as np

from featscreen.data.dataset import Dataset
from featscreen.data.real import with_noise
from featscreen.data.sample import Sample
from featscreen.data.simulations.deepfs import cauchy, genotypes
from featscreen.data.simulations.deepvib import example_3
from featscreen.data.simulations.model import sum_terms
from featscreen.stats.column_ranks import compute_normal_scores

# tan(x / 2) has a pole at pi.
MAX_TANGENT_INPUT = 2.5


def whole_genotypes(rng: np.random.Generator, n: int, p: int, rho: float) -> Sample:
    """Draw DeepFS's Simulation 1, then round X to integer allele counts. y is unchanged."""
    sample = genotypes(rng, n, p, rho)
    return replace(sample, X=sample.X.round())


def light_tails(rng: np.random.Generator, n: int, p: int, rho: float) -> Sample:
    """Draw DeepFS's Simulation 2 with each row scaled to unit RMS, to remove the heavy tails."""
    sample = cauchy(rng, n, p, rho)
    X = sample.X / np.sqrt(np.mean(sample.X**2, axis=1, keepdims=True))
    return replace(sample, X=X, y=sum_terms(sample.terms, X) + rng.standard_normal(n))


def ranked_cauchy(rng: np.random.Generator, n: int, p: int, rho: float) -> Sample:
    """Draw DeepFS's Simulation 2 and convert X and y to normal scores, as `DeepFS` does."""
    sample = cauchy(rng, n, p, rho)
    return replace(
        sample, X=compute_normal_scores(sample.X), y=compute_normal_scores(sample.y[:, None])[:, 0]
    )


def one_known(rng: np.random.Generator, dataset: Dataset, p: int, given: str) -> Sample:
    """Draw DeepFS's Simulation 3 with the true feature named `given` turned into a covariate."""
    sample = with_noise(rng, dataset, p)
    covariate_index = sample.names.index(given)
    return replace(
        sample,
        given=np.array([covariate_index]),
        truth=sample.truth[sample.truth != covariate_index],
    )


def equal_histograms(rng: np.random.Generator, dataset: Dataset, p: int) -> Sample:
    """Draw DeepFS's Simulation 3 in normal scores, so that all columns have the same marginal."""
    sample = with_noise(rng, dataset, p)
    # Jitter breaks ties, which would distinguish the real columns' histograms from the noise's.
    jittered = sample.X + rng.normal(0, 1e-9, sample.X.shape)
    return replace(sample, X=compute_normal_scores(jittered))


def no_poles(rng: np.random.Generator, n: int, p: int, correlated: bool) -> Sample:
    """Draw DeepVIB's Example 3, excluding the rows near a pole of its tangent term."""
    sample = example_3(rng, 2 * n, p, correlated)
    rows = np.flatnonzero(np.abs(sample.X[:, sample.truth[0]]) < MAX_TANGENT_INPUT)[:n]
    return replace(sample, X=sample.X[rows], y=sample.y[rows])
