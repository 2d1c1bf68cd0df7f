import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from featscreen.data.tabular.prepare import prepare_data
from featscreen.data.tabular.request import LoadRequest
from featscreen.models import training, tuning
from featscreen.selectors.response import read_response

FORMAT_1_PATH = Path(__file__).parents[1] / "fixtures" / "model-format-1.json"


@pytest.fixture(autouse=True)
def reduce_tuning_grid(monkeypatch):
    monkeypatch.setattr(tuning, "PENALTY_FACTORS", (0.2,))
    monkeypatch.setattr(tuning, "FOLD_COUNT", 2)


@pytest.fixture
def cohort():
    """Write train.csv, whose targets depend on `=a` and `site`, and return its table."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 4)), columns=["=a", "b", "c", "d"])
    table.insert(0, "sample", [f"{number:04}" for number in range(1, 240, 2)])
    table["site"] = rng.choice(["north", "south"], 120)
    table["y"] = 2 * table["=a"] + 2 * (table["site"] == "south") + 0.3 * rng.normal(size=120)
    table.to_csv("train.csv", index=False)
    return table


def test_regression_model_needs_only_its_columns_in_any_order(cohort, run_cli):
    rmse = run_cli("fit train.csv --target y --k 2 -o model.json").csv().iloc[0]
    assert rmse["value"] < 0.5 < 1.5 < rmse["baseline"]
    cohort[["site", "sample", "=a"]].to_csv("new.csv", index=False)
    result = run_cli("predict model.json new.csv --id sample")
    assert result.out.startswith("sample,prediction\n0001,")
    assert np.std(result.csv()["prediction"] - cohort["y"]) < 0.4


def test_class_labels_stay_text(cohort, run_cli):
    cohort["y"] = pd.qcut(cohort["y"], 3, ["=low", "007", "high"])
    cohort.to_csv("train.csv", index=False)
    run_cli("fit train.csv --target y --k 2 --no-cv -o model.json")
    table = run_cli("predict model.json train.csv").csv()
    assert set(table["prediction"]) == {"'=low", "007", "high"}
    assert np.mean(table["prediction"].str.lstrip("'") == cohort["y"]) > 0.8
    assert table.filter(like="probability_").sum(axis=1).tolist() == pytest.approx([1] * 120, 1e-5)


@pytest.mark.parametrize(
    ("cells", "expected"), [(["00", "07"], ["00", "07"]), (["-1.0", "10.0"], ["-1", "10"])]
)
def test_numbered_classes_keep_their_leading_zeros(cohort, run_cli, cells, expected):
    cohort.assign(y=cells * 60).to_csv("train.csv", index=False)
    run_cli("fit train.csv --target y --k 1 --no-cv -o model.json")
    assert json.loads(Path("model.json").read_text())["classes"] == expected


def test_balanced_accuracy_counts_a_class_that_a_fold_lacks(cohort, run_cli):
    cohort.assign(y=["rare"] + ["a", "b", "b"] * 39 + ["b"] * 2).to_csv("train.csv", index=False)
    table = run_cli("fit train.csv --target y --k 1 -o model.json").csv().set_index("metric")
    assert table.loc["balanced_accuracy", "baseline"] == pytest.approx(1 / 3, 1e-5)


def test_survival_model_reports_concordance(cohort, run_cli):
    cohort.assign(y=np.exp(-cohort["y"]).round(1), died=(cohort["b"] < 1) * 1).to_csv(
        "train.csv", index=False
    )
    table = run_cli("fit train.csv --target y --event died --k 2 -o model.json").csv()
    assert table[["metric", "baseline"]].to_numpy().tolist() == [["concordance", 0.5]]
    assert table["value"].item() > 0.85
    assert run_cli("predict model.json train.csv").csv()["prediction"].corr(cohort["y"]) > 0.9


def test_reported_performance_keeps_undeclared_clusters_together(run_cli):
    rng, clusters = np.random.default_rng(0), np.arange(120) % 24
    X = rng.normal(size=(24, 60))[clusters] + 0.3 * rng.normal(size=(120, 60))
    table = pd.DataFrame(X).add_prefix("g").assign(y=np.where(clusters < 12, "ill", "well"))
    table.to_csv("train.csv", index=False)
    result = run_cli("fit train.csv --target y --k 8 -o model.json")
    assert "24 clusters of similar rows, so no split divides one" in result.err
    assert result.csv().set_index("metric").loc["auc", "value"] < 0.75


def test_test_rows_do_not_change_their_folds_model(monkeypatch):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.uniform(20, 200, 40), (60, 40))).add_prefix("g")
    counts["y"] = rng.normal(size=60)
    training_rows, test_rows = np.split(np.arange(60), [45])
    monkeypatch.setattr(training, "list_folds", lambda *_: [(training_rows, test_rows)])
    predictors = []

    def record_predictor(self, model, outputs, rows):
        predictors.append(model.predictor_)
        return {"first_output": outputs[0, 0]}

    monkeypatch.setattr(training.Trainer, "_compute_metrics", record_predictor)
    outputs = []
    for _ in range(2):
        counts.to_csv("counts.csv", index=False)
        data = prepare_data(LoadRequest(Path("counts.csv"), "y", counts="yes"))
        trainer = training.Trainer(data, read_response(data.y, 60), k=3, seed=0)
        outputs.append(trainer.cross_validate(None)["value"].item())
        counts.loc[test_rows] *= rng.integers(1, 9, (15, 41))
    assert outputs[0] != outputs[1]
    assert predictors[0] == predictors[2]


def test_stored_format_1_model_predicts_as_documented(run_cli):
    Path("new.csv").write_text("site,dose\nnorth,1\nsouth,3.5\nsouth,\nnorth,90\n")
    result = run_cli(["predict", str(FORMAT_1_PATH), "new.csv"])
    dose, is_south = np.array([1, 3.5, 2, 90]), np.array([0, 1, 1, 0])
    score = np.array([-0.5, 0.75, 0, 1])
    expected = -1 + is_south + 0.02 * (dose - 2) / 2 + 0.3 * score * (2 * is_south - 1)
    expected += 0.1 * score + 0.2 * score**2 + 0.3 * np.abs(score) + 0.4 * np.tanh(1.5 * score)
    expected += 0.5 * np.sin(2 * score) + 0.6 * np.cos(2.2 * score)
    assert result.csv()["probability_yes"].tolist() == pytest.approx(expit(expected), 1e-5)
    assert "1 missing value by the training median, in 'dose'" in result.err
    assert "for '4' use values far outside the training range, in 'dose'" in result.err
    assert "see --id" in result.err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_row_without_any_feature_gets_no_prediction(suffix, run_cli):
    Path("new.csv").write_text("sample,site,dose\na,north,1\nb,,\nc,south,3\n")
    result = run_cli(["predict", str(FORMAT_1_PATH), "new.csv", "-o", f"out.{suffix}"])
    read_excel = partial(pd.read_excel, engine="openpyxl")
    read_table = {"csv": pd.read_csv, "xlsx": read_excel, "parquet": pd.read_parquet}[suffix]
    assert read_table(f"out.{suffix}").isna().sum(axis=1).tolist() == [0, 3, 0]
    assert "No prediction for 'b'" in result.err


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"format_version": 1', '"format_version": 2', "Upgrade featscreen"),
        ('"featscreen model"', '"other"', "is not a model"),
        ("]\n }\n}", "", "not valid JSON"),
        ('"sine"', '"spline"', "corrupt at 'predictor': term 6"),
        ("[-1.0]", "[NaN]", "corrupt at 'predictor.intercepts.0'"),
        ('["no", "yes"]', '["no", "yes", "maybe"]', "intercepts does not match"),
        ('"column": "dose"', '"column": "mass"', "not found in new.csv: 'mass'"),
        ('["north", "south"]', '["east", "south"]', "did not have: 'north'"),
    ],
)
def test_invalid_model_or_data_names_the_cause(old, new, expected, run_expecting_error):
    Path("new.csv").write_text("site,dose\nnorth,1\nsouth,3\n")
    Path("model.json").write_text(FORMAT_1_PATH.read_text().replace(old, new))
    assert expected in run_expecting_error("predict model.json new.csv")


def test_commands_do_not_overwrite_an_input(cohort, run_expecting_error):
    Path("model.json").write_text(json.dumps({}))
    assert "overwritten" in run_expecting_error("fit train.csv --target y -o train.csv")
    assert "overwritten" in run_expecting_error("fit cohort.bed --target y -o cohort.fam")
    assert "overwritten" in run_expecting_error("predict model.json train.csv -o model.json")
