"""Paths of the workflow's own files, and of the data files that a run writes."""

from pathlib import Path

from featscreen.study.code_digest import PACKAGE_DIRECTORY, compute_digest, summarize_code
from featscreen.study.config import DataConfig

# The directory of the Snakefile: inside the package in a wheel, and beside src/ in a checkout.
_WHEEL_ROOT = PACKAGE_DIRECTORY / "_home"
PROJECT_ROOT = _WHEEL_ROOT if _WHEEL_ROOT.is_dir() else PACKAGE_DIRECTORY.parents[1]
STUDIES_DIRECTORY = PROJECT_ROOT / "workflow" / "studies"


def get_raw_directory(config: DataConfig) -> Path:
    return config.data_dir / "raw"


def get_raw_path(config: DataConfig, name: str) -> Path:
    return get_raw_directory(config) / config.get_source(name).file


def get_download_record_path(config: DataConfig, name: str) -> Path:
    return config.data_dir / "downloads" / f"{name}.json"


def get_prepared_directory(config: DataConfig) -> Path:
    return config.data_dir / "prepared"


def get_prepared_path(config: DataConfig, name: str) -> Path:
    """Return a prepared data set's path, versioned by the raw file's checksum and reader code."""
    source = config.get_source(name)
    import_paths = (source.reader, "featscreen.study.steps.preprocess")
    version = compute_digest(
        source.checksum, [summarize_code(path).digest for path in import_paths]
    )
    return get_prepared_directory(config) / f"{name}-{version}.npz"
