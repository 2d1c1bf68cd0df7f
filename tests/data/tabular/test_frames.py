"""Parquet, Stata, SPSS and R files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from featscreen.data.tabular.request import InputError


def test_parquet_with_index_or_transposed(frame, load, assert_matches_frame):
    frame.astype({"reads": "Int64", "status": "category"}).to_parquet("a.parquet")
    frame.set_index("sample").to_parquet("b.parquet")
    frame.set_index("sample").drop(columns="status").T.to_parquet("c.parquet")
    assert_matches_frame(load(file="a.parquet"))
    assert_matches_frame(load(file="b.parquet"))
    assert_matches_frame(load(file="c.parquet", labels=frame[["sample", "status"]][::-1]))


def test_declared_categories_are_never_missing_or_merged(frame, load):
    labels = ["NA", "nan", "A", "a", None] * 4
    frame.assign(status=pd.Categorical(labels)).to_parquet("data.parquet")
    assert load(file="data.parquet").y.tolist() == list(filter(None, labels))


def test_partitioned_parquet(frame, load):
    frame.to_parquet("parts", partition_cols=["status"])
    Path("parts/_SUCCESS").touch()
    data, expected = load(file="parts"), frame.sort_values("status", kind="stable")
    np.testing.assert_array_equal(data.X, expected[["Gène", "TP53", "reads"]])
    assert data.y.tolist() == expected["status"].tolist()

    frame.drop(columns="status").assign(age=1).to_parquet("parts/status=well/new.parquet")
    with pytest.raises(InputError, match="lacks: 'age'"):
        load(file="parts")


def write_stata(frame, value_labels):
    frame.to_stata("data.dta", write_index=False, version=118, value_labels=value_labels)
    return "data.dta"


def write_spss(frame, value_labels):
    pyreadstat.write_sav(frame, "data.sav", variable_value_labels=value_labels)
    return "data.sav"


@pytest.mark.parametrize("write_file", [write_stata, write_spss])
def test_value_labels_are_classes_only_if_complete(write_file, frame, load, assert_matches_frame):
    coded = frame.assign(status=frame.index % 2)
    value_labels = {"status": {0: "ill", 1: "well"}, "reads": {99: "refused"}}
    assert_matches_frame(load(file=write_file(coded, value_labels)))
    coded.loc[3, "reads"] = 99
    with pytest.raises(InputError, match="'refused' in sample 4, column 'reads'"):
        load(file=write_file(coded, value_labels))


def test_r_data_frames(frame, load, assert_matches_frame):
    frame = frame.astype({"sample": object, "status": "category", "reads": "Int32"})
    row_names = pd.Index(frame["sample"].tolist(), object)
    rdata.write_rds("data.rds", frame.drop(columns="sample").set_axis(row_names))
    assert_matches_frame(load(file="data.rds"))

    genes = frame.iloc[:, 1:4].astype(float).set_axis(row_names).T
    genes.index = genes.index.astype(object)
    rdata.write_rda("data.RData", {"genes": genes, "samples": frame[["sample", "status"]]})
    with pytest.raises(InputError, match="'genes', 'samples'; choose one with --object"):
        load(file="data.RData", labels="data.RData")
    assert_matches_frame(load(file="data.RData", labels="data.RData", object_name="genes"))


def test_r_dates_count_days_from_1970(load):
    # R's ASCII serialization of data.frame(date = as.Date("1970-01-01") + 2:0, x = c(5, 7, 6)).
    tokens = """A 2 262656 131840 787 2
        782 3 2 1 0 1026 1 262153 5 class 16 1 262153 4 Date 254
        14 3 5 7 6
        1026 1 262153 5 names 16 2 262153 4 date 262153 1 x
        1026 511 16 1 262153 10 data.frame
        1026 1 262153 9 row.names 13 2 NA -3 254"""
    data = load("\n".join(tokens.split()) + "\n", "data.rds", None, time="date")
    assert data.X.ravel().tolist() == [6, 7, 5]
    assert "The rows are in time order, from 1970-01-01 to 1970-01-03." in data.messages


def test_r_matrix_in_a_list(load):
    X = np.random.default_rng(0).normal(size=(20, 3))
    X[3, 1] = rdata.missing.R_FLOAT_NA
    rdata.write_rda("data.rda", {"study": {"X": X, "positions": np.arange(3.0)}})
    np.testing.assert_array_equal(load(file="data.rda", target=None).X, X)
    with pytest.raises(InputError, match=r"Did you mean 'study\$X'"):
        load(file="data.rda", target=None, object_name="study$x")
    rdata.write_rds("vector.rds", X[0])
    with pytest.raises(InputError, match="has no data frame, matrix or ExpressionSet"):
        load(file="vector.rds")


def test_real_r_files_match_published_counts(mirror, load):
    pickrell = load(file=mirror / "rnaseq" / "pickrell.rda", target="gender")
    assert (pickrell.X.shape, np.sum(pickrell.y == "female")) == ((69, 52_580), 40)

    mice_path = mirror / "genotypes" / "mice.RData"
    mice = load(file=mice_path, object_name="mice.X", labels=mice_path, target="CoatColour")
    assert (mice.X.shape, np.sum(mice.y == "albino")) == ((1814, 10_346), 164)

    genes, patients = (mirror / "survival" / f"DLBCL{name}.rda" for name in ("genes", "patients"))
    assert load(file=genes, target=None).X.shape == (240, 7399)
    assert load(file=patients, target="f").y.sum() == 138
