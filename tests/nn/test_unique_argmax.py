import numpy as np
import pytest
import torch

from featscreen.nn.models.unique_argmax import compute_concrete_scores, select_unique_argmax


@pytest.mark.parametrize("shape", [(1, 5), (6, 6), (12, 40)])
def test_matches_naive_greedy_assignment(shape):
    rng = np.random.default_rng(0)
    # The shared term makes the rows' maxima fall in the same columns.
    matrix = rng.normal(size=shape) + 3 * rng.normal(size=shape[1])
    masked, expected = matrix.copy(), []
    for _ in range(shape[0]):
        row, column = np.unravel_index(masked.argmax(), shape)
        masked[row], masked[:, column] = -np.inf, -np.inf
        expected.append(column)
    assert list(select_unique_argmax(matrix)) == expected


def test_node_with_taken_column_gets_its_second_best():
    probabilities = torch.tensor([[0.6, 0.01, 0.38, 0.01], [0.5, 0.3, 0.1, 0.1]])
    scores = compute_concrete_scores(probabilities.log(), np.random.default_rng(0))
    np.testing.assert_allclose(scores, [1.6, 1.3, 0.38, 0.1], rtol=1e-6)


def test_ties_are_not_broken_by_index():
    rng = np.random.default_rng(0)
    assert {compute_concrete_scores(torch.zeros(1, 4), rng).argmax() for _ in range(40)} == {
        0,
        1,
        2,
        3,
    }
