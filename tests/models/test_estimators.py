import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.utils.estimator_checks import check_estimator

from featscreen import SieveClassifier, SieveRegressor, SieveSurvival
from featscreen.models import estimators, tuning
from featscreen.selectors.response import read_response
from featscreen.stats.ridge import LogisticLoss
from featscreen.stats.row_structure import RowStructure


def draw_features(row_count, column_count=30, seed=0):
    return np.random.default_rng(seed).standard_normal((row_count, column_count))


@pytest.mark.parametrize("estimator", [SieveClassifier(), SieveRegressor()], ids=repr)
def test_estimator_passes_scikit_learn_checks(estimator, monkeypatch):
    # The checks make about 100 fits, so they skip the cross-validation that the other tests cover.
    monkeypatch.setattr(
        "featscreen.models.estimators.tune_hyperparameters",
        lambda problem, sizes, *_: tuning.Hyperparameters(min(2, sizes[-1]), 0.2, 1),
    )
    check_estimator(estimator, on_skip=None)


def test_regressor_chooses_the_size_and_predicts_curves_in_the_units_of_y():
    X = pd.DataFrame(draw_features(2300)).add_prefix("g")
    signal = 100 + 10 * (X.g0 + X.g1**2 + X.g2 * X.g3 + X.g9)
    y = signal + 5 * draw_features(2300, 1, seed=1)[:, 0]
    X.loc[:5, "g0"] = np.nan
    model = SieveRegressor(given="g9").fit(X[:300], y[:300])
    assert model.get_feature_names_out().tolist() == ["g0", "g1", "g2", "g3", "g9"]
    assert model.score(X[300:], signal[300:]) > 0.95
    assert np.isfinite(model.predict(X[:6])).all()


def test_one_outlying_feature_value_does_not_shrink_the_other_predictions():
    X = draw_features(100, 5)
    y = 2 * X[:, 0] + X[:, 1] + 0.5 * draw_features(100, 1, seed=1)[:, 0]
    X[0, 1] = 1000
    assert SieveRegressor(k=2).fit(X, y).score(X[1:], y[1:]) > 0.9


@pytest.mark.parametrize("estimator", [SieveClassifier(), SieveRegressor()], ids=repr)
def test_survival_target_is_referred_to_the_survival_model(estimator):
    y = np.rec.fromarrays([np.arange(20) < 9, np.arange(20.0)], names="event,time")
    with pytest.raises(ValueError, match="Use SieveSurvival"):
        estimator.fit(draw_features(20), y)


@pytest.mark.parametrize("effect", [0, 2])
def test_probabilities_are_calibrated_after_selection(effect):
    X = draw_features(2150, 400)
    expected = expit(effect * X[:, 0] - 1)
    y = np.where(np.random.default_rng(1).random(len(X)) < expected, "yes", "no")
    model = SieveClassifier(k=8).fit(X[:150], y[:150])
    actual = model.predict_proba(X[150:])[:, 1]
    assert model.classes_.tolist() == ["no", "yes"]
    for rows in np.split(actual.argsort(), 4):
        assert actual[rows].mean() == pytest.approx(expected[150:][rows].mean(), abs=0.1)


def test_survival_model_estimates_log_hazard_ratios_with_ties_and_zero_times():
    X, rng = draw_features(800), np.random.default_rng(1)
    times, censoring = rng.exponential(np.exp(-X[:, 4])), rng.exponential(3, 800)
    y = np.rec.fromarrays([times < censoring, np.minimum(times, censoring).round(1)], names="e,t")
    model = SieveSurvival(k=1).fit(X[:400], y[:400])
    assert y.t.min() == 0
    assert np.polyfit(X[:, 4], model.predict(X), 1)[0] == pytest.approx(1, abs=0.15)
    assert model.score(X[400:], y[400:]) > 0.7
    with pytest.raises(ValueError, match="structured array"):
        SieveSurvival().fit(X, times)


def test_the_slope_vanishes_for_a_chance_gain_and_is_kept_for_a_large_one():
    # The predictions have the right sign in 10 of 16 rows: a gain of 0.5 for each repetition.
    signs = np.repeat([1.0, -1.0], [10, 6])[:, None]
    slopes = [
        tuning._fit_slope(LogisticLoss(np.ones(len(change))), 0 * change, change)[1]
        for change in (np.tile(signs, (count, 1)) for count in (2, 200))
    ]
    assert slopes == pytest.approx([tuning.SLOPE_BOUNDS[0], np.log(10 / 6)], rel=0.03)


def test_inferred_or_routed_groups_prevent_calibration_on_copies_of_training_rows(monkeypatch):
    groups = np.arange(40).repeat(5)
    X, y = draw_features(40, 200)[groups], draw_features(40, 1, seed=1)[groups, 0]
    inferred = SieveRegressor(k=8).fit(X, y)
    monkeypatch.setattr(estimators, "detect_target_structure", lambda _: RowStructure())
    with config_context(enable_metadata_routing=True):
        grouped = cross_validate(
            SieveRegressor(k=8),
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
        )["estimator"][0]
    ungrouped_deviation = SieveRegressor(k=8).fit(X, y).predict(X).std()
    assert grouped.predict(X).std() < 0.5 * ungrouped_deviation
    assert inferred.predict(X).std() < 0.5 * ungrouped_deviation


def test_folds_train_on_earlier_times_or_on_other_groups():
    y, groups = read_response(np.arange(60.0), 60), np.arange(60) % 3
    time_folds = tuning.list_folds(y, None, np.arange(60), seed=0, horizon=4)
    assert [test.min() - training.max() for training, test in time_folds] == [4] * 5
    group_folds = tuning.list_folds(y, groups, None, seed=0)
    assert sorted(np.unique(groups[test]).item() for _, test in group_folds) == [0, 1, 2]
