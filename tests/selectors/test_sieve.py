import numpy as np
import pandas as pd
import pytest

from featscreen import MarginalTest, Sieve, plot_effects
from featscreen.data.simulations import dcfs, deepfs
from featscreen.selectors.base import UnresolvedWarning
from featscreen.selectors.sieve import EFFECT_COLUMNS, TERM_COLUMNS
from featscreen.sieve.basis import RANK, TermBasis, make_factors, make_terms
from featscreen.sieve.shortlist import MAX_EXTENDED_TERM_COUNT, _add_proxy_terms

pytestmark = pytest.mark.filterwarnings("ignore:Sieve kept nothing")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.standard_normal((300, 60))).add_prefix("v")


@pytest.fixture
def near_duplicates(rng):
    """Twelve noisy copies of one cause among twenty other columns, and a response."""
    cause = rng.standard_normal((300, 1))
    X = np.hstack([cause + 0.05 * rng.standard_normal((300, 12)), rng.standard_normal((300, 20))])
    return X, 0.5 * cause[:, 0] + rng.standard_normal(300)


def test_finds_linear_smooth_and_paired_effects_among_a_thousand(rng):
    for _ in range(3):
        sample = dcfs.scenario_3(rng, 200, 1000)
        sieve = Sieve(given=sample.given, max_set_size=1).fit(sample.X, sample.y)
        assert sieve.support_[sample.truth].all()
        assert sieve.support_.sum() <= len(sample.truth) + len(sample.given) + 1


def test_indistinguishable_columns_are_reported_as_one_set(near_duplicates):
    sieve = Sieve().fit(*near_duplicates)
    sets, (term,) = sieve.credible_sets_, sieve.terms_.itertuples()
    assert list(sets) == ["set_index", "feature", "inclusion_probability"]
    assert (sets["set_index"] == 0).all()
    assert 8 <= len(sets) <= 12
    assert set(sets.feature) <= {f"x{index}" for index in range(12)}
    assert sets.feature.tolist() == [term.feature, *term.stand_ins]
    assert sets.inclusion_probability.is_monotonic_decreasing
    assert sets.inclusion_probability.max() < 0.5
    assert term.doubt <= 0.05
    assert sieve.get_feature_names_out().tolist() == [term.feature]
    assert 1 <= sieve.inclusion_probabilities_[:12].sum() < 2


def test_a_set_above_max_set_size_is_unresolved_and_not_kept(near_duplicates):
    with pytest.warns(UnresolvedWarning, match="unresolved_"):
        sieve = Sieve(max_set_size=1).fit(*near_duplicates)
    assert not sieve.support_.any()
    assert sieve.credible_sets_.empty
    (term,) = sieve.unresolved_.itertuples()
    assert len(term.stand_ins) >= 7


def test_null_p_values_are_not_too_small(rng):
    X, y = rng.lognormal(size=(150, 4000)), rng.standard_t(2, 150)
    pvalues = Sieve().fit(X, y).pvalues_
    assert 0.002 < np.mean(pvalues <= 0.01) < 0.015


def test_terms_describe_each_effect(X, rng):
    X["copy"] = 3 * X.v0 + 0.01 * rng.standard_normal(len(X))
    y = X.v0 + X.v1**2 + X.v2 * X.v3 + X.v4 * X.v9 + 0.5 * rng.standard_normal(len(X))
    sieve = Sieve(given=["v9"]).fit(X.assign(v5=1.0), y)
    terms = sieve.terms_.set_index("feature")
    (linear,) = {"v0", "copy"} & set(terms.index)
    assert terms.acts.to_dict() == {
        linear: "linear",
        "v1": "smooth",
        **dict.fromkeys(["v2", "v3", "v4"], "paired"),
    }
    assert terms.partners[["v1", "v2", "v3", "v4"]].tolist() == [(), ("v3",), ("v2",), ("v9",)]
    assert {linear, *terms.stand_ins[linear]} == {"v0", "copy"}
    assert set(sieve.get_feature_names_out()) == {*terms.index, "v9"}
    np.testing.assert_array_equal(terms.pvalue, pd.Series(sieve.pvalues_, X.columns)[terms.index])
    assert sieve.inclusion_probabilities_[[1, 5, 9]].tolist() == [1, 0, 1]


def test_finds_epistasis_without_a_linear_by_linear_component(rng):
    X = rng.binomial(2, 0.5, (800, 700))
    y = rng.random(800) < np.where((X[:, 3] == 1) != (X[:, 500] == 1), 0.75, 0.25)
    sieve = Sieve().fit(X, y)
    assert sieve.get_support(True).tolist() == [3, 500]
    assert set(sieve.terms_.acts) == {"paired"}


def test_effects_follow_the_true_curve_and_their_bands_cover_it(X, rng):
    coverages = []
    for _ in range(8):
        y = X.v1**2 + 0.3 * rng.standard_normal(len(X))
        curve = Sieve().fit(X * 10 + 5, y).effects_.query("feature == 'v1'")
        expected = (((curve.value - 5) / 10) ** 2 - np.mean(X.v1**2)) / y.std(ddof=0)
        np.testing.assert_allclose(curve.effect, expected, atol=0.2)
        assert (curve.upper - curve.lower).median() < 0.1
        coverages.append(expected.between(curve.lower, curve.upper).mean())
    assert np.mean(coverages) > 0.7


def test_with_k_the_leads_come_first_and_every_selected_column_has_a_row(X, rng):
    y = np.where(2 * X.v7 - 2 * X.v8**2 + 2 > rng.logistic(size=len(X)), "ill", "well")
    sieve = Sieve(k=10).fit(X, y)
    assert sieve.terms_.feature.tolist() == X.columns[sieve.order_[:10]].tolist()
    assert set(sieve.terms_.feature[:2]) == {"v7", "v8"}
    assert set(sieve.effects_.output) == {"the log odds of well"}


def test_k_adds_features_that_complement_the_leads_instead_of_copying_them(rng):
    X = rng.standard_normal((200, 100))
    X[:, 1:10] = X[:, [0]] + 0.2 * X[:, 1:10]
    sieve = Sieve(k=6).fit(X, X[:, 0] + 0.17 * X[:, 10:20].sum(axis=1) + rng.standard_normal(200))
    assert sieve.support_[:10].sum() <= 2
    assert sieve.support_[10:20].sum() >= 3
    assert (np.diff(sieve.scores_[sieve.order_]) <= 0).all()


def test_ranks_weak_effects_on_a_rare_class_at_least_as_well_as_the_f_test(rng):
    samples = [deepfs.genotypes(rng, 300, 300, 0.0) for _ in range(15)]
    recall = [
        np.mean([np.isin(s.truth, method.fit(s.X, s.y).order_[:30]) for s in samples])
        for method in (Sieve(), MarginalTest())
    ]
    assert recall[0] >= recall[1] > 0.2


@pytest.mark.parametrize(
    "formula", ["v0 + 2 * v1", "exp(v0) + v1", "v0 * v1", "v0 * v1 > 0", "v0**2 + v1**2 > 1.4"]
)
def test_a_response_without_noise_selects_nothing_else(X, formula):
    assert set(Sieve().fit(X, X.eval(formula)).get_feature_names_out()) == {"v0", "v1"}


def test_finds_a_pair_where_there_are_too_many_to_test_them_all(rng):
    X = rng.standard_normal((200, 12_000), np.float32)
    y = 2 * X[:, 5] * X[:, 11_000] + rng.standard_normal(200)
    assert Sieve().fit(X, y).get_support(True).tolist() == [5, 11_000]


def test_without_a_response_it_ranks_the_correlated_columns(rng):
    sample = deepfs.two_classes(rng, 400, 300)
    sieve = Sieve().fit(sample.X)
    assert set(sieve.order_[:10]) == set(sample.truth)
    assert (
        sieve.support_[sample.truth].sum() >= 8 >= 4 * np.delete(sieve.support_, sample.truth).sum()
    )


def test_refuses_more_given_columns_than_the_rows_allow(X):
    with pytest.raises(
        ValueError, match="With 40 independent rows, Sieve can condition on at most 15"
    ):
        Sieve(given=list(range(16))).fit(X[:40], X.v50[:40])


def test_the_plot_has_a_panel_for_each_lead_and_names_stay_text(X, rng, tmp_path):
    y = X.v0 + X.v2 * X.v3 + 0.5 * rng.standard_normal(len(X))
    figure = plot_effects(Sieve().fit(X.rename(columns={"v0": r"$\frac$"}), y))
    assert {axes.get_xlabel() for axes in figure.axes} - {""} == {r"$\frac$", "v2", "v3"}
    figure.savefig(tmp_path / "effects.png")
    with pytest.raises(ValueError, match="no plot"):
        plot_effects(Sieve().fit(X, rng.standard_normal(len(X))))


def test_the_plot_labels_the_three_largest_effects_of_many_classes():
    sieve = Sieve()
    sieve.terms_ = pd.DataFrame([("a", "linear", (), (), 1e-9, 0)], columns=TERM_COLUMNS)
    rows = [
        ("a", f"class {slope}", x, np.nan, slope * x, slope * x - 1, slope * x + 1)
        for slope in range(15)
        for x in (-1, 1)
    ]
    sieve.effects_ = pd.DataFrame(rows, columns=EFFECT_COLUMNS)
    figure = plot_effects(sieve)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert (len(axes.lines), labels) == (15, ["class 12", "class 13", "class 14"])
    assert axes.get_position().height > 0.5


def test_a_large_block_of_near_duplicates_is_one_set(rng):
    X = rng.standard_normal((200, 100))
    X[:, :30] = X[:, [0]] + 0.1 * rng.standard_normal((200, 30))
    sets = Sieve().fit(X, 0.5 * X[:, 0] + rng.standard_normal(200)).credible_sets_
    assert "x0" in set(sets.feature) <= {f"x{index}" for index in range(30)}


def test_a_single_unrelated_column_selects_nothing(X):
    assert not Sieve().fit(X[["v0"]], X.v1).support_.any()


@pytest.mark.filterwarnings("error")
def test_a_separable_ordinal_response_is_fitted():
    for seed in range(12):
        X = np.random.default_rng(seed).standard_normal((100, 20))
        sieve = Sieve(response="continuous").fit(X, np.digitize(X[:, 0], [-0.5, 0.5]))
        assert sieve.get_support(True).tolist() == [0]


def test_a_correlated_true_feature_stays_out_of_another_signals_set(rng):
    X = rng.standard_normal((200, 10))
    X[:, 1:4] = 0.5 * X[:, [0]] + X[:, [1]]
    sets = Sieve().fit(X, X[:, 0] + X[:, 1] + 0.3 * rng.standard_normal(200)).credible_sets_
    members = sets.groupby("set_index")["feature"].agg(lambda names: " ".join(sorted(names)))
    assert sorted(members) == ["x0", "x1 x2 x3"]


def test_ratings_are_ordered_and_class_numbers_are_not(X, rng):
    ratings = np.digitize(X.v0 + rng.standard_normal(len(X)), np.linspace(-2, 2, 9))
    assert set(Sieve().fit(X, ratings).effects_.output) == {"the normal score of y"}
    codes = np.arange(len(X)) % 15
    X["v1"] += rng.standard_normal(15)[codes]
    for numbers in (np.arange(15), rng.permutation(15)):
        sieve = Sieve().fit(X, numbers[codes])
        assert sieve.get_feature_names_out().tolist() == ["v1"]
        assert sieve.effects_.output.nunique() == 15


def test_missing_values_leave_the_effects_on_the_observed_rows(X, rng):
    y = X.v0 + X.v1**2 + X.v2 * X.v3 + 0.5 * rng.standard_normal(len(X))
    X = np.exp(X).mask(rng.random(X.shape) < 0.1)
    sieve = Sieve().fit(X, y)
    assert sieve.get_feature_names_out().tolist() == ["v0", "v1", "v2", "v3"]
    assert sieve.effects_[["value", "effect"]].notna().all(axis=None)


@pytest.mark.parametrize("group_count", [2, 3, 4, 8])
def test_a_class_for_each_of_a_few_groups_establishes_nothing(X, rng, group_count):
    groups = np.arange(len(X)) % group_count
    X += rng.standard_normal((group_count, X.shape[1]))[groups]
    sieve = Sieve().fit(X, groups % 2, groups=groups)
    assert not sieve.support_.any()
    assert sieve.row_structure_.is_target_constant


def test_informative_missingness_does_not_bend_a_linear_effect(X, rng):
    y = 2 * X.v0 + rng.logistic(size=len(X)) > 0
    X["v0"] = X.v0.mask(rng.random(len(X)) < np.where(y, 0.02, 0.6))
    sieve = Sieve().fit(X, y)
    assert sieve.terms_[["feature", "acts"]].to_numpy().tolist() == [["v0", "linear"]]
    assert sieve.effects_.effect.abs().max() < 12


def test_proxy_terms_cannot_multiply_the_working_set_without_limit(rng):
    X = rng.standard_normal((50, 400))
    X[:, :100] = X[:, [0]] + 0.1 * X[:, :100]
    terms = make_terms(make_factors(0, RANK), make_factors(np.arange(1, 400), RANK))
    basis, model_columns = TermBasis(X, X[:, :0], rng), np.array([0])
    assert len(_add_proxy_terms(basis, terms[:20], model_columns)) > 20
    assert len(_add_proxy_terms(basis, terms, model_columns)) <= MAX_EXTENDED_TERM_COUNT


@pytest.mark.parametrize("response", ["continuous", "classes"])
def test_pvalues_of_a_large_model_match_those_of_refits(monkeypatch, response):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 30))
    y = 0.4 * X[:, :20].sum(axis=1) + rng.logistic(size=1500)
    y = y > 0 if response == "classes" else y
    expected = Sieve().fit(X, y).pvalues_
    monkeypatch.setattr("featscreen.sieve.ranking.MAX_REFITTED_SIZE", 0)
    actual = Sieve().fit(X, y).pvalues_
    assert (actual != expected).any()
    np.testing.assert_allclose(np.log(actual), np.log(expected), rtol=0.06)
