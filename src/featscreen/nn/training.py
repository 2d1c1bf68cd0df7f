"""The training loop, and early stopping for stacks of networks."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn

from featscreen._utils.progress import track_progress
from featscreen.nn.optimizers import Adam, OptimizerFactory

RowIndex = Tensor | slice

# Dropping networks copies the stack, so it waits until at most this fraction is still training.
MAX_RUNNING_FRACTION = 0.85


def take_rows(matrix: Tensor, rows: RowIndex) -> Tensor:
    """Return `matrix[rows]` without the overhead of indexing. `slice(None)` returns `matrix`."""
    if isinstance(rows, slice):
        return matrix if rows == slice(None) else matrix[rows]
    return matrix.index_select(0, rows)


@dataclass(frozen=True)
class EarlyStopping:
    """Early stopping settings, applied to each network of a stack independently.

    `compute_loss` returns one validation loss per network. A network stops after `patience`
    epochs without a relative decrease of more than `min_improvement`. With `restore_best`, it
    ends with the weights of its best epoch. With `drop_stopped`, stopped networks are removed from
    the stack until training ends. That requires `restore_best` and Adam, and any data that differ
    between networks must be buffers of the stack.
    """

    compute_loss: Callable[[], Tensor]
    patience: int
    min_improvement: float = 0.0
    restore_best: bool = True
    drop_stopped: bool = False


def run_gradient_descent(
    parameters: list[Tensor],
    compute_gradients: Callable[[RowIndex, float], list[Tensor]],
    optimizer: OptimizerFactory,
    *,
    epochs: int,
    generator: torch.Generator,
    batching: tuple[int, int] | None = None,
    after_step: Callable[[], None] | None = None,
    should_continue: Callable[[], bool] = lambda: True,
) -> None:
    """Update `parameters` in place. Raise FloatingPointError if they end up non-finite.

    Parameters
    ----------
    compute_gradients : called with the batch's rows and the progress, which rises from 0 at the
        first step to 1 at the last.
    batching : (row count, batch size). None means full-batch training.
    after_step : called after each update. It may modify the parameters, as a proximal step does.
    should_continue : called after each epoch. Training stops when it returns False.
    """
    apply_gradients = optimizer(parameters)
    step_count = epochs * (math.ceil(batching[0] / batching[1]) if batching else 1)
    step_index, last_step_index = 0, max(step_count - 1, 1)
    for _ in track_progress(range(epochs), "Training", "epochs"):
        for rows in _sample_batches(batching, generator):
            apply_gradients(compute_gradients(rows, step_index / last_step_index))
            if after_step:
                after_step()
            step_index += 1
        if not should_continue():
            break
    if not math.isfinite(sum(parameter.sum() for parameter in parameters)):
        raise FloatingPointError("Training diverged: the weights contain NaN or infinity.")


@torch.no_grad()
def train_stack(
    stack: nn.Module,
    compute_loss: Callable[[RowIndex], Tensor],
    optimizer: OptimizerFactory,
    *,
    early_stopping: EarlyStopping | None = None,
    **schedule: Any,
) -> Tensor | None:
    """Train `stack` with autograd. With `early_stopping`, return the best validation losses.

    `compute_loss(rows)` returns one loss per network. `schedule` holds keyword arguments for
    `run_gradient_descent`.
    """
    parameters: list[Tensor] = list(stack.parameters())

    @torch.enable_grad()
    def compute_gradients(rows: RowIndex, progress: float) -> list[Tensor]:
        # Fused Adam requires each gradient to have the memory layout of its parameter.
        return [
            gradient.contiguous()
            for gradient in torch.autograd.grad(compute_loss(rows).sum(), parameters)
        ]

    if early_stopping is None:
        run_gradient_descent(parameters, compute_gradients, optimizer, **schedule)
        return None
    apply_gradients = optimizer(parameters)
    tracker = (
        _DroppingTracker(stack, cast("Adam", apply_gradients), early_stopping)
        if early_stopping.drop_stopped
        else _BestEpochTracker(parameters, early_stopping)
    )
    run_gradient_descent(
        parameters,
        compute_gradients,
        lambda _: apply_gradients,
        should_continue=tracker.record_epoch,
        **schedule,
    )
    return tracker.restore_best_weights()


def _sample_batches(
    batching: tuple[int, int] | None, generator: torch.Generator
) -> Iterable[RowIndex]:
    """Return the row indices of each batch of one epoch."""
    if batching is None or batching[1] >= batching[0]:
        return [slice(None)]
    row_count, batch_size = batching
    return torch.randperm(row_count, generator=generator, device=generator.device).split(batch_size)


class _BestEpochTracker:
    """The best validation loss and weights of each network, frozen once that network stops."""

    def __init__(self, weights: list[Tensor], settings: EarlyStopping) -> None:
        self.settings = settings
        self.best_losses = settings.compute_loss()
        self.epochs_since_best = torch.zeros_like(self.best_losses)
        self.checkpoints = [(weight, weight.clone()) for weight in weights if settings.restore_best]

    def record_epoch(self) -> bool:
        """Checkpoint the networks that improved, and return whether any has yet to stop."""
        losses = self.settings.compute_loss()
        improved = (
            losses < self.best_losses - self.settings.min_improvement * self.best_losses.abs()
        )
        improved &= self.epochs_since_best < self.settings.patience
        self.best_losses = torch.where(improved, losses, self.best_losses)
        self.epochs_since_best = torch.where(improved, 0, self.epochs_since_best + 1)
        if improved.any():
            for current, best in self.checkpoints:
                torch.where(improved.view(-1, *[1] * (current.ndim - 1)), current, best, out=best)
        return bool((self.epochs_since_best < self.settings.patience).any())

    def restore_best_weights(self) -> Tensor:
        """Load the checkpoints, if any were kept, and return the best validation losses."""
        for current, best in self.checkpoints:
            current.copy_(best)
        return self.best_losses


class _DroppingTracker(_BestEpochTracker):
    """Also removes stopped networks, so the cost follows the mean epoch count, not the maximum."""

    def __init__(self, stack: nn.Module, optimizer: Adam, settings: EarlyStopping) -> None:
        self.parameters: list[Tensor] = list(stack.parameters())
        super().__init__(self.parameters, settings)
        self.buffers = [(buffer, buffer.clone()) for buffer in stack.buffers()]
        self.moments = optimizer.first_moments + optimizer.second_moments
        self.network_indices = torch.arange(len(self.best_losses), device=self.best_losses.device)
        # The best weights and losses of all networks, including the dropped ones.
        self.results = [tensor.clone() for tensor in self._list_best()]

    def record_epoch(self) -> bool:
        if not super().record_epoch():
            return False
        running = (self.epochs_since_best < self.settings.patience).nonzero()[:, 0]
        if len(running) <= MAX_RUNNING_FRACTION * len(self.network_indices):
            self._store_results()
            buffers = [buffer for buffer, _ in self.buffers]
            counters = [self.epochs_since_best, self.network_indices]
            for tensor in self.parameters + self.moments + self._list_best() + buffers + counters:
                tensor.data = tensor[running]
        return True

    def restore_best_weights(self) -> Tensor:
        self._store_results()
        *weights, losses = self.results
        for tensor, value in [*zip(self.parameters, weights, strict=True), *self.buffers]:
            tensor.data = value
        return losses

    def _list_best(self) -> list[Tensor]:
        return [*(best for _, best in self.checkpoints), self.best_losses]

    def _store_results(self) -> None:
        for result, best in zip(self.results, self._list_best(), strict=True):
            result[self.network_indices] = best
