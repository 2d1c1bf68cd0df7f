"""Deferred handling of SIGINT, for code that a KeyboardInterrupt must not abort at any point."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def defer_interrupts() -> Iterator[Callable[[], None]]:
    """Hold back SIGINT's handler until the block ends, or calls the yielded function."""
    handler = signal.getsignal(signal.SIGINT)
    pending: list[int] = []
    # Python runs signal handlers only in the main thread.
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def handle_pending() -> None:
        if pending:
            pending.clear()
            handler(signal.SIGINT, None)

    signal.signal(signal.SIGINT, lambda number, _: pending.append(number))
    try:
        yield handle_pending
    finally:
        signal.signal(signal.SIGINT, handler)
        handle_pending()
