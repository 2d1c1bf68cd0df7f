import numpy as np
import pytest
from scipy.stats import skew

from featscreen.data.simulations.calibration import GRID, named
from featscreen.data.simulations.model import sum_terms
from featscreen.study.paths import STUDIES_DIRECTORY
from featscreen.study.spec import load_study


def draw_sample(strain, **settings):
    return named(np.random.default_rng(0), strain, **{"n": 4000, "p": 60} | settings)


def get_candidates(sample):
    return sample.X[:, [sample.names.index(f"x{j}") for j in range(1, 61)]]


@pytest.mark.parametrize("strain", GRID)
def test_the_terms_use_the_true_and_the_given_columns_alone(strain):
    for signal in (True, False):
        sample = draw_sample(strain, signal=signal, n=60)
        used = {column for term in sample.terms for column in term.columns}
        assert used == {*sample.truth, *sample.given}
        assert len(sample.truth) == signal * GRID[strain].get("active", 5)


def test_each_design_has_the_property_in_its_name():
    assert np.corrcoef(get_candidates(draw_sample("chain 0.9")).T)[7, 8] == pytest.approx(
        0.9, abs=0.02
    )
    assert skew(get_candidates(draw_sample("skewed"))).min() > 2
    assert set(map(len, map(np.unique, get_candidates(draw_sample("sparse binary")).T))) == {2}
    assert np.mean((y := draw_sample("censored").y) == y.min()) == pytest.approx(0.6, abs=0.01)
    assert draw_sample("rare class", signal=False).y.mean() < 0.1

    sample = draw_sample("memory 0.9")
    noise = sample.y - sum_terms(sample.terms, sample.X)
    for series in (noise, sample.X[:, 0]):
        assert np.corrcoef(series[1:], series[:-1])[0, 1] == pytest.approx(0.9, abs=0.03)

    sample = draw_sample("spread by given")
    logs = np.log(np.abs(sample.y - sum_terms(sample.terms, sample.X)))
    slope = np.polyfit(sample.X[:, sample.names.index("z1")], logs, 1)[0]
    assert slope == pytest.approx(0.7, abs=0.06)


def test_the_beyond_study_runs_the_whole_grid():
    experiments = load_study(STUDIES_DIRECTORY / "beyond").experiments
    for name in ("signal", "no-signal"):
        assert experiments[name].cross["strain"] == list(GRID)
