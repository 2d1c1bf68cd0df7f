import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featscreen.study import store
from featscreen.study.schema import StudyError
from featscreen.study.store import RESULTS, SCORES, read_table, write_table

TABLE = pa.Table.from_pylist([{"method": "SIS", "k": k, "value": k / 7} for k in range(9)], RESULTS)


@pytest.fixture
def path(tmp_path):
    write_table(tmp_path / "rows.parquet", TABLE, {"seed": 1})
    return tmp_path / "rows.parquet"


def test_a_table_round_trips_and_is_plain_parquet(path):
    assert read_table(path, RESULTS) == (TABLE, {"seed": 1})
    assert pq.read_table(path).equals(TABLE)


def test_any_truncation_or_changed_byte_raises_an_error_with_the_file_name(path):
    content = path.read_bytes()
    for offset in range(0, len(content), 7):
        changed = content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]
        for damaged in (content[:offset], changed):
            path.write_bytes(damaged)
            with pytest.raises(StudyError, match=r"rows\.parquet (is damaged|has format version)"):
                read_table(path, RESULTS)


def test_an_unknown_version_raises_an_error_with_the_file_name(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "FORMAT_VERSION", 99)
        write_table(path, TABLE, {})
    with pytest.raises(StudyError, match=r"rows\.parquet has format version 99"):
        read_table(path, RESULTS)


def test_a_table_with_another_schema_is_rejected(path):
    with pytest.raises(
        StudyError, match=r"has the columns \['study', .* expected \['experiment', "
    ):
        read_table(path, SCORES)


def test_a_full_disk_leaves_the_previous_file_and_no_temporary_file(path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        write_table(path, TABLE.slice(0, 1), {})
    assert read_table(path, RESULTS)[0] == TABLE
    assert list(path.parent.iterdir()) == [path]
