"""PLINK's phenotype and covariate files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from featscreen.data.tabular.request import InputError
from featscreen.stats.lazy_matrix import is_packed

GENOTYPES = np.random.default_rng(0).integers(0, 3, (40, 6), dtype=np.int8)


@pytest.fixture
def samples():
    """Write data.bed with four families, which share their IIDs, and return its phenotypes."""
    samples = pd.DataFrame({"FID": np.repeat(list("ABCD"), 10), "IID": np.tile(range(1, 11), 4)})
    write_genotypes(samples)
    return samples.assign(QT=np.arange(40) / 4 + 0.125)


def write_genotypes(samples, **properties):
    ids = {"fid": samples["FID"].tolist(), "iid": samples["IID"].astype(str).tolist()}
    to_bed("data.bed", GENOTYPES, ids | {"sex": [1] * 40} | properties)


def write_table(name, table, **options):
    table[::-1].to_csv(name, **{"sep": " ", "index": False} | options)
    return name


@pytest.mark.parametrize(
    "convert",
    [
        lambda text: text,
        lambda text: "#" + text.replace(" ", "\t"),
        lambda text: text.replace(" ", ","),
        lambda text: text.replace(" ", " , "),
        lambda text: text.replace(" ", "\t", 2),
        lambda text: text.replace(" ", "   ").replace("\n", " \r\n  "),
        lambda text: text.replace("-9", "-9.0"),
        lambda text: text.partition("\n")[2],
        lambda text: text.partition("\n")[2].replace(" ", "\t"),
        lambda text: "Z 1 0.5\n" + text.partition("\n")[2],
    ],
    ids=range(10),
)
def test_phenotypes_are_joined_by_fid_and_iid(convert, samples, load):
    phenotypes = samples.assign(PHENO1=samples.pop("QT").astype(object))
    phenotypes.loc[[3, 39], "PHENO1"] = [-9, "NA"]
    Path("traits.txt").write_text(convert(phenotypes[::-1].to_csv(sep=" ", index=False)))
    data = load(file="data.bed", labels="traits.txt", target="PHENO1")
    assert data.y.tolist() == phenotypes["PHENO1"].drop([3, 39]).tolist()
    np.testing.assert_array_equal(data.X, np.delete(GENOTYPES, [3, 39], axis=0))
    assert data.groups is None


def test_genotypes_stay_packed_beside_covariates_and_dropped_rows(samples, load):
    samples.loc[[0, 17], "QT"] = -9
    labels = samples.assign(PC1=np.arange(40) / 8)
    data = load(
        file="data.bed", labels=labels, target="QT", given=("PC1",), allows_lazy_matrix=True
    )
    assert is_packed(data.X)
    np.testing.assert_array_equal(data.X, np.delete(np.c_[GENOTYPES, labels["PC1"]], [0, 17], 0))


def test_bed_file_may_be_sample_major(samples, load):
    to_bed("transposed.bed", GENOTYPES.T.copy())
    Path("data.bed").write_bytes(b"\x6c\x1b\0" + Path("transposed.bed").read_bytes()[3:])
    np.testing.assert_array_equal(load(file="data.bed", target=None).X, GENOTYPES)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (slice(-1), "has 59 bytes of genotypes, but .* take 60"),
        (slice(1, None), "is not a PLINK 1"),
    ],
)
def test_damaged_bed_file_is_rejected(part, message, samples, load):
    with pytest.raises(InputError, match=message):
        load(Path("data.bed").read_bytes()[part], "data.bed", target=None)


def test_id_columns_may_be_anywhere_and_written_as_floats(samples, load):
    samples.loc[0, "QT"] = -9
    data = load(file="data.bed", labels=samples.astype({"IID": float}).iloc[:, ::-1], target="QT")
    assert data.y.tolist() == samples["QT"][1:].tolist()


def test_iid_alone_is_a_key_only_if_unique(samples, load):
    with pytest.raises(InputError, match="must start with the columns FID and IID"):
        load(file="data.bed", labels=samples[["IID", "QT"]][:10], target="QT")
    samples["IID"] = [f"I{index}" for index in range(40)]
    write_genotypes(samples)
    samples.loc[0, "QT"] = -9
    for header in (["#IID", "PHENO1"], ["IID", "PHENO1"], False):
        labels = write_table("traits.txt", samples[["IID", "QT"]], header=header)
        data = load(file="data.bed", labels=labels, target="PHENO1")
        assert data.y.tolist() == samples["QT"][1:].tolist()
    generic = load(file="data.bed", labels=samples[["IID", "QT"]].add_suffix("s"), target="QTs")
    assert generic.y[0] == -9
    assert any("-9 is a number" in message for message in generic.messages)


@pytest.mark.parametrize(
    ("codes", "expected"), [([1, 2, 0, -9], [1, 2]), ([0, 1, 1, -9], [0, 1, 1])]
)
def test_zero_is_missing_only_beside_one_and_two(codes, expected, samples, load):
    labels = write_table("traits.txt", samples.assign(status=codes * 10))
    assert load(file="data.bed", labels=labels).y.tolist() == expected * 10
    as_classes = load(file="data.bed", labels=labels, categorical=("status",))
    assert as_classes.y.tolist() == list(map(str, codes[:3])) * 10

    write_genotypes(samples, pheno=list(map(str, codes * 10)))
    statuses = ["case" if code == max(expected) else "control" for code in expected]
    assert load(file="data.bed", target="phenotype").y.tolist() == statuses * 10


@pytest.mark.parametrize("name", ["SEX", "sex"])
def test_covariate_file_takes_precedence_over_the_fam_file(name, samples, load):
    covariates = samples[["FID", "IID"]].assign(
        SEX=[1, 2, 2, -9] * 10, SITE=["a", "NONE", "b", "a"] * 10
    )
    labels = [write_table("traits.txt", samples), write_table("covariates.txt", covariates)]
    data = load(file="data.bed", labels=labels, target="QT", given=(name, "SITE"))
    assert data.names[data.covariate_indices].tolist() == ["SEX", "SITE=b"]
    np.testing.assert_array_equal(data.X[:, 6:], [[1, 0], [2, 1]] * 10)
    assert "Dropped 20 rows with a missing covariate, in 'SEX', 'SITE'." in data.messages


def test_headerless_files_get_plink_names(samples, load):
    labels = [
        write_table(name, samples.assign(QT=samples["QT"] * scale), header=False)
        for name, scale in (("data.covar", 2), ("data.eigenvec", 3), ("data.phe", 1))
    ]
    data = load(file="data.bed", labels=labels, target="PHENO1", given=("COVAR1,PC1",))
    np.testing.assert_array_equal(np.c_[data.y, data.X[:, 6:]], np.outer(samples["QT"], [1, 2, 3]))


def test_bim_may_be_separated_by_spaces(samples, load):
    Path("data.bim").write_text("".join(f"X . 0  {100 + index} A G\r\n" for index in range(6)))
    data = load(file="data.bed", target=None)
    assert (data.names[1], data.feature_annotations["position"][1]) == ("X:101", 101)
    np.testing.assert_array_equal(data.X, GENOTYPES)
    Path("data.bim").write_text("X . 100 A G\n" * 6)
    with pytest.raises(InputError, match=r"data\.bim must have six fields"):
        load(file="data.bed", target=None)


def test_raw_file_has_plink_ids_and_missing_codes(samples, load):
    table = samples[["FID", "IID"]].assign(PAT=0, MAT=0, PHENOTYPE=[1, 2, 0, -9] * 10)
    table[["rs1_A", "rs2_C"]] = GENOTYPES[:, :2]
    data = load(table.to_csv(sep=" ", index=False), "data.raw", "PHENOTYPE")
    np.testing.assert_array_equal(data.X, GENOTYPES[np.arange(40) % 4 < 2, :2])
