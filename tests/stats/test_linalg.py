import numpy as np
import pytest

from featscreen.stats.linalg import compute_orthonormal_basis, project_out

Z, X = np.random.default_rng(0).normal(size=(2, 30, 3))


def test_residuals_match_least_squares_on_collinear_columns():
    basis = compute_orthonormal_basis(np.column_stack([Z, Z[:, 0] - Z[:, 1]]))
    np.testing.assert_allclose(basis.T @ basis, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(project_out(X, basis), X - Z @ np.linalg.lstsq(Z, X)[0])


@pytest.mark.parametrize("columns", [Z[:, :0], 0 * Z, project_out(Z, np.linalg.qr(Z)[0])])
def test_empty_zero_and_rounding_error_columns_have_rank_zero(columns):
    assert compute_orthonormal_basis(columns).shape == (30, 0)


def test_tolerance_sets_the_rank():
    columns = Z * [1, 1, 1e-8]
    assert compute_orthonormal_basis(columns).shape == (30, 3)
    assert compute_orthonormal_basis(columns, 1e-6).shape == (30, 2)


def test_a_stack_is_zero_padded_to_its_largest_rank():
    bases = compute_orthonormal_basis(np.stack([Z[:, [0, 0, 0]], Z[:, [0, 1, 1]]]))
    np.testing.assert_allclose(np.linalg.norm(bases, axis=1), [[1, 0], [1, 1]])
