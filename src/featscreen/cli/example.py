"""`featscreen example`: write a tutorial's simulated files to the working directory."""

from argparse import Namespace
from pathlib import Path

from featscreen._utils.files import write_atomically
from featscreen.data.tabular import examples
from featscreen.data.tabular.request import InputError


def run_command(options: Namespace) -> None:
    files, model_description = getattr(examples, f"simulate_{options.name}")()
    for name, content in files.items():
        if Path(name).exists() and Path(name).read_bytes() != content:
            raise InputError(f"{name} already exists; run this command in another directory.")
    for name, content in files.items():
        with write_atomically(Path(name)) as temporary_path:
            temporary_path.write_bytes(content)
    print(f"Wrote {', '.join(files)}, with simulated data. {model_description}")
