from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import qmc, rankdata

from featscreen.stats.ranks import (
    MAX_ASSIGNMENT_ROWS,
    compute_multivariate_ranks,
    generate_grid_points,
)


def make_rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.parametrize("grid", ["sobol", "halton"])
def test_assignment_is_optimal_over_all_permutations(grid):
    Y = make_rng(1).standard_cauchy((7, 3))
    orders = np.array(list(permutations(range(7))))
    assignments = generate_grid_points(7, 3, make_rng(), grid)[orders]
    best = assignments[np.square(assignments - Y).sum(axis=(1, 2)).argmin()]
    np.testing.assert_array_equal(compute_multivariate_ranks(Y, make_rng(), grid), best)


def test_assignment_with_duplicate_rows_is_optimal():
    Y = make_rng(1).integers(3, size=(60, 2))
    costs = cdist(Y, generate_grid_points(60, 2, make_rng()), "sqeuclidean")
    actual = np.square(compute_multivariate_ranks(Y, make_rng(), ties="random") - Y).sum()
    assert actual == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_grids_differ_and_have_lower_discrepancy_than_uniform_draws():
    sobol, halton = (generate_grid_points(200, 3, make_rng(), grid) for grid in ("sobol", "halton"))
    assert not np.allclose(sobol, halton)
    assert (
        max(map(qmc.discrepancy, (sobol, halton)))
        < qmc.discrepancy(make_rng().random((200, 3))) / 5
    )


def test_one_dimension_gives_univariate_ranks():
    y = make_rng().integers(8, size=30)
    np.testing.assert_allclose(
        compute_multivariate_ranks(y, make_rng())[:, 0], (rankdata(y) - 1) / 29
    )


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_ranks_are_invariant_to_shift_and_common_scale(scale):
    Y = make_rng(1).normal(size=(50, 4))
    transformed = compute_multivariate_ranks((Y + 1000) * scale, make_rng())
    np.testing.assert_array_equal(transformed, compute_multivariate_ranks(Y, make_rng()))


def test_duplicate_rows_get_the_mean_of_their_assigned_points():
    labels = np.repeat([0, 1, 2], 20)
    Y = np.eye(3)[labels]
    averaged, randomized = (
        compute_multivariate_ranks(Y, make_rng(), ties=ties) for ties in ("average", "random")
    )
    assert len(np.unique(randomized, axis=0)) == 60
    np.testing.assert_allclose(averaged, randomized.reshape(3, 20, 3).mean(axis=1)[labels])


def test_row_limit_applies_only_to_multivariate_input():
    Y = make_rng().random((MAX_ASSIGNMENT_ROWS + 1, 2))
    with pytest.raises(ValueError, match="random sample of the rows"):
        compute_multivariate_ranks(Y, make_rng())
    assert compute_multivariate_ranks(Y[:, 0], make_rng()).argmax() == Y[:, 0].argmax()
