import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from featscreen.sieve.credible_sets import (
    CredibleSet,
    compute_utility,
    find_substitutes,
    grow_candidates,
    select_sets,
)


def grow_sets(inclusions, correlation=0.9):
    """Return each candidate's error, keyed by its members in order."""
    correlations = np.full((inclusions.shape[2],) * 2, correlation)
    np.fill_diagonal(correlations, 1)
    candidates = grow_candidates(inclusions, correlations, 0.05, np.random.default_rng(0))
    return {tuple(each.members.tolist()): each.error for each in candidates}


def make_exclusive_draws(*counts):
    """Return draws with one column each; `counts[chain][column]` is how many have that column."""
    return np.array([np.eye(len(row), dtype=bool).repeat(row, axis=0) for row in counts])


@pytest.mark.parametrize("correlation", [0.9, -0.9])
def test_nested_sets_grow_in_order_of_probability(correlation):
    inclusions = make_exclusive_draws(*[[8, 96, 24]] * 4)
    expected = {(1,): 32 / 128, (1, 2): 8 / 128, (1, 2, 0): 0}
    assert grow_sets(inclusions, correlation) == pytest.approx(expected)


def test_uncorrelated_columns_do_not_form_a_set():
    assert grow_sets(make_exclusive_draws(*[[64, 64]] * 4), correlation=0.1) == {}


def test_disagreeing_chains_widen_the_error_by_half_a_standard_error():
    agreeing = grow_sets(make_exclusive_draws(*[[112, 16]] * 4))
    disagreeing = grow_sets(make_exclusive_draws([64, 64], *[[128, 0]] * 3))
    assert agreeing[0,] == pytest.approx(0.125)
    assert disagreeing[0,] == pytest.approx(0.125 + np.std([0.5, 0, 0, 0], ddof=1) / np.sqrt(4) / 2)


def test_correlated_signals_that_occur_together_get_separate_sets():
    first = make_exclusive_draws(*[[72, 56]] * 4)
    second = np.tile(make_exclusive_draws(*[[5, 3]] * 4), (1, 16, 1))
    errors = grow_sets(np.concatenate([first, second], axis=2))
    assert {members for members, error in errors.items() if error == 0} == {(0, 1), (2, 3)}


def test_substitutes_match_the_correlations_of_regression_residuals():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 1)) + rng.standard_normal((500, 12))
    X[:, 11] = X[:, 10] + 0.5 * rng.standard_normal(500)
    X -= X.mean(axis=0)
    residuals = X[:, 8:] - X[:, :8] @ np.linalg.lstsq(X[:, :8], X[:, 8:])[0]
    is_substitute = find_substitutes(np.corrcoef(X.T), np.arange(12) < 8)
    assert (is_substitute[8:, 8:] == (np.abs(np.corrcoef(residuals.T)) >= 0.2)).all()
    assert is_substitute[10, 11]
    assert not is_substitute[8, 9]
    assert is_substitute[:8].all()


def test_many_certain_sets_are_all_selected():
    errors = np.random.default_rng(0).uniform(0, 0.04, 300)
    candidates = [
        CredibleSet(np.array([index, 300 + index][:size]), error / size**2)
        for index, error in enumerate(errors)
        for size in (1, 2)
    ]
    assert [len(each.members) for each in select_sets(candidates, 0.05)] == [1] * 300


def test_draws_of_the_null_model_give_no_set():
    assert grow_sets(np.zeros((4, 64, 3), bool)) == {}
    assert select_sets([], 0.05) == []


@pytest.mark.parametrize("level", [0.01, 0.05, 0.2])
def test_selection_is_feasible_and_close_to_the_integer_program(level):
    rng, utilities = np.random.default_rng(0), []
    for _ in range(10):
        # Each of 12 leads has nested sets, which can overlap those of other leads.
        candidates = [
            CredibleSet(np.append(lead, others[:size]), error)
            for lead in range(12)
            for others in [12 + rng.permutation(80)]
            for size, error in enumerate(0.3 * rng.random(4).cumprod())
        ]
        selected = select_sets(candidates, level)
        members = np.concatenate([each.members for each in selected])
        assert len(members) == len(set(members))
        assert np.mean([each.error for each in selected]) <= level + 1e-12

        membership = np.transpose([np.isin(range(92), each.members) for each in candidates])
        constraints = [
            LinearConstraint(membership, ub=1),
            LinearConstraint([each.error - level for each in candidates], ub=0),
        ]
        costs = [-compute_utility(each, level) for each in candidates]
        optimum = milp(costs, integrality=1, bounds=Bounds(0, 1), constraints=constraints)
        utilities.append((sum(compute_utility(each, level) for each in selected), -optimum.fun))
    actual, optimal = np.sum(utilities, axis=0)
    assert actual == pytest.approx(optimal, rel=0.01)


def test_mostly_missing_column_can_seed_a_set():
    # With 10% of its values observed, a column's correlation with itself is 0.1.
    inclusions, correlations = make_exclusive_draws([52, 12], [52, 12]), 0.1 * np.eye(2)
    candidates = grow_candidates(inclusions, correlations, 0.05, np.random.default_rng(0))
    assert [each.members.tolist() for each in candidates] == [[0]]
