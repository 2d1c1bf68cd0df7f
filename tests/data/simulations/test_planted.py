import numpy as np
import pytest

from featscreen.data.dataset import Dataset
from featscreen.data.readers import read
from featscreen.data.simulations.planted import plant_effects
from featscreen.data.sources import SOURCES


def create_dataset(row_count=600, column_count=30):
    """Return independent normal columns, of which column j has the standard deviation j + 1."""
    X = np.random.default_rng(0).standard_normal((row_count, column_count))
    X *= np.arange(1, column_count + 1) / X.std(axis=0)
    return Dataset(X, None, tuple(map(str, range(column_count))))


def draw_sample(dataset, seed=0, **settings):
    return plant_effects(np.random.default_rng(seed), dataset, **settings)


def compute_z_scores(sample):
    """Return the true columns' least-squares coefficients, scaled by sqrt(n)."""
    X = sample.X[:, sample.truth]
    return np.linalg.lstsq((X - X.mean(axis=0)) / X.std(axis=0), sample.y)[0] * np.sqrt(len(X))


def test_complete_columns_of_largest_variance_are_kept_with_their_names():
    dataset = create_dataset()
    dataset.X[5, 29], dataset.X[:, 28] = np.nan, 1
    sample = draw_sample(dataset, columns=10)
    indices = list(map(int, sample.names))
    assert sorted(indices) == list(range(18, 28)) != indices
    np.testing.assert_array_equal(np.sort(sample.X, axis=0), np.sort(dataset.X[:, indices], axis=0))
    assert not np.array_equal(sample.X, dataset.X[:, indices])


def test_a_column_that_is_constant_in_the_sampled_rows_is_dropped():
    dataset = create_dataset()
    dataset.X[1:, 0] = 0
    shapes = {draw_sample(dataset, seed, rows=300).X.shape for seed in range(20)}
    assert shapes == {(300, 29), (300, 30)}


def test_linear_effects_have_the_amplitude_in_standard_errors_and_random_signs():
    dataset = create_dataset()
    z_scores = np.array([compute_z_scores(draw_sample(dataset, seed)) for seed in range(100)])
    assert np.abs(z_scores).mean() == pytest.approx(7, abs=0.2)
    assert np.abs(z_scores).std() == pytest.approx(1, abs=0.15)
    assert np.mean(z_scores > 0) == pytest.approx(0.5, abs=0.1)


def test_every_second_mixed_effect_is_mostly_nonlinear():
    dataset = create_dataset()
    samples = [draw_sample(dataset, seed, effects="mixed", amplitude=70) for seed in range(30)]
    z_scores = np.abs([compute_z_scores(sample) for sample in samples])
    assert z_scores[:, ::2].mean() == pytest.approx(70, abs=2)
    assert z_scores[:, 1::2].mean() < 25
    assert np.mean([sample.y.var() for sample in samples]) == pytest.approx(
        1 + 4 * 70**2 / 600, rel=0.05
    )


def test_a_binary_target_is_balanced_and_depends_on_the_true_column():
    sample = draw_sample(create_dataset(), target="binary", effect_count=1)
    assert sample.response == "classes"
    assert np.bincount(sample.y) / 600 == pytest.approx([0.5, 0.5], abs=0.07)
    assert np.abs(np.corrcoef(sample.y, sample.X.T)[0, 1:]).argmax() == sample.truth[0]


def test_a_sample_depends_only_on_the_seed_and_the_data():
    dataset = create_dataset()
    first = draw_sample(dataset, effects="mixed")
    draw_sample(dataset, seed=1, effects="mixed").X[:] = 0
    repeated = draw_sample(dataset, effects="mixed")
    np.testing.assert_array_equal(first.X, repeated.X)
    np.testing.assert_array_equal(first.y, repeated.y)
    assert draw_sample(create_dataset(row_count=50)).X.shape == (50, 30)


def test_more_effects_than_columns_raise_value_error():
    with pytest.raises(ValueError, match="needs columns of at least 20, but got 10"):
        draw_sample(create_dataset(), columns=10, effect_count=20)


def test_fred_md_is_transformed_and_restricted_to_1960_to_2019(mirror):
    panel = read(SOURCES["fred_md"], mirror / SOURCES["fred_md"].file)
    sample = draw_sample(panel, rows=1000)
    assert len(sample.X) == 720
    assert np.isfinite(sample.X).all()
    assert "ACOGNO" not in sample.names
    assert sample.dates is None
    growth = np.diff(np.log(panel.X[11:732, panel.names.index("INDPRO")]))
    np.testing.assert_allclose(np.sort(sample.X[:, sample.names.index("INDPRO")]), np.sort(growth))
