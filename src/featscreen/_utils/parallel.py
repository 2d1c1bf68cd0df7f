"""Multithreaded maps over blocks of columns, with a progress bar."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache

import numba
from threadpoolctl import ThreadpoolController

from featscreen._utils.progress import create_progress_bar

# Below this many matrix entries, threads and a progress bar cost more than they gain.
MIN_PARALLEL_CELLS = 2**20


def map_blocks[Result](
    function: Callable[[slice], Result], blocks: Iterable[slice], n_rows: int, description: str
) -> Iterator[Result]:
    """Yield `function(block)` for each column slice in `blocks`, in order.

    Uses `numba.get_num_threads()` threads if `n_rows` times the column count is at least
    MIN_PARALLEL_CELLS. `description` labels the progress bar.
    """
    blocks = list(blocks)
    column_count = blocks[-1].stop
    if n_rows * column_count < MIN_PARALLEL_CELLS:
        yield from map(function, blocks)
        return
    thread_count = min(numba.get_num_threads(), len(blocks))
    results = (
        _map_in_threads(function, blocks, thread_count)
        if thread_count > 1
        else map(function, blocks)
    )
    with create_progress_bar(description, column_count, "columns", unit_scale=True) as progress_bar:
        for result, block in zip(results, blocks, strict=True):
            progress_bar.update(block.stop - block.start)
            yield result


def run_blocks(
    function: Callable[[slice], None], blocks: Iterable[slice], n_rows: int, description: str
) -> None:
    """Call `function` on each column slice for its side effects; see `map_blocks`."""
    deque(map_blocks(function, blocks, n_rows, description), maxlen=0)


def _map_in_threads[Result](
    function: Callable[[slice], Result], blocks: list[slice], thread_count: int
) -> Iterator[Result]:
    """Map in a thread pool, with BLAS limited to one thread and the caller's context variables.

    The bounded buffer limits the memory held by results, and the delay after Ctrl-C.
    """
    context = copy_context()

    def run_in_context(block: slice) -> Result:
        return context.copy().run(function, block)

    with (
        _get_threadpool_controller().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(thread_count) as pool,
    ):
        yield from pool.map(run_in_context, blocks, buffersize=2 * thread_count)


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()
