"""Numba compilation with an on-disk cache that concurrent processes can share."""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any

import numba
from filelock import FileLock
from numba.core import event
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

from featscreen._utils.interrupts import defer_interrupts
from featscreen._utils.progress import create_progress_bar

# Taken before any file lock. Otherwise a thread could hold a callee's file lock while it waits for
# Numba's compiler lock, which the thread that compiles the caller holds.
_THREAD_LOCK = RLock()


def compile_kernel(*, fastmath: bool | set[str]) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a function lazily, releases the GIL and caches the result.

    `fastmath` is required: by default a kernel inherits it from the first caller to be compiled.
    """
    options = {
        "nopython": True,
        "nogil": True,
        "fastmath": fastmath,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }

    def wrap_function(function: Callable[..., Any]) -> Any:
        # Cache files are named after __qualname__. Numba writes the index before the data, so with
        # unversioned names an interrupted save would leave the index pointing at outdated code.
        version = Path(inspect.getfile(function)).read_bytes() + numba.__version__.encode()
        # Numba also embeds the kernels that a module imports, and does not notice when they change.
        for value in function.__globals__.values():
            if is_jitted(value):
                version += value.py_func.__qualname__.encode()
        function.__qualname__ += f"_{sha256(version).hexdigest()[:16]}"
        return _Kernel(function, options)

    return wrap_function


class _Kernel(CPUDispatcher):
    """A compiled function that Python can call, with a cheaper variant for other kernels."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        # A calling kernel embeds this code, so it needs neither a Python wrapper nor a cache.
        self._embedded = CPUDispatcher(
            function, targetoptions=options | {"no_cpython_wrapper": True}
        )
        # Without a writable cache directory, each process compiles for itself.
        with suppress(RuntimeError):
            self.enable_caching()

    @property
    def _numba_type_(self) -> Any:
        """The type through which other kernels call this one. Compiled code is reused."""
        return numba.types.Dispatcher(self if self.overloads else self._embedded)

    def compile(self, signature: Any) -> Any:
        """Load or compile the code for `signature`, under a per-kernel file lock.

        Numba (as of 0.68) numbers a kernel's data files in an index that it updates without a lock.
        Two processes that save different signatures or CPU targets at once can take the same
        number, and one then loads the other's machine code. A loaded signature takes no lock.
        """
        with _THREAD_LOCK, ExitStack() as stack:
            if directory := self.stats.cache_path:
                # __qualname__ has the module's digest. With __name__, a kernel that calls another
                # module's kernel of the same name would request the lock that it already holds.
                lock_path = Path(directory, f"{self.py_func.__qualname__}.lock")
                stack.enter_context(FileLock(lock_path, mode=0o666))
            # The compiler's many allocations would trigger repeated collections.
            if gc.isenabled():
                gc.disable()
                stack.callback(gc.enable)
            with _monitor_compilation():
                return super().compile(signature)


@contextmanager
def _monitor_compilation() -> Iterator[None]:
    """Show a progress bar, and handle Ctrl-C only between the compiler's passes.

    LLVM calls back into Python through ctypes, which would discard a KeyboardInterrupt and leave
    the kernel without its object code.
    """
    with (
        defer_interrupts() as handle_interrupt,
        create_progress_bar("Compiling for first use", None, "passes") as progress_bar,
        event.install_listener(
            "numba:run_pass", _PassListener(handle_interrupt, progress_bar.update)
        ),
    ):
        yield


@dataclass(eq=False)
class _PassListener(event.Listener):
    before_pass: Callable[[], object]
    after_pass: Callable[[], object]

    def on_start(self, _: event.Event) -> None:
        self.before_pass()

    def on_end(self, _: event.Event) -> None:
        self.after_pass()
