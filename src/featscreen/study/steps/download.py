"""Download one data set, and write its download record whether or not that succeeds."""

import os
import sys
from pathlib import Path

from featscreen._utils.files import write_atomically
from featscreen.data.download import Unavailable, fetch
from featscreen.study.config import DataConfig
from featscreen.study.downloads import DownloadRecord
from featscreen.study.paths import get_download_record_path, get_raw_directory


def run_step(name: str, attempt: str, config_json: str) -> None:
    config = DataConfig.model_validate_json(config_json)
    mirror = os.environ.get("FEATSCREEN_DATA")
    problem = None
    try:
        fetch(
            config.get_source(name),
            get_raw_directory(config),
            mirror=Path(mirror) if mirror else None,
            offline=config.offline,
        )
    except Unavailable as error:
        problem = str(error)
        print(problem, file=sys.stderr)
    with write_atomically(get_download_record_path(config, name)) as temporary_path:
        temporary_path.write_text(
            DownloadRecord(attempt=int(attempt), problem=problem).model_dump_json()
        )
