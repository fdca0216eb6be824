"""A loky executor with one worker process, which executes submitted calls in order.

multiprocessing would rerun a calling script that has no main guard, and loky does not. Each worker
has its own executor, so that a call can address one worker and a crash does not stop the others.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from loky import ProcessPoolExecutor, set_loky_pickler

WORKER_ENVIRONMENT = {
    # With psutil, loky would replace a worker that grows by 300 MB, which loses its state.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**60),
    # The parent process reruns the tasks of a crashed worker, so a stack dump would be noise.
    "PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", ""),
}

_spawn_lock = threading.Lock()
# Nothing is written: a worker reads end-of-file when this process exits.
_liveness_reader, _liveness_writer = Pipe(duplex=False)


class WorkerProcess:
    """A child process that runs until it is killed or its parent process exits."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        with _spawn_lock, _set_spawn_environment(), _block_sigint():
            self._executor = ProcessPoolExecutor(
                max_workers=1,
                initializer=_initialize_worker,
                initargs=(_liveness_reader,),
                env={**WORKER_ENVIRONMENT, **environment},
            )
            self._executor.submit(int)  # loky starts the process on the first call.

    def submit_call(self, function: Callable[..., Any], *arguments: object) -> "Future[Any]":
        """Queue a call of `function`, and return its future.

        If the function raises, the future has that exception, whose `__cause__` holds the worker's
        traceback. If the process has exited, the future has a `BrokenExecutor` exception.
        """
        future: Future[Any] = Future()
        try:
            future = self._executor.submit(_run_call, function, *arguments)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def kill_process(self) -> None:
        """Kill the process, and fail its pending calls."""
        self._executor.shutdown(kill_workers=True)


@contextmanager
def _set_spawn_environment() -> Iterator[None]:
    """Set variables in `os.environ`, since loky's `env` does not reach its resource trackers."""
    # After a killed parent, a tracker removes its semaphores and would warn about them.
    warning_filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    variables = {
        # The entry "" is the working directory.
        "PYTHONPATH": os.pathsep.join(str(path) for path in sys.path if path),
        "PYTHONSAFEPATH": "1",  # A user's `random.py` must not shadow the standard library.
        "PYTHONWARNINGS": ",".join(filter(None, warning_filters)),
    }
    previous_values = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - previous_values.keys():
            del os.environ[name]
        os.environ.update(previous_values)


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT in this thread, so that a new process inherits the mask while it starts."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its first call unblocks SIGINT.
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(liveness_reader: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process handles Ctrl+C.
    # A user-defined problem may use stdout or stdin.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_with_parent, args=(liveness_reader,), daemon=True).start()


def _exit_with_parent(liveness_reader: Connection) -> None:
    """Wait for the parent's end of the pipe to close. loky's workers outlive a killed parent."""
    with suppress(EOFError, OSError):
        liveness_reader.recv_bytes()
    os._exit(0)


def _run_call(function: Callable[..., Any], *arguments: object) -> Any:
    """Call `function`, and replace an unpicklable exception, which would break the executor."""
    set_loky_pickler("pickle")  # cloudpickle, the default, is slower at serializing the result.
    try:
        return function(*arguments)
    except Exception as error:
        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            raise RuntimeError(f"unpicklable {type(error).__name__}") from error
        raise
