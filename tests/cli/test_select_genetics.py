"""The variant columns and plots of `select` on PLINK files."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed, to_bed
from scipy import stats

from featscreen.reporting.figures.genome import plot_manhattan, plot_qq

COMMAND = "select g.bed --labels samples.txt --method MarginalTest"


@pytest.fixture
def samples():
    """Write g.bed, with missing calls and rare and monomorphic variants, and samples.txt."""
    rng = np.random.default_rng(0)
    frequencies = np.r_[0.3, 0, np.geomspace(0.002, 0.9, 118)]
    genotypes = rng.binomial(2, frequencies, (500, 120)).astype(np.float32)
    age, site = rng.integers(20, 80, 500), rng.choice(["north", "south", "west"], 500)
    liability = genotypes[:, 0] + (age - 50) / 20 + (site == "west") + rng.logistic(size=500)
    genotypes[rng.random(genotypes.shape) < 0.05] = np.nan
    status = 1 + (liability > 2)
    ids = [f"s{number}" for number in range(500)]
    properties = {
        "fid": ids,
        "iid": ids,
        "pheno": status.astype(str),
        "chromosome": ["1"] * 60 + ["2"] * 60,
        "bp_position": 123_456_789 + np.arange(120),
        "allele_1": ["A"] * 120,
        "allele_2": ["G"] * 120,
    }
    to_bed("g.bed", genotypes, properties=properties)
    table = pd.DataFrame({"FID": ids, "IID": ids, "height": liability.round(4), "status": status})
    table = table.assign(age=age, site=site, grade=rng.integers(1, 4, 500))
    table.loc[:4, "height"] = table.loc[10:14, "age"] = np.nan
    table.sample(frac=1, random_state=0).to_csv("samples.txt", sep="\t", index=False, na_rep="NA")
    return table


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2 on PATH")
@pytest.mark.parametrize(
    ("target", "plink_target"),
    [("height", "height"), ("status", "status"), ("phenotype", "status")],
)
def test_marginal_statistics_match_plink2(target, plink_target, samples, run_cli):
    subprocess.run(
        f"plink2 --bfile g --pheno samples.txt --pheno-name {plink_target} --covar samples.txt "
        "--covar-name age site --glm omit-ref hide-covar cols=+beta,+a1freq --threads 1 "
        "--memory 640 --silent".split(),
        check=True,
    )
    expected = pd.read_csv(*Path().glob("plink2.*.glm.*"), sep="\t", index_col="ID")
    command = f"select g.bed --labels samples.txt --target {target} --given age,site --method CSIS"
    actual = run_cli(f"{command} --all").csv().set_index("feature").loc[expected.index]
    assert expected["P"].min() < 1e-5
    assert expected["P"].isna().any()
    assert target == "height" or set(expected["FIRTH?"]) == {"Y", "N"}
    exact = {"chromosome": "#CHROM", "position": "POS", "effect_allele": "A1"}
    for name, plink_name in (exact | {"other_allele": "REF", "sample_count": "OBS_CT"}).items():
        assert actual[name].tolist() == expected[plink_name].tolist()
    approximate = {"effect_allele_frequency": "A1_FREQ", "marginal_se": "SE"}
    for name, plink_name in (approximate | {"marginal_p_value": "P"}).items():
        np.testing.assert_allclose(actual[name], expected[plink_name], rtol=1e-3)
    # plink2 stops Firth's iterations early, so beta is compared in units of its standard error.
    z_scores = actual["marginal_beta"] / expected["SE"], expected["BETA"] / expected["SE"]
    np.testing.assert_allclose(*z_scores, rtol=0, atol=1e-3)


def test_selected_rows_equal_their_rows_in_the_full_table(samples, run_cli):
    result = run_cli(f"{COMMAND} --target phenotype --k 4")
    full_table = run_cli(f"{COMMAND} --target phenotype --k 4 --all").csv()
    pd.testing.assert_frame_equal(result.csv(), full_table.drop(columns="selected").head(4))
    assert "the log odds of 'case' per copy of effect_allele" in result.err
    assert full_table.set_index("feature").loc["sid1", "marginal_beta"] > 0


def test_feature_that_is_no_variant_has_empty_variant_fields(samples, run_cli):
    output = run_cli(f"{COMMAND} --target height --keep age --all").csv().set_index("feature")
    assert output.loc["age", "chromosome":"marginal_p_value"].isna().all()


def test_multiclass_target_has_frequencies_but_no_marginal_statistics(samples, run_cli):
    result = run_cli(f"{COMMAND} --target grade --all --report r.html --resamples 0")
    with open_bed("g.bed") as bed:
        expected = pd.Series(np.nanmean(bed.read(), axis=0) / 2, bed.sid)
    output = result.csv().set_index("feature").loc[expected.index]
    np.testing.assert_allclose(output["effect_allele_frequency"], expected, rtol=1e-5)
    assert "marginal_p_value" not in output
    assert "pass --response continuous" in result.err
    assert "Manhattan" not in Path("r.html").read_text("utf-8")


def test_report_has_manhattan_and_qq_plots_for_any_method(samples, run_cli):
    run_cli(f"{COMMAND} --target height --k 2 --report r.html --resamples 0")
    page = Path("r.html").read_text("utf-8")
    assert 'alt="Manhattan plot' in page
    assert 'alt="QQ plot' in page


def test_manhattan_plot_orders_chromosomes_and_marks_sets():
    variants = pd.DataFrame(
        {
            "chromosome": ["X", "10", "2", "2", "10", "X"],
            "position": [5, 5, 900, 5, 900, 900],
            "marginal_p_value": [0.5, 0.0, 1e-9, 0.5, 1e-20, 0.5],
            "set": pd.array([None, 1, 2, None, 1, None]),
            "inclusion_probability": [0, 0.7, 1, 0, 0.3, 0],
            "selected": ["no", "yes", "yes", "no", "no", "no"],
        }
    )
    upper, lower = plot_manhattan(variants).axes
    assert [label.get_text() for label in lower.get_xticklabels()] == ["2", "10", "X"]
    x, y = lower.lines[-1].get_data()
    assert y[np.argsort(x)].tolist() == [1, 0.7, 0.3]
    peaks = {label.get_text(): label.xy[1] for label in upper.texts}
    assert peaks == pytest.approx({"1": 307.65, "2": 9}, abs=0.01)


def test_qq_plot_shows_genomic_inflation():
    statistics = 1.5 * stats.chi2.ppf(np.linspace(0, 1, 1001)[1:-1], 1)
    variants = pd.DataFrame({"marginal_p_value": stats.chi2.sf(statistics, 1), "selected": "no"})
    assert plot_qq(variants).axes[0].get_title().endswith("= 1.50")
