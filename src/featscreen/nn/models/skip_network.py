"""LassoNet's network: one hidden ReLU layer plus a linear skip connection."""

import numpy as np
import torch
from torch import Tensor, nn

from featscreen.nn.layers import sample_glorot, sample_uniform
from featscreen.nn.models.hierarchy import apply_hierarchical_prox
from featscreen.nn.task import TrainingTask
from featscreen.nn.training import RowIndex, take_rows

# Small, because gradient descent never changes the initial weights outside the row space of X.
INITIAL_WEIGHT_SCALE = 0.03
POWER_ITERATIONS = 4


class SkipNetwork:
    """A residual network whose input columns can be removed during training.

    Each column of `input_weight` holds one feature's skip weights, followed by its hidden-layer
    weights, so one matrix product computes both.
    """

    def __init__(self, task: TrainingTask, hidden_size: int, hierarchy: float) -> None:
        self.task, self.X, self.hierarchy = task, task.X, hierarchy
        self.split_sizes = [task.output_size, hidden_size]
        initial_weight = sample_glorot((task.X.shape[1], sum(self.split_sizes)), task.generator)
        self.input_weight = INITIAL_WEIGHT_SCALE * initial_weight.T.contiguous()
        self.output_weight = sample_glorot((hidden_size, task.output_size), task.generator)
        self.input_bias = task.X.new_zeros(sum(self.split_sizes))
        self.output_bias = task.X.new_zeros(task.output_size)

    @property
    def parameters(self) -> list[Tensor]:
        return [self.input_weight, self.input_bias, self.output_weight, self.output_bias]

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        X = take_rows(self.X, rows)
        skip, hidden = self._apply_input_layer(X)
        output_gradient = self.task.compute_output_gradient(
            torch.addmm(skip + self.output_bias, hidden, self.output_weight), rows
        )
        layer_gradient = torch.cat(
            [output_gradient, (output_gradient @ self.output_weight.T).mul_(hidden.sign())], dim=1
        )
        bias_gradient = layer_gradient.sum(0)
        return [
            layer_gradient.T @ X,
            bias_gradient,
            hidden.T @ output_gradient,
            bias_gradient[: self.task.output_size],
        ]

    def apply_proximal_step(self, shrinkage: float) -> None:
        """Shrink `input_weight` in place. `shrinkage` is the learning rate times the penalty."""
        apply_hierarchical_prox(self.input_weight, self.task.output_size, shrinkage, self.hierarchy)

    def compute_skip_norms(self) -> np.ndarray:
        """Return the Euclidean norm of each remaining feature's skip weights."""
        return self.input_weight[: self.task.output_size].square().sum(0).sqrt().cpu().numpy()

    def prune_columns(self, keep_mask: np.ndarray) -> None:
        """Permanently remove the input columns where `keep_mask` is False."""
        if not keep_mask.all():
            self.X, self.input_weight = self.X[:, keep_mask], self.input_weight[:, keep_mask]

    def estimate_squared_jacobian_norm(self) -> float:
        """Estimate the largest mean squared change in the outputs per unit change in the weights.

        Its product with the second derivative of the loss is the curvature that bounds the
        learning rate. Advances the task's generator.
        """
        direction = sample_uniform((len(self.X),), 1, self.task.generator)
        for _ in range(POWER_ITERATIONS):
            direction = self.X @ (self.X.T @ nn.functional.normalize(direction, dim=0))
        max_squared_row_norm = self.X.norm(dim=1).max() ** 2
        input_term = 1 + max(
            direction.norm() / len(self.X), max_squared_row_norm / self.task.batch_size
        )
        output_term = torch.linalg.matrix_norm(self.output_weight, 2) ** 2
        hidden_term = self._apply_input_layer(self.X)[1].square().sum() / len(self.X)
        return float(input_term * (1 + output_term) + hidden_term)

    def _apply_input_layer(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """Return the skip outputs and the hidden activations."""
        linear = torch.addmm(self.input_bias, X, self.input_weight.T)
        skip, hidden = linear.split_with_sizes(self.split_sizes, 1)
        return skip, hidden.relu()
