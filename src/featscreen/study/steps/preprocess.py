"""Convert a downloaded file to the .npz format that design functions read."""

from dataclasses import replace
from pathlib import Path

from featscreen.data.readers import read
from featscreen.data.sources import SOURCES
from featscreen.study.schema import StudyError


def run_step(name: str, checksum: str, raw_path: str, output_path: str) -> None:
    source = replace(SOURCES[name], checksum=checksum)
    if not source.verify_file(Path(raw_path)):
        raise StudyError(f"{raw_path} no longer has the checksum {checksum}. Run the study again.")
    read(source, Path(raw_path)).save(Path(output_path))
