"""Tests of worker processes, and of the equivalence of parallel and serial builds."""

import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from support.helpers import (
    CORE_REGRESSION_TYPES,
    ENGINES,
    read_page_texts,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.services.building.pipeline import compute_worker_count
from probgen.services.parallel.pool import map_in_parallel
from probgen.services.parallel.process import WorkerProcess


def run_pid_task(directory, parent_pid, index):
    """Return `index` and the current process id.

    In the parent process, each call sleeps for 0.1 s unless a worker has already run a task.
    """
    if os.getpid() != parent_pid:
        Path(directory, "worker-ran").touch()
    elif not Path(directory, "worker-ran").exists():
        time.sleep(0.1)
    return index, os.getpid()


def raise_value_error(index):
    raise ValueError(index)


def return_argument(task):
    return task


def print_and_read_stdin(index):
    print("output from a custom problem")
    return index, sys.stdin.read()


def test_map_in_parallel_returns_ordered_results_from_parent_and_worker(tmp_path):
    task = partial(run_pid_task, tmp_path, os.getpid())
    results = list(map_in_parallel(task, partial(return_argument, task), 300, 1))
    assert [index for index, _ in results] == [*range(300)]
    assert len({process for _, process in results}) == 2


def test_map_in_parallel_reruns_failed_worker_task_in_parent():
    assert list(map_in_parallel(str, partial(return_argument, raise_value_error), 50, 1)) == list(
        map(str, range(50))
    )
    assert list(map_in_parallel(str, partial(raise_value_error, 0), 50, 1)) == list(
        map(str, range(50))
    )
    with pytest.raises(ValueError, match="0"):
        list(map_in_parallel(raise_value_error, partial(return_argument, raise_value_error), 5, 1))


def test_worker_continues_after_task_error_and_fails_calls_after_exit():
    write_file("pickle.py", "raise SystemExit('a local file shadowed a library')")
    process = WorkerProcess({})
    payload = os.urandom(3_000_000)
    calls = [
        (raise_value_error, 1),
        (sys.exit, 2),
        (print_and_read_stdin, 3),
        (return_argument, payload),
        (return_argument, payload),
    ]
    futures = [process.submit_call(*call) for call in calls]
    assert all(future.exception() for future in futures[:2])
    assert [future.result() for future in futures[2:]] == [(3, ""), payload, payload]
    assert process.submit_call(os._exit, 1).exception()
    assert process.submit_call(return_argument, payload).exception()
    process.kill_process()


def test_worker_exits_with_parent():
    source_code = (
        "import os; from probgen.services.parallel.process import WorkerProcess\n"
        "WorkerProcess({}).submit_call(os.write, 1, b'alive').result(); os._exit(0)"
    )
    # It holds the parent's stderr open for as long as it lives.
    completed = subprocess.run(
        [sys.executable, "-c", source_code], capture_output=True, timeout=120
    )
    assert (completed.stdout, completed.stderr) == (b"", b"alive")


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_worker_ignores_sigint_during_and_after_startup():
    source_code = """
import os, signal, time
from probgen.services.parallel.process import WorkerProcess

signal.signal(signal.SIGINT, lambda *_: None)
process = WorkerProcess({})
future = process.submit_call(time.sleep, 0.05)
while not future.done():
    os.killpg(0, signal.SIGINT)
    time.sleep(0.01)
print(future.exception())
"""
    completed = subprocess.run(
        [sys.executable, "-c", source_code],
        capture_output=True,
        timeout=120,
        start_new_session=True,
    )
    assert (completed.stdout, completed.stderr) == (b"None\n", b"")


def test_worker_start_ignores_modules_in_working_directory_and_restores_environment():
    write_file("random.py", "raise SystemExit('a local file shadowed a library')")
    source_code = """
import os
from probgen.services.parallel.process import WorkerProcess

environment = dict(os.environ)
print(WorkerProcess({}).submit_call(abs, -1).result(), os.environ == environment)
"""
    completed = subprocess.run(
        [sys.executable, write_file("scripts/own.py", source_code)],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (completed.stdout, completed.stderr) == ("1 True\n", "")


def test_map_in_parallel_runs_serially_in_daemonic_process(monkeypatch, caplog):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert list(map_in_parallel(str, partial(return_argument, str), 3, 1)) == ["0", "1", "2"]
    assert "could not be started" in caplog.text


def test_map_in_parallel_does_not_wait_for_worker_startup():
    results = map_in_parallel(lambda _: os.getpid(), partial(time.sleep, 3600), 9, 2)
    assert list(results) == [os.getpid()] * 9


@pytest.mark.parametrize(
    ("version_count", "cpu_count", "expected"),
    [(5, 8, 0), (30, 1, 0), (30, 2, 1), (30, 8, 7), (3000, 8, 5)],
)
def test_worker_count_uses_all_cores_except_for_small_or_large_class(
    version_count, cpu_count, expected
):
    assert compute_worker_count(version_count, 5 * version_count, cpu_count) == expected


def test_build_writes_same_files_on_eight_cores_as_on_one():
    exam = write_exam(*CORE_REGRESSION_TYPES, versions=32)
    for cpu_count in "18":
        command = ["-m", "probgen", "build", exam, "--out", cpu_count, "--workers", cpu_count]
        completed = subprocess.run([sys.executable, *command], capture_output=True, text=True)
        assert (completed.returncode, completed.stderr) == (0, "")
        assert "sheets.pdf" in completed.stdout
    for name in ("teacher/record.json", "teacher/latex/keys.tex", "students/AF.pdf"):
        assert Path("1", name).read_bytes() == Path("8", name).read_bytes()


@pytest.mark.parametrize("engine", ENGINES)
def test_small_build_writes_same_files_with_threads_as_without(engine):
    exam = write_exam("least-squares", versions=2)
    for name, cpu_count in (("serial", 1), ("threads", 2)):
        probgen.build(exam, out=name, engine=engine, workers=cpu_count)
    assert read_record_json("serial") == read_record_json("threads")
    for name in ("students/B.pdf", "teacher/sheets.pdf", "teacher/keys.pdf"):
        assert read_page_texts(f"serial/{name}") == read_page_texts(f"threads/{name}")


def test_parallel_build_without_main_guard_runs_script_once_and_matches_serial():
    exam = write_exam(*CORE_REGRESSION_TYPES, versions=30, layout="compact")
    source_code = (
        f"import probgen; print('ran'); probgen.build({str(exam)!r}, out='shared', workers=2)"
    )
    completed = subprocess.run(
        [sys.executable, write_file("own.py", source_code)], capture_output=True, text=True
    )
    assert (completed.stdout, completed.stderr) == ("ran\n", "")
    probgen.build(exam, out="alone", workers=1)
    assert read_record_json("shared") == read_record_json("alone")
    assert read_page_texts("shared/teacher/keys.pdf") == read_page_texts("alone/teacher/keys.pdf")
