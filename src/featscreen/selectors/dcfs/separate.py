"""DCFS with the paper's separate networks for each column, trained as stacks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from featscreen._utils.progress import track_progress
from featscreen.nn.layers import build_stacked_mlp, get_block_multiplier
from featscreen.nn.losses import to_tensor
from featscreen.nn.models.conditional_vae import ConditionalVAE
from featscreen.nn.optimizers import configure_adam
from featscreen.nn.training import EarlyStopping, train_stack
from featscreen.selectors.base import Problem
from featscreen.selectors.dcfs.statistic import CovariateModel, FittedBlock, NetworkSettings
from featscreen.stats.adjustment import compute_residuals
from featscreen.stats.columns import BLOCK_CELLS, iter_column_slices
from featscreen.stats.permutation import draw_permutations

HIDDEN_SIZES = (64, 64)
LATENT_SIZE = 32
LEARNING_RATE = 1e-3
WEIGHT_DECAY = 1e-4
BATCH_SIZE = 128
PATIENCE = 50

TEST_FRACTION = 0.5
VALIDATION_FRACTION = 0.2
# Test rows are permuted within groups of this size, so the cost is linear in the row count.
MAX_GROUP_SIZE = 16
MAX_STACK_SIZE = 32
MAX_STACK_ROWS = 2**17

RowLoss = Callable[[Tensor, Tensor, bool], Tensor]
"""Maps (rows, source_rows, is_training) to losses of shape (networks, rows).

y and Z are read at `rows`, and the candidate columns at `source_rows`.
"""


@dataclass(frozen=True)
class SeparateNetworksBlock(FittedBlock):
    """Precomputed test-row reductions in negative ELBO (index 0) and in squared error (index 1).

    `loss_reductions` has shape (2, columns, test rows, group size). Entry [:, j, i, g] pairs test
    row i with the value of column j in row g of the same group.
    """

    loss_reductions: np.ndarray
    rng: np.random.Generator

    @property
    def column_count(self) -> int:
        return self.loss_reductions.shape[1]

    def iter_permuted_estimates(
        self, columns: np.ndarray, permutation_count: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        loss_reductions = self.loss_reductions[:, columns]
        row_count, group_size = loss_reductions.shape[2:]
        max_chunk_size = max(1, BLOCK_CELLS // (row_count * len(columns)))
        for start in range(0, permutation_count, max_chunk_size):
            chunk_size = min(max_chunk_size, permutation_count - start)
            source_indices = draw_permutations(
                [np.arange(group_size)],
                chunk_size * row_count // group_size,
                self.rng,
                keep_first=False,
            ).reshape(chunk_size, row_count)
            if not start:
                source_indices[0] = np.arange(row_count) % group_size
            information, error_difference = loss_reductions[
                :, :, np.arange(row_count), source_indices
            ].mean(axis=-1)
            yield information, error_difference


class _StackTrainer:
    """Trains stacks of networks on one split into training, validation and test rows.

    Permutation p-values need test rows that no network has seen. Without them every row is a test
    row as well, as in the paper, and the quantile rule's null scores share the optimism.
    """

    def __init__(
        self,
        problem: Problem,
        covariate_model: CovariateModel,
        settings: NetworkSettings,
        generator: torch.Generator,
    ) -> None:
        self.epochs, self.generator = settings.epochs, generator
        test_rows = fitting_rows = problem.rng.permutation(len(problem.X))
        self.group_size = 1
        if settings.is_permuted:
            max_test_count = int(TEST_FRACTION * len(test_rows))
            self.group_size = min(MAX_GROUP_SIZE, max_test_count)
            test_rows, fitting_rows = np.split(
                test_rows, [max_test_count - max_test_count % self.group_size]
            )
            # Groups are consecutive test rows, so ordering by stratum keeps most within a stratum.
            rows_by_stratum = np.concatenate(
                [problem.rng.permutation(rows) for rows in covariate_model.strata]
            )
            test_rows = rows_by_stratum[np.isin(rows_by_stratum, test_rows)]
        validation_count = max(1, round(VALIDATION_FRACTION * len(fitting_rows)))
        self.test_rows, self.validation_rows, self.training_rows = (
            torch.as_tensor(rows, device=generator.device)
            for rows in (test_rows, *np.split(fitting_rows, [validation_count]))
        )
        # Evaluation reuses one sample of latent noise, so that losses are comparable.
        self.evaluation_noise = self._sample_noise(len(problem.X))

    def estimate_error_difference(self, x: Tensor, Z: Tensor, y: Tensor) -> Tensor:
        """Regress y on Z, alone and with each row of `x` (columns, n). Return loss reductions."""
        layer_sizes = (1 + Z.shape[1], *HIDDEN_SIZES, y.shape[1])
        stack = build_stacked_mlp(1 + len(x), layer_sizes, self.generator, shared_init=True)
        stack.register_buffer("x", torch.cat([torch.zeros_like(x[:1]), x]))

        def compute_loss(rows: Tensor, source_rows: Tensor, is_training: bool) -> Tensor:
            values = stack.get_buffer("x")[:, source_rows, None]
            predictions = stack(torch.cat([values, Z[rows].expand(len(values), -1, -1)], -1))
            return (predictions - y[rows]).square().sum(-1)

        losses = self._train_and_test(stack, compute_loss)
        return losses[:1] - losses[1:]

    def estimate_information(self, x: Tensor, Z: Tensor, y: Tensor) -> Tensor:
        """Model each row of `x` given Z, and given Z and y. Return the loss reductions."""
        conditions = torch.hstack([Z, y])
        stack = ConditionalVAE(
            2 * len(x), conditions.shape[1], HIDDEN_SIZES, LATENT_SIZE, self.generator
        )
        # The first half of the networks receive zeros in place of y.
        condition_mask = x.new_ones(2 * len(x), 1, conditions.shape[1])
        condition_mask[: len(x), :, Z.shape[1] :] = 0
        stack.register_buffer("condition_mask", condition_mask)
        stack.register_buffer("x", x.repeat(2, 1))

        def compute_loss(rows: Tensor, source_rows: Tensor, is_training: bool) -> Tensor:
            return stack(
                stack.get_buffer("x")[:, source_rows],
                conditions[rows] * stack.get_buffer("condition_mask"),
                self._sample_noise(len(rows)) if is_training else self.evaluation_noise[rows],
            )

        reduced_losses, full_losses = self._train_and_test(stack, compute_loss).chunk(2)
        return reduced_losses - full_losses

    @torch.no_grad()
    def _train_and_test(self, stack: nn.Module, compute_loss: RowLoss) -> Tensor:
        """Train `stack`, and return its losses (networks, test rows, group size)."""

        def compute_mean_loss(rows: Tensor, *, is_training: bool) -> Tensor:
            return compute_loss(rows, rows, is_training).mean(-1)

        train_stack(
            stack,
            lambda batch: compute_mean_loss(self.training_rows[batch], is_training=True),
            configure_adam(LEARNING_RATE, WEIGHT_DECAY),
            epochs=self.epochs,
            generator=self.generator,
            batching=(len(self.training_rows), BATCH_SIZE),
            early_stopping=EarlyStopping(
                lambda: compute_mean_loss(self.validation_rows, is_training=False),
                PATIENCE,
                drop_stopped=True,
            ),
        )
        source_rows = self.test_rows.view(-1, self.group_size).repeat_interleave(self.group_size, 0)
        return torch.stack(
            [compute_loss(self.test_rows, rows, False) for rows in source_rows.T], -1
        )

    def _sample_noise(self, row_count: int) -> Tensor:
        return torch.randn(
            row_count, LATENT_SIZE, generator=self.generator, device=self.generator.device
        )


def fit_separate_networks(
    problem: Problem,
    covariate_model: CovariateModel,
    settings: NetworkSettings,
    generator: torch.Generator,
) -> Iterator[FittedBlock]:
    """Fit two conditional VAEs and a regression for each column, and yield them in blocks."""
    trainer = _StackTrainer(problem, covariate_model, settings, generator)
    Z, y = to_tensor(problem.Z, generator.device), to_tensor(problem.y.matrix, generator.device)
    row_count, column_count = problem.X.shape
    block_size = get_block_multiplier(generator.device) * max(
        1, min(MAX_STACK_SIZE, MAX_STACK_ROWS // row_count)
    )
    blocks = list(iter_column_slices(column_count, block_size))
    for block in track_progress(blocks, "Testing columns", "blocks"):
        values = settings.transform_columns(problem.X[:, block], covariate_model.basis)
        if settings.robust:
            # The networks would exploit any dependence on Z, which permuting destroys.
            values = compute_residuals(values, covariate_model.basis)
        x = to_tensor(values.T, generator.device)
        loss_reductions = torch.stack(
            [trainer.estimate_information(x, Z, y), trainer.estimate_error_difference(x, Z, y)]
        )
        yield SeparateNetworksBlock(loss_reductions.cpu().numpy(), problem.rng)
