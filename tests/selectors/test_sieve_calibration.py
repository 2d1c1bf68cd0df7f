"""Sieve's error rate and power by simulation, and the designs that each safeguard exists for."""

from functools import cache, partial
from pkgutil import resolve_name

import numpy as np
import pytest

from featscreen import Sieve
from featscreen.data.sample import Sample
from featscreen.data.simulations import dependent_rows
from featscreen.data.simulations.calibration import dense_linear, named
from featscreen.data.simulations.missing_values import draw_informative_missingness
from featscreen.data.simulations.model import draw_ar1_normal
from featscreen.data.simulations.planted import plant_effects
from featscreen.data.sources import SOURCES
from featscreen.sieve import (
    beam_search,
    credible_sets,
    families,
    latent_factors,
    missing_values,
    search,
    shortlist,
)
from featscreen.sieve.families import student
from featscreen.stats import variance_function

pytestmark = pytest.mark.filterwarnings("ignore:Sieve kept nothing")


@cache
def load_dataset(mirror, name):
    return resolve_name(SOURCES[name].reader)(mirror / SOURCES[name].file)


def list_sets(sieve):
    groups = sieve.credible_sets_.groupby("set_index")["feature"]
    return [[int(name.removeprefix("x")) for name in names] for _, names in groups]


def simulate(design, replicate_count, **settings):
    """Return each replicate's false discovery proportion, and mean resolution-adjusted power."""
    proportions, powers = [], []
    for seed in range(replicate_count):
        sample = design(np.random.default_rng(seed))
        defaults = {"given": sample.given, "response": sample.response}
        sieve = Sieve(**defaults | settings).fit(sample.X, sample.y)
        sets = list_sets(sieve)
        true_sets = [members for members in sets if np.isin(members, sample.truth).any()]
        proportions.append(1 - len(true_sets) / len(sets) if sets else 0)
        powers.append(sum(1 / len(members) for members in true_sets) / max(len(sample.truth), 1))
    return np.array(proportions), np.mean(powers)


def make_sample(X, y, truth=(), given=(), response="continuous", dates=None):
    return Sample(X, y, (), response, np.array(given, int), np.array(truth, int), dates=dates)


@pytest.mark.parametrize(
    ("scenario", "min_power"),
    [
        ("chain 0.9", 0.5),
        ("confounded by a curve", 0.7),
        ("skewed", 0.7),
        ("heavy tails", 0.5),
        ("sparse binary", 0.5),
        ("censored", 0.2),
        ("rare class", 0.2),
        ("four classes", 0.5),
        ("50 rows", 0.7),
        ("memory 0.9", 0.7),
    ],
)
def test_holds_the_level_and_keeps_its_power(assert_fdr_controlled, scenario, min_power):
    proportions, power = simulate(lambda rng: named(rng, scenario, p=100), 20)
    assert_fdr_controlled(proportions, 0.05)
    assert power > min_power
    assert_fdr_controlled(simulate(lambda rng: named(rng, scenario, False, p=100), 20)[0], 0.05)


@pytest.mark.parametrize(("name", "min_power"), [("tox", 0.35), ("n3finemapping", 0.3)])
def test_holds_the_level_on_a_real_matrix(assert_fdr_controlled, mirror, name, min_power):
    proportions, power = simulate(lambda rng: plant_effects(rng, load_dataset(mirror, name)), 25)
    assert_fdr_controlled(proportions, 0.05)
    assert power > min_power


@pytest.mark.parametrize("name", ["colon", "leukemia", "prostate", "tox", "yale"])
def test_reports_a_set_on_real_labels(mirror, name):
    dataset = load_dataset(mirror, name)
    assert list_sets(Sieve(response="classes").fit(dataset.X, dataset.y))


def test_maps_albinism_to_chromosome_7(mirror):
    mice = load_dataset(mirror, "mice")
    members = list_sets(Sieve().fit(mice.X[::2], mice.y[::2]))[0]
    assert {mice.names[index].partition(":")[0] for index in members} == {"chr7"}


def simulate_common_factor(rng):
    """Many true columns load on one factor, so each null column resembles their sum."""
    X = rng.standard_normal((80, 1)) + rng.uniform(0.3, 1.5, 1500) * rng.standard_normal((80, 1500))
    return make_sample(X, X[:, :8].mean(axis=1) + rng.standard_normal(80), range(8))


def simulate_sites(rng):
    """A covariate's many levels have unrelated effects, which the null columns share."""
    sites = rng.integers(40, size=400)
    site_effects = rng.standard_normal(40)[sites]
    X = np.column_stack([site_effects[:, None] + rng.standard_normal((400, 10)), sites])
    return make_sample(X, site_effects + rng.standard_normal(400), given=[10])


def simulate_unequal_variances(rng):
    """The noise and the null columns are both large where a covariate is."""
    covariate = rng.standard_normal(300)
    values = np.exp(1.3 * covariate)[:, None] * rng.standard_normal((300, 201))
    return make_sample(np.column_stack([values[:, 1:], covariate]), values[:, 0], given=[200])


def simulate_outliers(rng):
    X = rng.standard_normal((150, 300)) + 15 * (rng.random((150, 300)) < 0.01)
    return make_sample(X, rng.standard_normal(150) + 15 * (np.arange(150) < 2))


def simulate_log_normal(rng):
    X = rng.standard_normal((100, 20))
    return make_sample(X, np.exp(3 * (X[:, 0] + rng.standard_normal(100))), [0])


def simulate_censoring(rng):
    X = rng.standard_normal((200, 50))
    return make_sample(X, np.maximum(X[:, 0] + X[:, 1] + rng.standard_normal(200), 1.5), [0, 1])


@pytest.mark.parametrize(
    ("design", "module", "name", "value"),
    [
        (simulate_common_factor, latent_factors, "MIN_VARIANCE_FRACTION", 2),
        (simulate_sites, search, "is_significant", lambda *_: False),
        (simulate_unequal_variances, variance_function, "MAX_COVARIATE_COUNT", 0),
        (simulate_outliers, student, "TAIL_WEIGHT_PRIOR", {0.0: 1.0}),
    ],
    ids=["latent factors", "free-form covariates", "variance function", "heavy tails"],
)
def test_the_level_fails_without_a_safeguard(
    assert_fdr_controlled, monkeypatch, design, module, name, value
):
    assert_fdr_controlled(simulate(design, 20)[0], 0.05)
    monkeypatch.setattr(module, name, value)
    with pytest.raises(AssertionError, match="exceeds the bound"):
        assert_fdr_controlled(simulate(design, 20)[0], 0.05)


def simulate_survival(rng, signal):
    """Censoring depends on a null column, and rounding gives ties and times of 0."""
    X = draw_ar1_normal(rng, 200, 100, 0.5)
    times = rng.exponential(np.exp(-signal * (0.6 * X[:, 10] + 0.6 * np.abs(X[:, 50]) ** 1.5)))
    limits = rng.exponential(2 * np.exp(X[:, 80]))
    y = np.rec.fromarrays([times <= limits, np.minimum(times, limits).round(1)])
    return make_sample(X, y, [10, 50] if signal else [])


@pytest.mark.parametrize(
    ("design", "min_power"),
    [
        (partial(dependent_rows.draw_clusters, p=100, unequal_sizes=True), 0.6),
        (partial(dependent_rows.draw_clusters, p=100, target="binary"), 0.5),
        (partial(dependent_rows.draw_group_level_target, p=100, shift=0.8), 0.4),
        (partial(dependent_rows.draw_series, p=100, missing_period_count=20), 0.6),
        (partial(dependent_rows.draw_series, p=100, target="binary"), 0.15),
        (partial(draw_informative_missingness, p=100), 0.6),
        (simulate_survival, 0.7),
    ],
    ids=["clusters", "binary clusters", "group classes", "series", "binary series", "NaN", "Cox"],
)
def test_defaults_hold_the_level(assert_fdr_controlled, design, min_power):
    proportions, power = simulate(partial(design, signal=True), 10, response="auto")
    null_proportions, _ = simulate(partial(design, signal=False), 10, response="auto")
    assert_fdr_controlled(np.append(proportions, null_proportions), 0.05)
    assert power > min_power


def test_features_that_vary_between_groups_are_not_taken_for_a_group_effect(monkeypatch):
    def draw_sample(rng):
        X = dependent_rows.draw_clusters(rng, 30, 5, 300, correlation=0.95).X
        return make_sample(X, 0.6 * X[:, :4].sum(axis=1) + rng.standard_normal(150), range(4))

    assert (power := simulate(draw_sample, 8)[1]) > 0.4
    monkeypatch.setattr(search, "fit_variance_ratio", lambda _, __, design: (0, 1e3 / len(design)))
    assert simulate(draw_sample, 8)[1] < power - 0.15


def test_a_neighbor_does_not_stand_in_for_missing_values(monkeypatch):
    def draw_sample(rng):
        X = draw_ar1_normal(rng, 500, 20, 0.8)
        y = X[:, 10] + rng.standard_normal(500)
        X[rng.random(500) < 0.3, 10] = np.nan
        return make_sample(X, y, [10])

    proportions, power = simulate(draw_sample, 6)
    assert proportions.max() == 0
    assert power > 0.8
    monkeypatch.setattr(missing_values, "MIN_NEIGHBOR_Z_SCORE", np.inf)
    assert simulate(draw_sample, 6)[0].mean() > 0.2


def test_effects_that_are_visible_only_together_need_the_beam(monkeypatch):
    def draw_sample(rng):
        X = rng.standard_normal((50, 1000))
        return make_sample(X, X[:, :5].sum(axis=1) + 0.5 * rng.standard_normal(50), range(5))

    assert (power := simulate(draw_sample, 8)[1]) > 0.7
    monkeypatch.setattr(beam_search, "MAX_DEPTH", 0)
    assert simulate(draw_sample, 8)[1] < power - 0.2


@pytest.mark.parametrize("design", [simulate_censoring, simulate_log_normal])
def test_a_tied_or_skewed_response_needs_the_ordinal_family(monkeypatch, design):
    assert simulate(design, 6)[1] > 0.8
    monkeypatch.setattr(families, "CumulativeLogitFamily", student.StudentFamily)
    assert simulate(design, 6)[1] < 0.6


def test_many_effects_that_hide_each_other_need_further_sweeps(monkeypatch):
    def draw_sample(rng):
        return dense_linear(rng, 300, 500, 50, 7)

    proportions, power = simulate(draw_sample, 3)
    assert power > 0.8
    assert proportions.mean() < 0.1
    monkeypatch.setattr(search, "MIN_DENSE_SIZE", 1000)
    assert simulate(draw_sample, 2)[1] < power - 0.2


def test_columns_that_share_only_a_factor_of_certain_features_form_no_set(monkeypatch):
    design = partial(named, strain="50 true, common factor", n=250, p=250, active=25, strength=0.6)
    proportions, power = simulate(design, 4)
    assert proportions.mean() < 0.05
    assert power > 0.9
    monkeypatch.setattr(credible_sets, "MIN_CERTAIN_PROBABILITY", 2)
    assert simulate(design, 4)[0].mean() > 0.05


def test_classes_among_latent_factors_get_larger_errors(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 1)) + rng.standard_normal((100, 200))
    y = X[:, 0] + 1.2 * rng.logistic(size=100) > 0
    doubt = Sieve(fdr=0.3, max_set_size=1).fit(X, y).terms_["doubt"][0]
    monkeypatch.setattr(search, "LATENT_ERROR_FACTOR", 1)
    raw_doubt = Sieve(fdr=0.3, max_set_size=1).fit(X, y).terms_["doubt"][0]
    assert doubt == pytest.approx(1.5 * raw_doubt)
    assert raw_doubt > 0


def test_near_duplicates_need_the_shapes_of_their_lead(monkeypatch):
    def measure_set_size(seed):
        """No scan tests this shape, and the data cannot tell the first 100 columns apart."""
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((200, 120))
        X[:, :100] = X[:, [0]] + 0.002 * rng.standard_normal((200, 100))
        y = 3 * np.cos(3.6 * X[:, 0]) + rng.standard_normal(200)
        return max(map(len, list_sets(Sieve().fit(X, y))))

    assert np.mean([measure_set_size(seed) for seed in range(4)]) >= 95
    monkeypatch.setattr(shortlist, "MIN_PROXY_CORRELATION", 2)
    assert np.mean([measure_set_size(seed) for seed in range(4)]) < 85


@pytest.mark.parametrize(("name", "value"), [("ERROR_PRICE", 0), ("MIN_DUPLICATE_CORRELATION", 2)])
def test_exact_duplicates_split_without_a_safeguard(monkeypatch, name, value):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 30))
    X[:, 20:] = X[:, [20]]
    y = X[:, [0, 1, 2, 3, 4, 20]].sum(axis=1) + rng.standard_normal(200)
    assert max(map(len, list_sets(Sieve().fit(X, y)))) == 10
    monkeypatch.setattr(credible_sets, name, value)
    assert max(map(len, list_sets(Sieve().fit(X, y)))) < 10
