"""Reader for CSV, TSV and other delimited text, optionally compressed."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa
from charset_normalizer import from_bytes

from featscreen.data.tabular import limits
from featscreen.data.tabular.readers.cells import CellGrid, Row
from featscreen.data.tabular.request import InputError, ReadOptions

# In order of preference. Excel writes UTF-16 for "Unicode text" and cp1252 for "CSV".
ENCODINGS = ("utf_8", "utf_16", "cp1252")
# Ties go to the earlier separator, because decimal commas also look like separators.
SEPARATORS, RARE_SEPARATORS = "\t;,", "| "
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 8_000_000
TAIL_LINE_COUNT = 20
CHUNK_BYTES = 2**22
PLINK_HEADER = re.compile(r"(?i)\s*#?(FID\s+)?IID\s")


def _open_zip_member(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if not (name.endswith("/") or "__MACOSX/" in name)
        ]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {len(names)} files; unpack the one to read.")
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, "zstd"),
    ".zip": _open_zip_member,
}


def read_delimited(path: Path, read_options: ReadOptions, messages: list[str]) -> CellGrid:
    with open_text(path, read_options, messages) as text:
        sample = text.readlines(SAMPLE_CHARACTERS)
        first_lines = [line for line in sample if line.strip()][:SAMPLE_LINES]
        lines = (line for part in (sample, text) for line in part)
        if _is_plink_text(first_lines, read_options):
            separator, lines = " ", (" ".join(line.split()) for line in lines)
        else:
            separator = _detect_separator(first_lines)
        return CellGrid.from_rows(
            path.name, _iter_rows(path.name, lines, separator), separator, read_options.decimal
        )


def open_text(path: Path, read_options: ReadOptions, messages: list[str]) -> IO[str]:
    """Open `path` as decompressed text, after checking its size and detecting its encoding."""
    _check_size(path)
    encoding = read_options.encoding or _detect_encoding(path)
    if encoding == "cp1252" and not read_options.encoding:
        messages.append(
            f"{path.name} is not UTF-8, so it is read as Windows-1252 (see --encoding)."
        )
    codec = "utf_8_sig" if encoding == "utf_8" else encoding
    return io.TextIOWrapper(_open_binary(path), codec, newline="")


def _open_binary(path: Path) -> IO[bytes]:
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


def _check_size(path: Path) -> None:
    """Check the size limits while decompressing, since an archive need not record its true size."""
    limits.check_byte_count(path.name, path.stat().st_size, limits.MAX_TEXT_BYTES)
    size, delimiter_counts = 0, dict.fromkeys(b"\t;,\n", 0)
    with _open_binary(path) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            size += len(chunk)
            delimiter_counts = {
                delimiter: count + chunk.count(delimiter)
                for delimiter, count in delimiter_counts.items()
            }
            limits.check_byte_count(path.name, size, limits.MAX_TEXT_BYTES)
            limits.check_cell_count(path.name, max(delimiter_counts.values()))
            limits.check_shape(path.name, delimiter_counts[ord("\n")], 1)


def _detect_encoding(path: Path) -> str:
    with _open_binary(path) as stream:
        # Tables are mostly punctuation and digits, so disable the noise threshold meant for prose.
        matches = from_bytes(stream.read(), cp_isolation=list(ENCODINGS), threshold=100.0)
    if not matches:
        raise InputError(f"{path.name} is not text in a usual encoding; name it with --encoding.")
    return min((match.encoding for match in matches), key=ENCODINGS.index)


def _is_plink_text(lines: list[str], read_options: ReadOptions) -> bool:
    """Return whether `lines` are from a PLINK file, where any mix of spaces and tabs separates."""
    rows = [line.split() for line in lines]
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or re.search("[,;]", lines[0]):
        return False
    has_ids = any(row[1] in read_options.plink_ids for row in rows)
    return has_ids or bool(PLINK_HEADER.match(lines[0]))


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` into equally many cells.

    The last lines take precedence, because the first ones may be a title.
    """
    last_lines = lines[-TAIL_LINE_COUNT:]
    scores = {
        separator: (
            _count_consistent_lines(last_lines, separator),
            _count_consistent_lines(lines, separator),
        )
        for separator in SEPARATORS
    }
    if 2 * max(scores.values())[0] < len(last_lines):
        scores |= {
            separator: (_count_consistent_lines(last_lines, separator), 0)
            for separator in RARE_SEPARATORS
        }
    return max(scores, key=scores.__getitem__)


def _count_consistent_lines(lines: list[str], separator: str) -> int:
    """Return how many `lines` have the most common cell count above 1 under `separator`."""
    try:
        widths = Counter(len(row) for row in _make_csv_reader(lines, separator) if len(row) > 1)
    except csv.Error:
        # With the wrong separator, a wide row is one cell that exceeds the csv field size limit.
        return 0
    return max(widths.values(), default=0)


def _iter_rows(file_name: str, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader, row_number, lines_read = _make_csv_reader(lines, separator), 0, 0
    try:
        for row in reader:
            # A multi-line cell that contains a full row of separators indicates an unclosed quote.
            spans_lines = reader.line_num > lines_read + 1
            if spans_lines and max(cell.count(separator) for cell in row) >= max(len(row) - 1, 1):
                raise csv.Error
            row_number, lines_read = row_number + 1, reader.line_num
            yield row_number, row
    except csv.Error:
        raise InputError(
            f"Row {row_number + 1} of {file_name} has a quotation mark that is not closed, "
            "or the file is not a table."
        ) from None


def _make_csv_reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
