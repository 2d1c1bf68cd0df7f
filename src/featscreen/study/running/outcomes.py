"""Time a fit or a measure, and record its exception as a failed row."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Row = dict[str, Any]


@contextmanager
def record_outcome() -> Iterator[Row]:
    """Yield a row that has the block's CPU `seconds`, `status` and failure `reason` on exit.

    The block may set `seconds` itself. Exceptions are printed and suppressed, except for errors of
    the environment.
    """
    row: Row = {"status": "ok", "reason": ""}
    start_time = time.process_time()
    try:
        yield row
    except MemoryError, OSError, ImportError:
        # These say nothing about the method, so the job must fail and be retried.
        raise
    except Exception as error:
        traceback.print_exc()
        row |= {"status": "failed", "reason": f"{type(error).__name__}: {error}"}
    row.setdefault("seconds", time.process_time() - start_time)
