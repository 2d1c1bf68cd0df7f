"""Cross-fitted MLP regression: each row is predicted by the network that did not train on it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from featscreen.nn.layers import build_stacked_mlp
from featscreen.nn.losses import to_tensor
from featscreen.nn.optimizers import configure_adam
from featscreen.nn.training import EarlyStopping, RowIndex, train_stack

FOLD_COUNT = 5
HIDDEN_SIZE = 32
BATCH_SIZE = 512
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.003
PATIENCE = 20


class CrossFitResult(NamedTuple):
    """Out-of-fold predictions (n, m), and all folds' last hidden layers (n, folds * units)."""

    predictions: np.ndarray
    hidden_activations: np.ndarray


def fit_cross_fitted_mlp(
    inputs: np.ndarray, targets: np.ndarray, epochs: int, generator: torch.Generator
) -> CrossFitResult:
    """Regress `targets` (centered, with variance near 1) on `inputs`, with one network per fold.

    The initial predictions are zero. All networks are restored to the epoch with the lowest pooled
    out-of-fold error.
    """
    x, y = to_tensor(inputs, generator.device), to_tensor(targets, generator.device)
    rows = torch.arange(len(x), device=x.device)
    row_folds = torch.randperm(len(x), generator=generator, device=x.device) % FOLD_COUNT
    training_mask = row_folds != torch.arange(FOLD_COUNT, device=x.device)[:, None]
    layer_sizes = (x.shape[1], HIDDEN_SIZE, HIDDEN_SIZE, y.shape[1])
    networks = build_stacked_mlp(FOLD_COUNT, layer_sizes, generator, activation=torch.nn.SiLU)
    torch.nn.init.zeros_(networks[-1].get_parameter("weight"))

    def compute_training_loss(batch: RowIndex) -> Tensor:
        return ((networks(x[batch]) - y[batch]).square().sum(-1) * training_mask[:, batch]).mean(-1)

    def compute_validation_loss() -> Tensor:
        return (networks(x)[row_folds, rows] - y).square().mean().expand(FOLD_COUNT)

    train_stack(
        networks,
        compute_training_loss,
        configure_adam(LEARNING_RATE, WEIGHT_DECAY),
        epochs=epochs,
        generator=generator,
        batching=(len(x), BATCH_SIZE),
        early_stopping=EarlyStopping(compute_validation_loss, PATIENCE, min_improvement=0.001),
    )
    with torch.no_grad():
        hidden = networks[:-1](x)
        tensors = networks[-1](hidden)[row_folds, rows], hidden.transpose(0, 1).flatten(1)
    return CrossFitResult(*(tensor.cpu().numpy().astype(np.float64) for tensor in tensors))
