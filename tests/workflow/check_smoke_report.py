"""Check the outputs of the smoke study. `make smoke` runs this after the study."""

import os

import pandas as pd
import pytest

from featscreen.study.paths import PROJECT_ROOT
from featscreen.study.results import read_results

REPORT_DIRECTORY = PROJECT_ROOT / "reports" / "smoke"
EXHIBIT_COUNTS = {"deepfs": (5, 12), "deepvib": (5, 2), "dcfs": (8, 4)}


@pytest.mark.parametrize("study", EXHIBIT_COUNTS)
def test_every_exhibit_exists_in_every_format(study):
    table_count, figure_count = EXHIBIT_COUNTS[study]
    page = (REPORT_DIRECTORY / "index.html").read_text()
    for kind, count, formats in (
        ("table", table_count, "html csv tex"),
        ("figure", figure_count, "pdf png"),
    ):
        for number in range(1, count + 1):
            name = f"{kind}s/{study}-{kind}-{number}"
            assert name in page
            assert all(
                (REPORT_DIRECTORY / f"{name}.{suffix}").stat().st_size for suffix in formats.split()
            )


def test_every_claim_has_a_verdict():
    claims = pd.read_csv(REPORT_DIRECTORY / "claims.csv")
    assert set(claims.study) == set(EXHIBIT_COUNTS)
    assert claims.verdict.notna().all()


def test_every_method_ran_and_no_fit_failed():
    table, run = read_results(PROJECT_ROOT / "results" / "smoke.parquet")
    assert table[table.status != "ok"].reason.tolist() == []
    if not os.environ.get("FEATSCREEN_DATA"):
        pytest.skip("the methods for real data need FEATSCREEN_DATA")
    for name, study in run.studies.items():
        assert set(table[table.study == name].method) == set(study.methods)
