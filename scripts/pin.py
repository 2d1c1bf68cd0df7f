"""Rewrite every pin file with the newest versions that the requirements allow.

Run it with `make pins`. It needs `conda` and `uv` on PATH.
"""

import json
import os
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
PLATFORM = "linux-64"
# The pins must also install on clusters with an old C library.
MIN_GLIBC_VERSION = "2.28"
HEADER = "# Written by `make pins`.\n"


def write_conda_pins(environment_file: Path, specifications: list[str]) -> None:
    """Solve `specifications`, and write each package's version and build beside the YAML file."""
    output = subprocess.check_output(
        [
            *("conda", "create", "--dry-run", "--json", "--name", "featscreen-pins"),
            *("--override-channels", "--channel", "conda-forge", *specifications),
        ],
        env=os.environ | {"CONDA_SUBDIR": PLATFORM, "CONDA_OVERRIDE_GLIBC": MIN_GLIBC_VERSION},
    )
    lines = sorted(
        f"conda-forge::{package['name']}={package['version']}={package['build_string']}\n"
        for package in json.loads(output)["actions"]["LINK"]
    )
    environment_file.with_suffix(f".{PLATFORM}.pin.txt").write_text(HEADER + "".join(lines))


def write_pip_pins() -> None:
    """Resolve the project and its `dev` extra for every platform and supported Python version."""
    command = "uv pip compile pyproject.toml --extra dev --universal --no-header --no-annotate"
    output = subprocess.check_output(command.split(), cwd=ROOT, text=True)
    (ROOT / "envs" / "pip.pin.txt").write_text(HEADER + output)


if __name__ == "__main__":
    write_pip_pins()
    for path in sorted([*ROOT.glob("envs/*.yaml"), *ROOT.glob("workflow/studies/*/*.yaml")]):
        if "dependencies" in (document := yaml.safe_load(path.read_bytes())):
            write_conda_pins(path, document["dependencies"])
