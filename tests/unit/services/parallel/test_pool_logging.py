"""Tests of the propagation and logging of failures in worker processes."""

import os
import threading
import time
from concurrent.futures import BrokenExecutor
from functools import partial

import pytest

from probgen.errors import ErrorCode, ProbgenError
from probgen.services.parallel.pool import map_in_parallel
from probgen.services.parallel.process import WorkerProcess


@pytest.fixture
def worker():
    process = WorkerProcess({})
    yield process
    process.kill_process()


def raise_probgen_error(index):
    raise ProbgenError("task {index} failed", ErrorCode.CONFLICT, index=index)


def raise_unpicklable_error():
    raise ValueError(threading.Lock())


def create_failing_task():
    return raise_probgen_error


def test_submit_call_propagates_worker_exception_with_traceback(worker):
    error = worker.submit_call(raise_probgen_error, 7).exception()
    assert (type(error), error.code) == (ProbgenError, ErrorCode.CONFLICT)
    assert str(error) == "task 7 failed"
    assert "in raise_probgen_error" in str(error.__cause__)


def test_submit_call_preserves_traceback_of_unpicklable_exception(worker):
    error = worker.submit_call(raise_unpicklable_error).exception()
    assert str(error) == "unpicklable ValueError"
    assert "in raise_unpicklable_error" in str(error.__cause__)
    assert worker.submit_call(abs, -1).result() == 1


def test_submit_call_raises_with_exit_status_if_worker_exits(worker):
    with pytest.raises(BrokenExecutor, match=r"EXIT\(3\)"):
        worker.submit_call(os._exit, 3).result()


def test_map_in_parallel_logs_and_reruns_failed_task(caplog):
    def run_in_parent(index):
        if not caplog.records:
            time.sleep(0.1)  # Lets the worker finish starting.
        return index

    assert list(map_in_parallel(run_in_parent, create_failing_task, 300, 1)) == list(range(300))
    assert "rerunning it in the parent process" in caplog.text
    assert "in raise_probgen_error" in caplog.text


def test_map_in_parallel_logs_initialization_failure_once(caplog, tmp_path):
    marker_path = tmp_path / "started"

    def run_in_parent(index):
        time.sleep(0.002 if marker_path.exists() else 0.1)
        return index

    create_task = partial(fail_initialization, marker_path)
    assert list(map_in_parallel(run_in_parent, create_task, 300, 1)) == list(range(300))
    assert caplog.text.count("failed to initialize") == 1
    assert "in fail_initialization" in caplog.text


def fail_initialization(marker_path):
    marker_path.touch()
    raise ValueError("initialization failed")
