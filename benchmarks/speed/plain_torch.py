"""The neural selectors at their default settings, written as conventional PyTorch training loops.

They use `torch.nn`, autograd and `torch.optim`, on all the columns and one network at a time.
"""

from itertools import cycle, pairwise, product

import numpy as np
import torch
from scipy.stats import zscore
from torch import nn
from torch.nn import functional

from featscreen import rank_distance_correlation
from featscreen.nn.models.histogram_autoencoder import compute_histogram_embedding
from featscreen.nn.models.unique_argmax import compute_concrete_scores
from featscreen.stats.column_ranks import compute_normal_scores

BATCH_SIZE = 256


def prepare_tensors(X, y):
    """Seed torch, and return standardised X, encoded y, the output count and the loss function."""
    torch.manual_seed(0)
    X = torch.tensor(zscore(X), dtype=torch.float32)
    if y.dtype.kind == "f":
        return X, torch.tensor(zscore(y), dtype=torch.float32)[:, None], 1, functional.mse_loss
    labels, codes = np.unique(y, return_inverse=True)
    return X, torch.tensor(codes), len(labels), functional.cross_entropy


def build_mlp(sizes, activation, *, activate_output=False):
    layers = [part for shape in pairwise(sizes) for part in (nn.Linear(*shape), activation())]
    return nn.Sequential(*(layers if activate_output else layers[:-1]))


def train_network(
    groups, compute_loss, steps, row_count, *, decay_rate=False, batch_size=BATCH_SIZE
):
    """Minimise `compute_loss(rows, progress)` with Adam, where `progress` runs from 0 to 1.

    `groups` holds (learning rate, parameters) pairs. `decay_rate` lowers the rates linearly to 0.
    """
    optimizer = torch.optim.Adam(
        [{"lr": rate, "params": parameters} for rate, parameters in groups]
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0 if decay_rate else 1, steps)
    batch_count = -(-row_count // batch_size)
    batches = cycle(
        torch.randperm(row_count).tensor_split(batch_count) if batch_count > 1 else [slice(None)]
    )
    for step in range(steps):
        optimizer.zero_grad()
        compute_loss(next(batches), step / (steps - 1)).backward()
        optimizer.step()
        schedule.step()


def apply_concrete_layer(X, logits, progress):
    return X @ functional.gumbel_softmax(logits, tau=10 * 0.01**progress).T


def score_cae(X, y, k, steps=800):
    X, y, output_count, loss_function = prepare_tensors(X, y)
    logits = nn.Parameter(nn.init.xavier_uniform_(torch.empty(k, X.shape[1])))
    decoder = build_mlp(
        (k, 32, output_count), lambda: nn.Sequential(nn.LeakyReLU(0.2), nn.Dropout(0.1))
    )

    def compute_loss(rows, progress):
        return loss_function(decoder(apply_concrete_layer(X[rows], logits, progress)), y[rows])

    train_network([(0.3, [logits]), (0.01, decoder.parameters())], compute_loss, steps, len(X))
    return compute_concrete_scores(logits, np.random.default_rng(0))


def score_fsnet(X, y, k, steps=800):
    X, y, output_count, loss_function = prepare_tensors(X, y)
    embedding = compute_histogram_embedding(X, 10)
    selection_weights, reconstruction_weights = (
        nn.Parameter(torch.empty(n, 10).uniform_(-0.05, 0.05)) for n in (k, 32)
    )
    encoder, decoder = (
        build_mlp(sizes, lambda: nn.LeakyReLU(0.2), activate_output=True)
        for sizes in ((k, 32, 16, 8), (8, 16, 32))
    )
    head = nn.Linear(8, output_count)

    def compute_loss(rows, progress):
        code = encoder(
            apply_concrete_layer(X[rows], (selection_weights @ embedding).log_softmax(0), progress)
        )
        reconstruction = decoder(code) @ torch.tanh(reconstruction_weights @ embedding)
        return loss_function(head(code), y[rows]) + functional.mse_loss(reconstruction, X[rows])

    other_parameters = [
        reconstruction_weights,
        *nn.ModuleList([encoder, decoder, head]).parameters(),
    ]
    train_network(
        [(0.1, [selection_weights]), (0.003, other_parameters)], compute_loss, steps, len(X)
    )
    return compute_concrete_scores(
        (selection_weights @ embedding).log_softmax(0), np.random.default_rng(0)
    )


def score_tsfs(X, y, k, steps=800):
    X, y, output_count, loss_function = prepare_tensors(X, y)
    batch_norm = nn.BatchNorm1d(2, affine=False, track_running_stats=False)
    encoder = nn.Sequential(build_mlp((X.shape[1], 32, 2), nn.ReLU), batch_norm, nn.Sigmoid())
    head = nn.Linear(2, output_count)
    groups = [(0.03, head.parameters()), (0.003, encoder.parameters())]
    train_network(
        groups,
        lambda rows, _: loss_function(head(encoder(X[rows])), y[rows]),
        1 + steps // 2,
        len(X),
    )
    codes = encoder(X).detach()
    codes = (codes - codes.min()) / (codes.max() - codes.min())

    student = build_mlp((X.shape[1], 20, 2), nn.ReLU)
    input_weights = nn.init.xavier_uniform_(student[0].weight, gain=0.1)

    def compute_loss(rows, _):
        column_norms = input_weights.square().sum(0).add(1e-12).sqrt()
        return functional.mse_loss(student(X[rows]), codes[rows]) + 0.01 * column_norms.sum()

    train_network([(0.003, student.parameters())], compute_loss, steps, len(X), decay_rate=True)
    return input_weights.detach().square().sum(0).numpy()


class Autoencoder(nn.Module):
    def __init__(self, input_count, output_count):
        super().__init__()
        self.linear_encoder, self.linear_decoder = (
            nn.Linear(input_count, 5),
            nn.Linear(5, input_count),
        )
        self.mlp_encoder = build_mlp((input_count, 32, 5), nn.ReLU)
        self.mlp_decoder, self.head = (
            build_mlp((5, 32, input_count), nn.ReLU),
            nn.Linear(5, output_count),
        )
        for layer in (
            self.linear_encoder,
            self.mlp_encoder[-1],
            self.linear_decoder,
            self.mlp_decoder[-1],
        ):
            nn.init.zeros_(layer.weight)

    def forward(self, x):
        return self.linear_encoder(x) + self.mlp_encoder(x)


def score_deepfs(X, y, k, steps=150):
    """Train the autoencoder in plain torch, then screen with featscreen's distance correlation."""
    scores, y, output_count, loss_function = prepare_tensors(compute_normal_scores(X), y)
    top_eigenvalue = torch.linalg.matrix_norm(scores, 2) ** 2 / len(X)

    def fit_autoencoder(x, y, weight, decay):
        network = Autoencoder(x.shape[1], output_count)
        weights = [parameter for parameter in network.parameters() if parameter.ndim == 2]

        def compute_loss(*_):
            code = network(x)
            reconstruction = network.linear_decoder(code) + network.mlp_decoder(code)
            reconstruction_loss = (
                functional.mse_loss(reconstruction, x) * x.shape[1] / top_eigenvalue
            )
            ridge = sum(parameter.square().sum() for parameter in weights)
            return (
                loss_function(network.head(code), y) + weight * reconstruction_loss + decay * ridge
            )

        train_network(
            [(0.02, network.parameters())],
            compute_loss,
            steps,
            len(x),
            decay_rate=True,
            batch_size=len(x),
        )
        return network

    def compute_validation_loss(candidate):
        network = fit_autoencoder(scores[train_indices], y[train_indices], *candidate)
        return loss_function(
            network.head(network(scores[validation_indices])), y[validation_indices]
        ).item()

    validation_indices, train_indices = torch.randperm(len(X)).tensor_split([len(X) // 5])
    best = min(product((0.0003, 0.003), (0.003, 0.03)), key=compute_validation_loss)
    code = fit_autoencoder(scores, y, *best)(scores).detach().numpy()
    return rank_distance_correlation(X, np.round(5 * (code - code.min(0)) / np.ptp(code, 0).max()))
