"""Credible sets in the table, messages, report and figures of `select`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featscreen
from featscreen.analysis.stability import Stability

COMMAND = "select data.csv --target y"
COPIES = {"copy0", "copy1", "copy2"}


@pytest.fixture(autouse=True)
def data(working_directory):
    """Write data.csv, in which y depends on `single` and on one of three identical columns."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(150, 12))).add_prefix("noise")
    data = data.assign(single=rng.normal(size=150), **dict.fromkeys(sorted(COPIES), data["noise0"]))
    data = data.drop(columns="noise0")
    data["y"] = data["single"] + data["copy0"] + 0.3 * rng.normal(size=150)
    data.to_csv("data.csv", index=False)
    return data


def test_table_has_one_row_for_each_set(data, run_cli):
    result = run_cli(COMMAND)
    output = result.csv()
    sieve = featscreen.Sieve().fit(data.drop(columns="y"), data["y"])
    sets = sieve.credible_sets_.groupby("set_index")
    assert output["feature"].tolist() == sets["feature"].first().tolist()
    assert output["set"].tolist() == [1, 2]
    assert output["set_size"].tolist() == sets.size().tolist()
    probabilities = sets["inclusion_probability"].first()
    np.testing.assert_allclose(output["inclusion_probability"], probabilities, rtol=1e-5)
    np.testing.assert_allclose(output["set_probability"], 1 - sieve.terms_["doubt"], rtol=1e-5)
    assert "Sieve found 2 credible sets" in result.err
    (members,) = re.findall(r"Set \d: one of these 3 features \(.*\): (.*)\.", result.err)
    assert set(members.replace("'", "").split(", ")) == COPIES


def test_full_table_shows_every_probability_and_each_members_set(run_cli):
    output = run_cli(f"{COMMAND} --all").csv().set_index("feature")
    copies = output.loc[sorted(COPIES)]
    assert output["inclusion_probability"].between(0, 1).all()
    assert set(output.dropna(subset="set").index) == {*COPIES, "single"}
    assert copies[["set", "set_size", "set_probability"]].nunique().tolist() == [1, 1, 1]
    assert sorted(copies["selected"]) == ["no", "no", "yes"]


def test_features_that_only_fill_k_have_no_set(run_cli):
    output = run_cli(f"{COMMAND} --k 8").csv().set_index("feature")
    assert output["set"].isna().tolist() == output.index.str.startswith("noise").tolist()
    assert output["inclusion_probability"].notna().all()


def test_set_above_max_set_size_is_listed_as_unresolved(run_cli):
    result = run_cli(f"{COMMAND} --max-set-size 1 --report r.html --resamples 0")
    assert result.csv()["feature"].tolist() == ["single"]
    assert "Unresolved signal 1: one of these 3 features" in result.err
    assert "Signal 1: one of these 3 features" in Path("r.html").read_text("utf-8")


def test_unresolved_set_that_fills_k_is_not_reported_as_a_set(run_cli):
    result = run_cli(f"{COMMAND} --max-set-size 1 --k 2")
    assert result.csv()["set"].fillna(0).tolist() == [1, 0]
    assert "Unresolved signal 1: one of these 3 features" in result.err


def test_report_shows_members_stability_by_set_and_runners_up_in_rank_order(run_cli):
    output = run_cli(f"{COMMAND} --all --report r.html --resamples 4").csv()
    page = Path("r.html").read_text("utf-8")
    (section,) = re.findall(r"one of these 3 features(.*?)</tbody>", page, re.S)
    assert "Stability 100%" in section
    assert set(re.findall(r'<td>(\w+)</td><td class="number">0\.\d\d<', section)) == COPIES
    runners_up = re.findall(r"<tr><td>(\w+)</td>", page.partition("<h3>Runners-up")[2])
    assert runners_up == output.loc[output["set"].isna(), "feature"].head().tolist()


def test_stability_counts_refits_that_overlap_a_set():
    masks = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]], bool)
    stability = Stability([*masks, None])
    assert stability.compute_frequency(np.array([0, 1])) == 0.75
    assert stability.find_frequent_features().tolist() == [0, 1]
    assert stability.failure_count == 1
    assert not Stability([None]).find_frequent_features().size


def test_effect_plot_has_bands_and_gives_no_p_value_for_an_ambiguous_lead(data):
    sieve = featscreen.Sieve().fit(data.drop(columns="y"), data["y"])
    panels = {axes.get_xlabel(): axes for axes in featscreen.plot_effects(sieve).axes}
    (lead,) = COPIES & set(panels)
    assert panels[lead].get_title().endswith(", one of a set of 3")
    points = sieve.effects_.query("feature == 'single'")
    band = panels["single"].collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*points["lower"], *points["upper"]}


@pytest.mark.parametrize(("suffix", "signature"), [("pdf", b"%PDF"), ("SVG", b"<?xml")])
def test_figures_are_saved_without_a_report(suffix, signature, run_cli):
    run_cli(f"{COMMAND} --figures plots/run.{suffix} --resamples 0")
    paths = sorted(Path("plots").iterdir())
    assert [path.stem for path in paths] == ["run-effects", "run-observed", "run-ranking"]
    assert all(path.read_bytes().startswith(signature) for path in paths)


def test_symbols_appear_beside_ids(data, run_cli):
    samples = data.set_axis([f"s{index}" for index in data.index])
    genes = samples.drop(columns="y").T
    genes.insert(0, "gene_name", genes.index.str.upper().where(genes.index != "single"))
    genes.to_csv("genes.csv", index_label="gene_id")
    samples["y"].to_csv("labels.csv", index_label="sample")
    result = run_cli(
        "select genes.csv --labels labels.csv --target y --report r.html --resamples 0"
    )
    lead = result.csv().query("set_size == 3").iloc[0]
    assert list(lead.index[:2]) == ["feature", "symbol"]
    assert lead["symbol"] == lead["feature"].upper()
    assert lead["stand_in_symbols"] == lead["stand_ins"].upper()
    assert "'copy1 (COPY1)'" in result.err
    assert "'single'" in result.err
    assert "<td>copy1</td><td>COPY1</td>" in Path("r.html").read_text("utf-8")
