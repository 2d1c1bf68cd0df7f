"""Manual backward passes, compared with autograd on a direct implementation of each loss."""

from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, leaky_relu, mse_loss

from featscreen.nn.layers import create_generator
from featscreen.nn.models import teacher_student
from featscreen.nn.models.concrete_autoencoder import ConcreteAutoencoder
from featscreen.nn.models.histogram_autoencoder import HistogramAutoencoder
from featscreen.nn.models.skip_network import SkipNetwork
from featscreen.nn.models.teacher_student import Student, Teacher
from featscreen.nn.optimizers import configure_adam
from featscreen.nn.perceptron import LEAKY_RELU_SLOPE, Perceptron
from featscreen.nn.task import TrainingTask
from featscreen.nn.training import take_rows

ROWS = torch.arange(3, 18)
TEMPERATURES = (10.0, 0.01)


@pytest.fixture(params=[False, True], ids=["regression", "classification"])
def task(request):
    X = torch.randn(20, 40, generator=create_generator(0))
    targets = torch.eye(3)[torch.arange(20) % 3] if request.param else X[:, :3].square()
    return TrainingTask(X, targets, request.param, create_generator(1), epochs=5, batch_size=20)


def compute_task_loss(task, outputs):
    if task.is_classification:
        return cross_entropy(outputs, task.targets[ROWS])
    return mse_loss(outputs, task.targets[ROWS]) * task.output_size


def apply_perceptron(perceptron, x, negative_slope=0.0, activate_output=False):
    for weights, bias in zip(perceptron.weights, perceptron.biases, strict=True):
        linear = x @ weights + bias
        x = leaky_relu(linear, negative_slope)
    return x if activate_output else linear


def apply_concrete_layer(network, logits, progress):
    temperature = TEMPERATURES[0] * (TEMPERATURES[1] / TEMPERATURES[0]) ** progress
    weights = ((logits + network.concrete_layer.sample_noise()) / temperature).softmax(1)
    return network.task.X[ROWS] @ weights.T


def assert_gradients_match_autograd(network, compute_reference_loss, progress=0.5):
    for parameter in network.parameters:
        parameter += 0.2 * torch.randn(parameter.shape, generator=create_generator(2))
    network.task.generator.manual_seed(3)
    actual = network.compute_gradients(ROWS, progress)
    network.task.generator.manual_seed(3)
    parameters = [parameter.requires_grad_() for parameter in network.parameters]
    expected = torch.autograd.grad(compute_reference_loss(), parameters)
    torch.testing.assert_close(actual, expected, rtol=2e-3, atol=2e-5)
    assert all(gradient.is_contiguous() for gradient in actual), (
        "Fused Adam requires contiguous gradients"
    )


@pytest.mark.parametrize("progress", [0.1, 0.75], ids=["high temperature", "low temperature"])
def test_concrete_autoencoder_gradients(task, progress):
    network = ConcreteAutoencoder(task, (4, 8, 6), TEMPERATURES, dropout=0)

    def compute_loss():
        node_outputs = apply_concrete_layer(network, network.logits, progress)
        return compute_task_loss(
            task, apply_perceptron(network.decoder, node_outputs, LEAKY_RELU_SLOPE)
        )

    assert_gradients_match_autograd(network, compute_loss, progress)


@pytest.mark.parametrize("progress", [0.1, 0.75], ids=["high temperature", "low temperature"])
def test_histogram_autoencoder_gradients(task, progress):
    network = HistogramAutoencoder(
        task, (4, 5, 3), TEMPERATURES, dropout=0, reconstruction_weight=2.0
    )
    network.column_blocks = repeat(block := torch.arange(0, 40, 3))

    def compute_loss():
        node_outputs = apply_concrete_layer(
            network, (network.selection_map @ network.embedding).log_softmax(0), progress
        )
        code = apply_perceptron(
            network.encoder, node_outputs, LEAKY_RELU_SLOPE, activate_output=True
        )
        hidden = apply_perceptron(network.decoder, code, LEAKY_RELU_SLOPE, activate_output=True)
        reconstructed = hidden @ torch.tanh(network.reconstruction_map @ network.embedding)
        error = mse_loss(reconstructed[:, block], task.X[ROWS][:, block])
        return compute_task_loss(task, apply_perceptron(network.head, code)) + 2.0 * error

    assert_gradients_match_autograd(network, compute_loss, progress)


def test_teacher_gradients(task):
    network = Teacher(task, 2)

    def compute_loss():
        inputs = apply_perceptron(network.encoder, task.X[ROWS])
        codes = torch.nn.functional.batch_norm(inputs, None, None, training=True).sigmoid()
        return compute_task_loss(task, apply_perceptron(network.head, codes))

    assert_gradients_match_autograd(network, compute_loss)


def test_student_gradients(task):
    task = replace(task, is_classification=False)
    student = Student(task, penalty=0.1, learning_rate=0.003)

    def compute_loss():
        error = mse_loss(apply_perceptron(student.network, task.X[ROWS]), task.targets[ROWS])
        return error + 0.1 * student.parameters[0].norm(dim=1).sum()

    assert_gradients_match_autograd(student, compute_loss)


def test_skip_network_gradients(task):
    network = SkipNetwork(task, 8, hierarchy=1.0)

    def compute_loss():
        linear = task.X[ROWS] @ network.input_weight.T + network.input_bias
        return compute_task_loss(
            task, linear[:, :3] + linear[:, 3:].relu() @ network.output_weight + network.output_bias
        )

    assert_gradients_match_autograd(network, compute_loss)


def test_pruning_zero_columns_preserves_gradients(task):
    network = SkipNetwork(task, 8, hierarchy=1.0)
    network.apply_proximal_step(0.05)
    is_nonzero = network.compute_skip_norms() > 0
    assert 0 < is_nonzero.sum() < 40
    weight_gradient, *later_gradients = network.compute_gradients(ROWS, 0)
    network.prune_columns(is_nonzero)
    torch.testing.assert_close(
        network.compute_gradients(ROWS, 0), [weight_gradient[:, is_nonzero], *later_gradients]
    )


def test_working_set_matches_the_loss_of_training_all_inputs(monkeypatch):
    X = torch.randn(60, 1500, generator=create_generator(0))
    codes = torch.stack([X[:, 700] + X[:, 20], X[:, 1400] * 0.5], 1).sigmoid()
    task = TrainingTask(X, codes, False, create_generator(1), epochs=800, batch_size=60)
    restricted, unrestricted = Student(task, 0.01, 0.003), Student(task, 0.01, 0.003)
    restricted.fit()
    monkeypatch.setattr(teacher_student, "MIN_WORKING_SET_SIZE", 1500)
    unrestricted.fit()

    def compute_objective(student):
        student.network.weights[0] = student.input_weight
        return mse_loss(student.network(X), codes) + 0.01 * student.input_weight.norm(dim=1).sum()

    assert (restricted.input_weight.norm(dim=1) == 0).sum() > 750
    assert set(restricted.input_weight.norm(dim=1).topk(3).indices.tolist()) == {20, 700, 1400}
    assert compute_objective(restricted) < 1.05 * compute_objective(unrestricted)


def test_dropout_has_the_given_rate_preserves_the_mean_and_masks_gradients():
    layer = Perceptron((1, 20_000), create_generator(0), dropout=0.3, activate_output=True)
    layer.weights[0].fill_(1)
    outputs = layer(torch.ones(1, 1))
    assert (outputs == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert outputs.mean() == pytest.approx(1, abs=0.02)
    torch.testing.assert_close(layer.backward(torch.ones_like(outputs))[0], outputs)


def test_divergence_raises(task):
    with pytest.raises(FloatingPointError, match="diverged"):
        task.train_network(
            Teacher(replace(task, targets=task.targets * np.inf), 2), configure_adam(0.1)
        )


@pytest.mark.parametrize("rows", [slice(None), slice(2, 9), ROWS], ids=["all", "range", "indices"])
def test_take_rows_matches_indexing(rows):
    matrix = torch.arange(60).view(20, 3)
    assert torch.equal(take_rows(matrix, rows), matrix[rows])
