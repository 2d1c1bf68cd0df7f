"""Download records. A failed download is recorded, and does not fail the workflow."""

from collections.abc import Iterable

from pydantic import ValidationError

from featscreen.study.config import DataConfig
from featscreen.study.paths import get_download_record_path, get_raw_path
from featscreen.study.schema import StrictModel


class DownloadRecord(StrictModel):
    """The outcome of the last download attempt. `problem` is None if it succeeded."""

    attempt: int = 0
    problem: str | None = "It has not been downloaded yet."


def read_download_record(config: DataConfig, name: str) -> DownloadRecord:
    """Return a data set's record, or the default record if its file is missing or invalid."""
    try:
        return DownloadRecord.model_validate_json(
            get_download_record_path(config, name).read_bytes()
        )
    except FileNotFoundError, ValidationError:
        return DownloadRecord()


def find_available_datasets(config: DataConfig, names: Iterable[str]) -> frozenset[str]:
    """Return those of `names` that were downloaded and whose files still match their checksums."""
    return frozenset(
        name
        for name in names
        if read_download_record(config, name).problem is None
        and config.get_source(name).verify_file(get_raw_path(config, name))
    )


def serialize_download_config(config: DataConfig, name: str) -> str:
    """Return, as JSON, only the configuration keys that affect the download of `name`."""
    return config.model_dump_json(include={"data_dir": True, "offline": True, "sources": {name}})


def compute_attempt_number(config: DataConfig, name: str) -> int:
    """Return the recorded attempt number, plus 1 if the data set is unavailable.

    It is a parameter of the download rule, so an increment makes Snakemake run the rule again.
    """
    return read_download_record(config, name).attempt + (
        not find_available_datasets(config, [name])
    )
