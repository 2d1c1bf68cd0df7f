import numpy as np
import pytest
from scipy.linalg import eigh
from sklearn.decomposition import PCA

from featscreen.stats import columns
from featscreen.stats.columns import standardize
from featscreen.stats.row_space import RowSpace


@pytest.mark.parametrize("p", [6, 200])
@pytest.mark.parametrize("rows", [slice(None), np.arange(3, 20)], ids=["all", "some"])
def test_coordinates_are_the_principal_components_of_the_chosen_rows(p, rows, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CELLS", 100)
    X = np.random.default_rng(0).integers(100, size=(25, p), dtype=np.int8)
    scaled = standardize(X)
    expected = PCA(min(p, len(scaled[rows]) - 1)).fit(scaled[rows]).transform(scaled)
    actual = RowSpace(X).compute_coordinates(rows)
    np.testing.assert_allclose(actual * np.sign(actual[0] * expected[0]), expected, atol=2e-3)


@pytest.mark.parametrize("p", [8, 300])
def test_coordinate_count_equals_the_rank(p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3)) @ rng.normal(size=(3, p))
    assert RowSpace(X).compute_coordinates().shape == (40, 3)
    assert RowSpace(np.ones_like(X)).compute_coordinates().shape == (40, 0)


def test_rejects_a_matrix_above_the_limit_in_both_dimensions():
    with pytest.raises(ValueError, match="at most 20,000"):
        RowSpace(np.broadcast_to(np.int8(0), (30_000, 30_000)))


@pytest.mark.parametrize("shape", [(30, 8), (12, 40)])
def test_coordinates_do_not_depend_on_eigenvector_signs(shape, monkeypatch):
    X = np.random.default_rng(0).normal(size=shape)
    expected = RowSpace(X).compute_coordinates()

    def decompose_with_flipped_signs(*arguments, **options):
        eigenvalues, axes = eigh(*arguments, **options)
        return eigenvalues, axes * np.resize(np.float32([1, -1, -1]), len(axes))

    monkeypatch.setattr("featscreen.stats.row_space.eigh", decompose_with_flipped_signs)
    np.testing.assert_array_equal(RowSpace(X).compute_coordinates(), expected)
