"""Reconstruction of all columns of X from the selected ones."""

import numpy as np
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from featscreen.nn.layers import build_stacked_mlp, create_generator, sum_squared_weights
from featscreen.nn.losses import compute_prediction_loss, to_tensor
from featscreen.nn.optimizers import configure_adam
from featscreen.nn.training import EarlyStopping, RowIndex, train_stack
from featscreen.selectors.response import read_response
from featscreen.stats.columns import iter_column_blocks
from featscreen.stats.row_space import RowSpace

HIDDEN_SIZE = 64
WEIGHT_DECAYS = (1e-5, 1e-4, 1e-3, 1e-2)
LEARNING_RATE, MAX_EPOCHS, PATIENCE, BATCH_SIZE, VALIDATION_FRACTION = 0.01, 300, 30, 256, 0.2


def reconstruct_columns(
    X: np.ndarray,
    selected_indices: np.ndarray,
    selected_values: np.ndarray,
    rng: np.random.Generator,
    device: str,
) -> np.ndarray:
    """Predict complete rows from `selected_values`, the values of the columns `selected_indices`.

    An MLP is trained on X to predict its principal component scores from those columns.
    """
    coordinates = RowSpace(X).compute_coordinates().astype(np.float64)
    if not coordinates.size:
        raise ValueError("Cannot fit a reconstruction to X: its rows are all equal.")
    scaler = StandardScaler().fit(X[:, selected_indices])
    inputs, new_inputs = (
        to_tensor(scaler.transform(rows), device)
        for rows in (X[:, selected_indices], selected_values)
    )
    total_std = np.sqrt(coordinates.var(axis=0).sum())
    predicted = total_std * _fit_predict(
        inputs, to_tensor(coordinates / total_std, device), new_inputs, rng
    )

    # A column's loadings are its least-squares coefficients on the orthogonal component scores.
    pseudoinverse = (coordinates / np.sum(coordinates**2, axis=0)).T
    reconstructed = np.empty((len(selected_values), X.shape[1]))
    for block in iter_column_blocks(X):
        means = X[:, block].mean(axis=0, dtype=np.float64)
        reconstructed[:, block] = means + predicted @ (pseudoinverse @ (X[:, block] - means))
    reconstructed[:, selected_indices] = selected_values
    return reconstructed


def _fit_predict(
    inputs: Tensor, targets: Tensor, new_inputs: Tensor, rng: np.random.Generator
) -> np.ndarray:
    """Train one MLP per weight decay, and predict `new_inputs` with the best on validation rows."""
    training_rows, validation_rows = read_response(None, len(inputs)).split(
        VALIDATION_FRACTION, rng
    )
    x, y = inputs[training_rows], targets[training_rows]
    generator = create_generator(int(rng.integers(2**31)), str(inputs.device))
    weight_decays = inputs.new_tensor(WEIGHT_DECAYS)
    stack = build_stacked_mlp(
        len(weight_decays), (x.shape[1], HIDDEN_SIZE, y.shape[1]), generator, shared_init=True
    )
    # The initial prediction is the mean, so early stopping cannot return a worse network.
    stack.get_parameter("2.weight").detach().zero_()

    def compute_training_loss(rows: RowIndex) -> Tensor:
        error = compute_prediction_loss(stack(x[rows]), y[rows], is_classification=False)
        return error + weight_decays * sum_squared_weights(stack)

    def compute_validation_loss() -> Tensor:
        return compute_prediction_loss(
            stack(inputs[validation_rows]), targets[validation_rows], is_classification=False
        )

    train_stack(
        stack,
        compute_training_loss,
        configure_adam(LEARNING_RATE),
        epochs=MAX_EPOCHS,
        generator=generator,
        batching=(len(x), BATCH_SIZE),
        early_stopping=EarlyStopping(compute_validation_loss, PATIENCE, min_improvement=1e-3),
    )
    return stack(new_inputs)[compute_validation_loss().argmin()].numpy(force=True)
