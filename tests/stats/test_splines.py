import numpy as np
from scipy.interpolate import CubicSpline

from featscreen.stats.splines import build_spline_design


def test_the_basis_is_orthonormal_and_spans_the_natural_splines():
    x = np.random.default_rng(0).exponential(size=100)
    basis = build_spline_design(x[:, None], 3)[0]
    np.testing.assert_allclose(basis @ basis.T / 100, np.eye(3), atol=1e-6)
    curve = CubicSpline(np.quantile(x, [0, 1 / 3, 2 / 3, 1]), [1, -2, 0, 3], bc_type="natural")(x)
    np.testing.assert_allclose(basis @ curve @ basis / 100, curve - curve.mean(), atol=1e-5)


def test_rank_of_a_discrete_column_is_its_level_count_minus_one():
    X = np.repeat([[0, 0], [1, 1], [1, 2]], [80, 15, 5], axis=0)
    assert build_spline_design(X, 3).any(axis=2).sum(axis=1).tolist() == [1, 2]
