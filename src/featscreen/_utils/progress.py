"""Progress bars, which appear on standard error once a computation has taken a second."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import Any

from tqdm import tqdm

PROGRESS_DELAY_SECONDS = 1.0

_progress_disabled: ContextVar[bool | None] = ContextVar("progress_disabled", default=None)


class _ProgressBar(tqdm):
    """A tqdm without its monitor thread, or the helper process that its default lock starts."""

    monitor_interval = 0
    _lock = RLock()


@contextmanager
def configure_progress_bars(enabled: bool | None) -> Iterator[None]:
    """Enable or disable progress bars in the block.

    None keeps the enclosing setting; by default, bars are shown only on a terminal.
    """
    token = _progress_disabled.set(_progress_disabled.get() if enabled is None else not enabled)
    try:
        yield
    finally:
        _progress_disabled.reset(token)


def create_progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """Return a bar that counts `total` `unit`s, and is erased when closed. `options` are tqdm's."""
    return _ProgressBar(
        desc=description,
        total=total,
        unit=f" {unit}",
        leave=False,
        miniters=1,
        delay=PROGRESS_DELAY_SECONDS,
        disable=_progress_disabled.get(),
        **options,
    )


def track_progress[Item](items: Iterable[Item], description: str, unit: str) -> Iterable[Item]:
    """Iterate over `items` with a progress bar, whose total is their length if they have one."""
    return create_progress_bar(description, None, unit, iterable=items)
