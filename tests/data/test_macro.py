from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from featscreen.data.dataset import Dataset
from featscreen.data.macro import PAPER_SERIES, gdp_forecast, strip_lag_suffix, transform_panel
from featscreen.data.readers import read
from featscreen.data.sources import SOURCES
from featscreen.evaluation import forecasters
from featscreen.evaluation.forecasts import FORECAST_MODELS, forecast

MONTHS = np.arange("1990-01", "2022-01", dtype="datetime64[M]")
NAMES = (*PAPER_SERIES.values(), "PLAIN", "OTHER", "SPARE")
LEVELS = 100 + np.random.default_rng(0).standard_normal((len(MONTHS), len(NAMES)))
MONTHLY = Dataset(LEVELS, None, NAMES, dates=MONTHS, codes=np.array([5] * 10 + [1] * 3))
# Growth follows PLAIN in the month before the quarter, so that there is a signal to forecast.
GROWTH = np.roll(LEVELS[2::3, 10] - 100, 1) + np.random.default_rng(1).normal(1, 0.3, 128)
GDP = np.cumprod(1 + GROWTH / 400)
QUARTERLY = Dataset(GDP[:, None], None, ("GDPC1",), dates=MONTHS[2::3])


def build_sample(monthly=MONTHLY, quarterly=QUARTERLY, **settings):
    return gdp_forecast(np.random.default_rng(0), monthly, quarterly, **settings)


def get_month_index(text):
    return int(np.searchsorted(MONTHS, np.datetime64(text)))


def get_value(sample, quarter_start, name):
    return sample.X[sample.dates == np.datetime64(quarter_start), sample.names.index(name)].item()


def replace_plain_series(months, value):
    levels = LEVELS.copy()
    levels[months, NAMES.index("PLAIN")] = value
    return replace(MONTHLY, X=levels)


def corrupt_panels_from(first_month):
    """Return both panels with random scaling and missing values from `first_month` onwards."""
    rng = np.random.default_rng(2)
    monthly, quarterly = (replace(panel, X=panel.X.copy()) for panel in (MONTHLY, QUARTERLY))
    for panel in (monthly, quarterly):
        is_corrupted = panel.dates >= np.datetime64(first_month)
        panel.X[is_corrupted] *= rng.uniform(0.5, 2, panel.X[is_corrupted].shape)
    monthly.X[get_month_index(first_month) :, -2] = np.nan
    return monthly, quarterly


def test_each_code_follows_its_formula():
    a, b, c = 2.0, 3.0, 7.0
    panel = Dataset(np.tile([[a], [b], [c]], 7), None, tuple("1234567"), dates=MONTHS[:3])
    table = transform_panel(replace(panel, codes=np.arange(1, 8)))
    log = np.log
    expected = [c, c - b, c - 2 * b + a, log(c), log(c) - log(b), log(c) - 2 * log(b) + log(a)]
    np.testing.assert_allclose(table.iloc[-1], [*expected, c / b - b / a])
    assert table.isna().sum().tolist() == [0, 1, 2, 0, 1, 2, 2]


def test_undefined_transformed_value_is_nan():
    levels = np.tile([[2.0], [0], [-1], [3], [6]], 2)
    table = transform_panel(Dataset(levels, None, ("log", "rate"), dates=MONTHS[:5], codes=[4, 7]))
    np.testing.assert_allclose(table["log"], np.log([2, np.nan, np.nan, 3, 6]))
    np.testing.assert_allclose(table["rate"], [np.nan] * 4 + [6 / 3 - 3 / -1])


def test_a_row_pairs_a_quarter_with_the_four_months_before_it():
    sample = build_sample(given=("inflation", "interest", "production", "money"))
    get_feature, march = partial(get_value, sample, "2005-04-01"), get_month_index("2005-03")
    level = dict(zip(NAMES, LEVELS.T, strict=True))
    assert get_feature("PLAIN") == level["PLAIN"][march]
    assert get_feature("PLAIN (lag 3)") == level["PLAIN"][get_month_index("2004-12")]
    assert get_feature("INDPRO (lag 1)") == pytest.approx(
        np.diff(np.log(level["INDPRO"]))[march - 2]
    )
    assert get_feature("interest") == level["FEDFUNDS"][march]
    for name, code in {"inflation": "CPIAUCSL", "production": "INDPRO", "money": "M2SL"}.items():
        assert get_feature(name) == pytest.approx(
            100 * (level[code][march] / level[code][march - 12] - 1)
        )
    first, second = GDP[march // 3 : march // 3 + 2]
    growth = sample.y[sample.dates == np.datetime64("2005-04-01")]
    assert growth == pytest.approx(100 * ((second / first) ** 4 - 1))


def test_the_test_rows_follow_the_training_end():
    sample = build_sample()
    assert [sample.names[j] for j in sample.given] == ["inflation", "interest"]
    ends = (
        sample.dates[[0, sample.development_indices[-1], sample.test[0], -1]].astype(str).tolist()
    )
    assert ends == ["1991-04-01", "2010-10-01", "2011-01-01", "2020-10-01"]
    period = build_sample(start="2011Q1", train_end="2020Q4", test_end=None)
    assert (len(period.development_indices), len(period.test)) == (40, 0)


def test_covariates_do_not_change_candidate_features():
    without_covariates, with_covariates = build_sample(given=()), build_sample()
    assert len(without_covariates.given) == 0
    np.testing.assert_array_equal(
        without_covariates.X, np.delete(with_covariates.X, with_covariates.given, axis=1)
    )


def test_missing_values_and_training_outliers_are_imputed_and_later_outliers_clipped():
    month_indices = [get_month_index(text) for text in ("2000-03", "2001-03", "2015-03", "2016-03")]
    monthly = replace_plain_series(month_indices, [1e6, np.nan, -1e6, np.nan])
    training = monthly.X[
        get_month_index("1990-12") : get_month_index("2010-10"), NAMES.index("PLAIN")
    ]
    lower, median, upper = np.nanquantile(training, [0.25, 0.5, 0.75])
    sample = build_sample(monthly)
    values = [get_value(sample, f"{year}-04-01", "PLAIN") for year in (2000, 2001, 2015, 2016)]
    np.testing.assert_allclose(values, [median, median, median - 10 * (upper - lower), median])


def test_series_with_zero_iqr_has_no_outliers():
    sample = build_sample(
        replace_plain_series(np.arange(len(MONTHS)) != get_month_index("2000-03"), 0)
    )
    assert get_value(sample, "2000-04-01", "PLAIN") > 90


def test_a_series_missing_for_most_of_training_is_dropped():
    assert (
        "PLAIN"
        not in build_sample(replace_plain_series(slice(get_month_index("2002-01")), np.nan)).names
    )
    assert (
        "PLAIN"
        in build_sample(replace_plain_series(slice(get_month_index("1999-01")), np.nan)).names
    )


@pytest.mark.parametrize(("requested_count", "expected_count"), [(3, 10), (11, 11), (99, 13)])
def test_a_smaller_panel_keeps_the_papers_series(requested_count, expected_count):
    series = set(map(strip_lag_suffix, build_sample(given=(), series=requested_count).names))
    assert len(series) == expected_count
    assert series >= set(PAPER_SERIES.values())


def test_data_after_the_training_end_change_no_training_row():
    sample, other = build_sample(), build_sample(*corrupt_panels_from("2011-01"))
    assert sample.names == other.names
    np.testing.assert_array_equal(
        sample.X[sample.development_indices], other.X[other.development_indices]
    )
    np.testing.assert_array_equal(
        sample.y[sample.development_indices], other.y[other.development_indices]
    )
    assert not np.allclose(sample.X[sample.test], other.X[other.test])


FORECASTERS = {
    **{
        model: partial(forecast, columns=np.arange(8, 30), model=model) for model in FORECAST_MODELS
    },
    "autoregression": forecasters.autoregression,
    "dynamic_factors": forecasters.dynamic_factors,
    "lasso_var": forecasters.lasso_var,
}


@pytest.mark.parametrize("forecaster", FORECASTERS.values(), ids=FORECASTERS)
@pytest.mark.parametrize(("first_month", "unaffected_count"), [("2011-01", 1), ("2012-07", 7)])
def test_forecast_has_no_look_ahead(forecaster, first_month, unaffected_count):
    expected, actual = (
        forecaster(build_sample()),
        forecaster(build_sample(*corrupt_panels_from(first_month))),
    )
    np.testing.assert_allclose(expected[:unaffected_count], actual[:unaffected_count], rtol=1e-12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"given": ["inflaton"]}, "Did you mean 'inflation'"),
        ({"train_end": "2010"}, "like '2010Q4'"),
        ({"start": "2015Q1"}, "must be in order"),
        ({"test_end": "2030Q4"}, "lack 2022Q1"),
        ({"start": "1990Q1"}, "run from 1991Q2"),
        ({"monthly": QUARTERLY, "quarterly": MONTHLY}, "monthly data, then quarterly"),
        ({"quarterly": replace(QUARTERLY, names=("GDP",))}, "needs the series GDPC1"),
    ],
)
def test_invalid_settings_raise_value_error(settings, message):
    with pytest.raises(ValueError, match=message):
        build_sample(**settings)


def test_the_real_forecast_has_500_candidates_and_the_pandemic(mirror):
    sample = build_sample(
        *(read(SOURCES[k], mirror / SOURCES[k].file) for k in ("fred_md", "fred_qd"))
    )
    assert (sample.X.shape, len(sample.test)) == ((243, 502), 40)
    assert np.isfinite(sample.X).all()
    assert set(PAPER_SERIES.values()) <= set(sample.names)
    assert sample.y[-3:-1].round(1).tolist() == [-28.0, 34.9]
