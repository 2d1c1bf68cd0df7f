"""Multivariate ranks by optimal assignment (Deb and Sen, 2021)."""

from typing import Literal, get_args

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import qmc

Grid = Literal["sobol", "halton"]
Ties = Literal["average", "random"]

# The assignment takes cubic time and an n x n cost matrix, which is 800 MB at this size.
MAX_ASSIGNMENT_ROWS = 10_000


def compute_multivariate_ranks(
    Y: np.ndarray, rng: np.random.Generator, grid: Grid = "sobol", ties: Ties = "average"
) -> np.ndarray:
    """Return the (n, h) points of a low-discrepancy grid in [0, 1]^h assigned to the rows of Y.

    The assignment is one-to-one and minimises the total squared distance. Equal rows get the mean
    of their points if `ties` is "average", and get the points in random order if it is "random".
    """
    for name, value, choices in (("grid", grid, get_args(Grid)), ("ties", ties, get_args(Ties))):
        if value not in choices:
            raise ValueError(f"{name} must be one of {choices}, not {value!r}.")
    rows = np.asarray(Y, np.float64).reshape(len(Y), -1)
    n, h = rows.shape
    if h > 1 and n > MAX_ASSIGNMENT_ROWS:
        raise ValueError(
            f"Ranks in {h} dimensions take cubic time in the rows, so the limit is "
            f"{MAX_ASSIGNMENT_ROWS:,} rows, not {n:,}. Pass a random sample of the rows."
        )
    points = generate_grid_points(n, h, rng, grid)
    permutation = rng.permutation(n)
    ranks = np.empty_like(points)
    if h == 1:
        ranks[permutation[np.argsort(rows[permutation, 0], kind="stable")]] = points
    else:
        ranks[permutation] = points[_solve_assignment(rows[permutation], points)]
    return _assign_mean_ranks(ranks, rows) if ties == "average" else ranks


def generate_grid_points(
    n: int, h: int, rng: np.random.Generator, grid: Grid = "sobol"
) -> np.ndarray:
    """Return the first n points of a scrambled sequence in [0, 1]^h; equally spaced if h is 1."""
    if h == 1:
        return np.linspace(0, 1, n)[:, None]
    if grid == "halton":
        return qmc.Halton(h, rng=rng).random(n)
    return qmc.Sobol(h, rng=rng).random_base2((n - 1).bit_length())[:n]


def _solve_assignment(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the index of the point assigned to each row."""
    # The optimum is invariant to a shift and a common scale, and the solver is faster when the two
    # point sets overlap.
    if 2 * len(np.unique(rows, axis=0)) <= len(rows):
        # With many duplicate rows, the solver is faster on the transposed cost matrix.
        centred = rows - rows.mean(axis=0)
        scale = np.abs(centred).mean() or 1.0
        costs = cdist(points - 0.5, centred / (6 * scale), "sqeuclidean")
        return linear_sum_assignment(costs)[1].argsort()
    centred = rows - np.median(rows, axis=0)
    scale = np.median(np.abs(centred)) or np.abs(centred).max()
    costs = cdist(centred / (4 * scale), points - 0.5, "sqeuclidean")
    return linear_sum_assignment(costs)[1]


def _assign_mean_ranks(ranks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    _, group, sizes = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), ranks.shape[1]))
    np.add.at(totals, group, ranks)
    return (totals / sizes[:, None])[group]
