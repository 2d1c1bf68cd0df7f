import numpy as np
import pytest

from featscreen import DCSIS
from featscreen.selectors.base import Problem
from featscreen.selectors.response import read_response

X = np.random.default_rng(0).normal(size=(200, 60))


@pytest.mark.parametrize(
    "y",
    [X[:, 0] ** 2, np.abs(X[:, 0]) > 0.7, np.digitize(X[:, 0], [-1, 0, 1]), X[:, [0, 0]] ** [2, 4]],
    ids=["continuous", "binary", "multiclass", "multivariate"],
)
def test_finds_the_relevant_column_for_each_response_kind(y):
    assert DCSIS().fit(X, y).order_[0] == 0


def test_scores_are_invariant_to_class_order():
    labels = np.digitize(X[:, 0], [-0.5, 0.5])
    renamed = DCSIS().fit(X, np.array(["b", "c", "a"])[labels])
    np.testing.assert_allclose(renamed.scores_, DCSIS().fit(X, labels).scores_)


def test_a_column_that_is_constant_on_some_rows_scores_zero_there():
    table = np.column_stack([X[:, 0], np.arange(200) > 150])
    y, rng = read_response(X[:, 0], 200), np.random.default_rng(0)
    problem = Problem(table, y, X[:, :0], np.arange(2), 1, rng)
    np.testing.assert_allclose(DCSIS()._score(problem.take(np.arange(100))).scores, [1, 0])
