"""Run local jobs as forks of a server process that has already imported their modules.

Each Python environment has one server, started by its first job. A job's command is a client: it
sends its arguments and output streams over a Unix socket, and exits with the fork's status.
Every job imports this module, so its top level imports only the standard library.

Importing scikit-learn, Numba and torch takes seconds, longer than most jobs of the quick scale.
multiprocessing's fork server cannot avoid that: it serves only its parent's own `Process` objects,
whereas Snakemake starts each job as a shell command, possibly in another conda environment. Nor can
larger batches: a first block is already batched, and a job holds one method so as to rerun alone.
"""

import fcntl
import json
import os
import signal
import socket
import sys
import traceback
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from select import select
from threading import Thread

from featscreen._utils.imports import suspend_garbage_collection

# The environment variable that tells jobs the directory of the sockets.
DIRECTORY_VARIABLE = "FEATSCREEN_FORK_SERVER_DIRECTORY"
# A socket address is limited to 107 bytes, of which "/" and the file name take 9.
MAX_DIRECTORY_BYTES = 98
# The other steps run only once, or once for each data set.
FORKED_STEPS = ("score", "evaluate")
THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)

JobHandler = Callable[[list[str]], None]


def enable_fork_server(import_paths: list[str]) -> None:
    """Make the jobs that this process starts use servers that preload `import_paths`.

    Sets DIRECTORY_VARIABLE, unless the temporary directory's path is too long for a socket address.
    The servers exit when this process does.
    """
    import atexit
    from tempfile import TemporaryDirectory

    # Its mode is 0700, so other users cannot connect.
    directory = TemporaryDirectory(prefix="featscreen-")
    if len(os.fsencode(directory.name)) > MAX_DIRECTORY_BYTES:
        directory.cleanup()
        return
    Path(directory.name, "imports").write_text(json.dumps(import_paths))
    # No data is sent on this socket. It closes however this process ends, which servers detect.
    parent_socket = socket.create_server(f"{directory.name}/parent", family=socket.AF_UNIX)
    os.environ[DIRECTORY_VARIABLE] = directory.name
    atexit.register(directory.cleanup)
    atexit.register(parent_socket.close)


def should_fork(step: str) -> bool:
    """Return whether a server is enabled and can run `step`. Forked jobs are single-threaded."""
    is_single_threaded = os.environ.get("OMP_NUM_THREADS") == "1"
    return step in FORKED_STEPS and DIRECTORY_VARIABLE in os.environ and is_single_threaded


def submit_job(arguments: list[str], server_command: list[str]) -> int | str:
    """Run a job in a fork with this process's stdout and stderr; return a value for `sys.exit`.

    If this environment has no server, `server_command` is started with the arguments of
    `serve_jobs` appended: a file descriptor, then the import paths.
    """
    directory = os.environ[DIRECTORY_VARIABLE]
    address = f"{directory}/{zlib.crc32(os.fsencode(sys.prefix)):08x}"
    with socket.socket(socket.AF_UNIX) as connection:
        with Path(directory, "imports").open("r+") as imports_file:
            # The lock keeps concurrent jobs from each starting a server.
            fcntl.flock(imports_file, fcntl.LOCK_EX)
            if connection.connect_ex(address):
                _start_server(server_command, Path(address), json.load(imports_file))
                connection.connect(address)
        socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        connection.sendall(json.dumps(arguments).encode() + b"\n")
        response = connection.makefile().readline()
    return json.loads(response) if response else "The job was killed, possibly for lack of memory."


def _start_server(command: list[str], address: Path, import_paths: list[str]) -> None:
    import subprocess

    address.unlink(missing_ok=True)
    with (
        socket.create_server(str(address), family=socket.AF_UNIX) as listener,
        socket.socket(socket.AF_UNIX) as parent_socket,
    ):
        parent_socket.connect(str(address.with_name("parent")))
        subprocess.Popen(
            [*command, str(listener.fileno()), *import_paths],
            stdin=parent_socket.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(THREAD_COUNT_VARIABLES, "1"),
        )


def serve_jobs(listener_descriptor: int, import_paths: list[str], handler: JobHandler) -> None:
    """Preload `import_paths`, then call `handler` in a new fork for each client.

    Returns once stdin, which is connected to the parent socket, closes and all forks have exited.
    """
    from pkgutil import resolve_name

    # Ctrl-C also reaches the clients, and each fork exits when its client does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suspend_garbage_collection():
        import numba

        for import_path in import_paths:
            # A broken or missing module should fail only the jobs that use it, which report it.
            with suppress(Exception):
                resolve_name(import_path)
        # Numba defers most of its imports until it first compiles or loads a function.
        numba.njit(lambda: 0)()

    listener = socket.socket(fileno=listener_descriptor)
    child_pids: set[int] = set()
    while sys.stdin not in select([listener, sys.stdin], [], [])[0]:
        child_pids = {pid for pid in child_pids if not os.waitpid(pid, os.WNOHANG)[0]}
        with listener.accept()[0] as connection:
            if not (child_pid := os.fork()):
                try:
                    listener.close()
                    _handle_request(connection, handler)
                finally:
                    os._exit(0)
        child_pids.add(child_pid)
    for pid in child_pids:
        os.waitpid(pid, 0)


def _handle_request(connection: socket.socket, handler: JobHandler) -> None:
    """In a fork: adopt the client's stdout and stderr, run its job, and send the exit status."""
    for target, descriptor in enumerate(socket.recv_fds(connection, 1, 2)[1], start=1):
        os.dup2(descriptor, target)
    arguments = json.loads(connection.makefile().readline())
    # Exit when the client disconnects, so that a cancelled job does not write its output.
    Thread(target=lambda: (connection.recv(1), os._exit(1)), daemon=True).start()
    exit_status: object = 0
    try:
        handler(arguments)
    except SystemExit as exit_request:
        exit_status = exit_request.code
    except Exception:
        exit_status = traceback.format_exc()
    sys.stdout.flush()
    connection.sendall(json.dumps(exit_status).encode() + b"\n")
