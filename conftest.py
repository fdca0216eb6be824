"""Process-wide settings, and the fixtures that apply to every test."""

import gc
import os
import sqlite3
from contextlib import suppress

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Idle NumPy, Typst and OpenCV threads busy-wait, and so take CPU time from other pytest workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("RAYON_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
gc.set_threshold(50_000, 20, 100)


def pytest_collection_finish():
    """Exclude the imported modules from garbage collection."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _use_temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _use_one_cpu_by_default():
    """Run serially unless a test passes `workers`, since pytest's workers occupy every CPU."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("probgen.services.parallel.pool.MAX_CPU_COUNT", 1)
        yield


@pytest.fixture(autouse=True)
def _disable_sqlite_fsync(monkeypatch):
    """Skip SQLite's disk flushes, which protect only against a loss of power."""
    connect = sqlite3.connect

    def connect_without_fsync(*arguments, **options):
        connection = connect(*arguments, **options)
        # A damaged database must raise its error in the code under test.
        with suppress(sqlite3.Error):
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_without_fsync)
