"""TSFS's networks: a teacher with a bottleneck, and a student with a group lasso penalty."""

import math
from itertools import count

import torch
from torch import Tensor

from featscreen.nn.losses import get_scalar
from featscreen.nn.optimizers import Adam
from featscreen.nn.perceptron import Perceptron
from featscreen.nn.task import TrainingTask
from featscreen.nn.training import RowIndex, take_rows

TEACHER_HIDDEN_SIZE = 32
STUDENT_UNITS_PER_OUTPUT = 10
# Small, because the scores are weight norms, and any remainder of the initialization adds noise.
STUDENT_INITIAL_WEIGHT_SCALE = 0.1
WORKING_SET_UPDATE_INTERVAL, MIN_WORKING_SET_SIZE = 40, 256
# Under Adam, a group whose optimum is zero oscillates within about this many learning rates of it.
ZERO_NORM_TOLERANCE = 2.0


def _average_rows(matrix: Tensor) -> Tensor:
    """Return `matrix.mean(0)`, with less call overhead."""
    return matrix.sum(0).div_(get_scalar(matrix.shape[0]))


class Teacher:
    """Predicts the task's targets through a bottleneck of `code_size` sigmoid units."""

    def __init__(self, task: TrainingTask, code_size: int) -> None:
        self.task = task
        self.encoder = Perceptron((task.X.shape[1], TEACHER_HIDDEN_SIZE, code_size), task.generator)
        self.head = Perceptron((code_size, task.output_size), task.generator)
        self.parameters = self.head.parameters + self.encoder.parameters

    def encode_rows(self, rows: RowIndex) -> Tensor:
        """Return the bottleneck activations of `rows`, with shape (rows, code size)."""
        # Batch normalization: without it the sigmoids saturate and permanently merge classes.
        centered = self.encoder(take_rows(self.task.X, rows))
        centered.sub_(_average_rows(centered))
        self._inverse_stds = _average_rows(centered.mul(centered)).add_(get_scalar(1e-5)).rsqrt_()
        self._normalized = centered.mul_(self._inverse_stds)
        return self._normalized.sigmoid()

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        codes = self.encode_rows(rows)
        head_gradients = self.head.backward(
            self.task.compute_output_gradient(self.head(codes), rows)
        )
        gradient = self.head.compute_input_gradient().mul_(codes.sub(codes.mul(codes)))
        projection = self._normalized.mul(_average_rows(gradient.mul(self._normalized)))
        gradient.sub_(projection.add_(_average_rows(gradient)))
        return head_gradients + self.encoder.backward(gradient.mul_(self._inverse_stds))


class Student:
    """Minimizes the mean squared error plus `penalty` times the norm of each input's weights.

    Only a working set of inputs is trained, and the other weights are fixed at zero. The set is
    updated periodically to the inputs with nonzero weights and those with the largest gradients.
    After `fit`, `input_weight` (inputs, hidden units) holds the first layer for all inputs.
    """

    def __init__(self, task: TrainingTask, penalty: float, learning_rate: float) -> None:
        self.task, self.penalty, self.learning_rate = task, penalty, learning_rate
        layer_sizes = (
            task.X.shape[1],
            STUDENT_UNITS_PER_OUTPUT * task.output_size,
            task.output_size,
        )
        self.network = Perceptron(layer_sizes, task.generator)
        self.parameters = self.network.parameters
        self.input_weight = self.parameters[0].mul_(STUDENT_INITIAL_WEIGHT_SCALE).clone()
        # The learning rate decays so that weights whose optimum is zero stop oscillating.
        self._adam = Adam(self.parameters, learning_rate, decay_steps=task.step_count)
        self._first_moment, self._second_moment = (
            torch.zeros_like(self.input_weight),
            torch.zeros_like(self.input_weight),
        )
        self._working_set, self._X = torch.arange(layer_sizes[0], device=task.X.device), task.X
        self._step_counter = count(1)

    def fit(self) -> None:
        self.task.train_network(self, lambda _: self._adam)
        self._store_working_set()

    def compute_gradients(self, rows: RowIndex, progress: float) -> list[Tensor]:
        if (
            next(self._step_counter) % WORKING_SET_UPDATE_INTERVAL == 0
            and len(self.input_weight) > MIN_WORKING_SET_SIZE
        ):
            self._update_working_set(ZERO_NORM_TOLERANCE * self.learning_rate * (1 - progress))
        gradients, weight = self._compute_error_gradients(rows), self.parameters[0]
        group_norms = torch.linalg.vector_norm(weight, dim=1, keepdim=True).clamp_(min=1e-12)
        gradients[0].addcdiv_(weight, group_norms, value=self.penalty)
        return gradients

    def compute_gradient_norms(self) -> Tensor:
        """Return the norm of the unpenalized gradient of each input's weights, on all rows.

        A zero group satisfies the KKT condition if its norm is at most `penalty`.
        """
        self._compute_error_gradients(slice(None))
        return (self.network.projection_gradient.T @ self.task.X).square_().sum(0).sqrt_()

    def _compute_error_gradients(self, rows: RowIndex) -> list[Tensor]:
        output_gradient = self.task.compute_output_gradient(
            self.network(take_rows(self._X, rows)), rows
        )
        return self.network.backward(output_gradient.div_(get_scalar(self.task.output_size)))

    def _update_working_set(self, zero_tolerance: float) -> None:
        """Keep the groups with norm above `zero_tolerance`, and add as many by gradient norm."""
        self._store_working_set()
        is_nonzero = self.input_weight.norm(dim=1) > zero_tolerance
        size = min(len(is_nonzero), max(MIN_WORKING_SET_SIZE, 2 * int(is_nonzero.sum())))
        self._working_set = indices = (
            self.compute_gradient_norms().masked_fill_(is_nonzero, math.inf).topk(size).indices
        )
        self._X = self.task.X.index_select(1, indices)
        self.parameters[0] = self.network.weights[0] = self.input_weight[indices]
        self._adam.first_moments[0], self._adam.second_moments[0] = (
            self._first_moment[indices],
            self._second_moment[indices],
        )

    def _store_working_set(self) -> None:
        """Scatter the working set's weights and Adam moments into the full-size tensors."""
        self.input_weight.zero_()[self._working_set] = self.parameters[0]
        self._first_moment.zero_()[self._working_set] = self._adam.first_moments[0]
        self._second_moment[self._working_set] = self._adam.second_moments[0]
