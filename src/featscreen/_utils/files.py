"""Atomic file writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path` if the block raises no exception.

    Missing parent directories are created.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".draft-") as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        yield temporary_path
        # A full disk may only be reported when the data are flushed.
        with temporary_path.open("rb") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
