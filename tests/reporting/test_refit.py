"""The tolerance for differences between stored and refitted results."""

import pytest

from featscreen.cli.refit import verify_refit
from featscreen.reporting.exhibits import ResultKey
from featscreen.reporting.inference.analysis import StudyAnalysis
from featscreen.study.results import read_results


@pytest.fixture(scope="module")
def results(results_file):
    return read_results(results_file)


@pytest.mark.parametrize(
    ("query", "metric", "small_shift", "large_shift"),
    [
        (
            "experiment == 'simulation-1' and method == 'ISIS' and replicate > 2",
            "recall",
            0.01,
            0.1,
        ),
        ("experiment == 'scenario-2' and method == 'DCFS'", "fdp", 0.001, 0.1),
        ("experiment == 'forecast' and method == 'DCFS'", "forecast", 0.01, 5),
        ("experiment == 'forecast' and method == 'DFM'", "forecast", 0.01, 20),
    ],
)
def test_estimate_may_change_within_its_interval(results, query, metric, small_shift, large_shift):
    stored, run = results
    original_rows = stored.query(query)

    def shift_values(shift):
        return original_rows.assign(
            value=original_rows.value + shift * (original_rows.metric == metric)
        )

    assert verify_refit(stored, original_rows.assign(seconds=1.0), run, exact=True)
    assert verify_refit(stored, shift_values(small_shift), run, exact=False)
    assert not verify_refit(stored, shift_values(small_shift), run, exact=True)
    assert not verify_refit(stored, shift_values(large_shift), run, exact=False)


@pytest.mark.parametrize(
    ("trait", "half_widths", "is_tolerated"),
    [
        ("coefficient", 0.9, True),
        ("coefficient", 1.1, False),
        ("neural network", 1.9, True),
        ("neural network", -1.9, True),
        ("neural network", 2.1, False),
        ("neural network", -2.1, False),
    ],
)
def test_tolerance_is_doubled_only_for_neural_networks(results, trait, half_widths, is_tolerated):
    stored, run = results
    methods = [record.model_copy(update={"based_on": [trait]}) for record in run.methods]
    run = run.model_copy(update={"methods": methods})
    key = ResultKey("simulation-1", "n=200 p=1000 rho=0", "ISIS", "recall")
    estimate = StudyAnalysis("deepfs", stored, run).get_estimate(key)
    shift = half_widths * (estimate.compute_interval()[1] - estimate.value)
    original_rows = stored.query(
        "experiment == @key.experiment and cell == @key.cell and method == 'ISIS'"
    )
    shifted = original_rows.assign(
        value=original_rows.value + shift * (original_rows.metric == key.metric)
    )
    assert verify_refit(stored, shifted, run, exact=False) == is_tolerated


def test_new_fit_failure_is_never_tolerated(results):
    stored, run = results
    rows = stored.query("method == 'SCAD' and replicate == 1 and metric == 'fit'").head(1)
    assert not verify_refit(stored, rows.assign(status="failed"), run, exact=False)


def test_metric_added_after_the_run_is_ignored(results):
    stored, run = results
    rows = stored.query("experiment == 'scenario-2' and method == 'DCFS'")
    assert verify_refit(stored.query("metric != 'gap'"), rows, run, exact=True)
