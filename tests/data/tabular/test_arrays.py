"""NumPy, MATLAB, AnnData and PLINK genotypes."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from scipy import sparse
from scipy.io import savemat

from featscreen.data.tabular.request import InputError

GENOTYPES = np.random.default_rng(0).integers(0, 3, (20, 6), dtype=np.int8)


@pytest.mark.parametrize("first_row_number", [0, 1])
def test_npy_stays_memory_mapped_and_joins_by_row_number(first_row_number, frame, load):
    np.save("data.npy", GENOTYPES)
    labels = frame.assign(row=frame.index + first_row_number).sample(frac=1, random_state=0)
    data = load(file="data.npy", labels=labels)
    assert isinstance(data.X, np.memmap)
    assert Path(data.X.filename).name == "data.npy"
    assert data.y.tolist() == frame["status"].tolist()
    assert data.names[-1] == "x5"

    with_age = load(file="data.npy", labels=labels.assign(age=labels["row"] % 7), given=("age",))
    assert with_age.X.dtype == np.int8
    np.testing.assert_array_equal(
        with_age.X, np.c_[GENOTYPES, (frame.index + first_row_number) % 7]
    )


def test_npy_reads_ids_and_names_from_files(frame, load):
    np.save("data.npy", GENOTYPES.T)
    Path("ids").write_text("\n".join(frame["sample"]))
    Path("names").write_text("\n".join("abcdef"))
    name_files = {"sample_ids": Path("ids"), "feature_names": Path("names")}
    data = load(file="data.npy", labels=frame[::-1], **name_files)
    assert (data.names.tolist(), data.y.tolist()) == (list("abcdef"), frame["status"].tolist())
    np.testing.assert_array_equal(data.X, GENOTYPES)
    Path("names").write_text("a\nb")
    with pytest.raises(InputError, match="but there are 2"):
        load(file="data.npy", labels=frame, **name_files)


def test_npy_is_never_joined_by_position(frame, load):
    np.save("data.npy", GENOTYPES)
    np.save("y.npy", GENOTYPES[:, :1])
    for labels in (frame, "y.npy"):
        with pytest.raises(InputError, match="never joined by position"):
            load(file="data.npy", labels=labels)
    with pytest.raises(InputError, match="include 0 or 20"):
        load(file="data.npy", labels=frame.assign(row=frame.index)[1:])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.arange(4), "not a matrix"),
        (np.array([[1, np.inf], [2, 3]]), "sample 1, column 'x1' of data.npy is infinite"),
        (np.array([[{}]]), "cannot be read"),
    ],
)
def test_invalid_npy_is_rejected(array, message, load):
    np.save("data.npy", array)
    with pytest.raises(InputError, match=message):
        load(file="data.npy", target=None)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_matrix])
def test_mat_reads_target_from_y(convert, load):
    y = np.tile([-1, 1], 10)
    savemat("data.mat", {"X": convert(GENOTYPES.astype(float)), "Y": y[:, None]})
    data = load(file="data.mat", target="y")
    np.testing.assert_array_equal(np.c_[data.X, data.y], np.c_[GENOTYPES, y])


def test_colon_data_match_published_class_counts(mirror, load):
    data = load(file=mirror / "scikit-feature" / "colon.mat", target="Y")
    assert (data.X.shape, np.sum(data.y == 1)) == ((62, 2000), 22)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_reads_matrix_and_requested_annotations(convert, frame, load):
    anndata = pytest.importorskip("anndata", reason="the dev extra omits it on Python 3.15")
    X = GENOTYPES.astype(np.float32)
    # Some anndata versions cannot write pandas' string dtype.
    make_object_index = partial(pd.Index, dtype=object)
    obs = frame[["status"]].set_index(make_object_index(frame["sample"])).astype(object)
    obs["cluster"] = pd.Categorical(list("0123") * 5, make_object_index(list("0123")))
    var = pd.DataFrame(
        {"gene_symbols": list("ABCDEF")}, make_object_index(list("abcdef")), dtype=object
    )
    annotated = anndata.AnnData(convert(X), obs, var, layers={"twice": 2 * X})
    annotated.write_h5ad("data.h5ad", convert_strings_to_categoricals=False)
    data = load(file="data.h5ad", given=("cluster",))
    assert data.names.tolist() == [*"abcdef", "cluster=1", "cluster=2", "cluster=3"]
    assert data.y.tolist() == frame["status"].tolist()
    np.testing.assert_array_equal(data.X[:, :6], X)
    assert data.feature_annotations["symbol"].fillna("").tolist() == [*"ABCDEF", "", "", ""]
    layer = load(file="data.h5ad", layer="twice", labels=frame[::-1], target="reads")
    np.testing.assert_array_equal(np.c_[layer.X, layer.y], np.c_[2 * X, frame["reads"]])


def test_anndata_without_x_or_with_raw(load):
    anndata = pytest.importorskip("anndata", reason="the dev extra omits it on Python 3.15")
    complete = anndata.AnnData(GENOTYPES.astype(np.float32))
    complete.raw = complete.copy()
    subset = complete[:, 2:].copy()
    subset.write_h5ad("raw.h5ad")
    assert load(file="raw.h5ad", target=None).names.tolist() == list("2345")
    raw = load(file="raw.h5ad", target=None, layer="raw")
    assert (raw.names.tolist(), raw.X.tolist()) == (list("012345"), GENOTYPES.tolist())

    subset.layers["counts"], subset.X = subset.X, None
    subset.write_h5ad("two.h5ad")
    with pytest.raises(InputError, match="no X; choose one of 'raw', 'counts' with --layer"):
        load(file="two.h5ad", target=None)
    del subset.raw
    subset.write_h5ad("one.h5ad")
    np.testing.assert_array_equal(load(file="one.h5ad", target=None).X, GENOTYPES[:, 2:])


def test_wu_data_keep_the_cells_of_normal_adjacent_tissue(mirror, load):
    pytest.importorskip("anndata", reason="the dev extra omits it on Python 3.15")
    data = load(file=mirror / "rnaseq" / "wu2020_200_v0_6.h5ad", target="source")
    assert pd.Series(data.y).value_counts().to_dict() == {"Tumor": 95, "NAT": 85, "Blood": 20}


def test_plink_reads_allele_counts_and_missing_codes(frame, load):
    counts = GENOTYPES.astype(float)
    counts[4, 2] = np.nan
    metadata = {
        "iid": frame["sample"].tolist(),
        "sid": [f"rs{j}" for j in range(6)],
        "sex": [1, 2] * 10,
        "chromosome": list("11122X"),
        "bp_position": range(100, 106),
        "allele_1": list("AAAAAT"),
        "allele_2": list("GGGGGC"),
    }
    to_bed("data.bed", counts, metadata | {"pheno": ["-9", "0", *"12" * 9]})
    data = load(file="data.bed", target="phenotype", given=("sex",))
    assert (data.names[-2:].tolist(), data.y[:2].tolist()) == (
        ["rs5", "sex=male"],
        ["control", "case"],
    )
    np.testing.assert_array_equal(data.X[:, :6], counts[2:])
    assert data.feature_annotations.iloc[5].to_dict() == {
        "chromosome": "X",
        "position": 105,
        "effect_allele": "T",
        "other_allele": "C",
    }
    assert data.feature_annotations.iloc[6].isna().all()
    assert load(file="data.bed", labels=frame[::-1]).y.tolist() == frame["status"].tolist()


def test_missing_extra_is_named_in_error(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    with pytest.raises(InputError, match=r"with the extra \[anndata\]"):
        load("x", "data.h5ad")
