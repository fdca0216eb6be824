"""Distribution of indexed tasks over worker processes, identically on every platform.

This module has no slow imports, so that a worker can start while its parent is still importing.
"""

import gc
import itertools
import logging
import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

logger = logging.getLogger(__name__)
logger.addHandler(logging.NullHandler())  # Warnings are silent unless logging is configured.

Result = TypeVar("Result")
MAX_CPU_COUNT = 8
MAX_PRESTARTED_WORKERS = 3
"""The maximum number of workers that start before the workload is known."""
VERSIONS_PER_WORKER = 4
"""The minimum number of versions for each worker process."""
QUEUE_DEPTH = 3
"""The number of tasks queued for a worker, so that it never waits for a busy parent."""

SINGLE_THREAD_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
"""Thread limits for NumPy and Typst, whose idle threads would otherwise busy-wait."""

_prestarted_workers: list["_PoolWorker"] = []
_worker_ids = itertools.count(1)
_task: Callable[[Any], Any]


def resolve_cpu_count(requested_count: int | None) -> int:
    """Return `requested_count`, or by default the CPU count up to `MAX_CPU_COUNT`."""
    return requested_count or min(os.cpu_count() or 1, MAX_CPU_COUNT)


def tune_gc_for_imports() -> None:
    """Raise the garbage collection threshold, since collection takes 20% of import time."""
    gc.set_threshold(1_000_000)


def tune_gc_after_imports() -> None:
    """Freeze the existing objects, and set thresholds so that a collection fits the CPU cache."""
    gc.freeze()
    gc.set_threshold(5000, 100, 100)


def _import_modules(*modules: str) -> None:
    for name in modules:
        import_module(name)


def _initialize_task(create_task: Callable[[], Callable[[Any], Any]]) -> None:
    global _task
    _task = create_task()
    tune_gc_after_imports()


def _run_task(argument: Any) -> Any:
    return _task(argument)


class _PoolWorker:
    """A worker process, with the futures of its pending calls."""

    def __init__(self) -> None:
        # A serial build does not import loky.
        from probgen.services.parallel.process import WorkerProcess

        self.process = WorkerProcess(SINGLE_THREAD_ENVIRONMENT)
        self.worker_id = next(_worker_ids)
        logger.info("Started worker process %d", self.worker_id)
        self.process.submit_call(tune_gc_for_imports)
        self.futures: list[Future[Any]] = []
        self.init_future: Future[Any] | None = None

    def submit_call(self, function: Callable[..., Any], *arguments: object) -> "Future[Any]":
        self.futures.append(self.process.submit_call(function, *arguments))
        return self.futures[-1]

    def count_pending_calls(self) -> int:
        self.futures = [future for future in self.futures if not future.done()]
        return len(self.futures)

    def is_starting(self) -> bool:
        return bool(self.init_future and not self.init_future.done())

    def is_healthy(self) -> bool:
        return self.init_future is not None and self.get_init_error() is None

    def get_init_error(self) -> BaseException | None:
        if self.init_future and self.init_future.done():
            return self.init_future.exception()
        return None

    def log_task_failure(self, index: int, error: BaseException) -> None:
        # After a failed initialization every task fails, and `shut_down` logs the cause.
        if self.is_healthy():
            logger.warning(
                "Task %d failed in worker process %d; rerunning it in the parent process",
                index,
                self.worker_id,
                exc_info=error,
            )

    def shut_down(self) -> None:
        init_error = self.get_init_error()
        self.process.kill_process()
        if init_error:
            logger.warning(
                "Worker process %d failed to initialize", self.worker_id, exc_info=init_error
            )


@contextmanager
def _log_start_failure() -> Iterator[None]:
    """Log and suppress a failure to start a worker, so that this process runs the tasks.

    Causes include a process limit, a system without semaphores and a daemonic parent process.
    """
    try:
        yield
    except Exception:
        logger.warning("A worker process could not be started", exc_info=True)


class TaskWorker:
    """One worker process for tasks whose arguments become known while it runs.

    The caller runs every task that the worker does not complete.
    """

    def __init__(self, create_task: Callable[[], Callable[[Any], None]]) -> None:
        self._worker: _PoolWorker | None = None
        self._futures: list[Future[None]] = []
        with _log_start_failure():
            self._worker = _PoolWorker()
            self._worker.init_future = self._worker.submit_call(_initialize_task, create_task)

    def has_room(self) -> bool:
        """Return whether the worker is usable and has fewer than `QUEUE_DEPTH` pending calls."""
        worker = self._worker
        return bool(worker and worker.is_healthy() and worker.count_pending_calls() < QUEUE_DEPTH)

    def submit_task(self, argument: object) -> "Future[None]":
        """Queue the task for `argument`. `has_room` must have returned True."""
        assert self._worker
        self._futures.append(self._worker.submit_call(_run_task, argument))
        return self._futures[-1]

    def wait_for_task(self, future: "Future[None]") -> bool:
        """Return whether the task of `future` succeeds; False at once if the worker is starting."""
        if not self._worker or self._worker.is_starting():
            return False
        if error := future.exception():
            self._worker.log_task_failure(self._futures.index(future), error)
        return error is None

    def shut_down(self) -> None:
        """Kill the process."""
        if self._worker:
            self._worker.shut_down()


def prestart_workers(idle_cpu_count: int, *modules: str) -> None:
    """Start workers that import `modules` while the parent process runs its own imports."""
    with _log_start_failure():
        for _ in range(min(idle_cpu_count, MAX_PRESTARTED_WORKERS)):
            _prestarted_workers.append(_PoolWorker())
            _prestarted_workers[-1].submit_call(_import_modules, *modules)
        for name, default in SINGLE_THREAD_ENVIRONMENT.items():
            os.environ.setdefault(name, default)


def count_prestarted_workers() -> int:
    """Return the number of prestarted workers that are not yet in use."""
    return len(_prestarted_workers)


def submit_to_prestarted_workers(function: Callable[..., None], *arguments: object) -> None:
    """Submit a call of `function` to each prestarted worker."""
    for worker in _prestarted_workers:
        worker.submit_call(function, *arguments)


def kill_prestarted_workers() -> None:
    """Kill the prestarted workers that are not in use."""
    while _prestarted_workers:
        _prestarted_workers.pop().process.kill_process()


def map_in_parallel(
    task: Callable[[int], Result],
    create_task: Callable[[], Callable[[int], Result]],
    task_count: int,
    worker_count: int,
) -> Generator[Result, None, None]:
    """Yield the results of `map(task, range(task_count))`, computed in parallel.

    Each worker calls `create_task` to get its copy of `task`. This process also runs tasks. A
    task that fails in a worker is logged and rerun here, so a reproducible exception propagates.
    """
    workers: list[_PoolWorker] = []
    remote_tasks: dict[int, tuple[_PoolWorker, Future[Result]]] = {}
    local_results: dict[int, Result] = {}
    next_index = 0

    def dispatch_tasks(limit: int) -> None:
        nonlocal next_index
        healthy_workers = [worker for worker in workers if worker.is_healthy()]
        # Near the end, a deep queue would leave this process idle.
        depth = min(QUEUE_DEPTH, max((task_count - next_index) // (len(healthy_workers) + 1), 1))
        for worker in (
            w for level in range(depth) for w in healthy_workers if w.count_pending_calls() <= level
        ):
            if next_index < limit:
                remote_tasks[next_index] = worker, worker.submit_call(_run_task, next_index)
                next_index += 1

    def is_done(index: int) -> bool:
        return index in local_results or (index in remote_tasks and remote_tasks[index][1].done())

    def pop_result(index: int) -> Result:
        if index in local_results:
            remote_tasks.pop(index, None)
            return local_results.pop(index)
        worker, future = remote_tasks.pop(index)
        if error := future.exception():
            worker.log_task_failure(index, error)
            return task(index)
        return future.result()

    try:
        with _log_start_failure():
            for _ in range(worker_count):
                workers.append(_prestarted_workers.pop() if _prestarted_workers else _PoolWorker())
                workers[-1].init_future = workers[-1].submit_call(_initialize_task, create_task)
        kill_prestarted_workers()
        logger.info("Running %d tasks with %d worker processes", task_count, len(workers))
        for index in range(task_count):
            limit = min(task_count, index + 2 * QUEUE_DEPTH * (worker_count + 1))
            while not is_done(index):
                if next_index < limit:
                    local_index, next_index = next_index, next_index + 1
                    dispatch_tasks(limit)
                    local_results[local_index] = task(local_index)
                elif remote_tasks[index][0].is_starting():
                    local_results[index] = task(index)
                else:
                    wait([remote_tasks[index][1]])
            dispatch_tasks(limit)
            yield pop_result(index)
    finally:
        for worker in workers:
            worker.shut_down()
