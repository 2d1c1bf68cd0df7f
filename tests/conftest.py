import os
from pathlib import Path

import pytest
import yaml

# Tests run in parallel processes, so more threads would oversubscribe the cores.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def mirror():
    """The local mirror of the real data sets."""
    if not os.environ.get("FEATSCREEN_DATA"):
        pytest.skip("needs the real data: set FEATSCREEN_DATA to a mirror")
    return Path(os.environ["FEATSCREEN_DATA"]).resolve()


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """The default configuration, offline, with an empty working directory."""
    monkeypatch.chdir(tmp_path)
    defaults = yaml.safe_load((Path(__file__).parents[1] / "config.yaml").read_bytes())
    return defaults | {"offline": True}
