"""Report a running study's progress, weighting each job by its estimated CPU time."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

REPORT_INTERVAL_SECONDS = 30


class ProgressReporter:
    """`get_costs()` maps each output file of the run to its cost, and may grow after downloads.

    Files that exist when the reporter is created are not counted.
    """

    def __init__(self, get_costs: Callable[[], dict[Path, float]]) -> None:
        self.get_costs = get_costs
        self.existing = {path for path in get_costs() if path.exists()}

    def format_message(self, elapsed_seconds: float) -> str:
        costs = {path: cost for path, cost in self.get_costs().items() if path not in self.existing}
        finished = [cost for path, cost in costs.items() if path.exists()]
        prefix = f"Progress: {len(finished)} of {len(costs)} jobs"
        if not 0 < len(finished) < len(costs):
            return f"{prefix}."
        fraction = sum(finished) / sum(costs.values())
        hours, minutes = divmod(max(1, round(elapsed_seconds * (1 - fraction) / fraction / 60)), 60)
        remaining = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        return f"{prefix}, {fraction:.0%} of the work; about {remaining} left."

    def log_forever(self, log: Callable[[str], None]) -> NoReturn:
        """Pass a message to `log` every REPORT_INTERVAL_SECONDS. Run this in a daemon thread."""
        start_time = time.monotonic()
        while True:
            time.sleep(REPORT_INTERVAL_SECONDS)
            log(self.format_message(time.monotonic() - start_time))
