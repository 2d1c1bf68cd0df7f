"""Training data and schedule for networks that compute their gradients without autograd."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import torch
from torch import Tensor

from featscreen.nn.losses import get_scalar, to_tensor
from featscreen.nn.optimizers import OptimizerFactory
from featscreen.nn.training import RowIndex, run_gradient_descent, take_rows


class ManualGradientNetwork(Protocol):
    """A network that implements its own backward pass."""

    @property
    def parameters(self) -> list[Tensor]: ...

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        """Return the gradients of `parameters` for the loss on `rows`.

        `progress` is the completed fraction of training, in [0, 1].
        """


@dataclass(frozen=True)
class TrainingTask:
    """Standardized `X` (n, p), `targets` (n, m; one-hot for classes), and the batch schedule."""

    X: Tensor
    targets: Tensor
    is_classification: bool
    generator: torch.Generator
    epochs: int
    batch_size: int

    @classmethod
    def create_from_arrays(
        cls,
        X: np.ndarray,
        targets: np.ndarray,
        *,
        is_classification: bool,
        generator: torch.Generator,
        max_batch_size: int,
        count_epochs: Callable[[int], int],
    ) -> Self:
        """Create a task with batches of near-equal size, at most `max_batch_size`.

        `count_epochs` maps the number of batches per epoch to the number of epochs.
        """
        batch_count = math.ceil(len(X) / max_batch_size)
        return cls(
            X=torch.from_numpy(X).to(generator.device),
            targets=to_tensor(targets, generator.device),
            is_classification=is_classification,
            generator=generator,
            epochs=count_epochs(batch_count),
            batch_size=math.ceil(len(X) / batch_count),
        )

    @property
    def output_size(self) -> int:
        return self.targets.shape[1]

    @property
    def step_count(self) -> int:
        return self.epochs * math.ceil(len(self.X) / self.batch_size)

    def compute_output_gradient(self, outputs: Tensor, rows: RowIndex) -> Tensor:
        """Return the gradient of `compute_prediction_loss` with respect to `outputs`."""
        targets, row_count = take_rows(self.targets, rows), outputs.shape[0]
        if self.is_classification:
            return outputs.softmax(1).sub_(targets).div_(get_scalar(row_count))
        return outputs.sub(targets).mul_(get_scalar(2 / row_count))

    @torch.inference_mode()
    def train_network(
        self,
        network: ManualGradientNetwork,
        optimizer: OptimizerFactory,
        *,
        epoch_multiplier: float = 1,
        after_step: Callable[[], None] | None = None,
    ) -> None:
        """Train `network` in place for `epoch_multiplier * epochs` epochs, rounded up."""
        run_gradient_descent(
            network.parameters,
            network.compute_gradients,
            optimizer,
            epochs=math.ceil(epoch_multiplier * self.epochs),
            generator=self.generator,
            batching=(len(self.X), self.batch_size),
            after_step=after_step,
        )
