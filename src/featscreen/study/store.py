"""Read and write Parquet files that hold a format version, JSON metadata and their own checksum."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from featscreen._utils.files import write_atomically
from featscreen.study.schema import StudyError, make_damaged_file_error

FORMAT_VERSION = 1

# A file's checksum is computed with this placeholder substituted for the checksum itself.
_CHECKSUM_PLACEHOLDER = b"?" * 64

SCORES = pa.schema(
    {
        "experiment": pa.string(),
        "cell": pa.string(),
        "replicate": pa.int32(),
        "k": pa.int32(),
        "scores": pa.list_(pa.float64()),
        "order": pa.list_(pa.int32()),
        "passed": pa.list_(pa.int32()),
        "seconds": pa.float64(),
        "status": pa.string(),
        "reason": pa.string(),
        "sets": pa.list_(pa.list_(pa.int32())),
    }
)
# Columns that earlier versions did not write. They are read as null.
_OPTIONAL_COLUMNS = {"sets"}

RESULTS = pa.schema(
    {
        "study": pa.string(),
        "experiment": pa.string(),
        "cell": pa.string(),
        "method": pa.string(),
        "replicate": pa.int32(),
        "k": pa.int32(),
        "model": pa.string(),
        "metric": pa.string(),
        "item": pa.string(),
        "value": pa.float64(),
        "seconds": pa.float64(),
        "status": pa.string(),
        "reason": pa.string(),
    }
)


def write_table(path: Path, table: pa.Table, metadata: dict[str, Any]) -> None:
    """Write `table` atomically, with JSON-serializable `metadata` on how it was produced."""
    buffer = pa.BufferOutputStream()
    with pq.ParquetWriter(buffer, table.schema, compression="zstd", store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(
            {
                "featscreen.format": str(FORMAT_VERSION),
                "featscreen.about": json.dumps(metadata),
                "featscreen.sha256": _CHECKSUM_PLACEHOLDER.decode(),
            }
        )
    content = buffer.getvalue().to_pybytes()
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(
            _replace_last(content, _CHECKSUM_PLACEHOLDER, _compute_checksum(content))
        )


def read_table(path: Path, schema: pa.Schema) -> tuple[pa.Table, dict[str, Any]]:
    """Return a stored table and its metadata. `schema` is SCORES or RESULTS.

    Raises StudyError if the file is damaged, or has another format version or other columns.
    """
    content = path.read_bytes()
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        header = file.metadata.metadata or {}
        version, checksum = header[b"featscreen.format"], header[b"featscreen.sha256"]
    except pa.ArrowException, OSError, ValueError, KeyError:
        raise make_damaged_file_error(path) from None
    if version != str(FORMAT_VERSION).encode():
        raise StudyError(
            f"{path} has format version {version.decode(errors='replace')}, but this featscreen "
            f"reads only version {FORMAT_VERSION}. Upgrade featscreen to open it."
        )
    if (
        not checksum
        or _compute_checksum(_replace_last(content, checksum, _CHECKSUM_PLACEHOLDER)) != checksum
    ):
        raise make_damaged_file_error(path)
    table = file.read(use_threads=False).replace_schema_metadata()
    for field in schema:
        if field.name in _OPTIONAL_COLUMNS - set(table.column_names):
            table = table.append_column(field, pa.nulls(len(table), field.type))
    if table.column_names != schema.names:
        raise StudyError(
            f"{path} has the columns {file.schema_arrow.names}; expected {schema.names}."
        )
    return table, json.loads(header[b"featscreen.about"])


def _compute_checksum(content: bytes) -> bytes:
    return sha256(content).hexdigest().encode()


def _replace_last(content: bytes, old: bytes, new: bytes) -> bytes:
    return new.join(content.rsplit(old, 1))
