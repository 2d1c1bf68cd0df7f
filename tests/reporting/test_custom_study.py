"""Reports on a custom study: missing or invalid inputs, special characters, and re-rendering."""

import pytest
import yaml

from featscreen.reporting.inference.claims import SMOKE_RUN_NOTE
from featscreen.reporting.render import main, render_report
from featscreen.reporting.study_report import StudyReport
from featscreen.study.results import read_results

MARKUP, FORMULA = r"_<script>$\frac{&%}$", "=1+1"
PRINTED_HEADER = "exhibit,experiment,cell,method,metric,model,item,printed\n"


@pytest.fixture
def study_directory(tmp_path):
    experiment = {"design": "a.b", "cells": [{"name": MARKUP}], "replicates": {"standard": 10}}
    study = {
        "title": "Mine",
        "methods": {name: {"selector": "a.B"} for name in (MARKUP, FORMULA)},
        "experiments": {
            "known": experiment | {"measures": ["recovery"]},
            "wide": experiment | {"measures": ["accuracy:svm"], "k": "grid"},
        },
    }
    (tmp_path / "my #1").mkdir()
    (tmp_path / "my #1" / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return tmp_path / "my #1"


@pytest.fixture
def render_study(study_directory, synthetic, tmp_path):
    def write_and_render(output_name="out", **options):
        render_report(
            synthetic.write_results(tmp_path / "r.parquet", [study_directory], **options),
            tmp_path / output_name,
            [study_directory],
        )
        return tmp_path / output_name

    return write_and_render


def read_files(output_directory):
    return {
        path.relative_to(output_directory): path.read_bytes()
        for path in output_directory.rglob("*.*")
    }


def test_study_without_exhibits_gets_defaults_with_escaped_names(render_study, synthetic):
    output_directory = render_study()
    recall = synthetic.read_csv(output_directory / "tables" / "my #1-table-1.csv")
    assert {"Recall", "TP", "CPU seconds a fit"} <= {row["column"] for row in recall}
    assert (output_directory / "figures" / "my #1-figure-1.png").exists()
    page = (output_directory / "index.html").read_text("utf-8")
    assert "<script>" not in page
    assert "_&lt;script&gt;" in page
    assert "figures/my%20%231-figure-1.png" in page
    tex = (output_directory / "tables" / "my #1-table-2.tex").read_text("utf-8")
    assert r"\_\textless{}script\textgreater{}\$\textbackslash{}frac\{\&\%\}\$" in tex


def test_smoke_run_is_labelled_and_has_no_verdicts(render_study, study_directory, synthetic):
    (study_directory / "printed.csv").write_text(
        f"{PRINTED_HEADER}table-1,known,{MARKUP},{FORMULA},recall,,,0.5\n"
    )
    part = {"experiment": "known", "show": ["recall"]}
    exhibits = {"tables": {1: {"kind": "results", "caption": "Recall.", "parts": [part]}}}
    (study_directory / "exhibits.yaml").write_text(yaml.safe_dump(exhibits))
    (standard_claim,) = synthetic.read_csv(render_study() / "claims.csv")
    assert (standard_claim["verdict"], standard_claim["method"]) == ("reproduced", f"'{FORMULA}")

    output_directory = render_study(scale="smoke")
    (smoke_claim,) = synthetic.read_csv(output_directory / "claims.csv")
    assert (smoke_claim["verdict"], smoke_claim["side"], smoke_claim["note"]) == (
        "not run",
        "",
        SMOKE_RUN_NOTE,
    )
    for path in [output_directory / "index.html", *output_directory.glob("tables/*")]:
        assert SMOKE_RUN_NOTE in path.read_text("utf-8")


def test_second_render_is_identical_and_removes_stale_files(render_study):
    output_directory = render_study()
    first = read_files(output_directory)
    for stale_path in ("tables/old-table-9.csv", "figures/old-figure-9.png"):
        (output_directory / stale_path).write_text("old")
    (output_directory / "tables" / "notes.txt").write_text("the user's")
    second = read_files(render_study())
    assert (
        second.pop((output_directory / "tables" / "notes.txt").relative_to(output_directory))
        == b"the user's"
    )
    assert second == first


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (
            "exhibits.yaml",
            "tabels: {}",
            "exhibits.yaml: unknown key 'tabels'. Did you mean 'tables'",
        ),
        ("exhibits.yaml", "tables: [", "exhibits.yaml is not valid YAML"),
        ("exhibits.yaml", "colours: {A: bleu}", "no colour 'bleu'. Did you mean 'blue'"),
        (
            "exhibits.yaml",
            "tables: {1: {kind: shapes, caption: A, experiment: wid}}",
            "no experiment 'wid'. Did you mean 'wide'",
        ),
        (
            "exhibits.yaml",
            "claims: [{text: A, exhibit: table-1, test: beats}]",
            "needs `experiments`, `methods` and `show`",
        ),
        (
            "exhibits.yaml",
            "claims: [{text: A, exhibit: table-1, test: none, pooled: true, rival_cells: [a]}]",
            "not with `rival_cells`",
        ),
        (
            "printed.csv",
            f"{PRINTED_HEADER}table-1,known,a,b,recall,,,high",
            "line 2: a printed recall must",
        ),
        ("printed.csv", f"{PRINTED_HEADER}table-7,known,a,b,recall,,,0.5", "no exhibit 'table-7'"),
        ("choices.yaml", "- {subject: A}", "choices.yaml: text: Field required"),
    ],
)
def test_invalid_input_file_exits_with_error_message(
    study_directory, synthetic, tmp_path, file, text, message
):
    results = synthetic.write_results(tmp_path / "r.parquet", [study_directory])
    (study_directory / file).write_text(text)
    with pytest.raises(SystemExit, match=message):
        main([str(results), str(tmp_path / "out"), str(study_directory)])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("pooled", [False, True])
def test_attains_uses_no_tolerance_band(render_study, study_directory, synthetic, pooled):
    claim = {"exhibit": "table-1", "test": "attains", "experiments": ["known"], "pooled": pooled}
    claim |= {"methods": [FORMULA], "show": ["recall"]}
    # The synthetic recall is 0.5, with a standard error of about 0.003.
    claims = [claim | {"text": "At least.", "level": level} for level in (0.48, 0.52)]
    table = {"kind": "results", "caption": "A", "parts": [{"experiment": "known", "show": ["tp"]}]}
    (study_directory / "exhibits.yaml").write_text(
        yaml.safe_dump({"tables": {1: table}, "claims": claims})
    )
    verdicts = [row["verdict"] for row in synthetic.read_csv(render_study() / "claims.csv")]
    assert verdicts == ["reproduced", "not reproduced"]


def write_ratio_claims(study_directory, experiment, *claims):
    part = {"experiment": experiment, "show": ["recall"]}
    defaults = {"text": "A", "exhibit": "table-1", "test": "ratio", "experiments": [experiment]}
    exhibits = {
        "tables": {1: {"kind": "results", "caption": "Recall.", "parts": [part]}},
        "claims": [defaults | {"methods": [MARKUP], "rivals": [FORMULA]} | c for c in claims],
    }
    (study_directory / "exhibits.yaml").write_text(yaml.safe_dump(exhibits))


def test_ratio_claim_is_inverted_where_lower_is_better(study_directory, synthetic, tmp_path):
    results, run = read_results(synthetic.write_results(tmp_path / "r.parquet", [study_directory]))
    results["value"] = results["seconds"] = results["method"].map({MARKUP: 0.6, FORMULA: 0.2})
    write_ratio_claims(
        study_directory,
        "known",
        {"show": ["recall"], "level": 2.9, "pooled": True},
        {"show": ["recall"], "level": 3.1},
        {"show": ["seconds"], "level": 1},
    )
    claims = StudyReport(study_directory, results, run).claims
    assert [claim.ours for claim in claims] == pytest.approx([3, 3, 1 / 3])
    assert [claim.verdict for claim in claims] == ["reproduced", *["not reproduced"] * 2]


def test_exhibits_of_an_experiment_added_after_the_run_are_skipped(
    study_directory, synthetic, tmp_path
):
    results, run = read_results(synthetic.write_results(tmp_path / "r.parquet", [study_directory]))
    expected = StudyReport(study_directory, results, run).exhibits
    study = yaml.safe_load((study_directory / "study.yaml").read_text())
    study["experiments"]["added"] = study["experiments"]["known"]
    (study_directory / "study.yaml").write_text(yaml.safe_dump(study))
    write_ratio_claims(study_directory, "added", {"show": ["recall"], "level": 1})
    assert StudyReport(study_directory, results, run).exhibits == expected
