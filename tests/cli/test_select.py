import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featscreen
from featscreen.cli import catalog, main


def test_command_matches_library(table, special_names, run_cli):
    output = run_cli("select data.csv --target y --given a --seed 3").csv()
    sieve = featscreen.Sieve(given=["a"], random_state=3).fit(table.drop(columns="y"), table["y"])
    assert output["feature"].str.removeprefix("'").tolist() == sieve.terms_["feature"].tolist()
    assert {"'=1+1", *special_names} - set(output["feature"]) == {"=1+1"}
    assert output["rank"].tolist() == list(range(1, len(output) + 1))
    assert output["effect"].tolist() == sieve.terms_["acts"].tolist()
    np.testing.assert_allclose(output["p_value"], sieve.terms_["pvalue"], rtol=1e-5)


def test_method_receives_k_fdr_and_settings(table, run_cli):
    output = run_cli(
        "select data.csv --target y --method extra-trees --k 3 --set n_estimators=7"
    ).csv()
    trees = featscreen.ExtraTrees(k=3, n_estimators=7).fit(table.drop(columns="y"), table["y"])
    assert list(output) == ["feature", "rank", "score"]
    np.testing.assert_allclose(output["score"], np.sort(trees.scores_)[:-4:-1], rtol=1e-5)
    all_features = run_cli("select data.csv --target y --method SIS --fdr 0.01 --all").csv()
    assert len(all_features) == 15
    assert all_features["selected"].eq("yes").equals(all_features["p_value"] < 0.01 / 3)


def test_settings_are_parsed_to_expected_types():
    assignments = ["learning_rate=1e-3", "weight_decays=0.1", "robust=False", "grid=sobol"]
    assert catalog.parse_settings(featscreen.DeepFS, assignments) == {
        "learning_rate": 0.001,
        "weight_decays": (0.1,),
        "robust": False,
        "grid": "sobol",
    }


def test_unsupervised_selection_ranks_correlated_columns_first(table, run_cli):
    result = run_cli("select data.csv --k 1")
    assert result.csv()["feature"].tolist() == ["y"]
    assert "unsupervised" in result.err


def test_empty_selection_lists_highest_ranked_features(table, run_cli):
    result = run_cli("select data.csv --target noise --method SIS --fdr 0.001 --report r.html")
    most_correlated = table.drop(columns="noise").corrwith(table["noise"]).abs().idxmax()
    assert result.out == "feature,rank,score,p_value\n"
    assert "No feature passed" in result.err
    assert f"The highest-ranked features are {most_correlated!r}, " in result.err


def test_report_escapes_names_and_shows_stability(table, run_cli):
    table.rename(columns={"y": r"<i>$\y$"}).to_csv("data.csv", index=False)
    run_cli(r"select data.csv --target <i>$\y$ --report r.html --resamples 3")
    page = Path("r.html").read_text("utf-8")
    assert "<script>" not in page
    assert "<i>" not in page
    assert page.count("data:image/png") == 3
    section = next(part for part in page.split("<tbody>") if "<td>&lt;script&gt;</td>" in part)
    assert "Stability 100%" in section


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--target nosie", "Did you mean 'noise'?"),
        ("--target y --method seive", "Did you mean 'Sieve'?"),
        ("--target y --k 99", "k=99 is more than the 15"),
        ("--target y --k 2 --fdr 0.1", "either --k or --fdr"),
        ("--target y --fdr 5", "cannot use fdr=5.0"),
        ("--target y --method lasso --fdr 0.1", "Lasso does not control the FDR"),
        ("--target y --method lasso --given a", "Lasso does not take --given"),
        ("--target y --method lasso --max-set-size 2", "does not take --max-set-size"),
        ("--target y --method lasso --set fold=3", "Did you mean 'folds'?"),
        ("--target y --method lasso --set folds=many", "cannot use folds='many'"),
        ("--target y --response classes", "'y' cannot be the target"),
        ("--method lasso", "without --target"),
        ("--target y --output data.csv", "would be overwritten"),
    ],
)
def test_invalid_options_give_one_line_error(arguments, message, table, run_expecting_error):
    assert message in run_expecting_error(f"select data.csv {arguments}")


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError("No space left on device")])
def test_failed_write_preserves_existing_output(error, table, monkeypatch):
    def raise_error(_):
        raise error

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr("os.fsync", raise_error)
    with pytest.raises(SystemExit) as exit_info:
        main(["select", "data.csv", "--target", "y", "--method", "SIS", "--output", "out.csv"])
    assert exit_info.value.code
    assert Path("out.csv").read_text() == "earlier"
    assert not list(Path().glob(".draft*"))


def test_memory_mapped_file_is_not_copied(run_cli, monkeypatch):
    X = np.random.default_rng(0).integers(0, 3, (40, 9), dtype=np.int8)
    np.save("data.npy", X)
    pd.DataFrame({"row": range(40), "y": X[:, 7]})[::-1].to_csv("labels.csv", index=False)
    fit, fit_inputs = featscreen.SIS.fit, []
    monkeypatch.setattr(
        featscreen.SIS, "fit", lambda *arguments: fit_inputs.append(arguments[1]) or fit(*arguments)
    )
    output = run_cli("select data.npy --labels labels.csv --target y --method SIS --k 1").csv()
    assert output["feature"].tolist() == ["x7"]
    assert (Path(fit_inputs[0].filename).name, fit_inputs[0].dtype) == ("data.npy", np.int8)


@pytest.mark.parametrize(
    ("arguments", "excluded"),
    [
        ("--help", "numpy"),
        ("select data.csv --target y --method SIS", "featscreen.sieve"),
        (
            "select data.csv --target y",
            "torch matplotlib snakemake openpyxl jinja2 scipy.stats scipy.io numpy.f2py.f2py2e",
        ),
    ],
)
def test_command_imports_only_required_modules(arguments, excluded, table):
    command = [sys.executable, "-X", "importtime", "-m", "featscreen.cli", *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "featscreen.cli.options" in imported
    assert not imported & set(excluded.split())


def test_methods_lists_capabilities(run_cli):
    lines = {line.split()[0]: line.split() for line in run_cli("methods").out.splitlines() if line}
    assert lines["Sieve"][1:5] == ["numbers,", "classes,", "survival,", "none"]
    assert lines["Sieve"][5:9] == ["yes", "yes", "yes", "-"]
    assert lines["DeepVIB"][1:7] == ["numbers,", "classes", "-", "-", "-", "yes"]
    assert "Oracle" not in lines
    assert "  folds=5" in run_cli("methods lasso").out
