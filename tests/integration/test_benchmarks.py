"""Tests that the benchmark scripts stay consistent with the code that they import."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK_DIRECTORY = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize("module", sorted(path.stem for path in BENCHMARK_DIRECTORY.glob("*.py")))
def test_benchmark_script_imports(module):
    process = subprocess.run(
        [sys.executable, "-B", "-c", f"import {module}"],
        cwd=BENCHMARK_DIRECTORY,
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
