"""Record the software, processor and resource usage of a job."""

import platform
import re
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

LIBRARIES = ("numpy", "scipy", "pandas", "sklearn", "numba", "torch", "pyarrow")


def describe_process() -> dict[str, Any]:
    """Return this process's library versions, processor, CPU seconds and peak memory so far."""
    versions = {
        name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules
    }
    # In bytes on macOS, and in kibibytes on Linux.
    max_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "versions": {"python": platform.python_version(), **versions},
        "processor": f"{_get_processor_name()} ({_get_simd_extension()})",
        "seconds": time.process_time(),
        "peak_mb": max_rss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def _get_processor_name() -> str:
    # On Linux, `platform` reports only the architecture.
    cpuinfo = Path("/proc/cpuinfo")
    match = cpuinfo.exists() and re.search(r"^model name\s*: (.+)", cpuinfo.read_text(), re.M)
    return match[1] if match else platform.machine()


def _get_simd_extension() -> str:
    """Return the widest SIMD extension in use. It affects rounding, and can vary within a model."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return str([*extensions.get("baseline", ["no SIMD"]), *extensions.get("found", [])][-1])
