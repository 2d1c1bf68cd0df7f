"""DCFS with networks shared by all columns, and ridge regression heads for each column.

No network receives a column together with y. So permuting a column changes only its heads, whose
coefficients and leave-one-out errors have closed forms.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch

from featscreen._utils.progress import track_progress
from featscreen.nn.layers import create_generator
from featscreen.nn.models.conditional_vae import SharedVAE, evaluate_polynomial_basis
from featscreen.selectors.base import Problem
from featscreen.selectors.dcfs.statistic import CovariateModel, FittedBlock, NetworkSettings
from featscreen.stats.adjustment import (
    compute_principal_basis,
    compute_residuals,
)
from featscreen.stats.column_ranks import compute_normal_scores
from featscreen.stats.columns import BLOCK_CELLS, iter_column_slices, standardize
from featscreen.stats.leave_one_out import compute_error_reduction, compute_ridge_factors
from featscreen.stats.permutation import draw_permutations

# Ridge penalties per row. Shrinkage that does not vanish with n keeps noise in the many weak
# directions from masking the few strong ones.
CODE_PENALTY = 0.3
CONDITION_PENALTY = 0.1
# Scales of the prior's conditions: two basis functions of y's residual, and interactions with Z.
ERROR_BASIS_SCALES = (1.0, 0.5)
INTERACTION_SCALE = 0.3
MAX_INTERACTIONS = 5

# With BLOCK_CELLS, these bound the size of one matrix product.
MAX_PERMUTATIONS_PER_CHUNK = 256
MAX_BLOCK_COLUMNS = 2048


@dataclass(frozen=True)
class RidgeOperands:
    """Regression targets and precomputed ridge factors, each of shape (variables, sets, rows).

    They depend either on the candidate columns only (one set per column), or on y and Z only.
    """

    targets: np.ndarray
    heads: np.ndarray

    def permute_rows(
        self, set_indices: np.ndarray | slice, permutations: np.ndarray
    ) -> RidgeOperands:
        """Return one set for each pair of an entry of `set_indices` and a row permutation."""
        arrays = (
            np.take(array[:, set_indices], permutations, axis=-1)
            for array in (self.targets, self.heads)
        )
        return RidgeOperands(
            *(array.reshape(len(array), -1, permutations.shape[1]) for array in arrays)
        )


@dataclass(frozen=True)
class SharedEncoderBlock(FittedBlock):
    """A block of encoded columns, scored by closed-form leave-one-out ridge regression."""

    features: RidgeOperands
    response: RidgeOperands
    strata: list[np.ndarray]
    rng: np.random.Generator

    @property
    def column_count(self) -> int:
        return self.features.targets.shape[1]

    def iter_permuted_estimates(
        self, columns: np.ndarray, permutation_count: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pair each of a permutations of the columns with each of b permutations of y.

        This gives a * b pairings from a + b permutations. Under the null hypothesis the pairings
        are exchangeable, so the rank of the observed one is uniform.
        """
        row_count = self.features.targets.shape[-1]
        max_vector_count = max(1, BLOCK_CELLS // row_count)
        y_count = min(permutation_count, MAX_PERMUTATIONS_PER_CHUNK, max_vector_count)
        y = self.response.permute_rows(
            slice(None), draw_permutations(self.strata, y_count, self.rng, keep_first=True)
        )
        x_count, chunk_size = (
            math.ceil(permutation_count / y_count),
            max(1, min(max_vector_count, MAX_PERMUTATIONS_PER_CHUNK) // len(columns)),
        )
        for start in range(0, x_count, chunk_size):
            permutations = draw_permutations(
                self.strata, min(chunk_size, x_count - start), self.rng, keep_first=not start
            )
            x = self.features.permute_rows(columns, permutations)
            information = compute_error_reduction(y.heads, x.targets).T / 2
            error_difference = compute_error_reduction(x.heads, y.targets)
            yield information.reshape(len(columns), -1), error_difference.reshape(len(columns), -1)


def fit_shared_networks(
    problem: Problem,
    covariate_model: CovariateModel,
    settings: NetworkSettings,
    generator: torch.Generator,
) -> Iterator[FittedBlock]:
    """Encode the columns and yield their ridge heads, one block at a time."""
    vae = _get_shared_vae(settings.epochs, str(generator.device))
    response = _build_response_operands(problem, covariate_model)
    row_count, column_count = problem.X.shape
    block_size = max(1, min(MAX_BLOCK_COLUMNS, BLOCK_CELLS // 4 // row_count))
    blocks = list(iter_column_slices(column_count, block_size))
    for block in track_progress(blocks, "Testing columns", "blocks"):
        codes = vae.encode_values(
            settings.transform_columns(problem.X[:, block], covariate_model.basis).T
        )
        features = RidgeOperands(codes, compute_ridge_factors(codes, CODE_PENALTY * row_count))
        yield SharedEncoderBlock(features, response, covariate_model.strata, problem.rng)


@lru_cache
def _get_shared_vae(epochs: int, device: str) -> SharedVAE:
    """Return the trained VAE. It does not depend on the data, so it is cached across fits."""
    vae = SharedVAE(create_generator(0, device))
    vae.fit(epochs)
    return vae


def _build_response_operands(problem: Problem, covariate_model: CovariateModel) -> RidgeOperands:
    """Build the regression targets (residuals of y given Z) and the prior's ridge factors."""
    errors, row_count = covariate_model.errors / covariate_model.scale, len(problem.X)
    if problem.y.n_classes:
        main_effects = conditions = standardize(errors[:, 1:])
    else:
        conditions = (
            evaluate_polynomial_basis(compute_normal_scores(errors)[:, 0], len(ERROR_BASIS_SCALES))
            * ERROR_BASIS_SCALES
        )
        main_effects = conditions[:, :1]
    covariate_components = compute_principal_basis(
        compute_normal_scores(problem.Z), max(1, MAX_INTERACTIONS // main_effects.shape[1])
    )
    interactions = (main_effects[:, :, None] * standardize(covariate_components)[:, None]).reshape(
        row_count, -1
    )
    conditions = np.hstack([conditions, INTERACTION_SCALE * interactions])
    targets, design = (
        compute_residuals(array, covariate_model.basis).T[:, None].astype(np.float32)
        for array in (errors, conditions)
    )
    return RidgeOperands(targets, compute_ridge_factors(design, CONDITION_PENALTY * row_count))
